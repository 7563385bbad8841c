// Spreads decode jobs and tasks over the workers, first come first served, and keeps the small ones on this thread.

import type { Column } from '../../arrow/types.ts'
import type { Evictable } from '../../base/ledger.ts'
import { quiet } from '../../base/quiet.ts'
import { canDecodePrefix, LIGHT_CODECS } from '../../formats/parquet/decode/choice.ts'
import type { Decoder } from '../../formats/parquet/types.ts'
import {
  countRunBytes,
  createLocalOffload,
  type Offload,
  type Task,
  type TaskOptions,
  type ThreadTools,
} from '../../formats/tasks.ts'
import { DictionaryIds, type Job, type Need, perform, shareDictionary } from './decode-jobs.ts'
import { Load } from './load.ts'
import { PoolWorker, type Waiting } from './pool-worker.ts'
import { TASKS } from './tasks.ts'

/** Work is reckoned in bytes of pages. A full batch takes a few milliseconds, which dwarfs the cost of its message. */
const BATCH_WORK = 512 * 1024
/** For a byte that comes out of these, where one of Snappy is 1. */
const CODEC_WORK: Record<string, number> = { ZSTD: 2, GZIP: 4, BROTLI: 4 }
const WORK_PER_JOB = 8 * 1024
const WORK_PER_ROW = 2
/** A smaller span or task is done sooner here than it is sent and answered. Whole pages come in crowds. */
const LEAST_SENT_WORK = 32 * 1024

export interface PoolConfig {
  /** For what runs on this thread. */
  tools: ThreadTools
  /** How many ports `spawn` gives. */
  size: number
  /** Called once there is enough work, and again if all workers have ended. */
  spawn(): Promise<MessagePort[]>
  /** What it costs a query to use the workers: their messages, their cold caches, and code that each compiles anew. */
  overhead: number
  /**
   * Calls back in a later turn of the event loop. Given where this thread has a core of its own: it then takes jobs
   * whenever the workers are full, still starting, or cannot start.
   */
  defer?(callback: () => void): void
}

export interface Pool {
  decoder: Decoder
  offload: Offload
  /** The workers' kernel heaps, for a ledger. */
  heaps: Evictable
}

export function createPool({ tools, size, spawn, overhead, defer }: PoolConfig): Pool {
  const queue: Waiting[] = []
  const workers = new Set<PoolWorker>()
  /** By the name of the codec or the task. */
  const needs = new Map<string, Need>()
  /** Decoded dictionaries, by their page's bytes. */
  const dictionaries = new WeakMap<Uint8Array, Column>()
  const dictionaryIds = new DictionaryIds()
  const runHere = createLocalOffload(tools)
  const load = new Load()
  /** The workers take a share of the work off this thread, and that must be more than they cost. */
  const repaysWorkers = (): boolean => (load.work * size) / (size + 1) >= overhead
  let started: Promise<void> | undefined
  let isScheduled = false
  let isHelping = false

  function start(): Promise<void> {
    started ??= spawn().then(
      (ports) => {
        for (const port of ports) workers.add(new PoolWorker(port, dictionaryIds, dispatch, remove))
        for (const worker of workers) for (const need of needs.values()) worker.prepare(need)
        dispatch()
      },
      (error: unknown) => {
        if (defer) return
        started = undefined
        for (const job of queue.splice(0)) job.reject(error)
        throw error
      },
    )
    // A failure to start rejects the jobs themselves.
    return quiet(started)
  }

  function remove(worker: PoolWorker): void {
    workers.delete(worker)
    if (workers.size === 0) started = undefined
    dispatch()
  }

  function announce(name: string, need: Need): void {
    if (needs.has(name)) return
    needs.set(name, need)
    for (const worker of workers) worker.prepare(need)
  }

  function dispatch(): void {
    isScheduled = false
    // While all workers have something to do, this thread would only wait for the last job.
    const own = defer && !isHelping && [...workers].every((worker) => worker.work > 0) ? 1 : 0
    while (queue.length > own) {
      const free = [...workers].filter((worker) => worker.hasRoom)
      if (free.length === 0) break
      const jobs = takeJobs(Math.ceil((queue.length - own) / workers.size))
      if (jobs.length > 0) free.reduce((best, other) => (other.work < best.work ? other : best)).send(jobs)
    }
    if (queue.length > 0 && defer && !isHelping) {
      isHelping = true
      defer(help)
    }
  }

  async function help(): Promise<void> {
    await Promise.all(takeJobs(queue.length).map(runWaiting))
    isHelping = false
    dispatch()
  }

  /** Taking no more than a fair share lets a short queue spread over all workers. */
  function takeJobs(share: number): Waiting[] {
    const jobs: Waiting[] = []
    let taken = 0
    for (let work = 0; taken < queue.length && jobs.length < share && work < BATCH_WORK; taken++) {
      const job = queue[taken]
      if (job.signal.aborted) job.reject(job.signal.reason)
      else {
        jobs.push(job)
        work += job.work
      }
    }
    queue.splice(0, taken)
    return jobs
  }

  /** `stays` says whether a job is done here, once its work has been counted. */
  function submit<Result>(job: Omit<Waiting, 'resolve' | 'reject'>, stays: () => boolean): Promise<Result> {
    load.add(job.signal, 'submitted', job.work)
    if (repaysWorkers()) start()
    if (stays()) return job.runHere() as Promise<Result>
    start()
    if (!isScheduled) queueMicrotask(dispatch)
    isScheduled = true
    return new Promise((resolve, reject) => queue.push({ ...job, resolve: resolve as Waiting['resolve'], reject }))
  }

  async function decode<Result>(job: Job, rows: number, signal: AbortSignal): Promise<Result> {
    const work = countRunBytes(job.run) + WORK_PER_ROW * rows + WORK_PER_JOB
    const waiting = { job, work, signal, runHere: () => perform(tools.decoder, job, signal) }
    const isSmall = job.call.method === 'decodeSpan' && work < LEAST_SENT_WORK
    const result = await submit<Result>(waiting, () => decodesHere(job.run.codec) && (isSmall || !repaysWorkers()))
    shareDictionary(job, result, dictionaries)
    return result
  }

  /** A thread that takes no other jobs leaves parquet-wasm to the workers, and so needs no instance of it. */
  function decodesHere(codec: string): boolean {
    return defer !== undefined || canDecodePrefix({ codec })
  }

  function offload<Input, Output>(task: Task<Input, Output>, input: Input, options: TaskOptions): Promise<Output> {
    if (!Object.hasOwn(TASKS, task.name)) return runHere(task, input, options)
    const { runs = [], ...waiting } = options
    return submit(
      { ...waiting, job: { task: task.name, input, runs }, runHere: () => runHere(task, input, options) },
      () => !started || options.work < LEAST_SENT_WORK || (runs.length > 0 && !repaysWorkers()),
    )
  }

  const decoder: Decoder = {
    async ready() {
      for (const codec of Object.keys(LIGHT_CODECS)) tools.decoder.prepare({ codec })
      await Promise.all([start(), defer && tools.decoder.ready()])
      await Promise.all([...workers].map((worker) => worker.warmUp()))
    },
    prepare({ codec, pages }) {
      if (pages) load.add(pages.signal, 'announced', (CODEC_WORK[codec] ?? 1) * pages.bytes + WORK_PER_ROW * pages.rows)
      if (decodesHere(codec)) tools.decoder.prepare({ codec })
      if (!decodesHere(codec) || repaysWorkers()) start()
      announce(codec, { codec })
    },
    decode: (run, rows, signal) => decode({ call: { method: 'decode', rows }, run }, rows, signal),
    decodeSpan: (run, span, signal) => decode({ call: { method: 'decodeSpan', span }, run }, span.end, signal),
    decodeDictionary: (run, signal) => decode({ call: { method: 'decodeDictionary' }, run }, 0, signal),
    countRows: (run, signal) => decode({ call: { method: 'countRows' }, run }, 0, signal),
  }
  return {
    decoder,
    offload: Object.assign(offload, {
      threads: size + (defer ? 1 : 0),
      repaysWorkers,
      prepare: <Input>({ name }: Task<Input, unknown>, input: Input) => announce(name, { task: name, input }),
    }),
    heaps: {
      get bytes() {
        return [...workers].reduce((bytes, worker) => bytes + worker.heapBytes, 0)
      },
      shrinkTo() {},
    },
  }
}

function runWaiting(job: Waiting): Promise<void> {
  return job.runHere().then(job.resolve, job.reject)
}
