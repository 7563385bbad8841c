import { compareBytes } from '../../arrow/scalar.ts'
import { bytesOf } from '../../arrow/storage.ts'
import type { Column, Values } from '../../arrow/types.ts'
import type { Lru } from '../../base/lru.ts'
import { quiet } from '../../base/quiet.ts'
import { canDecodePrefix, LIGHT_CODECS } from '../../formats/parquet/decode/choice.ts'
import type { Decoder, PageRows, SpanResult } from '../../formats/parquet/types.ts'
import { type Outcome, unwrap } from '../outcome.ts'
import {
  type Job,
  type JobResult,
  jobBytes,
  keptDictionaries,
  listColumns,
  packJobs,
  perform,
  type WorkerMessage,
} from './decode-jobs.ts'

/** Batches that a worker holds at once: enough to keep it busy while this thread is, few enough to cancel quickly. */
const BATCHES_PER_WORKER = 3
/** Work is reckoned in bytes of pages. A full batch takes a few milliseconds, which dwarfs the cost of its message. */
const BATCH_WORK = 512 * 1024
const WORK_PER_JOB = 8 * 1024
const WORK_PER_ROW = 2
/** A smaller span is done sooner here than it is sent and answered. Whole pages come in crowds, and are always sent. */
const LEAST_SENT_WORK = 32 * 1024
/** Starting the workers takes about as long as this much work, so a visit for a few rows goes without them. */
const START_WORK = 8 * 1024 * 1024
/** Holds nearly every batch; only the part that has been written to takes memory. */
const SPARE_BYTES = 4 * 1024 * 1024
/** After so long without a job, a worker lets go of what it keeps. */
const IDLE_MILLISECONDS = 2000

interface Waiting extends Job {
  work: number
  signal: AbortSignal
  resolve(result: JobResult): void
  reject(error: unknown): void
}

interface PoolWorker {
  port: MessagePort
  batches: Waiting[][]
  work: number
  /** No more than it has had batches at once. */
  spares: ArrayBuffer[]
  dictionaries: Lru<number, true>
  idleTimer: ReturnType<typeof setTimeout> | undefined
  /** Who waits for its answers to `warmUp`. */
  warming: ((outcome: Outcome<void>) => void)[]
}

/**
 * Spreads jobs over the decode workers, first come first served, and gives the small ones to `local`. `spawn` is
 * called once there is enough to do.
 */
export function createDecodePool(local: Decoder, spawn: () => Promise<MessagePort[]>): Decoder {
  const queue: Waiting[] = []
  const codecs = new Set<string>()
  /** Decoded dictionaries, by their page's bytes. */
  const dictionaries = new WeakMap<Uint8Array, Column>()
  let workers: PoolWorker[] = []
  let started: Promise<void> | undefined
  let scheduled = false
  let announcedWork = 0
  let localWork = 0

  function start(): Promise<void> {
    started ??= spawn().then(
      (ports) => {
        workers = ports.map(connect)
        for (const codec of codecs) announce(codec)
        dispatch()
      },
      (error: unknown) => {
        started = undefined
        for (const job of queue.splice(0)) job.reject(error)
        throw error
      },
    )
    // A failure to start rejects the jobs themselves.
    return quiet(started)
  }

  function connect(port: MessagePort): PoolWorker {
    const worker: PoolWorker = {
      port,
      batches: [],
      work: 0,
      spares: [],
      dictionaries: keptDictionaries(),
      idleTimer: undefined,
      warming: [],
    }
    port.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      if ('ready' in data) return worker.warming.shift()?.(data.ready)
      for (const [i, job] of (worker.batches.shift() ?? []).entries()) {
        worker.work -= job.work
        settle(job, data.outcomes[i], dictionaries)
      }
      if (data.spare.byteLength === SPARE_BYTES) worker.spares.push(data.spare)
      dispatch()
    }
    port.onmessageerror = () => reportError(new Error('decoded data could not be received'))
    return worker
  }

  function schedule(): void {
    if (!scheduled) queueMicrotask(dispatch)
    scheduled = true
  }

  function announce(codec: string): void {
    for (const { port } of workers) port.postMessage({ prepare: { codec, bytes: 0 } })
  }

  function dispatch(): void {
    scheduled = false
    while (queue.length > 0) {
      const free = workers.filter((worker) => worker.batches.length < BATCHES_PER_WORKER)
      if (free.length === 0) return
      const worker = free.reduce((best, other) => (other.work < best.work ? other : best))
      const jobs = takeJobs(Math.ceil(queue.length / workers.length))
      if (jobs.length > 0) send(worker, jobs)
    }
  }

  /** Taking no more than a fair share lets a short queue spread over all workers. */
  function takeJobs(share: number): Waiting[] {
    const jobs: Waiting[] = []
    let work = 0
    let taken = 0
    for (; taken < queue.length && jobs.length < share && work < BATCH_WORK; taken++) {
      const job = queue[taken]
      if (job.signal.aborted) {
        job.reject(job.signal.reason)
      } else {
        jobs.push(job)
        work += job.work
      }
    }
    queue.splice(0, taken)
    return jobs
  }

  function submit<Result extends JobResult>(job: Job, rows: number, signal: AbortSignal): Promise<Result> {
    const work = jobBytes(job) + WORK_PER_ROW * rows + WORK_PER_JOB
    const isSmall = started ? job.call.method === 'decodeSpan' && work < LEAST_SENT_WORK : localWork + work < START_WORK
    // Pages that only parquet-wasm can take go to the workers, so that this thread needs no instance of it.
    if (isSmall && canDecodePrefix(job.run)) {
      localWork += work
      return perform(local, job, signal) as Promise<Result>
    }
    return new Promise<JobResult>((resolve, reject) => {
      queue.push({ ...job, work, signal, resolve, reject })
      if (workers.length === 0) start()
      schedule()
    }) as Promise<Result>
  }

  return {
    async ready() {
      for (const codec of Object.keys(LIGHT_CODECS)) local.prepare({ codec, bytes: 0 })
      await start()
      await Promise.all(workers.map(warmUp))
    },
    prepare({ codec, bytes }) {
      const isLight = canDecodePrefix({ codec })
      if (isLight) local.prepare({ codec, bytes: 0 })
      if (!codecs.has(codec)) announce(codec)
      codecs.add(codec)
      announcedWork += bytes
      if (!started && (announcedWork >= START_WORK || !isLight)) start()
    },
    decode: (run, rows, signal) => submit<Column[]>({ call: { method: 'decode', rows }, run }, rows, signal),
    decodeSpan: (run, span, signal) =>
      submit<SpanResult>({ call: { method: 'decodeSpan', span }, run }, span.end, signal),
    decodeDictionary: (run, signal) => submit<Column>({ call: { method: 'decodeDictionary' }, run }, 0, signal),
    countRows: (run, signal) => submit<PageRows[]>({ call: { method: 'countRows' }, run }, 0, signal),
  }
}

function warmUp({ port, warming }: PoolWorker): Promise<void> {
  port.postMessage({ warmUp: true })
  return new Promise<Outcome<void>>((resolve) => warming.push(resolve)).then(unwrap)
}

function send(worker: PoolWorker, jobs: Waiting[]): void {
  try {
    const batch = packJobs(jobs, worker.dictionaries, (size) =>
      size > SPARE_BYTES ? new ArrayBuffer(size) : (worker.spares.pop() ?? new ArrayBuffer(SPARE_BYTES)),
    )
    worker.port.postMessage(batch, [batch.bytes.buffer])
  } catch (error) {
    for (const job of jobs) job.reject(error)
    return
  }
  clearTimeout(worker.idleTimer)
  worker.idleTimer = setTimeout(() => forget(worker), IDLE_MILLISECONDS)
  worker.batches.push(jobs)
  for (const job of jobs) worker.work += job.work
}

function forget({ port, dictionaries, spares }: PoolWorker): void {
  port.postMessage({ forget: true })
  dictionaries.clear()
  spares.length = 0
}

function settle(job: Waiting, outcome: Outcome<JobResult>, dictionaries: WeakMap<Uint8Array, Column>): void {
  try {
    job.signal.throwIfAborted()
    const result = unwrap(outcome)
    const { dictionary: page, encoded } = job.run
    // Each message brings a copy of the dictionary, but operators know one by its identity.
    for (const column of listColumns(job.call, result)) {
      if (!encoded || !page || !column.dictionary) continue
      const known = dictionaries.get(page)
      if (known && hasSameEntries(known, column.dictionary)) column.dictionary = known
      else dictionaries.set(page, column.dictionary)
    }
    job.resolve(result)
  } catch (error) {
    job.reject(error)
  }
}

function hasSameEntries(a: Column, b: Column): boolean {
  const isSame = (x?: Values, y?: Values): boolean => !x || !y || compareBytes(bytesOf(x), bytesOf(y)) === 0
  return a.length === b.length && isSame(a.values, b.values) && isSame(a.offsets, b.offsets)
}
