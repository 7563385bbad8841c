/** Mutable state that components follow. */
export class Observable {
  /** Grows with every change, so that derived values can be memoised. */
  revision = 0
  readonly #listeners = new Set<() => void>()

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  protected changed(): void {
    this.revision++
    for (const listener of this.#listeners) listener()
  }
}
