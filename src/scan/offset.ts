/** Takes the number of a segment's matching rows, and tells how many of them the offset skips. */
export type Turn = (matching: number) => Promise<number>

/** Shares an offset out, in file order, among segments that are filtered side by side. */
export class Offset {
  #left: Promise<number>

  constructor(rows: number) {
    this.#left = Promise.resolve(rows)
  }

  /** A turn waits for those before it only while some of the offset is left. */
  turn(): Turn {
    const before = this.#left
    let report!: (matching: number) => void
    const reported = new Promise<number>((resolve) => (report = resolve))
    this.#left = before.then((left) => left && reported.then((matching) => Math.max(0, left - matching)))
    return async (matching) => {
      report(matching)
      return Math.min(matching, await before)
    }
  }
}
