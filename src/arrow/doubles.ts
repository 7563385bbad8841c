// Arithmetic on 64-bit integers and decimals without a bigint for each row: their words are read as doubles, which
// are exact up to 2^53, and written back.

import { getBit } from './bitmap.ts'
import { fromFloat16 } from './float16.ts'
import { byteWidth, dictionaryKeys, isBytes, isNested, newValues, wordsOf } from './storage.ts'
import type { Column, DataType, Values } from './types.ts'
import { wordCount } from './words.ts'

const WORD = 2 ** 32
export const MAX_DIVISOR = 2 ** 37

/** Whether values are integers of several 32-bit words, the lowest first. */
export function isWide(type: DataType): boolean {
  return type.kind !== 'float' && type.kind !== 'fixedBinary' && byteWidth(type) > 4
}

/** Whether `toDoubles` takes the type, and keeps the order of its values. */
export function fitsDoubles(type: DataType): boolean {
  return !isBytes(type) && !isNested(type) && type.kind !== 'interval' && type.kind !== 'null'
}

/**
 * The stored numbers, so decimals are unscaled. They are rounded past 2^53, and arbitrary in null rows. The result may
 * be the column's own buffer.
 */
export function toDoubles(type: DataType, column: Column): Float64Array {
  const { length, values, dictionary } = column
  if (dictionary) return gather(toDoubles(type, dictionary), column)
  if (values instanceof Float64Array) return values
  const out = new Float64Array(length)
  if (type.kind === 'bool') for (let row = 0; row < length; row++) out[row] = Number(getBit(values as Uint8Array, row))
  else if (isWide(type)) readWords(type, wordsOf(values as Values), out)
  else if (values) out.set((values as Int32Array).subarray(0, length))
  return type.kind === 'float' && type.bits === 16 ? out.map(fromFloat16) : out
}

/** The other way round, for numbers that the type holds. Those of a wide type are whole, and within 2^63. */
export function fromDoubles(type: DataType, numbers: Float64Array): Column {
  const { length } = numbers
  if (type.kind === 'float' && type.bits === 64) return { length, values: numbers }
  const values = newValues(type, length)
  if (isWide(type)) writeWords(numbers, byteWidth(type) / 4, wordsOf(values))
  else (values as Int32Array).set(numbers)
  return { length, values }
}

/** Each value divided by a whole number below MAX_DIVISOR and rounded down. It is exact if the quotient is below 2^53. */
export function floorDivide(type: DataType, column: Column, divisor: number): Float64Array {
  const { length, dictionary } = column
  if (dictionary) return gather(floorDivide(type, dictionary, divisor), column)
  if (!isWide(type)) return toDoubles(type, column).map((value) => Math.floor(value / divisor))
  return dividePairs(wordsOf(column.values as Values), divisor, new Float64Array(length))
}

function dividePairs(words: Int32Array, divisor: number, out: Float64Array): Float64Array {
  for (let row = 0; row < out.length; row++) {
    const low = words[row * 2] >>> 0
    const high = words[row * 2 + 1]
    if (Math.abs(high) < 2 ** 20) out[row] = Math.floor((high * WORD + low) / divisor)
    else {
      // A double cannot hold this value, so it is divided in two steps, each of them exact.
      const upper = high * 2 ** 16 + (low >>> 16)
      const quotient = Math.floor(upper / divisor)
      out[row] = quotient * 2 ** 16 + Math.floor(((upper - quotient * divisor) * 2 ** 16 + (low & 0xffff)) / divisor)
    }
  }
  return out
}

/** Each whole number times a factor below 2^37, as a 64-bit or narrower type that holds the exact products. */
export function fromProducts(type: DataType, numbers: Float64Array, factor: number): Column {
  if (!isWide(type))
    return fromDoubles(
      type,
      numbers.map((value) => value * factor),
    )
  const values = newValues(type, numbers.length)
  const words = wordsOf(values)
  const lowFactor = factor | 0
  for (let row = 0; row < numbers.length; row++) {
    // The low word is exact by itself, and the rounded product is near enough to give the high one.
    const low = Math.imul(numbers[row], lowFactor) >>> 0
    words[row * 2] = low
    words[row * 2 + 1] = Math.round((numbers[row] * factor - low) / WORD)
  }
  return { length: numbers.length, values }
}

function gather(entries: Float64Array, column: Column): Float64Array {
  const out = new Float64Array(column.length)
  if (entries.length <= 1) return out.fill(entries[0] ?? 0)
  const keys = dictionaryKeys(column)
  for (let row = 0; row < out.length; row++) out[row] = entries[keys[row]]
  return out
}

function readWords(type: DataType, words: Int32Array, out: Float64Array): void {
  const step = byteWidth(type) / 4
  const unsigned = type.kind === 'int' && !type.signed
  if (wordCount(type) === 2 && !unsigned) readPairs(words, step, out)
  else readAllWords(words, step, unsigned, out)
}

function readPairs(words: Int32Array, step: number, out: Float64Array): void {
  for (let row = 0, at = 0; row < out.length; row++, at += step) out[row] = words[at + 1] * WORD + (words[at] >>> 0)
}

function readAllWords(words: Int32Array, step: number, unsigned: boolean, out: Float64Array): void {
  for (let row = 0, first = 0; row < out.length; row++, first += step) {
    const top = words[first + step - 1]
    let value = unsigned ? top >>> 0 : top
    for (let at = first + step - 2; at >= first; at--) value = value * WORD + (words[at] >>> 0)
    out[row] = value
  }
}

function writeWords(numbers: Float64Array, step: number, words: Int32Array): void {
  for (let row = 0, first = 0; row < numbers.length; row++, first += step) {
    const high = Math.floor(numbers[row] / WORD)
    words[first] = numbers[row] - high * WORD
    words[first + 1] = high
    if (high < 0) for (let at = 2; at < step; at++) words[first + at] = -1
  }
}
