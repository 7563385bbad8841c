// The portable format of https://github.com/RoaringBitmap/RoaringFormatSpec, read straight into ranges of rows.

import { viewOf } from '../../arrow/storage.ts'
import { appendRange, RowSelection } from '../../base/row-selection.ts'
import { damaged, overLimit } from './errors.ts'
import { maxDeletedRuns } from './limits.ts'

const COOKIE_WITHOUT_RUNS = 12346
const COOKIE_WITH_RUNS = 12347
/** A bitmap with runs has a table of offsets only from this many containers on. */
const OFFSETS_FROM = 4
const MAX_ARRAY_VALUES = 4096
const CONTAINER_VALUES = 2 ** 16
/** Row numbers stay below 2^53. */
const HIGH_KEYS = 2 ** 21

export function readRoaring32(bytes: Uint8Array, url: string, maxRuns = maxDeletedRuns()): RowSelection {
  const input = new Input(bytes, url, maxRuns)
  readBitmap(input, 0)
  return input.finish()
}

export function readRoaring64(bytes: Uint8Array, url: string, maxRuns = maxDeletedRuns()): RowSelection {
  const input = new Input(bytes, url, maxRuns)
  const count = input.uint32() + input.uint32() * 2 ** 32
  for (let index = 0; index < count; index++) {
    const key = input.uint32()
    if (key >= HIGH_KEYS) throw input.fault('has a row that no file can have')
    readBitmap(input, key * 2 ** 32)
  }
  return input.finish()
}

/** The bytes, and the rows that have been read from them. */
class Input {
  readonly view: DataView
  rows = 0
  readonly #url: string
  readonly #maxRuns: number
  readonly #edges: number[] = []
  #at = 0

  constructor(bytes: Uint8Array, url: string, maxRuns: number) {
    this.view = viewOf(bytes)
    this.#url = url
    this.#maxRuns = maxRuns
  }

  get left(): number {
    return this.view.byteLength - this.#at
  }

  /** Passes `length` bytes, and gives the place where they start. */
  take(length: number): number {
    if (length > this.left) throw this.fault('is cut short')
    this.#at += length
    return this.#at - length
  }

  uint16(): number {
    return this.view.getUint16(this.take(2), true)
  }

  uint32(): number {
    return this.view.getUint32(this.take(4), true)
  }

  addRange(start: number, end: number): void {
    const edges = this.#edges
    if (edges.length > 0 && start < edges[edges.length - 1]) throw this.fault('is out of order')
    appendRange(edges, start, end)
    if (edges.length > 2 * this.#maxRuns) throw overLimit(this.#url, 'runs of deleted rows in one file', this.#maxRuns)
    this.rows += end - start
  }

  finish(): RowSelection {
    if (this.left > 0) throw this.fault('has bytes after its end')
    return RowSelection.ofEdges(this.#edges)
  }

  fault(what: string): Error {
    return damaged(this.#url, `the bitmap of a deletion vector ${what}`)
  }
}

function readBitmap(input: Input, base: number): void {
  const { view } = input
  const cookie = input.uint32()
  const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS
  if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw input.fault('is not a Roaring bitmap')
  const count = hasRuns ? (cookie >>> 16) + 1 : input.uint32()
  const runFlags = input.take(hasRuns ? (count + 7) >>> 3 : 0)
  const headers = input.take(4 * count)
  if (!hasRuns || count >= OFFSETS_FROM) input.take(4 * count)

  for (let index = 0; index < count; index++) {
    const first = base + view.getUint16(headers + 4 * index, true) * CONTAINER_VALUES
    const cardinality = view.getUint16(headers + 4 * index + 2, true) + 1
    const isRuns = hasRuns && (view.getUint8(runFlags + (index >>> 3)) >>> (index & 7)) & 1
    const expected = input.rows + cardinality
    if (isRuns) readRuns(input, first)
    else if (cardinality > MAX_ARRAY_VALUES) readBitset(input, first)
    else readArray(input, first, cardinality)
    if (input.rows !== expected) throw input.fault('does not hold as many rows as it states')
  }
}

function readArray(input: Input, first: number, cardinality: number): void {
  for (let index = 0; index < cardinality; index++) {
    const start = first + input.uint16()
    input.addRange(start, start + 1)
  }
}

function readRuns(input: Input, first: number): void {
  for (let left = input.uint16(); left > 0; left--) {
    const start = first + input.uint16()
    const end = start + input.uint16() + 1
    if (end > first + CONTAINER_VALUES) throw input.fault('has a run that leaves its container')
    input.addRange(start, end)
  }
}

function readBitset(input: Input, first: number): void {
  let start = -1
  for (let row = first; row < first + CONTAINER_VALUES; row += 32) {
    const word = input.uint32()
    // A bit is set here where a run starts or ends.
    for (let edges = word ^ ((word << 1) | (start < 0 ? 0 : 1)); edges !== 0; edges &= edges - 1) {
      const edge = row + 31 - Math.clz32(edges & -edges)
      if (start >= 0) input.addRange(start, edge)
      start = start < 0 ? edge : -1
    }
  }
  if (start >= 0) input.addRange(start, first + CONTAINER_VALUES)
}
