import type { Ledger } from '../../base/ledger.ts'

/** A smaller buffer comes cheaply from the allocator. */
const LEAST_BYTES = 1 << 20
/** V8 lets as much gather in dead buffers before it collects them. */
const MAX_BYTES = 64 << 20

/**
 * Buffers of columns that are no longer needed, kept for the next columns of the same size. Writing to fresh memory
 * takes longer than decoding a simple column.
 */
export class SpareBuffers {
  /** The oldest first. */
  readonly #buffers: ArrayBuffer[] = []
  readonly #lifetime: number
  #budget: Ledger | undefined
  #timer: ReturnType<typeof setTimeout> | undefined

  /** All are dropped once none has been added for `lifetime` milliseconds. */
  constructor(lifetime: number) {
    this.#lifetime = lifetime
  }

  /** Their segment's share of `budget` still covers them. */
  add(buffers: ArrayBuffer[], budget: Ledger): void {
    const large = buffers.filter(({ byteLength }) => byteLength >= LEAST_BYTES)
    if (large.length === 0) return
    this.#budget = budget
    this.#buffers.push(...large)
    this.#shrinkTo(MAX_BYTES)
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#buffers.splice(0), this.#lifetime)
  }

  /** It is not zeroed. */
  take(bytes: number): ArrayBuffer | undefined {
    const at = this.#buffers.findIndex(({ byteLength }) => byteLength === bytes)
    return at < 0 ? undefined : this.#buffers.splice(at, 1)[0]
  }

  /** Keeps those that columns of these sizes will take, whose segments pay for them, and what the budget has room for. */
  giveWay(expected: () => number[]): void {
    if (!this.#budget || this.#buffers.length === 0) return
    const wanted = expected().flatMap((bytes) => this.take(bytes) ?? [])
    this.#shrinkTo(this.#budget.unused)
    this.#buffers.push(...wanted)
  }

  #shrinkTo(bytes: number): void {
    while (this.#buffers.reduce((sum, { byteLength }) => sum + byteLength, 0) > bytes) this.#buffers.shift()
  }
}
