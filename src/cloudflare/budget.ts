// A Worker must not await a promise that another request settles, and a request that is cancelled runs no more code,
// not even `finally`. So waiters poll on timers of their own, and a share lasts only while its holder's timer renews it.

import { ParquetFetchError } from '../base/errors.ts'
import type { Ledger } from '../base/ledger.ts'

const POLL_MILLISECONDS = 20
const RENEW_MILLISECONDS = 500
const SWEEP_MILLISECONDS = 250
/** Sweeps are counted, not timed: a long stretch of CPU work holds up every timer, and passes for one sweep. */
const SWEEPS_UNTIL_LOST = 12

export class BusyError extends ParquetFetchError {
  constructor() {
    super('LIMIT_EXCEEDED', "Other scans hold all of this Worker's memory. Try again shortly.")
  }
}

export interface Claim {
  bytes: number
  /** Milliseconds to wait before BusyError. */
  timeout: number
  /** Ends the wait, or gives the share back. */
  signal: AbortSignal
  /** The holder's request is gone. Called from another request, so it may only drop references. */
  onLost(): void
}

/** A share of the isolate's memory that a run holds. */
export interface Grant {
  /** Waits until the share is at least this large. */
  grow(bytes: number): Promise<void>
  /** The same for work that cannot wait: it throws BusyError where there is no room now. */
  take(bytes: number): void
  shrink(bytes: number): void
}

export interface Budget {
  /** First come, first served. A claim larger than the budget is granted when it is alone. */
  claim(claim: Claim): Promise<Grant>
  hasWaiters(): boolean
}

interface Entry extends Pick<Claim, 'bytes' | 'onLost'> {
  /** One that waits to grow counts for nothing meanwhile, or two of them would wait for each other. */
  granted: boolean
  /** Gives its reservation back to the ledger. */
  release?(): void
  sweepsMissed: number
}

export function createBudget(ledger: Ledger, maxQueued: number): Budget {
  /** In order of arrival. */
  const entries = new Set<Entry>()
  let sweptAt = 0

  function grant(entry: Entry, bytes: number, granted: boolean): void {
    entry.release?.()
    Object.assign(entry, { bytes, granted, release: granted ? ledger.reserve(bytes) : undefined })
  }

  function remove(entry: Entry): void {
    entries.delete(entry)
    entry.release?.()
  }

  /** What is larger than the budget fits when it is alone. */
  const fits = (bytes: number, held: number): boolean =>
    bytes - held <= ledger.available || ledger.available + held === ledger.total

  function sweep(): void {
    if (Math.abs(Date.now() - sweptAt) < SWEEP_MILLISECONDS) return
    sweptAt = Date.now()
    for (const entry of entries) {
      if (++entry.sweepsMissed < SWEEPS_UNTIL_LOST) continue
      remove(entry)
      entry.onLost()
    }
  }

  /** Grants what fits, in order, and gives the rest. */
  function queue(): Entry[] {
    const waiting = [...entries].filter(({ granted }) => !granted)
    for (const entry of waiting) {
      if (!fits(entry.bytes, 0)) break
      grant(entry, entry.bytes, true)
    }
    return waiting.filter(({ granted }) => !granted)
  }

  async function untilGranted(entry: Entry, { timeout, signal }: Claim): Promise<void> {
    const began = Date.now()
    for (let polls = 0; !entry.granted; polls++) {
      sweep()
      const place = queue().indexOf(entry)
      if (place < 0) return
      if (place >= maxQueued || Math.max(polls * POLL_MILLISECONDS, Date.now() - began) >= timeout) {
        throw new BusyError()
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS))
      signal.throwIfAborted()
    }
  }

  return {
    hasWaiters: () => queue().length > 0,
    async claim(claim) {
      const { bytes, signal, onLost } = claim
      signal.throwIfAborted()
      const entry: Entry = { bytes, onLost, granted: false, sweepsMissed: 0 }
      entries.add(entry)
      const renewal = setInterval(() => {
        entry.sweepsMissed = 0
      }, RENEW_MILLISECONDS)
      signal.addEventListener('abort', () => {
        remove(entry)
        clearInterval(renewal)
      })
      await untilGranted(entry, claim)
      return {
        grow(wanted) {
          if (wanted > entry.bytes && entries.has(entry)) grant(entry, wanted, false)
          return untilGranted(entry, claim)
        },
        shrink(kept) {
          if (kept < entry.bytes && entries.has(entry)) grant(entry, kept, entry.granted)
        },
        take(wanted) {
          if (wanted <= entry.bytes || !entries.has(entry)) return
          if (entry.granted && !fits(wanted, entry.bytes)) throw new BusyError()
          grant(entry, wanted, entry.granted)
        },
      }
    },
  }
}
