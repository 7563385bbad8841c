// The commonest test, a column against one value, in loops that call nothing for a row.

import { narrowBlocks } from '../arrow/blocks.ts'
import { byteWidth, isBytes, isVariable, offsetsOf } from '../arrow/storage.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { passes, type ValueCheck } from './predicate.ts'

/** Keeps the rows where a check has the `wanted` value, overwriting `rows`. They are neither null nor encoded. */
export type NarrowValues = (column: Column, rows: Uint32Array, wanted: boolean) => Uint32Array

/** Undefined for any other check or type. */
export function boundNarrower(check: ValueCheck, type: DataType): NarrowValues | undefined {
  if (check.kind === 'like' || (check.kind === 'in' && check.values.length !== 1)) return undefined
  const bound = check.kind === 'compare' ? check.value : check.values[0]
  const holds = (order: number): boolean => (check.kind === 'compare' ? passes(check.operator, order) : order === 0)
  const [below, equal, above] = [holds(-1), holds(0), holds(1)]
  if (check.kind === 'in' && isVariable(type)) {
    return (column, rows, wanted) =>
      rows.subarray(
        0,
        keepEqualTexts(column.values as Uint8Array, offsetsOf(column), bound as Uint8Array, wanted, rows),
      )
  }
  const step = byteWidth(type)
  if (step === 0 || isBytes(type) || type.kind === 'interval') return undefined
  if (type.kind === 'float') {
    const passing = (Number(below) << 1) | (Number(equal) << 2) | (Number(above) << 3)
    if (type.bits === 16) return undefined
    return ({ values }, rows, wanted) =>
      narrowBlocks({ rows, inputs: [[values, step]] }, (routines, count, base) =>
        routines.keepFloats(count, base, step === 8, bound as number, wanted ? passing : ~passing),
      )
  }
  // A decimal of up to 18 digits lies in its first eight bytes.
  if (type.kind === 'decimal' && type.precision > 18) return undefined
  const size = 1n << BigInt(8 * Math.min(8, step))
  const [value, least] = [BigInt(bound as number), type.kind === 'int' && !type.signed ? 0n : -size / 2n]
  const [first, last] = [
    below ? least : equal ? value : value + 1n,
    above ? least + size - 1n : equal ? value : value - 1n,
  ]
  if (value < least || value >= least + size || first > last) return undefined
  const table = BigInt64Array.of(first, last - first)
  return ({ values }, rows, wanted) =>
    narrowBlocks({ rows, inputs: [[values, step]], table }, (routines, count, base) =>
      routines.keepIntegers(count, base, step, Number(!wanted)),
    )
}

function keepEqualTexts(
  bytes: Uint8Array,
  offsets: Int32Array,
  bound: Uint8Array,
  wanted: boolean,
  rows: Uint32Array,
): number {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    const from = offsets[row]
    let isEqual = offsets[row + 1] - from === bound.length
    for (let at = 0; isEqual && at < bound.length; at++) isEqual = bytes[from + at] === bound[at]
    if (isEqual === wanted) rows[count++] = row
  }
  return count
}
