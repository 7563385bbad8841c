// The commonest test, a column against one value, in loops that call nothing for a row.

import { byteWidth, isVariable, offsetsOf, wordsOf } from '../arrow/storage.ts'
import type { Column, DataType, Values } from '../arrow/types.ts'
import { passes, type ValueCheck } from './predicate.ts'

const SIGN = 1 << 31

/** Keeps the rows where a check has the `wanted` value, overwriting `rows`. They are neither null nor encoded. */
export type NarrowValues = (column: Column, rows: Uint32Array, wanted: boolean) => Uint32Array

/** Undefined for any other check or type. */
export function boundNarrower(check: ValueCheck, type: DataType): NarrowValues | undefined {
  if (check.kind === 'like' || (check.kind === 'in' && check.values.length !== 1)) return undefined
  const bound = check.kind === 'compare' ? check.value : check.values[0]
  const holds = (order: number): boolean => (check.kind === 'compare' ? passes(check.operator, order) : order === 0)
  // A bit for each way that a value can stand to the bound: unordered, below, equal and above.
  const passing = (Number(holds(-1)) << 1) | (Number(holds(0)) << 2) | (Number(holds(1)) << 3)
  if (typeof bound === 'number' && !(type.kind === 'float' && type.bits === 16)) {
    return ({ values }, rows, wanted) =>
      rows.subarray(0, keepNumbers(values as ArrayLike<number>, bound, wanted ? passing : ~passing, rows))
  }
  if (check.kind === 'in' && isVariable(type)) {
    return (column, rows, wanted) =>
      rows.subarray(
        0,
        keepEqualTexts(column.values as Uint8Array, offsetsOf(column), bound as Uint8Array, wanted, rows),
      )
  }
  if (typeof bound !== 'bigint') return undefined
  // A decimal of up to 18 digits lies in its first two words.
  if (type.kind === 'decimal' && (type.precision > 18 || BigInt.asIntN(64, bound) !== bound)) return undefined
  const step = byteWidth(type) / 4
  const pair = new Int32Array(BigInt64Array.of(bound).buffer)
  const flip = type.kind === 'int' && !type.signed ? SIGN : 0
  return ({ values }, rows, wanted) => {
    const words = wordsOf(values as Values)
    if (check.kind === 'in') return rows.subarray(0, keepEqualPairs(words, step, pair, Number(!wanted), rows))
    return rows.subarray(0, keepPairs(words, step, pair, flip, wanted ? passing : ~passing, rows))
  }
}

function keepNumbers(values: ArrayLike<number>, bound: number, kept: number, rows: Uint32Array): number {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    const value = values[row]
    rows[count] = row
    count += (kept >>> (Number(value < bound) + 2 * Number(value >= bound) + Number(value > bound))) & 1
  }
  return count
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

/** For 64-bit integers. With a `flip` of 1, it keeps the others. */
function keepEqualPairs(
  words: Int32Array,
  step: number,
  [low, high]: Int32Array,
  flip: number,
  rows: Uint32Array,
): number {
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    rows[count] = row
    // A comparison would be a branch, which no processor predicts for mixed values.
    count += (Math.clz32((words[step * row] ^ low) | (words[step * row + 1] ^ high)) >>> 5) ^ flip
  }
  return count
}

/** Flipping a word's sign bit makes a signed comparison order it as unsigned. */
function keepPairs(
  words: Int32Array,
  step: number,
  bound: Int32Array,
  flip: number,
  kept: number,
  rows: Uint32Array,
): number {
  const boundLow = bound[0] ^ SIGN
  const boundHigh = bound[1] ^ flip
  let count = 0
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i]
    const low = words[step * row] ^ SIGN
    const high = words[step * row + 1] ^ flip
    const order =
      2 * (Number(high > boundHigh) - Number(high < boundHigh)) + Number(low > boundLow) - Number(low < boundLow)
    rows[count] = row
    count += (kept >>> (1 + Number(order >= 0) + Number(order > 0))) & 1
  }
  return count
}
