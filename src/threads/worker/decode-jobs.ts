// What the scan worker and a decode worker send each other: a batch of jobs, then their outcomes in the same order.

import type { Column } from '../../arrow/types.ts'
import { Lru } from '../../base/lru.ts'
import type { Decoder, PageRows, PageRun, RunSpan, SpanResult, Workload } from '../../formats/parquet/types.ts'
import type { Outcome } from '../outcome.ts'

/** As they are stored. Holds those of a few chunks. */
const KEPT_DICTIONARY_BYTES = 4 * 1024 * 1024

/** A call of a `Decoder`'s method, without its pages. */
export type Call =
  | { method: 'decode'; rows: number }
  | { method: 'decodeSpan'; span: RunSpan }
  | { method: 'decodeDictionary' | 'countRows' }

export interface Job {
  call: Call
  run: PageRun
}

export type JobResult = Column[] | SpanResult | Column | PageRows[]

/** A job with lengths in place of its bytes, which lie end to end in the batch. */
interface PackedJob extends Omit<PageRun, 'dictionary' | 'pages'> {
  call: Call
  /** Absent too where the worker has kept it. */
  dictionary: number | undefined
  /** Names a dictionary that several jobs share. */
  dictionaryId: number | undefined
  pages: number[]
}

export interface JobBatch {
  jobs: PackedJob[]
  bytes: Uint8Array<ArrayBuffer>
}

export interface BatchReply {
  outcomes: Outcome<JobResult>[]
  /** The batch's own buffer, to be filled again: fresh memory costs more than the copy into it. */
  spare: ArrayBuffer
}

export type PoolMessage = JobBatch | { prepare: Workload } | { warmUp: true } | { forget: true }
export type WorkerMessage = BatchReply | { ready: Outcome<void> }

export function perform(decoder: Decoder, { call, run }: Job, signal: AbortSignal): Promise<JobResult> {
  if (call.method === 'decode') return decoder.decode(run, call.rows, signal)
  return call.method === 'decodeSpan' ? decoder.decodeSpan(run, call.span, signal) : decoder[call.method](run, signal)
}

export function jobBytes({ run }: Job): number {
  return run.pages.reduce((sum, page) => sum + page.length, run.dictionary?.length ?? 0)
}

export function listColumns({ method }: Call, result: JobResult): Column[] {
  if (method === 'countRows') return []
  const columns = method === 'decodeSpan' ? ((result as SpanResult).column ?? []) : (result as Column | Column[])
  return [columns].flat()
}

/**
 * The dictionaries that one worker keeps, so that they are sent and decoded once for their chunk. Both ends have such a
 * cache and use it in the same order, so the pool knows what the worker holds.
 */
export function keptDictionaries<Value>(): Lru<number, Value> {
  return new Lru(KEPT_DICTIONARY_BYTES)
}

/** Zero for one that has been sent only once. Most chunks are one job, and keeping theirs would be a waste. */
const dictionaryIds = new WeakMap<Uint8Array, number>()
let lastDictionaryId = 0

function idOf(dictionary: Uint8Array): number | undefined {
  const known = dictionaryIds.get(dictionary)
  const id = known === undefined ? 0 : known || ++lastDictionaryId
  dictionaryIds.set(dictionary, id)
  return id || undefined
}

/** Pages are views of whole responses, all of which cloning would copy. */
export function packJobs(jobs: Job[], kept: Lru<number, true>, bufferOf: (size: number) => ArrayBuffer): JobBatch {
  const bytes = new Uint8Array(bufferOf(jobs.reduce((sum, job) => sum + jobBytes(job), 0)))
  let at = 0
  function add(part: Uint8Array): number {
    bytes.set(part, at)
    at += part.length
    return part.length
  }
  const packed = jobs.map(({ call, run }) => {
    const dictionaryId = run.dictionary && idOf(run.dictionary)
    const isKept = dictionaryId !== undefined && kept.get(dictionaryId)
    const dictionary = isKept ? undefined : run.dictionary && add(run.dictionary)
    if (dictionaryId !== undefined && dictionary !== undefined) kept.set(dictionaryId, true, dictionary)
    return { ...run, call, dictionary, dictionaryId, pages: run.pages.map(add) }
  })
  return { jobs: packed, bytes }
}

export function unpackJobs({ jobs, bytes }: JobBatch, kept: Lru<number, Uint8Array>): Job[] {
  let at = 0
  function take(length: number): Uint8Array {
    at += length
    return bytes.subarray(at - length, at)
  }
  return jobs.map(({ call, dictionaryId, ...run }) => {
    let dictionary = run.dictionary === undefined ? undefined : take(run.dictionary)
    if (dictionaryId !== undefined) {
      dictionary = dictionary?.slice()
      if (dictionary) kept.set(dictionaryId, dictionary, dictionary.length)
      else dictionary = kept.get(dictionaryId)
    }
    return { call, run: { ...run, dictionary, pages: run.pages.map(take) } }
  })
}
