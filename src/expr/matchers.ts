// Tests of one value at a time, for the checks and types that have no loop of their own.

import { columnOf } from '../arrow/build.ts'
import { compareRanges, compareScalars, scalarAt } from '../arrow/scalar.ts'
import { isBytes, wordsOf } from '../arrow/storage.ts'
import type { Column, DataType, Scalar, Values } from '../arrow/types.ts'
import { firstWhere } from '../base/search.ts'
import { matchesPattern } from './like.ts'
import { passes, type ValueCheck } from './predicate.ts'

/** For a column that is not encoded: whether a check holds for a row that is not null. */
export type Matcher = (column: Column) => (row: number) => boolean

export function checkMatcher(check: ValueCheck, type: DataType): Matcher {
  const size = type.kind === 'fixedBinary' ? type.size : 0
  const onBytes =
    (test: (bytes: Uint8Array, from: number, to: number) => boolean): Matcher =>
    ({ values, offsets }) =>
      offsets
        ? (row) => test(values as Uint8Array, offsets[row], offsets[row + 1])
        : (row) => test(values as Uint8Array, row * size, (row + 1) * size)
  if (check.kind === 'like') return onBytes((bytes, from, to) => matchesPattern(check.pattern, bytes, from, to))
  const bounds = check.kind === 'in' ? check.values : [check.value]
  const holds = (order: number): boolean => (check.kind === 'in' ? order === 0 : passes(check.operator, order))
  if (bounds.length === 1 && isBytes(type)) {
    const bound = bounds[0] as Uint8Array
    return onBytes((bytes, from, to) => holds(compareRanges(bytes, from, to, bound, 0, bound.length)))
  }
  if (bounds.length === 1 && type.kind === 'decimal') {
    const bound = wordsOf(columnOf(type, bounds).values as Values)
    return ({ values }) => {
      const words = wordsOf(values as Values)
      return (row) => holds(compareWords(words, row * bound.length, bound))
    }
  }
  return (column) => (row) => {
    const value = scalarAt(type, column, row) as Scalar
    const at = firstWhere(bounds.length - 1, (index) => compareScalars(bounds[index], value) >= 0)
    return at < bounds.length && !Number.isNaN(value) && holds(compareScalars(value, bounds[at]))
  }
}

/** Only the highest word has a sign. */
function compareWords(words: Int32Array, first: number, other: Int32Array): number {
  let at = other.length - 1
  let order = words[first + at] - other[at]
  while (order === 0 && --at >= 0) order = (words[first + at] >>> 0) - (other[at] >>> 0)
  return order
}
