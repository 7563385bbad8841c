import { ParquetFetchError } from '../base/errors.ts'
import type { IoOptions } from '../base/options.ts'
import { type ByteStore, TransientError } from '../stores/store.ts'
import type { IoBudget } from './budget.ts'
import type { Cancellation } from './cancellation.ts'
import type { HostQueue } from './host-queue.ts'
import { DEFAULT_IDLE_TIMEOUT, DEFAULT_RETRIES, MAX_RETRY_AFTER, UNANSWERED_RETRIES } from './limits.ts'
import { totalLength } from './merge.ts'
import { RequestAttempt, type RequestSpec, type Send } from './request-attempt.ts'

const GUESSED_GAP_WEIGHT = 3
const FIRST_BACKOFF = 80
const MAX_BACKOFF = 10_000
/** An upload shows no progress until it is answered, so it gets this many idle time-outs. */
const WRITE_PATIENCE = 15

/** The store that serves a file, with the queue and the options that apply to it. */
export interface Backend {
  store: ByteStore
  queue: HostQueue
  /** Read anew for each request, since fresh credentials may bring other options. */
  options(): IoOptions
}

export interface Task<T> {
  backend: Backend
  cancellation: Cancellation
  /** Called before each try. A try that starts further on than the last has made progress. */
  describe(): RequestSpec
  attempt: Send<T>
  /** Asked once a slot is free: a result that makes the request needless. */
  shortcut?(): T | undefined
  /** From `nextOrder`, to keep the place of an earlier task. */
  order?: number
}

/** Runs that share one wait in one line at each host, where any others take turns. */
export interface Line {
  /** How many places have been given out. */
  orders: number
}

/** Sends one run's requests: queues them, watches them and tries them again. */
export class Dispatcher {
  readonly #budget: IoBudget
  readonly #line: Line

  constructor(budget: IoBudget, line: Line = { orders: 0 }) {
    this.#line = line
    this.#budget = budget
  }

  nextOrder(): number {
    return this.#line.orders++
  }

  async run<T>(task: Task<T>): Promise<T> {
    const order = task.order ?? this.nextOrder()
    for (let failures = 1; ; failures++) {
      const spec = task.describe()
      try {
        return await this.#try(task, spec, order)
      } catch (error) {
        task.cancellation.signal.throwIfAborted()
        if (!(error instanceof TransientError)) throw error
        if (task.describe().range?.offset !== spec.range?.offset) failures = 1
        await task.cancellation.sleep(backoff(error, failures, task.backend.options(), spec.url))
        this.#budget.counters.retries++
      }
    }
  }

  async #try<T>(task: Task<T>, spec: RequestSpec, order: number): Promise<T> {
    const { backend, cancellation } = task
    const { concurrency, idleTimeout = DEFAULT_IDLE_TIMEOUT } = backend.options()
    const bytes = spec.range?.length ?? 0
    // While the link's speed is a guess, gaps count several times over, so that few are on order if it proves slow.
    const gaps = spec.wanted && !backend.queue.network.isMeasured() ? bytes - totalLength(spec.wanted) : 0
    const request = {
      owner: this.#line,
      statement: this.#budget,
      cancellation,
      order,
      bulk: spec.purpose === 'data',
      bytes: bytes + GUESSED_GAP_WEIGHT * gaps,
      concurrency,
    }
    const slot = await this.#budget.whileQueued(bytes, backend.queue.acquire(request))
    let outcome: 'done' | 'refused' | 'other' = 'other'
    let attempt: RequestAttempt | undefined
    try {
      cancellation.signal.throwIfAborted()
      const known = task.shortcut?.()
      if (known !== undefined) return known
      attempt = new RequestAttempt(spec, this.#budget, backend.queue, slot)
      const timeout = spec.purpose === 'write' ? WRITE_PATIENCE * idleTimeout : idleTimeout
      const result = await attempt.run(task.attempt, cancellation, timeout)
      outcome = 'done'
      return result
    } catch (error) {
      if (error instanceof TransientError && !attempt?.hasResponse) outcome = 'refused'
      throw error
    } finally {
      slot.release(outcome)
      attempt?.end(outcome === 'done' ? 'done' : cancellation.signal.aborted ? 'cancelled' : 'failed')
    }
  }
}

/** Milliseconds to wait before the next try. Throws NETWORK when there is to be none. */
function backoff(error: TransientError, failures: number, options: IoOptions, url: string): number {
  const retries = options.retries ?? (error.unanswered ? UNANSWERED_RETRIES : DEFAULT_RETRIES)
  const { retryAfter = 0 } = error
  const cause = error.message.replace(/\.$/, '')
  if (retryAfter > MAX_RETRY_AFTER) {
    const message = `${cause} and asks for a wait of ${Math.ceil(retryAfter / 1000)} s. Try again after that.`
    throw new ParquetFetchError('NETWORK', message, { url, cause: error })
  }
  if (failures > retries) {
    const message = `${cause}. Gave up after ${failures === 1 ? '1 try' : `${failures} tries`} (see io.retries).`
    throw new ParquetFetchError('NETWORK', message, { url, cause: error })
  }
  const longest = Math.min(MAX_BACKOFF, FIRST_BACKOFF * 2 ** (failures - 1))
  return retryAfter + longest * (0.5 + Math.random() / 2)
}
