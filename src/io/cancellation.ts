/** Shares one listener on a signal among any number of tasks, and holds it only while there are some. */
export class Cancellation {
  readonly signal: AbortSignal
  readonly #tasks = new Set<(reason: unknown) => void>()

  constructor(signal: AbortSignal) {
    this.signal = signal
  }

  /** Returns the function that withdraws `cancel`. The caller checks first that the signal is not yet aborted. */
  add(cancel: (reason: unknown) => void): () => void {
    if (this.#tasks.size === 0) this.signal.addEventListener('abort', this.#cancelAll)
    this.#tasks.add(cancel)
    return () => {
      this.#tasks.delete(cancel)
      if (this.#tasks.size === 0) this.signal.removeEventListener('abort', this.#cancelAll)
    }
  }

  async sleep(milliseconds: number): Promise<void> {
    this.signal.throwIfAborted()
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        withdraw()
        resolve()
      }, milliseconds)
      const withdraw = this.add((reason) => {
        clearTimeout(timer)
        reject(reason)
      })
    })
  }

  readonly #cancelAll = (): void => {
    const tasks = [...this.#tasks]
    this.#tasks.clear()
    this.signal.removeEventListener('abort', this.#cancelAll)
    for (const cancel of tasks) cancel(this.signal.reason)
  }
}
