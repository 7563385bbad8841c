// From Parquet's physical values to Arrow's, for both decoders. A null row's bytes are arbitrary.

import { isValid } from '../../../arrow/bitmap.ts'
import { valuesOver, viewOf, wordsOf } from '../../../arrow/storage.ts'
import { NANOS_PER_DAY, NANOS_PER_UNIT } from '../../../arrow/temporal.ts'
import type { Column, TimeUnit, Values } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { allocate } from '../../../base/free.ts'
import { damaged } from '../damaged.ts'
import type { Leaf } from '../types.ts'
import { columnName } from './pages.ts'

const JULIAN_DAY_OF_EPOCH = 2_440_588

/** Bytes of a value that is neither a boolean nor a byte array. */
export function physicalWidth({ physicalType, typeLength }: Leaf): number {
  return typeLength || (physicalType === 'INT32' || physicalType === 'FLOAT' ? 4 : 8)
}

/** Whether values of fixed width are the same bytes in Arrow. */
export function keepsLayout(leaf: Leaf): boolean {
  if (leaf.valueType.kind === 'decimal') return leaf.littleEndian
  return leaf.physicalType !== 'BOOLEAN' && leaf.width === physicalWidth(leaf)
}

/** Where the layout is kept, `bytes` must be a whole buffer, and the result takes it over. Otherwise it is only read. */
export function logicalValues(bytes: Uint8Array, leaf: Leaf, rows: Column): Values {
  const type = leaf.valueType
  if (keepsLayout(leaf)) return valuesOver(type, bytes.buffer as ArrayBuffer)
  if (type.kind === 'interval') return convertIntervals(bytes)
  if (type.kind === 'timestamp') return convertInt96(bytes, type.unit, rows, leaf)
  const width = physicalWidth(leaf)
  if (leaf.typeLength >= 4 && width <= leaf.width)
    return convertFixedDecimals(viewOf(bytes), width, leaf.width / 4, rows.length)
  if (leaf.typeLength > 0) return convertByteDecimals(bytes, (row) => row * width, rows, leaf)
  const words = wordsOf(bytes)
  if (type.kind === 'decimal') return widenDecimals(words, width / 4, type.bits / 32)
  return valuesOver(type, (leaf.width === 1 ? new Int8Array(words) : new Int16Array(words)).buffer)
}

/** Widens little-endian integers of `from` words to `to` words. */
function widenDecimals(words: Int32Array, from: number, to: number): Uint32Array {
  const out = allocate(Int32Array, (words.length / from) * to)
  for (let source = 0, target = 0; source < words.length; source += from, target += to) {
    const high = words[source + from - 1]
    out[target] = words[source]
    out[target + from - 1] = high
    if (high < 0) for (let word = from; word < to; word++) out[target + word] = -1
  }
  return new Uint32Array(out.buffer)
}

/** Turns and widens big-endian integers of `width` bytes, a word or more, to `to` words. */
function convertFixedDecimals(view: DataView, width: number, to: number, length: number): Uint32Array {
  const out = allocate(Int32Array, length * to)
  const below = (width - 1) >> 2
  const spare = 8 * (4 * below + 4 - width)
  for (let start = 0, target = 0; target < out.length; start += width, target += to) {
    for (let word = 0; word < below; word++) out[target + word] = view.getInt32(start + width - 4 - 4 * word)
    const high = view.getInt32(start) >> spare
    out[target + below] = high
    if (high < 0) for (let word = below + 1; word < to; word++) out[target + word] = -1
  }
  return new Uint32Array(out.buffer)
}

/** Turns and widens big-endian integers of any length. */
export function convertByteDecimals(
  bytes: Uint8Array,
  startOf: (row: number) => number,
  rows: Column,
  leaf: Leaf,
): Uint32Array {
  const { width } = leaf
  const out = new Uint8Array(rows.length * width)
  for (let row = 0, target = 0; row < rows.length; row++, target += width) {
    const start = startOf(row)
    const end = startOf(row + 1)
    if (start === end || !isValid(rows, row)) continue
    const kept = Math.min(end - start, width)
    for (let i = 0; i < kept; i++) out[target + i] = bytes[end - 1 - i]
    const sign = bytes[end - kept] < 0x80 ? 0 : 0xff
    if (sign !== 0) for (let i = kept; i < width; i++) out[target + i] = sign
    for (let at = start; at < end - kept; at++) {
      if (bytes[at] !== sign) throw damaged(`${columnName({ leaf })} has a decimal too large for its precision`)
    }
  }
  return new Uint32Array(out.buffer)
}

/** From months, days and milliseconds to months, days and nanoseconds. */
function convertIntervals(bytes: Uint8Array): Int32Array {
  const view = viewOf(bytes)
  const out = new Int32Array(bytes.length / 3)
  for (let at = 0, target = 0; at < bytes.length; at += 12, target += 4) {
    const nanos = view.getUint32(at + 8, true) * 1e6
    out[target] = view.getInt32(at, true)
    out[target + 1] = view.getInt32(at + 4, true)
    out[target + 2] = nanos % 2 ** 32
    out[target + 3] = Math.floor(nanos / 2 ** 32)
  }
  return out
}

/** From nanoseconds within a Julian day. What is finer than `unit` is dropped. */
function convertInt96(bytes: Uint8Array, unit: TimeUnit, rows: Column, leaf: Leaf): BigInt64Array {
  const view = viewOf(bytes)
  const out = new BigInt64Array(rows.length)
  const nanosPerUnit = NANOS_PER_UNIT[unit]
  const unitsPerDay = NANOS_PER_DAY / nanosPerUnit
  for (let row = 0; row < rows.length; row++) {
    if (!isValid(rows, row)) continue
    const days = BigInt(view.getInt32(12 * row + 8, true) - JULIAN_DAY_OF_EPOCH)
    const value = days * unitsPerDay + view.getBigInt64(12 * row, true) / nanosPerUnit
    // Spark's own microseconds wrap on their way into a far date, and wrapping again here restores them.
    out[row] = value
    if (unit === 'ns' && out[row] !== value) {
      throw new ParquetFetchError(
        'SCHEMA_MISMATCH',
        `A timestamp of ${columnName({ leaf })} is outside the years 1677 to 2262 that nanoseconds can hold. ` +
          "Read it as 'timestamp(us)' with `types`.",
      )
    }
  }
  return out
}
