// Reads the usual spelling of each type straight from bytes. A shortcut gives what arrow/parse.ts would, or declines.

import { setBit } from '../../arrow/bitmap.ts'
import { wordsOf } from '../../arrow/storage.ts'
import { daysOf } from '../../arrow/temporal.ts'
import { UNIT_DIGITS } from '../../arrow/temporal-text.ts'
import type { DataType, Values } from '../../arrow/types.ts'
import { hasBytesAt, SPACE } from './lines.ts'

/** Stores the value of a cell that is not empty; false if it declines. */
type Shortcut = (start: number, end: number, row: number) => boolean

const [PLUS, MINUS, DOT, ZERO, COLON, LETTER_T, LETTER_Z] = new TextEncoder().encode('+-.0:TZ')
const [TRUE, FALSE] = ['true', 'false'].map((word) => new TextEncoder().encode(word))
/** All that a double holds exactly. */
const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`))
/** Up to here a multiple of 10^10 is an exact double, and ten more digits still fit an int64. */
const MAX_EXACT = 9.2e18

/** `point` is the decimal mark; with none, a number that has a fraction is declined. */
export function createShortcut(type: DataType, bytes: Uint8Array, values: Values, point: string): Shortcut {
  const number = new NumberReader(bytes, point === '' ? -1 : point.charCodeAt(0))
  switch (type.kind) {
    case 'bool':
      return (start, end, row) => {
        const word = end - start === TRUE.length ? TRUE : FALSE
        if (end - start !== word.length || !hasBytesAt(bytes, start, word)) return false
        if (word === TRUE) setBit(values as Uint8Array, row)
        return true
      }
    case 'int': {
      const least = type.signed ? -(2 ** (type.bits - 1)) : 0
      const limit = least + 2 ** type.bits
      const words = type.bits === 64 ? wordsOf(values) : undefined
      return (start, end, row) => {
        if (!number.read(start, end) || number.scale > 0) return false
        const value = number.high + number.low
        if (value < least || value >= limit) return false
        if (words) storeInt64(words, 2 * row, number.high, number.low)
        else values[row] = value
        return true
      }
    }
    case 'decimal': {
      const [words, stride, limit] = [wordsOf(values), type.bits / 32, POWERS[Math.min(type.precision, 15)]]
      return (start, end, row) => {
        if (!number.read(start, end) || number.scale > type.scale || type.scale >= POWERS.length) return false
        const value = (number.high + number.low) * POWERS[type.scale - number.scale]
        if (Math.abs(value) >= limit) return false
        if (value < 0) words.fill(-1, stride * row, stride * (row + 1))
        storeInt64(words, stride * row, value, 0)
        return true
      }
    }
    case 'float':
      return (start, end, row) => {
        const value = type.bits > 16 && number.read(start, end) ? number.toDouble() : Number.NaN
        values[row] = value
        return !Number.isNaN(value)
      }
    case 'date':
      return (start, end, row) => {
        const days = end - start === 10 ? readDate(bytes, start) : undefined
        values[row] = days ?? 0
        return days !== undefined
      }
    case 'timestamp':
      return createTimestampShortcut(bytes, wordsOf(values), UNIT_DIGITS[type.unit], type.zone !== undefined)
    default:
      return () => false
  }
}

/** Reads numbers such as `-12.5` that have up to 19 digits, and no needless zero or sign in front. */
class NumberReader {
  /** The digits without their point are `high + low`. Each part is exact, though their sum need not be. */
  high = 0
  low = 0
  /** The digits after the point. */
  scale = 0
  readonly #bytes: Uint8Array
  readonly #point: number

  constructor(bytes: Uint8Array, point: number) {
    this.#bytes = bytes
    this.#point = point
  }

  read(start: number, end: number): boolean {
    const bytes = this.#bytes
    const first = bytes[start] === MINUS ? start + 1 : start
    let head = 0
    let tail = 0
    let tailDigits = 0
    let pointAt = end
    for (let at = first; at < end; at++) {
      const digit = bytes[at] - 48
      if (digit < 0 || digit > 9) {
        if (bytes[at] !== this.#point || pointAt < end) return false
        pointAt = at
      } else if (head < 100_000_000) {
        head = head * 10 + digit
      } else {
        tail = tail * 10 + digit
        tailDigits++
      }
    }
    if (pointAt === first || pointAt === end - 1 || (pointAt > first + 1 && bytes[first] === ZERO)) return false
    if (tailDigits > 10 || (first > start && head === 0)) return false
    const sign = first > start ? -1 : 1
    this.high = sign * head * POWERS[tailDigits]
    this.low = sign * tail
    this.scale = Math.max(0, end - pointAt - 1)
    return Math.abs(this.high) < MAX_EXACT && this.scale < POWERS.length
  }

  /** The nearest double. NaN where that is too close to call, or where the number has more digits than a double. */
  toDouble(): number {
    const digits = this.high + this.low
    const divisor = POWERS[this.scale]
    const quotient = digits / divisor
    // One division of two exact doubles rounds rightly.
    if (Math.abs(digits) < 2 ** 53) return quotient
    if (Math.abs(digits) >= 1e17 || Math.abs(quotient) >= 1e15) return Number.NaN
    // Otherwise the quotient is corrected by what the sum and the division have dropped.
    const product = quotient * divisor
    const dropped = digits - product - findProductError(quotient, divisor, product) + (this.low - (digits - this.high))
    const nearest = quotient + (dropped / divisor) * (1 - 1e-9)
    return nearest === quotient + (dropped / divisor) * (1 + 1e-9) ? nearest : Number.NaN
  }
}

/** What the rounded `product` lacks of `a * b`, exactly. Dekker's method splits each factor into halves of 26 bits. */
function findProductError(a: number, b: number, product: number): number {
  const aHigh = a * 134_217_729 - (a * 134_217_729 - a)
  const bHigh = b * 134_217_729 - (b * 134_217_729 - b)
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh)
}

/** Stores `high + low` as two words, without a bigint. */
function storeInt64(words: Int32Array, at: number, high: number, low: number): void {
  const upper = Math.floor(high / 2 ** 32)
  const lower = high - upper * 2 ** 32 + low
  words[at] = lower
  words[at + 1] = upper + Math.floor(lower / 2 ** 32)
}

/** Reads `2024-01-31T09:30:00`, with a fraction of up to `digits`, and with `Z` or an offset if and only if `zoned`. */
function createTimestampShortcut(bytes: Uint8Array, words: Int32Array, digits: number, zoned: boolean): Shortcut {
  // Times this many seconds from 1970 are exact doubles in the unit.
  const limit = digits > 6 ? 4e9 : 4e11
  return (start, end, row) => {
    if (end - start < 19 || bytes[start + 13] !== COLON || bytes[start + 16] !== COLON) return false
    const days = bytes[start + 10] === LETTER_T || bytes[start + 10] === SPACE ? readDate(bytes, start) : undefined
    let at = start + 19
    let fraction = 0
    if (at < end && bytes[at] === DOT) {
      for (at++; at < end && bytes[at] >= 48 && bytes[at] <= 57; at++) fraction = fraction * 10 + bytes[at] - 48
      const missing = digits - (at - start - 20)
      if (missing < 0 || missing === digits) return false
      fraction *= POWERS[missing]
    }
    if (days === undefined || zoned !== at < end) return false
    const minutes =
      readPair(bytes, start + 11, 23) * 60 + readPair(bytes, start + 14, 59) - (zoned ? readOffset(bytes, at, end) : 0)
    const seconds = (days * 1440 + minutes) * 60 + readPair(bytes, start + 17, 59)
    if (!(Math.abs(seconds) < limit)) return false
    storeInt64(words, 2 * row, seconds * POWERS[digits], fraction)
    return true
  }
}

/** The days of `YYYY-MM-DD`. */
function readDate(bytes: Uint8Array, at: number): number | undefined {
  const year = readPair(bytes, at, 99) * 100 + readPair(bytes, at + 2, 99)
  const month = readPair(bytes, at + 5, 12)
  const day = readPair(bytes, at + 8, 31)
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS || Number.isNaN(year + month + day)) return undefined
  return daysOf(year | 0, month | 0, day | 0)
}

/** The minutes of `Z`, `+01`, `+0130` or `+01:30`; else NaN. */
function readOffset(bytes: Uint8Array, at: number, end: number): number {
  const length = end - at
  if (length === 1 && bytes[at] === LETTER_Z) return 0
  const sign = bytes[at] === PLUS ? 1 : bytes[at] === MINUS ? -1 : Number.NaN
  if (length !== 3 && length !== 5 && !(length === 6 && bytes[at + 3] === COLON)) return Number.NaN
  return sign * (readPair(bytes, at + 1, 23) * 60 + (length === 3 ? 0 : readPair(bytes, end - 2, 59)))
}

/** Two digits that make at most `most`; else NaN. */
function readPair(bytes: Uint8Array, at: number, most: number): number {
  const tens = bytes[at] - 48
  const ones = bytes[at + 1] - 48
  return tens >= 0 && ones >= 0 && ones <= 9 && tens * 10 + ones <= most ? tens * 10 + ones : Number.NaN
}
