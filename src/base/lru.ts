/** A map that holds at most `maxBytes`. The least recently used entries leave first. */
export class Lru<Key, Value> {
  readonly #entries = new Map<Key, { value: Value; bytes: number }>()
  readonly #maxBytes: number
  readonly #onEvict: ((key: Key, value: Value, bytes: number) => void) | undefined
  readonly #onGrow: (() => void) | undefined
  #bytes = 0

  /** `onEvict` is told of each entry that leaves to make room. */
  constructor(maxBytes: number, onEvict?: (key: Key, value: Value, bytes: number) => void, onGrow?: () => void) {
    this.#onEvict = onEvict
    this.#onGrow = onGrow
    this.#maxBytes = maxBytes
  }

  get bytes(): number {
    return this.#bytes
  }

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key)
    if (entry && this.#entries.delete(key)) this.#entries.set(key, entry)
    return entry?.value
  }

  /** False if the value alone is over the bound. The key's old value is gone either way. */
  set(key: Key, value: Value, bytes: number): boolean {
    this.delete(key)
    if (bytes > this.#maxBytes) return false
    this.#entries.set(key, { value, bytes })
    this.#bytes += bytes
    this.shrinkTo(this.#maxBytes)
    this.#onGrow?.()
    return true
  }

  delete(key: Key): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0
    this.#entries.delete(key)
  }

  shrinkTo(bytes: number): void {
    for (const [oldest, entry] of this.#entries) {
      if (this.#bytes <= bytes) return
      this.delete(oldest)
      this.#onEvict?.(oldest, entry.value, entry.bytes)
    }
  }

  clear(): void {
    this.#entries.clear()
    this.#bytes = 0
  }
}
