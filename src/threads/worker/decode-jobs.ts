// What the pool and a worker send each other: a batch of jobs, then their outcomes in the same order.

import { compareBytes } from '../../arrow/scalar.ts'
import { bytesOf } from '../../arrow/storage.ts'
import type { Column, Values } from '../../arrow/types.ts'
import { Lru } from '../../base/lru.ts'
import { sum } from '../../base/sum.ts'
import type { Decoder, PageRows, PageRun, RunSpan, SpanResult } from '../../formats/parquet/types.ts'
import { countRunBytes } from '../../formats/tasks.ts'
import type { Outcome } from '../outcome.ts'

/** As they are stored. Holds those of a few chunks. */
const KEPT_DICTIONARY_BYTES = 4 * 1024 * 1024

/** A call of a `Decoder`'s method, without its pages. */
export type Call =
  | { method: 'decode'; rows: number }
  | { method: 'decodeSpan'; span: RunSpan }
  | { method: 'decodeDictionary' | 'countRows' }

export interface Job<Run = PageRun> {
  call: Call
  run: Run
}

export interface TaskCall<Run = PageRun> {
  task: string
  input: unknown
  runs: readonly Run[]
}

type JobResult = Column[] | SpanResult | Column | PageRows[]

/** A run with lengths in place of its bytes, which lie end to end in the batch. */
interface PackedRun extends Omit<PageRun, 'dictionary' | 'pages'> {
  /** Absent too where the worker has kept it. */
  dictionary: number | undefined
  /** Names a dictionary that several jobs share. */
  dictionaryId: number | undefined
  pages: number[]
}

export interface JobBatch {
  jobs: (Job<PackedRun> | TaskCall<PackedRun>)[]
  bytes: Uint8Array<ArrayBuffer>
}

/** Answers a batch or `warmUp`. */
export interface WorkerMessage {
  outcomes: Outcome<unknown>[]
  heapBytes: number
  /** The batch's own buffer, to be filled again: fresh memory costs more than the copy into it. */
  spare: ArrayBuffer | undefined
}

/** What a worker will need soon: a codec, or the code of a task. */
export type Need = { codec: string } | Omit<TaskCall, 'runs'>

export type PoolMessage = JobBatch | { prepare: Need } | { warmUp: true } | { forget: true }

export function perform(decoder: Decoder, { call, run }: Job, signal: AbortSignal): Promise<JobResult> {
  if (call.method === 'decode') return decoder.decode(run, call.rows, signal)
  return call.method === 'decodeSpan' ? decoder.decodeSpan(run, call.span, signal) : decoder[call.method](run, signal)
}

export function listColumns({ method }: Call, result: unknown): Column[] {
  if (method === 'countRows') return []
  const columns = method === 'decodeSpan' ? ((result as SpanResult).column ?? []) : (result as Column | Column[])
  return [columns].flat()
}

/** Each message brings a copy of a dictionary, but operators know one by its identity. `known` is by page. */
export function shareDictionary({ call, run }: Job, result: unknown, known: WeakMap<Uint8Array, Column>): void {
  const isSame = (a?: Values, b?: Values): boolean => a === b || !a || !b || compareBytes(bytesOf(a), bytesOf(b)) === 0
  if (!run.encoded || !run.dictionary) return
  for (const column of listColumns(call, result)) {
    const { dictionary } = column
    if (!dictionary) continue
    const first = known.get(run.dictionary)
    if (first && isSame(first.values, dictionary.values) && isSame(first.offsets, dictionary.offsets))
      column.dictionary = first
    else known.set(run.dictionary, dictionary)
  }
}

/**
 * The dictionaries that one worker keeps, so that they are sent and decoded once for their chunk. Both ends have such a
 * cache and use it in the same order, so the pool knows what the worker holds.
 */
export function keptDictionaries<Value>(): Lru<number, Value> {
  return new Lru(KEPT_DICTIONARY_BYTES)
}

/** Numbers the dictionaries that come again. Most chunks are one job, and keeping theirs would be a waste. */
export class DictionaryIds {
  /** Zero for one that has been sent only once. */
  readonly #ids = new WeakMap<Uint8Array, number>()
  #last = 0

  find(dictionary: Uint8Array): number | undefined {
    const known = this.#ids.get(dictionary)
    const id = known === undefined ? 0 : known || ++this.#last
    this.#ids.set(dictionary, id)
    return id || undefined
  }
}

/** Pages are views of whole responses, all of which cloning would copy. */
export function packJobs(
  jobs: (Job | TaskCall)[],
  ids: DictionaryIds,
  kept: Lru<number, true>,
  takeBuffer: (size: number) => ArrayBuffer,
): JobBatch {
  const bytes = new Uint8Array(takeBuffer(sum(jobs, (job) => sum('task' in job ? job.runs : [job.run], countRunBytes))))
  let at = 0
  function add(part: Uint8Array): number {
    bytes.set(part, at)
    at += part.length
    return part.length
  }
  const packed = mapRuns(jobs, (run): PackedRun => {
    const dictionaryId = run.dictionary && ids.find(run.dictionary)
    const isKept = dictionaryId !== undefined && kept.get(dictionaryId)
    const dictionary = isKept ? undefined : run.dictionary && add(run.dictionary)
    if (dictionaryId !== undefined && dictionary !== undefined) kept.set(dictionaryId, true, dictionary)
    return { ...run, dictionary, dictionaryId, pages: run.pages.map(add) }
  })
  return { jobs: packed, bytes }
}

export function unpackJobs({ jobs, bytes }: JobBatch, kept: Lru<number, Uint8Array>): (Job | TaskCall)[] {
  let at = 0
  function take(length: number): Uint8Array {
    at += length
    return bytes.subarray(at - length, at)
  }
  return mapRuns(jobs, ({ dictionaryId, ...run }): PageRun => {
    let dictionary = run.dictionary === undefined ? undefined : take(run.dictionary)
    if (dictionaryId !== undefined) {
      dictionary = dictionary?.slice()
      if (dictionary) kept.set(dictionaryId, dictionary, dictionary.length)
      else dictionary = kept.get(dictionaryId)
    }
    return { ...run, dictionary, pages: run.pages.map(take) }
  })
}

function mapRuns<From, To>(
  jobs: (Job<From> | TaskCall<From>)[],
  change: (run: From) => To,
): (Job<To> | TaskCall<To>)[] {
  return jobs.map((job) => ('task' in job ? { ...job, runs: job.runs.map(change) } : { ...job, run: change(job.run) }))
}
