// Reading and writing columns of text as UTF-8, which spares a string for each row. Places count bytes.

import { checkOffset, MAX_OFFSET } from '../../arrow/limits.ts'
import { dictionaryKeys, offsetsOf, viewOf } from '../../arrow/storage.ts'
import type { Column } from '../../arrow/types.ts'
import { allocate, allocateLoosely, free } from '../../base/free.ts'
import { checkGrowth, findGrowthLimit, isPresent, type Validity } from './kernels.ts'

export const SPACE = 0x20
export const DASH = 0x2d
export const POINT = 0x2e
export const ZERO = 0x30
export const COLON = 0x3a

export const EACH_BYTE = 0x01010101
export const HIGH_BITS = 0x80808080 | 0

/** From this many bytes on, a native copy repays the view that it needs. */
const LONG_COPY = 96
/** A write may spill so far past its end, where the next one overwrites it. */
const SPILL = 8

/** Where the text of each row lies, whether its column is encoded or not. */
export class Texts {
  readonly bytes: Uint8Array
  readonly view: DataView
  readonly #offsets: Int32Array
  readonly #keys: Int32Array | undefined

  constructor(column: Column) {
    const entries = column.dictionary ?? column
    this.bytes = entries.values as Uint8Array
    this.view = viewOf(this.bytes)
    this.#offsets = offsetsOf(entries)
    // Keys of one width keep the loops quick.
    this.#keys = column.dictionary && new Int32Array(dictionaryKeys(column))
  }

  findStart(row: number): number {
    return this.#offsets[this.#keys ? this.#keys[row] : row]
  }

  findEnd(row: number): number {
    return this.#offsets[(this.#keys ? this.#keys[row] : row) + 1]
  }

  measure(row: number): number {
    return this.findEnd(row) - this.findStart(row)
  }

  /** The place after so many characters of a span, or before its last ones if the count is negative. */
  skip(start: number, end: number, count: number): number {
    const { bytes } = this
    if (Math.abs(count) >= end - start) return count < 0 ? start : end
    let at = count < 0 ? end : start
    for (let left = count; left > 0 && at < end; left--) while (++at < end && isContinuation(bytes[at]));
    for (let left = count; left < 0 && at > start; left++) while (--at > start && isContinuation(bytes[at]));
    return at
  }

  countCharacters(start: number, end: number): number {
    let count = 0
    for (let at = start; at < end; at++) if (!isContinuation(this.bytes[at])) count++
    return count
  }

  /** Where a span of `other` first stands within a span of these bytes, or else -1. */
  find(start: number, end: number, other: Texts, from: number, to: number): number {
    if (from === to) return start
    const { bytes, view } = this
    const sought = other.bytes
    const first = sought[from]
    const firsts = Math.imul(first, EACH_BYTE)
    for (let at = start, last = end - (to - from); at <= last; at++) {
      // Four bytes at a time are passed, up to one that has no difference from the first that is sought.
      for (let count = 4; count === 4 && at + 4 <= last; at += count) {
        const differences = view.getInt32(at, true) ^ firsts
        count = countUnmarked((differences - EACH_BYTE) & ~differences)
      }
      if (bytes[at] !== first) continue
      let left = to - from - 1
      while (left > 0 && bytes[at + left] === sought[from + left]) left--
      if (left === 0) return at
    }
    return -1
  }

  /** The same for a row of `other`. */
  findRow(start: number, end: number, other: Texts, row: number): number {
    return this.find(start, end, other, other.findStart(row), other.findEnd(row))
  }
}

/** How many bytes of a word come before the first whose high bit is set. */
export function countUnmarked(word: number): number {
  const marks = word & HIGH_BITS
  return marks === 0 ? 4 : (31 - Math.clz32(marks & -marks)) >> 3
}

export function isContinuation(byte: number): boolean {
  return (byte & 0xc0) === 0x80
}

/** The bytes of a new column, which grow as far as its arguments allow. */
export class TextWriter {
  bytes: Uint8Array
  view: DataView
  size = 0
  readonly #limit: number

  constructor(args: Column[], length: number) {
    this.#limit = findGrowthLimit(args, length)
    this.bytes = allocateLoosely(Math.min((args[0].offsets?.[length] ?? 0) + 16 * length, MAX_OFFSET) + SPILL)
    this.view = viewOf(this.bytes)
  }

  /** Makes room for so many more bytes. */
  reserve(count: number): void {
    const needed = this.size + count
    if (needed + SPILL <= this.bytes.length) return
    checkGrowth(needed, this.#limit)
    checkOffset(needed)
    this.#resize(Math.min(2 * needed, this.#limit, MAX_OFFSET) + SPILL)
  }

  #resize(capacity: number): void {
    const old = this.bytes
    this.bytes = allocateLoosely(capacity)
    this.bytes.set(old.subarray(0, this.size))
    this.view = viewOf(this.bytes)
    free([old.buffer])
  }

  copy({ bytes, view }: Texts, start: number, end: number): void {
    if (end <= start) return
    this.reserve(end - start)
    const target = this.view
    if (end - start >= LONG_COPY || end + SPILL > bytes.length) this.bytes.set(bytes.subarray(start, end), this.size)
    else {
      for (let from = start, to = this.size; from < end; from += 8, to += 8) {
        target.setInt32(to, view.getInt32(from, true), true)
        target.setInt32(to + 4, view.getInt32(from + 4, true), true)
      }
    }
    this.size += end - start
  }

  copyRow(texts: Texts, row: number): void {
    this.copy(texts, texts.findStart(row), texts.findEnd(row))
  }

  addAscii(text: string): void {
    this.reserve(text.length)
    for (let at = 0; at < text.length; at++) this.bytes[this.size++] = text.charCodeAt(at)
  }

  /** Adds a whole number that is not negative, with zeros before it up to `least` digits. */
  addDigits(value: number, least: number): void {
    if (value >= 1e9) {
      // Nine digits at a time are divided as integers, which is several times as quick.
      const low = value % 1e9
      this.addDigits((value - low) / 1e9, least - 9)
      this.addDigits(low, 9)
      return
    }
    let count = 1
    for (let power = 10; power <= value; power *= 10) count++
    count = Math.max(count, least)
    this.reserve(count)
    const { bytes, size } = this
    for (let at = size + count - 1, rest = value | 0; at >= size; at--, rest = (rest / 10) | 0)
      bytes[at] = ZERO + (rest % 10)
    this.size += count
  }

  finish(offsets: Int32Array): Column {
    // The column may be held for long, and only its own bytes are counted.
    if (this.bytes.length > 2 * this.size) this.#resize(this.size)
    return { length: offsets.length - 1, offsets, values: this.bytes.subarray(0, this.size) }
  }
}

export type WriteRow = (row: number, out: TextWriter) => void

/** Makes a column of what `write` adds for each row that is present. */
export function writeTexts(args: Column[], length: number, validity: Validity, write: WriteRow): Column {
  const out = new TextWriter(args, length)
  const offsets = allocate(Int32Array, length + 1)
  for (let row = 0; row < length; row++) {
    if (isPresent(validity, row)) write(row, out)
    offsets[row + 1] = out.size
  }
  return { ...out.finish(offsets), validity }
}
