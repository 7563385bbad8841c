import { ParquetFetchError } from '../../base/errors.ts'
import { type Outcome, unwrap } from '../outcome.ts'
import {
  type DictionaryIds,
  type Job,
  keptDictionaries,
  type Need,
  type PoolMessage,
  packJobs,
  type TaskCall,
  type WorkerMessage,
} from './decode-jobs.ts'

/** After so long without a job, a worker lets go of what it keeps. */
export const IDLE_MILLISECONDS = 2000
/** After so much longer, a thread in Node ends. A browser's workers last as long as their client. */
const LIFE_MILLISECONDS = 30_000
/** Batches that a worker holds at once: enough to keep it busy while this thread is, few enough to cancel quickly. */
const MAX_BATCHES = 3
/** With this much work in two batches a worker gets no third, since it might then finish long after the others. */
const AMPLE_WORK = 4 * 1024 * 1024
/** Holds nearly every batch; only the part that has been written to takes memory. */
const SPARE_BYTES = 4 * 1024 * 1024

export interface Waiting {
  job: Job | TaskCall
  work: number
  signal: AbortSignal
  transfer?: ArrayBuffer[]
  runHere(): Promise<unknown>
  resolve(result: unknown): void
  reject(error: unknown): void
}

/** In Node, a port or a timer keeps the process alive unless it is told not to. */
interface Reference {
  ref?(): void
  unref?(): void
}

/** The pool's end of one worker. */
export class PoolWorker {
  /** Of the batches that it holds. */
  work = 0
  heapBytes = 0
  readonly #port: MessagePort & Reference
  readonly #onEnd: (worker: PoolWorker) => void
  readonly #batches: Waiting[][] = []
  /** Buffers of earlier batches: no more than it has had at once. */
  readonly #spares: ArrayBuffer[] = []
  readonly #ids: DictionaryIds
  readonly #dictionaries = keptDictionaries<true>()
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(port: MessagePort, ids: DictionaryIds, onRoom: () => void, onEnd: (worker: PoolWorker) => void) {
    this.#port = port
    this.#ids = ids
    this.#onEnd = onEnd
    port.onmessage = ({ data }: MessageEvent<WorkerMessage>) => {
      this.#settleBatch(data.outcomes)
      this.heapBytes = data.heapBytes
      if (data.spare?.byteLength === SPARE_BYTES) this.#spares.push(data.spare)
      onRoom()
    }
    port.onmessageerror = () => this.#end('a message from it could not be read')
    port.addEventListener('close', () => this.#end('its thread ended'))
    this.#settleBatch([])
  }

  get hasRoom(): boolean {
    return this.#batches.length < (this.work < AMPLE_WORK ? MAX_BATCHES : MAX_BATCHES - 1)
  }

  prepare(need: Need): void {
    this.#port.postMessage({ prepare: need } satisfies PoolMessage)
  }

  warmUp(): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#post({ warmUp: true }, [], [{ work: 0, resolve, reject } as Waiting])
    })
  }

  send(jobs: Waiting[]): void {
    const takeBuffer = (size: number): ArrayBuffer =>
      size > SPARE_BYTES || size === 0 ? new ArrayBuffer(size) : (this.#spares.pop() ?? new ArrayBuffer(SPARE_BYTES))
    try {
      const batch = packJobs(
        jobs.map(({ job }) => job),
        this.#ids,
        this.#dictionaries,
        takeBuffer,
      )
      this.#post(batch, [batch.bytes.buffer, ...jobs.flatMap(({ transfer }) => transfer ?? [])], jobs)
    } catch (error) {
      this.#forget()
      for (const job of jobs) job.reject(error)
    }
  }

  #post(message: PoolMessage, transfer: ArrayBuffer[], jobs: Waiting[]): void {
    this.#port.postMessage(message, transfer)
    this.#port.ref?.()
    clearTimeout(this.#timer)
    this.#batches.push(jobs)
    for (const job of jobs) this.work += job.work
  }

  #settleBatch(outcomes: Outcome<unknown>[]): void {
    for (const [at, job] of (this.#batches.shift() ?? []).entries()) {
      this.work -= job.work
      try {
        job.signal?.throwIfAborted()
        job.resolve(unwrap(outcomes[at]))
      } catch (error) {
        job.reject(error)
      }
    }
    if (this.#batches.length > 0) return
    this.#port.unref?.()
    this.#whenIdle(IDLE_MILLISECONDS, () => {
      this.#forget()
      if (this.#port.unref) this.#whenIdle(LIFE_MILLISECONDS, () => this.#end('it was idle'))
    })
  }

  #whenIdle(milliseconds: number, callback: () => void): void {
    this.#timer = setTimeout(callback, milliseconds)
    ;(this.#timer as Reference).unref?.()
  }

  #forget(): void {
    this.#port.postMessage({ forget: true } satisfies PoolMessage)
    this.#dictionaries.clear()
    this.#spares.length = 0
  }

  #end(why: string): void {
    clearTimeout(this.#timer)
    this.#port.close()
    const message = `A worker stopped: ${why}. Run the query again. If memory ran out, lower \`memory\` or \`workers\`.`
    for (const job of this.#batches.splice(0).flat()) job.reject(new ParquetFetchError('INTERNAL', message))
    this.#onEnd(this)
  }
}
