import { firstWhere } from './search.ts'

/** Rows from `start` up to, but not including, `end`. */
export interface RowRange {
  readonly start: number
  readonly end: number
}

/** The start and the end of each range in turn. No two ranges touch. */
type Edges = readonly number[]

/**
 * A set of row numbers: a window, the pages that pruning left, the rows that passed a filter, or deleted rows.
 * It never changes. Its `end` and `size` may be infinite, for a file whose length is not known.
 */
export class RowSelection implements RowRange {
  static readonly NONE = new RowSelection([])
  static readonly ALL = new RowSelection([0, Number.POSITIVE_INFINITY])

  readonly size: number
  #source: Edges | (() => Edges)
  #ranks: Float64Array | undefined

  private constructor(edges: Edges | (() => Edges), size = sizeOf(edges as Edges)) {
    this.#source = edges
    this.size = size
  }

  get #edges(): Edges {
    if (typeof this.#source === 'function') this.#source = this.#source()
    return this.#source
  }

  static range(start: number, end: number): RowSelection {
    return end > start ? new RowSelection([start, end]) : RowSelection.NONE
  }

  /** `ranges` ascend by their starts, and may touch or overlap. */
  static ofRanges(ranges: Iterable<RowRange>): RowSelection {
    const edges: number[] = []
    for (const { start, end } of ranges) appendRange(edges, start, end)
    return new RowSelection(edges)
  }

  /** For edges that `appendRange` has made. */
  static ofEdges(edges: Edges): RowSelection {
    return new RowSelection(edges)
  }

  /** `rows` ascend, may repeat, and count from `base`. */
  static ofRows(rows: ArrayLike<number>, base = 0): RowSelection {
    const edges: number[] = []
    for (let at = 0; at < rows.length; at++) appendRange(edges, base + rows[at], base + rows[at] + 1)
    return new RowSelection(edges)
  }

  /** The first row; 0 if there is none. */
  get start(): number {
    return this.#edges[0] ?? 0
  }

  /** One past the last row; 0 if there is none. */
  get end(): number {
    return this.#edges.at(-1) ?? 0
  }

  /** Whether it has no gaps. */
  get contiguous(): boolean {
    return this.#edges.length <= 2
  }

  *ranges(): Generator<RowRange> {
    for (let at = 0; at < this.#edges.length; at += 2) yield { start: this.#edges[at], end: this.#edges[at + 1] }
  }

  overlaps({ start, end }: RowRange): boolean {
    return end > start && this.#edges[this.#firstEndingAfter(start)] < end
  }

  intersect(other: RowSelection | RowRange): RowSelection {
    const ours = this.#edges
    const theirs = other instanceof RowSelection ? other.#edges : [other.start, other.end]
    if (theirs.length === 2 && theirs[0] <= this.start && theirs[1] >= this.end) return this
    const edges: number[] = []
    let a = this.#firstEndingAfter(other.start)
    let b = other instanceof RowSelection ? other.#firstEndingAfter(this.start) : 0
    while (a < ours.length && b < theirs.length) {
      appendRange(edges, Math.max(ours[a], theirs[b]), Math.min(ours[a + 1], theirs[b + 1]))
      if (ours[a + 1] < theirs[b + 1]) a += 2
      else b += 2
    }
    return new RowSelection(edges)
  }

  subtract(other: RowSelection): RowSelection {
    if (other.size === 0) return this
    const [ours, theirs] = [this.#edges, other.#edges]
    const edges: number[] = []
    for (let a = 0, b = other.#firstEndingAfter(this.start); a < ours.length; a += 2) {
      let start = ours[a]
      for (; b < theirs.length && theirs[b] < ours[a + 1]; b += 2) {
        appendRange(edges, start, theirs[b])
        start = Math.max(start, theirs[b + 1])
        // This range of theirs may reach into our next.
        if (start > ours[a + 1]) break
      }
      appendRange(edges, start, ours[a + 1])
    }
    return new RowSelection(edges)
  }

  union(other: RowSelection): RowSelection {
    if (this.size === 0 || other.size === 0) return this.size === 0 ? other : this
    const [ours, theirs] = [this.#edges, other.#edges]
    const edges: number[] = []
    for (let a = 0, b = 0; a < ours.length || b < theirs.length; ) {
      if (b === theirs.length || ours[a] < theirs[b]) appendRange(edges, ours[a++], ours[a++])
      else appendRange(edges, theirs[b++], theirs[b++])
    }
    return new RowSelection(edges)
  }

  /** The same rows, numbered `delta` higher. */
  shift(delta: number): RowSelection {
    return delta === 0 ? this : new RowSelection(this.#edges.map((edge) => edge + delta))
  }

  /** The row that has `rank` selected rows before it. `rank` is below `size`. */
  at(rank: number): number {
    if (this.contiguous) return this.start + rank
    const ranks = this.#ranksOfRanges()
    const range = firstWhere(ranks.length, (index) => ranks[index] > rank) - 1
    return this.#edges[2 * range] + rank - ranks[range]
  }

  /** The rows whose ranks lie from `from` up to `to`, as an array's `slice` would give them. */
  slice(from: number, to: number): RowSelection {
    if (from >= Math.min(to, this.size)) return RowSelection.NONE
    return this.intersect({ start: this.at(from), end: to < this.size ? this.at(to) : this.end })
  }

  /** The rows that have these ascending ranks, which must not change. An aggregate never asks for more than their number. */
  pick(ranks: Uint32Array): RowSelection {
    return new RowSelection(() => {
      const indices = this.contiguous ? undefined : this.indices(this.start)
      return RowSelection.ofRows(indices ? ranks.map((rank) => indices[rank]) : ranks, this.start).#edges
    }, ranks.length)
  }

  /** Every row, counted from `base`. They must fit 32 bits then. */
  indices(base: number): Uint32Array {
    const edges = this.#edges
    const indices = new Uint32Array(this.size)
    for (let at = 0, filled = 0; at < edges.length; at += 2) {
      for (let row = edges[at] - base, end = edges[at + 1] - base; row < end; row++) indices[filled++] = row
    }
    return indices
  }

  /** The place in `#edges` of the first range that reaches past `row`. */
  #firstEndingAfter(row: number): number {
    return 2 * firstWhere(this.#edges.length / 2, (range) => this.#edges[2 * range + 1] > row)
  }

  #ranksOfRanges(): Float64Array {
    if (this.#ranks) return this.#ranks
    const edges = this.#edges
    const ranks = new Float64Array(edges.length / 2)
    for (let at = 1; at < ranks.length; at++) ranks[at] = ranks[at - 1] + edges[2 * at - 1] - edges[2 * at - 2]
    this.#ranks = ranks
    return ranks
  }
}

function sizeOf(edges: Edges): number {
  let size = 0
  for (let at = 0; at < edges.length; at += 2) size += edges[at + 1] - edges[at]
  return size
}

/** Adds a range that starts no earlier than the last. */
export function appendRange(edges: number[], start: number, end: number): void {
  if (end <= start) return
  const last = edges.length - 1
  if (last > 0 && start <= edges[last]) edges[last] = Math.max(edges[last], end)
  else edges.push(start, end)
}
