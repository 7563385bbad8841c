import { inWorkerd } from './runtime.ts'
import { sum } from './sum.ts'

/** Long enough for the next query of a dashboard or a loop. */
const LINGER_MILLISECONDS = 1000
/** A Cloudflare Worker has little memory, and its timers end with their request. */
const WORKERD_BYTES = 4 << 20

/** Memory that was used last, kept for a moment, since fresh memory costs more than most work that is done in it. */
export class Lingering<T> {
  /** The oldest is first. */
  readonly #items: T[] = []
  #timer: ReturnType<typeof setTimeout> | undefined
  #isInUse = false
  readonly #measure: (item: T) => number
  readonly #drop: (item: T) => void

  constructor(measure: (item: T) => number, drop: (item: T) => void = () => {}) {
    this.#measure = measure
    this.#drop = drop
  }

  /** The oldest make room, so that all have at most so many bytes. */
  add(item: T, mostBytes: number): void {
    const most = inWorkerd() ? Math.min(mostBytes, WORKERD_BYTES) : mostBytes
    if (this.#measure(item) > most) return
    this.#items.push(item)
    while (sum(this.#items, this.#measure) > most) this.#drop(this.#items.shift() as T)
    this.#isInUse = true
    this.#timer ??= this.#watch()
  }

  /** Takes out the one of the best score. One of minus infinity is of no use. */
  take(score: (bytes: number) => number): T | undefined {
    const scores = this.#items.map((item) => score(this.#measure(item)))
    const best = Math.max(...scores)
    return best === -Infinity ? undefined : this.#items.splice(scores.lastIndexOf(best), 1)[0]
  }

  #watch(): ReturnType<typeof setTimeout> {
    const timer = setTimeout(() => {
      if (!this.#isInUse) for (const item of this.#items.splice(0)) this.#drop(item)
      this.#timer = this.#isInUse ? this.#watch() : undefined
      this.#isInUse = false
    }, LINGER_MILLISECONDS / 2)
    // In Node it must not keep the process alive.
    timer.unref?.()
    return timer
  }
}
