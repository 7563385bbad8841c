import type { Ledger } from '../../base/ledger.ts'
import { quiet } from '../../base/quiet.ts'

/** A consumer that takes this long is not just slow, so what it gives up will not be fetched over and over. */
const PAUSE_MILLISECONDS = 500
const BYTES_PER_THREAD = 8 << 20

export interface Step<T> {
  memory: number
  /** Its bytes are at hand, so it is started ahead only to keep so many threads busy. */
  threads?: number
  run(): Promise<T>
  /** Called when the consumer comes back for the next result. */
  release?(): void
  /** Called if the consumer has paused on its result while other runs overdraw the budget. */
  trim?(): void
}

export interface Pace {
  budget: Ledger
  /** The most of the budget that this run may hold. */
  maxBytes: number
  /** How many steps may be under way or unconsumed, after so many have been consumed. */
  width(consumed: number): number
  signal: AbortSignal
  /** Told at once of a step that fails, before the results that precede it. */
  onError(error: unknown): void
}

/**
 * Runs steps ahead of the consumer, within the budget, and gives their results in order. One step may always run, so
 * a paused consumer can slow another run but never stop it. An abort gives all memory back.
 */
export async function* runAhead<T>(steps: AsyncIterable<Step<T>>, pace: Pace): AsyncGenerator<T> {
  const { budget, maxBytes, signal } = pace
  const queue: { step: Step<T>; result: Promise<T>; release(): void }[] = []
  let held = 0
  let consumed = 0
  let stopped = false
  let pumping = true
  let pause: ReturnType<typeof setTimeout> | undefined
  let wakePump = (): void => {}
  let wakeConsumer = (): void => {}

  const exceeds = (bytes: number): boolean => bytes > budget.available || held + bytes > maxBytes
  const mustWait = (bytes: number): boolean =>
    !stopped && queue.length > 0 && (queue.length >= pace.width(consumed) || exceeds(bytes))
  const isEarly = ({ threads = Number.POSITIVE_INFINITY }: Step<T>): boolean =>
    !stopped && queue.length > threads && held > BYTES_PER_THREAD * threads

  const pump = async (): Promise<void> => {
    for await (const step of steps) {
      // Once the budget is full, wait for a good part of it, so that small steps start together and their reads merge.
      const needed = exceeds(step.memory) ? Math.max(step.memory, maxBytes / 4) : step.memory
      while (mustWait(needed) || isEarly(step)) await new Promise<void>((resolve) => (wakePump = resolve))
      if (stopped) return
      const release = budget.reserve(step.memory)
      held += step.memory
      const result = step.run()
      result.catch(pace.onError)
      queue.push({ step, result, release })
      wakeConsumer()
    }
  }

  const stop = (): void => {
    stopped = true
    clearTimeout(pause)
    signal.removeEventListener('abort', stop)
    stopWatching()
    for (const { release } of queue.splice(0)) release()
    wakePump()
    wakeConsumer()
  }

  signal.throwIfAborted()
  signal.addEventListener('abort', stop)
  const stopWatching = budget.onRelease(() => wakePump())
  const pumped = quiet(
    pump().finally(() => {
      pumping = false
      wakeConsumer()
    }),
  )
  try {
    for (;;) {
      while (queue.length === 0 && pumping && !stopped) await new Promise<void>((resolve) => (wakeConsumer = resolve))
      signal.throwIfAborted()
      if (queue.length === 0) return await pumped
      const { step, result, release } = queue[0]
      const value = await result
      const giveWay = (): void => (queue.length === 1 && budget.available + held < 0 ? step.trim?.() : undefined)
      if (step.trim && !stopped) pause = setTimeout(giveWay, PAUSE_MILLISECONDS)
      yield value
      clearTimeout(pause)
      signal.throwIfAborted()
      queue.shift()
      held -= step.memory
      consumed++
      step.release?.()
      release()
    }
  } finally {
    stop()
  }
}
