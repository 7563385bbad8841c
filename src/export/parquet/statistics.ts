// The bounds of pages and chunks, and the column index.

import { fromFloat16 } from '../../arrow/float16.ts'
import { bytesOf, byteWidth, viewOf, wordsOf } from '../../arrow/storage.ts'
import type { Values } from '../../arrow/types.ts'
import { sum } from '../../base/sum.ts'
import { type ThriftStruct, writeThrift } from '../../formats/parquet/thrift/writer.ts'
import { MAX_BOUND_BYTES } from './limits.ts'
import type { Leaf } from './schema.ts'
import type { StoredValues } from './stored.ts'
import * as thrift from './structs.ts'

/** The BoundaryOrder that claims nothing. */
const UNORDERED = 0
const NO_BOUND = /* @__PURE__ */ new Uint8Array()

/** The entries that hold the least and the greatest value. Undefined where there is no value but NaN. */
type Extremes = [min: number, max: number] | undefined

interface PageSummary {
  extremes: Extremes
  values: number
  nulls: number
  nans: number
}

/** Gathers one chunk's statistics, a page at a time. */
export class ChunkStatistics {
  readonly #leaf: Leaf
  readonly #stored: StoredValues
  readonly #pages: PageSummary[] = []
  readonly #isOrdered: boolean
  /** For floats and 32-bit integers. */
  readonly #numbers: Float64Array | undefined
  /** For each dictionary entry, the number of the last page that used it, counted from 1. */
  readonly #seenIn: Int32Array | undefined

  constructor(leaf: Leaf, stored: StoredValues) {
    const { type } = leaf.field
    const { entries, keys } = stored
    this.#leaf = leaf
    this.#stored = stored
    const isLong = type.kind === 'fixedBinary' && type.size > MAX_BOUND_BYTES
    this.#isOrdered = type.kind !== 'interval' && !leaf.edges && !isLong
    this.#seenIn = keys && new Int32Array(entries.length)
    this.#numbers = listNumbers(leaf, stored)
  }

  /** Adds the page that has the values from `start` to `end`. */
  addPage(start: number, end: number, nulls: number): void {
    const used =
      this.#seenIn && listUsed(this.#stored.keys as Int32Array, start, end, this.#seenIn, this.#pages.length + 1)
    const extremes = used ? this.#findExtremes(0, used.length, used) : this.#findExtremes(start, end)
    const numbers = this.#leaf.field.type.kind === 'float' ? this.#numbers : undefined
    const mayHaveNaN = numbers && (!used || countNaNs(numbers, 0, used.length, used) > 0)
    const nans = mayHaveNaN ? countNaNs(numbers, start, end, this.#stored.keys) : 0
    this.#pages.push({ extremes, values: end - start, nulls, nans })
  }

  describeChunk(): ThriftStruct {
    const candidates = Int32Array.from(this.#pages.flatMap(({ extremes }) => extremes ?? []))
    const extremes = this.#findExtremes(0, candidates.length, candidates)
    const [min, max] = extremes?.map((entry, side) => this.#encodeBound(entry, side === 1)) ?? []
    return thrift.statistics({
      null_count: BigInt(sum(this.#pages, ({ nulls }) => nulls)),
      nan_count: this.#leaf.field.type.kind === 'float' ? BigInt(sum(this.#pages, ({ nans }) => nans)) : undefined,
      min_value: min?.bytes,
      max_value: max?.bytes,
      is_min_value_exact: min?.isExact,
      is_max_value_exact: max?.isExact,
    })
  }

  /** Undefined where a page has values but no bounds, which an index cannot say. */
  encodeIndex(): Uint8Array | undefined {
    const pages = this.#pages
    if (pages.some(({ extremes, values }) => values > 0 && !extremes)) return undefined
    const listBounds = (side: number): Uint8Array[] =>
      pages.map(({ extremes }) => (extremes ? this.#encodeBound(extremes[side], side === 1).bytes : NO_BOUND))
    const index = thrift.columnIndex({
      null_pages: pages.map(({ values }) => values === 0),
      min_values: listBounds(0),
      max_values: listBounds(1),
      boundary_order: UNORDERED,
      null_counts: pages.map(({ nulls }) => BigInt(nulls)),
      nan_counts: this.#leaf.field.type.kind === 'float' ? pages.map(({ nans }) => BigInt(nans)) : undefined,
    })
    return writeThrift(index)
  }

  /** Among the entries from `start` to `end`, or among those that `picked` has there. */
  #findExtremes(start: number, end: number, picked?: Int32Array): Extremes {
    const { type, entries } = this.#stored
    if (!this.#isOrdered || start === end) return undefined
    if (this.#numbers) return findNumbers(this.#numbers, start, end, picked)
    const values = entries.values as Values
    if (type.kind === 'int') return findLongs(wordsOf(values), type.signed, start, end, picked)
    // A decimal's first byte has its sign.
    const flip = this.#leaf.field.type.kind === 'decimal' ? 0x80 : 0
    return findBytes(bytesOf(values), entries.offsets, byteWidth(type), flip, start, end, picked)
  }

  #encodeBound(entry: number, isMax: boolean): { bytes: Uint8Array; isExact: boolean } {
    const { type, entries } = this.#stored
    const { offsets } = entries
    const source = bytesOf(entries.values as Values)
    if (type.kind === 'bool') return { bytes: Uint8Array.of(Number(this.#numbers?.[entry])), isExact: true }
    const width = byteWidth(type)
    const value = offsets
      ? source.subarray(offsets[entry], offsets[entry + 1])
      : source.subarray(entry * width, (entry + 1) * width)
    const shortened =
      offsets && value.length > MAX_BOUND_BYTES ? shorten(value, type.kind === 'string', isMax) : undefined
    const bytes = shortened ?? value.slice()
    // The specification has a least zero be −0, and a greatest one +0.
    if (this.#leaf.field.type.kind === 'float' && this.#numbers?.[entry] === 0) bytes[width - 1] = isMax ? 0 : 0x80
    return { bytes, isExact: !shortened }
  }
}

/** One kind of array for all that a float64 holds exactly, which keeps the loops over it fast. */
function listNumbers({ field }: Leaf, { type, entries }: StoredValues): Float64Array | undefined {
  const values = entries.values as Values
  const compute = (read: (row: number) => number): Float64Array =>
    new Float64Array(entries.length).map((_, row) => read(row))
  if (type.kind === 'bool') return compute((row) => ((values as Uint8Array)[row >>> 3] >>> (row & 7)) & 1)
  if (values instanceof Float64Array) return values
  if (type.kind === 'float' || (type.kind === 'int' && type.bits === 32)) return new Float64Array(values as Int32Array)
  const view = viewOf(values)
  return field.type.kind === 'float' ? compute((row) => fromFloat16(view.getUint16(row * 2, true))) : undefined
}

/** The dictionary entries that a page uses, each once. */
function listUsed(keys: Int32Array, start: number, end: number, seenIn: Int32Array, page: number): Int32Array {
  const used = new Int32Array(Math.min(end - start, seenIn.length))
  let count = 0
  for (let at = start; at < end && count < used.length; at++) {
    if (seenIn[keys[at]] === page) continue
    seenIn[keys[at]] = page
    used[count++] = keys[at]
  }
  return used.subarray(0, count)
}

function countNaNs(numbers: Float64Array, start: number, end: number, picked?: Int32Array): number {
  let count = 0
  for (let at = start; at < end; at++) if (Number.isNaN(numbers[picked ? picked[at] : at])) count++
  return count
}

function findNumbers(numbers: Float64Array, start: number, end: number, picked?: Int32Array): Extremes {
  let first = start
  while (first < end && Number.isNaN(numbers[picked ? picked[first] : first])) first++
  if (first === end) return undefined
  let min = picked ? picked[first] : first
  let max = min
  for (let at = first; at < end; at++) {
    const entry = picked ? picked[at] : at
    if (numbers[entry] < numbers[min]) min = entry
    else if (numbers[entry] > numbers[max]) max = entry
  }
  return [min, max]
}

function findLongs(words: Int32Array, signed: boolean, start: number, end: number, picked?: Int32Array): Extremes {
  // With its top bit flipped, an unsigned word compares as a signed one.
  const unsigned = 1 << 31
  const flip = signed ? 0 : unsigned
  let min = picked ? picked[start] : start
  let max = min
  let [minLow, minHigh] = [words[2 * min] ^ unsigned, words[2 * min + 1] ^ flip]
  let [maxLow, maxHigh] = [minLow, minHigh]
  for (let at = start; at < end; at++) {
    const entry = picked ? picked[at] : at
    const low = words[2 * entry] ^ unsigned
    const high = words[2 * entry + 1] ^ flip
    if (high === minHigh ? low < minLow : high < minHigh) {
      min = entry
      minLow = low
      minHigh = high
    } else if (high === maxHigh ? low > maxLow : high > maxHigh) {
      max = entry
      maxLow = low
      maxHigh = high
    }
  }
  return [min, max]
}

function findBytes(
  bytes: Uint8Array,
  offsets: Int32Array | undefined,
  width: number,
  flip: number,
  start: number,
  end: number,
  picked?: Int32Array,
): Extremes {
  function isBelow(a: number, b: number): boolean {
    const x = offsets ? offsets[a] : a * width
    const y = offsets ? offsets[b] : b * width
    const xLength = offsets ? offsets[a + 1] - x : width
    const yLength = offsets ? offsets[b + 1] - y : width
    for (let i = 0; i < xLength && i < yLength; i++) {
      if (bytes[x + i] !== bytes[y + i])
        return i === 0 ? (bytes[x] ^ flip) < (bytes[y] ^ flip) : bytes[x + i] < bytes[y + i]
    }
    return xLength < yLength
  }
  let min = picked ? picked[start] : start
  let max = min
  for (let at = start; at < end; at++) {
    const entry = picked ? picked[at] : at
    if (isBelow(entry, min)) min = entry
    else if (isBelow(max, entry)) max = entry
  }
  return [min, max]
}

/** A short value that is below, or above, a long one. Text stays UTF-8. Undefined where there is none above. */
function shorten(value: Uint8Array, isText: boolean, isMax: boolean): Uint8Array | undefined {
  const isInsideCharacter = (at: number): boolean => isText && (value[at] & 0xc0) === 0x80
  for (let end = MAX_BOUND_BYTES; end > 0; end--) {
    if (isInsideCharacter(end)) continue
    if (!isMax) return value.slice(0, end)
    // One more in a character's last byte is a later character, unless that byte is the last of its range.
    const last = value[end - 1]
    if (last !== 0xff && !(isText && (last === 0x7f || last >= 0xbf))) return value.slice(0, end).fill(last + 1, -1)
  }
  return undefined
}
