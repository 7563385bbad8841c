// The one order of rows. A value is a run of 32-bit digits, and values compare as their digits do. `sort.ts` reads the
// digits straight from the columns; `encodeSortKeys` writes them out, so that rows of different batches can be compared.

import { isValid } from './bitmap.ts'
import { runBlocks } from './blocks.ts'
import { checkOffset } from './limits.ts'
import { compareRanges } from './scalar.ts'
import {
  byteWidth,
  childFields,
  childOf,
  dictionaryKeys,
  evenOffsets,
  isBytes,
  isNested,
  offsetsOf,
  viewOf,
} from './storage.ts'
import type { Column, DataType, Keys } from './types.ts'
import { normaliseFloats, toWords, wordCount } from './words.ts'

export interface SortOrder {
  descending?: boolean
  nullsFirst?: boolean
  /** NaN follows the numbers even when they descend. Otherwise it is the greatest of them. */
  nanLast?: boolean
}

export interface SortColumn extends SortOrder {
  type: DataType
  column: Column
}

const SIGN = 1 << 31
/** A digit of a string is three of its bytes, and then how many are left, up to this. */
const MORE_BYTES = 4

/** The digits of one column's values. Digit 0 tells nulls from values, and is a null's only one. */
export class Digits {
  readonly hasNulls: boolean
  readonly #column: Column
  readonly #keys: Keys | undefined
  /** For strings, the offsets into `#bytes`. */
  readonly #words: Int32Array
  readonly #bytes: Uint8Array | undefined
  readonly #view: DataView | undefined
  readonly #stride: number
  readonly #count: number
  readonly #topFlip: number
  readonly #flip: number
  readonly #nullDigit: number

  constructor({ type, column, descending, nullsFirst, nanLast }: SortColumn) {
    const entries = isNested(type) ? encodeNested(type, column) : (column.dictionary ?? column)
    const { words, stride } =
      isBytes(type) || isNested(type)
        ? { words: entries.offsets ?? evenOffsets(entries.length, byteWidth(type)), stride: 0 }
        : toWords(type, entries)
    this.#column = type.kind === 'null' ? { length: column.length } : column
    this.hasNulls = this.#column.validity !== undefined
    this.#keys = column.dictionary && dictionaryKeys(column)
    this.#bytes = isBytes(type) || isNested(type) ? (entries.values as Uint8Array) : undefined
    this.#view = this.#bytes && viewOf(this.#bytes)
    this.#words = words
    if (type.kind === 'float') this.#words = orderFloats(type.bits, words, descending === true && nanLast === true)
    if (type.kind === 'interval') this.#words = orderIntervals(words)
    this.#stride = stride
    this.#count = wordCount(type)
    this.#topFlip = type.kind === 'int' && !type.signed ? 0 : SIGN
    this.#flip = descending ? -1 : 0
    this.#nullDigit = nullsFirst ? 0 : 2
  }

  /** Whether a row's value has a digit at this place, counted from 0. Rows whose earlier digits are equal agree on it. */
  has(row: number, place: number): boolean {
    if (place === 0) return true
    if (!isValid(this.#column, row)) return false
    if (!this.#bytes) return place <= this.#count
    const entry = this.#keys ? this.#keys[row] : row
    return place === 1 || this.#words[entry + 1] - this.#words[entry] > (place - 1) * 3
  }

  /** Compares a row with one of a column of the same type and order: below 0 if it comes first, 0 if they are equal. */
  compare(row: number, other: Digits, otherRow: number): number {
    if (!isValid(this.#column, row) || !isValid(other.#column, otherRow)) return this.at(row, 0) - other.at(otherRow, 0)
    const entry = this.#keys ? this.#keys[row] : row
    const otherEntry = other.#keys ? other.#keys[otherRow] : otherRow
    if (this.#bytes) {
      const end = this.#words[entry + 1]
      const otherEnd = other.#words[otherEntry + 1]
      let at = this.#words[entry]
      let otherAt = other.#words[otherEntry]
      const view = this.#view as DataView
      const otherView = other.#view as DataView
      // Addresses and paths share long beginnings.
      for (; at + 4 <= end && otherAt + 4 <= otherEnd && view.getInt32(at) === otherView.getInt32(otherAt); at += 4)
        otherAt += 4
      const order = compareRanges(this.#bytes, at, end, other.#bytes as Uint8Array, otherAt, otherEnd)
      return this.#flip ? 0 - order : order
    }
    for (let word = this.#count - 1; word >= 0; word--) {
      const flip = (word === this.#count - 1 ? this.#topFlip : 0) ^ this.#flip ^ SIGN
      const digit = this.#words[entry * this.#stride + word] ^ flip
      const otherDigit = other.#words[otherEntry * other.#stride + word] ^ flip
      if (digit !== otherDigit) return digit < otherDigit ? -1 : 1
    }
    return 0
  }

  /** Whether no value has a digit after this place. */
  isLast(place: number): boolean {
    return !this.#bytes && place === this.#count
  }

  /** Writes the digits of `rows` beside them, from `start` up to `end`, so that signed comparisons order them. */
  read(rows: Uint32Array, start: number, end: number, place: number, digits: Int32Array): void {
    const { validity } = this.#column
    if (place === 0 && validity) {
      const [ofNull, step] = [this.#nullDigit ^ SIGN, 1 - this.#nullDigit]
      for (let at = start; at < end; at++)
        digits[at] = ofNull + step * ((validity[rows[at] >>> 3] >>> (rows[at] & 7)) & 1)
      return
    }
    if (place === 0 || this.#bytes) {
      for (let at = start; at < end; at++) digits[at] = this.at(rows[at], place) ^ SIGN
      return
    }
    const [words, keys, stride, word] = [this.#words, this.#keys, this.#stride, this.#count - place]
    const flip = (place === 1 ? this.#topFlip : 0) ^ this.#flip ^ SIGN
    if (keys) for (let at = start; at < end; at++) digits[at] = words[keys[rows[at]] * stride + word] ^ flip
    else for (let at = start; at < end; at++) digits[at] = words[rows[at] * stride + word] ^ flip
  }

  /** Its bits, to be compared without a sign. */
  at(row: number, place: number): number {
    if (place === 0) return isValid(this.#column, row) ? 1 : this.#nullDigit
    const entry = this.#keys ? this.#keys[row] : row
    const bytes = this.#bytes
    if (!bytes) {
      return this.#words[entry * this.#stride + this.#count - place] ^ (place === 1 ? this.#topFlip : 0) ^ this.#flip
    }
    const from = this.#words[entry] + (place - 1) * 3
    const left = this.#words[entry + 1] - from
    const three =
      (left > 0 ? bytes[from] << 24 : 0) |
      (left > 1 ? bytes[from + 1] << 16 : 0) |
      (left > 2 ? bytes[from + 2] << 8 : 0)
    return (three | Math.min(left, MORE_BYTES)) ^ this.#flip
  }
}

/** Gives a binary column without nulls, whose values compare byte by byte as the rows do. Equal rows get equal values. */
export function encodeSortKeys(columns: readonly SortColumn[]): Column {
  const { length } = columns[0].column
  const all = columns.map((column) => new Digits(column))
  const offsets = new Int32Array(length + 1)
  let size = 0
  for (let row = 0; row < length; row++) {
    for (const digits of all) for (let place = 0; digits.has(row, place); place++) size += place === 0 ? 1 : 4
    offsets[row + 1] = size
  }
  checkOffset(size)
  const values = new Uint8Array(size)
  const view = viewOf(values)
  for (let row = 0, to = 0; row < length; row++) {
    for (const digits of all) {
      values[to++] = digits.at(row, 0)
      for (let place = 1; digits.has(row, place); place++, to += 4) view.setInt32(to, digits.at(row, place))
    }
  }
  return { length, offsets, values }
}

/** Compares two rows of what `encodeSortKeys` gave: below 0 if the first comes first, and 0 if they are equal. */
export function compareSortKeys(a: Column, rowA: number, b: Column, rowB: number): number {
  const starts = offsetsOf(a)
  const others = offsetsOf(b)
  return compareRanges(
    a.values as Uint8Array,
    starts[rowA],
    starts[rowA + 1],
    b.values as Uint8Array,
    others[rowB],
    others[rowB + 1],
  )
}

/** Lists compare item by item, and structs field by field. Within them, null is the greatest value. */
function encodeNested(type: DataType, column: Column): Column {
  const inner = encodeSortKeys(
    childFields(type).map((field, at) => ({ type: field.type, column: childOf(column, at) })),
  )
  if (type.kind === 'struct') return inner
  const items = column.offsets ?? evenOffsets(column.length, type.kind === 'fixedList' ? type.size : 0)
  return {
    length: column.length,
    values: inner.values,
    offsets: items.map((item) => (inner.offsets as Int32Array)[item]),
  }
}

/** Turns floats into signed integers of the same order. */
function orderFloats(bits: number, words: Int32Array, nanIsLeast: boolean): Int32Array {
  const normal = normaliseFloats(bits, words)
  const ordered = new Int32Array(normal.length)
  const infinity = bits === 16 ? 0x7c000000 : bits === 32 ? 0x7f800000 : 0x7ff00000
  const stride = bits === 64 ? 2 : 1
  for (let top = stride - 1; top < normal.length; top += stride) {
    const word = bits === 16 ? normal[top] << 16 : normal[top]
    const sign = word >> 31
    ordered[top - stride + 1] = normal[top - stride + 1] ^ sign
    ordered[top] = nanIsLeast && word > infinity ? SIGN : word ^ (sign >>> 1)
  }
  return ordered
}

/** Turns intervals into 128-bit lengths. A month counts as 30 days, as in SQL. */
export function orderIntervals(words: Int32Array): Int32Array<ArrayBuffer> {
  const ordered = new Int32Array(words.length)
  runBlocks({ rows: words.length / 4, inputs: [[words, 16]], output: [ordered, 16] }, (routines, count) =>
    routines.normaliseIntervals(count),
  )
  return ordered
}
