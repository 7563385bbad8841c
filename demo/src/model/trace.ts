import type { ByteRange, Plan, RequestEvent } from 'parquet-fetch'
import { fileKey } from './format.ts'
import { Observable } from './observable.ts'
import { sizeOf, union } from './ranges.ts'

/** A request whose times are on the trace's clock, and whose `id` is its place in the trace. */
export interface TracedRequest extends RequestEvent {
  /** Of its file. */
  key: string
}

export interface Totals {
  bytes: number
  requests: number
  ranges: number
}

function onClock(event: RequestEvent, id: number, origin: number): TracedRequest {
  const shift = (time: number | undefined): number | undefined => (time === undefined ? undefined : origin + time)
  return {
    ...event,
    id,
    key: fileKey(event),
    startedAt: origin + event.startedAt,
    respondedAt: shift(event.respondedAt),
    endedAt: shift(event.endedAt),
  }
}

export function groupByFile(requests: TracedRequest[]): Map<string, TracedRequest[]> {
  const groups = new Map<string, TracedRequest[]>()
  for (const request of requests) if (!groups.get(request.key)?.push(request)) groups.set(request.key, [request])
  return groups
}

/** A request that was cut short covers only the bytes that came. */
export const received = ({ range, bytesFetched }: TracedRequest): ByteRange[] =>
  range ? [{ offset: range.offset, length: Math.min(range.length, bytesFetched) }] : []

/** Every request made for one view, over all its scans. The clock runs only while one of them does. */
export class Trace extends Observable {
  readonly requests: TracedRequest[] = []
  /** Of the summaries and charts, which tell the byte map what they took from the cache. */
  readonly plans: Plan[] = []
  firstRows: { after: number; bytes: number } | undefined
  #running = 0
  #banked = 0
  #resumedAt = 0

  get busy(): boolean {
    return this.#running > 0
  }

  now(): number {
    return this.#banked + (this.busy ? performance.now() - this.#resumedAt : 0)
  }

  /** Runs one call of the library, which is to pass `onRequest` on. */
  async record<T>(work: (onRequest: (event: RequestEvent) => void) => Promise<T>): Promise<T> {
    if (this.#running++ === 0) this.#resumedAt = performance.now()
    const calledAt = this.now()
    const events = new Map<number, { place: number; event: RequestEvent }>()
    // Events count from the run's start in the worker, which may be well after this call if the worker has to start.
    // No event arrives before it happened, so the quickest delivery tells when that was.
    let origin = Number.POSITIVE_INFINITY
    this.changed()
    try {
      return await work((event) => {
        const entry = { place: events.get(event.id)?.place ?? this.requests.length, event }
        events.set(event.id, entry)
        const latestOrigin = Math.max(calledAt, this.now() - (event.endedAt ?? event.startedAt))
        const moved = latestOrigin < origin ? events.values() : [entry]
        origin = Math.min(origin, latestOrigin)
        for (const { place, event } of moved) this.requests[place] = onClock(event, place, origin)
        this.changed()
      })
    } finally {
      const endedAt = this.now()
      // An aborted scan rejects at once, which may be before the worker has reported its last requests.
      for (const { place: id } of events.values()) {
        if (this.requests[id].state === 'started')
          this.requests[id] = { ...this.requests[id], state: 'cancelled', endedAt }
      }
      if (--this.#running === 0) this.#banked = endedAt
      this.changed()
    }
  }

  /** Leaves out of the clock what has run so far. */
  restartClock(): void {
    this.#banked = 0
    this.#resumedAt = performance.now()
  }

  markFirstRows(): void {
    this.firstRows ??= { after: this.now(), bytes: this.totals().bytes }
  }

  /** How many bytes of these files came, and how many more came again. Listings and a table's metadata are neither. */
  coverage(keys: Set<string>): { distinct: number; repeated: number } {
    const own = [...groupByFile(this.requests)].filter(([key]) => keys.has(key))
    const ranges = own.map(([, requests]) => requests.flatMap(received))
    const distinct = sizeOf(ranges.flatMap(union))
    return { distinct, repeated: sizeOf(ranges.flat()) - distinct }
  }

  totals(): Totals {
    const totals = { bytes: 0, requests: this.requests.length, ranges: 0 }
    for (const request of this.requests) {
      totals.bytes += request.bytesFetched
      totals.ranges += request.wanted.length
    }
    return totals
  }
}
