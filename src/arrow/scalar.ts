import { getBit, isValid } from './bitmap.ts'
import { fromFloat16 } from './float16.ts'
import { bytesOf, offsetsOf } from './storage.ts'
import type { Column, DataType, Scalar, Values } from './types.ts'

/** Bytes are a view of the column's buffer. An interval is its 16 stored bytes. */
export function scalarAt(type: DataType, column: Column, row: number): Scalar | null {
  if (type.kind === 'null' || !isValid(column, row)) return null
  const values = column.values as Values
  if (column.dictionary) return scalarAt(type, column.dictionary, values[row] as number)
  switch (type.kind) {
    case 'bool':
      return getBit(values as Uint8Array, row)
    case 'string':
    case 'binary':
      return (values as Uint8Array).subarray(offsetsOf(column)[row], offsetsOf(column)[row + 1])
    case 'fixedBinary':
      return (values as Uint8Array).subarray(row * type.size, (row + 1) * type.size)
    case 'interval':
      return bytesOf(values).subarray(row * 16, (row + 1) * 16)
    case 'decimal':
      return decimalAt(values as Uint32Array, type.bits / 32, row)
    case 'float':
      return type.bits === 16 ? fromFloat16(values[row] as number) : values[row]
    default:
      return values[row]
  }
}

export function decimalAt(values: Uint32Array, words: number, row: number): bigint {
  const first = row * words
  let top = first + words - 1
  while (top > first && (values[top] | 0) === values[top - 1] >> 31) top--
  let unscaled = BigInt(values[top] | 0)
  while (top > first) unscaled = (unscaled << 32n) | BigInt(values[--top])
  return unscaled
}

export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  return compareRanges(a, 0, a.length, b, 0, b.length)
}

/** Compares a part of each, without the views that a loop over rows cannot afford. */
export function compareRanges(
  a: Uint8Array,
  from: number,
  to: number,
  b: Uint8Array,
  start: number,
  end: number,
): number {
  for (let at = 0, shared = Math.min(to - from, end - start); at < shared; at++) {
    if (a[from + at] !== b[start + at]) return a[from + at] - b[start + at]
  }
  return to - from - (end - start)
}

/** A total order: -0 equals 0, and NaN equals itself and follows the numbers. */
export function compareScalars(a: Scalar, b: Scalar): number {
  if (typeof a === 'object' || typeof b === 'object') return compareBytes(a as Uint8Array, b as Uint8Array)
  if (a < b) return -1
  return a > b ? 1 : Number(Number.isNaN(a)) - Number(Number.isNaN(b))
}

/** Sorts the array, and gives its values without repeats. */
export function sortedSet(values: Scalar[]): Scalar[] {
  return values.sort(compareScalars).filter((value, i) => i === 0 || compareScalars(values[i - 1], value) !== 0)
}
