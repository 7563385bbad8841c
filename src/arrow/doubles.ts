// Arithmetic on 64-bit integers and decimals without a bigint for each row: their words are read as doubles, which
// are exact up to 2^53, and written back.

import { allocate } from '../base/free.ts'
import { getBit } from './bitmap.ts'
import { gatherByKey, mapBlocks, runBlocks } from './blocks.ts'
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
  const out = allocate(Float64Array, length)
  if (type.kind === 'bool') for (let row = 0; row < length; row++) out[row] = Number(getBit(values as Uint8Array, row))
  else if (isWide(type)) readWide(type, values as Values, out)
  else if (values) out.set((values as Int32Array).subarray(0, length))
  return type.kind === 'float' && type.bits === 16 ? out.map(fromFloat16) : out
}

/** The other way round, for numbers that the type holds. Those of a wide type are whole, and within 2^63. */
export function fromDoubles(type: DataType, numbers: Float64Array): Column {
  const { length } = numbers
  if (type.kind === 'float' && type.bits === 64) return { length, values: numbers }
  const values = newValues(type, length)
  const step = byteWidth(type)
  const blocks = { rows: length, inputs: [[numbers, 8] as const], output: [values, step] as const }
  if (isWide(type)) runBlocks(blocks, (routines, count) => routines.writeWide(count, step))
  else (values as Int32Array).set(numbers)
  return { length, values }
}

/** Each value divided by a whole number below MAX_DIVISOR and rounded down. It is exact if the quotient is below 2^53. */
export function floorDivide(type: DataType, column: Column, divisor: number): Float64Array {
  const { length, dictionary } = column
  if (dictionary) return gather(floorDivide(type, dictionary, divisor), column)
  if (!isWide(type)) return toDoubles(type, column).map((value) => Math.floor(value / divisor))
  return mapBlocks(allocate(Float64Array, length), [[column.values, 8]], (routines, count) =>
    routines.divideWide(count, divisor),
  )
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
  if (entries.length <= 1) return allocate(Float64Array, column.length).fill(entries[0] ?? 0)
  return gatherByKey(entries, dictionaryKeys(column), undefined, column.length)
}

function readWide(type: DataType, values: Values, out: Float64Array): void {
  const [step, words, isSigned] = [byteWidth(type), wordCount(type), type.kind !== 'int' || type.signed]
  mapBlocks(out, [[values, step]], (routines, count) => routines.readWide(count, step, words, isSigned))
}
