import type { ByteRange, RequestEvent, RequestPurpose } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { reportUrl } from '../base/report-url.ts'
import { unlessAborted } from '../base/unless-aborted.ts'
import { type Attempt, type Meter, type RequestTiming, TransientError } from '../stores/store.ts'
import type { IoBudget } from './budget.ts'
import type { Cancellation } from './cancellation.ts'
import type { HostQueue, Slot } from './host-queue.ts'
import { watchIdle } from './watchdog.ts'

/** A smaller body comes in one or two chunks, whose times say little. */
const MEASURABLE_BYTES = 64 * 1024
/** How many ticks of the host's other traffic may excuse the silence of a request. */
const MAX_EXCUSES = 40

export interface RequestSpec {
  url: string
  purpose: RequestPurpose
  range?: ByteRange
  wanted?: ByteRange[]
}

export type Send<T> = (attempt: Attempt & { meter: Meter }) => Promise<T>

/** One try of one request. It ends the request when that goes silent, and accounts for its bytes and its time. */
export class RequestAttempt implements Meter {
  readonly scope: IoBudget
  readonly #url: string
  readonly #queue: HostQueue
  readonly #slot: Slot
  readonly #controller = new AbortController()
  readonly #event: RequestEvent
  #onOrder: number
  /** Grows whenever something arrives. */
  #progress = 0
  #excuses = 0
  #hostActivity: number
  #measuring = false
  #sentEarly = false
  #suffix: number | undefined

  /** Throws where the request would break a budget. */
  constructor(spec: RequestSpec, budget: IoBudget, queue: HostQueue, slot: Slot) {
    const { url, purpose, range, wanted = [] } = spec
    budget.send(url, range?.length ?? 0)
    this.scope = budget
    this.#url = url
    this.#queue = queue
    this.#slot = slot
    this.#hostActivity = queue.activity
    this.#onOrder = range?.length ?? 0
    const identity = { id: budget.nextEventId(), ...reportUrl(url), purpose }
    this.#event = { ...identity, state: 'started', range, wanted, bytesFetched: 0, startedAt: budget.now() }
  }

  get hasResponse(): boolean {
    return this.#event.respondedAt !== undefined
  }

  /** Settles on a cancellation or a time-out even if the store takes no notice of the signal. */
  async run<T>(send: Send<T>, cancellation: Cancellation, idleTimeout: number): Promise<T> {
    const { signal } = this.#controller
    const stop = (reason: unknown): void => this.#controller.abort(reason)
    const onIdle = (): void => stop(new TransientError(`the host sent nothing for ${idleTimeout} ms (io.idleTimeout)`))
    const withdraw = cancellation.add(stop)
    const stopWatching = this.#queue.local ? undefined : watchIdle(idleTimeout, () => this.#progressSoFar(), onIdle)
    const start = (): Promise<T> => {
      const answer = quiet(send({ signal, meter: this, downloadBytes: this.#queue.limits.downloadBytes }))
      // Only now, since the store may have said which range it asks for.
      this.scope.emit(this.#event)
      return answer
    }
    try {
      return await unlessAborted(start, signal)
    } catch (error) {
      stop(error)
      throw error
    } finally {
      withdraw()
      stopWatching?.()
    }
  }

  asking(range: ByteRange): void {
    this.#order(range.length - this.#onOrder)
    if (this.#event.purpose === 'open') return
    if (range.offset < 0) this.#suffix = range.length
    else if (range.length > 0) this.#event.range = range
  }

  resending(): void {
    this.#controller.signal.throwIfAborted()
    this.#progress++
    this.scope.send(this.#url, 0)
  }

  sentEarly({ latency, bytes, duration }: RequestTiming): void {
    this.#sentEarly = true
    this.#queue.network.responded(latency, 0)
    if (bytes >= MEASURABLE_BYTES) this.#queue.network.wholeBody(bytes, duration)
  }

  responded(fileSize?: number): void {
    this.#controller.signal.throwIfAborted()
    if (this.hasResponse) return
    const event = this.#event
    this.#progress++
    this.#queue.activity++
    event.respondedAt = this.scope.now()
    if (this.#suffix !== undefined && fileSize !== undefined) {
      event.range = { offset: Math.max(0, fileSize - this.#suffix), length: Math.min(fileSize, this.#suffix) }
    }
    // Its answer was waiting, which says nothing of the link.
    if (this.#sentEarly) return
    this.#queue.network.responded(event.respondedAt - event.startedAt, this.#slot.ahead)
    this.#measuring = (event.range?.length ?? 0) >= MEASURABLE_BYTES
    if (this.#measuring) this.#queue.network.bodyStarted(performance.now())
  }

  received(bytes: number): void {
    this.#controller.signal.throwIfAborted()
    this.#progress++
    if (bytes > this.#onOrder) this.#order(bytes - this.#onOrder)
    this.#onOrder -= bytes
    if (this.#measuring) this.#queue.network.received(bytes, performance.now(), this.#event.bytesFetched === 0)
    this.#event.bytesFetched += bytes
    this.scope.received(bytes)
    this.#slot.received(bytes)
  }

  end(state: RequestEvent['state']): void {
    const event = this.#event
    const endedAt = this.scope.now()
    if (this.#measuring) this.#queue.network.bodyEnded()
    this.#order(-this.#onOrder)
    this.scope.counters.ioMilliseconds += endedAt - event.startedAt
    // A request for a file's end learns its true extent from the answer.
    if (state === 'done' && event.range !== undefined && event.wanted.length === 0 && event.bytesFetched > 0) {
      event.range = { offset: event.range.offset, length: event.bytesFetched }
      event.wanted = [event.range]
    }
    this.scope.emit({ ...event, state, endedAt })
    this.scope.changed()
  }

  /** A browser may hold a request back behind its six connections, which is no silence of the host's. */
  #progressSoFar(): number {
    const heldBack = this.#queue.mayHoldBack(this.#slot) && !this.hasResponse
    if (heldBack && this.#queue.activity !== this.#hostActivity && this.#excuses < MAX_EXCUSES) this.#excuses++
    this.#hostActivity = this.#queue.activity
    return this.#progress + this.#excuses
  }

  #order(bytes: number): void {
    this.scope.order(this.#url, bytes)
    this.#onOrder += bytes
  }
}
