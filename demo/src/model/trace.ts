import type { RequestEvent } from 'parquet-fetch'
import { Observable } from './observable.ts'

/** A request whose times are on the trace's clock, and whose `id` is its place in the trace. */
export type TracedRequest = RequestEvent

export interface Totals {
  bytes: number
  requests: number
  ranges: number
}

/** Every request made for one view, over all its scans. The clock runs only while one of them does. */
export class Trace extends Observable {
  readonly requests: TracedRequest[] = []
  firstRowsAfter: number | undefined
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
    const origin = this.now()
    const places = new Map<number, number>()
    const onClock = (time: number | undefined): number | undefined => (time === undefined ? undefined : origin + time)
    this.changed()
    try {
      return await work((event) => {
        const id = places.get(event.id) ?? this.requests.length
        places.set(event.id, id)
        this.requests[id] = {
          ...event,
          id,
          startedAt: origin + event.startedAt,
          respondedAt: onClock(event.respondedAt),
          endedAt: onClock(event.endedAt),
        }
        this.changed()
      })
    } finally {
      const endedAt = this.now()
      // An aborted scan rejects at once, which may be before the worker has reported its last requests.
      for (const id of places.values()) {
        if (this.requests[id].state === 'started')
          this.requests[id] = { ...this.requests[id], state: 'cancelled', endedAt }
      }
      if (--this.#running === 0) this.#banked = endedAt
      this.changed()
    }
  }

  markFirstRows(): void {
    this.firstRowsAfter ??= this.now()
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
