import { newBitmap, setBit } from '../../arrow/bitmap.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import type { Statistics } from '../../filter/types.ts'

/** The group of each of some rows. */
export interface GroupedRows {
  groups: Int32Array
  /** How many groups there are so far. */
  size: number
  /** The same rows, counted: how many lie in each of some groups, which may repeat. */
  tally?: { groups: Int32Array; counts: BigInt64Array }
  /** What `tallyEntries` has found, for the other measures that read the same keys. */
  entries?: Map<Values, Entries>
  /** Frees `groups`. */
  free?(): void
}

/** The dictionary entries of some rows: how many rows have each, and the first row of each that has any. */
export interface Entries {
  counts: Int32Array
  firsts: Uint32Array
}

/** What an accumulator has learnt, as rows of plain data. A group may have any number of them, or none. */
export interface State {
  groups: Int32Array
  types: readonly DataType[]
  columns: Column[]
}

/**
 * One aggregate function's running value for every group.
 *
 * Rows may be cut into runs anywhere, and each run given to an accumulator of its own, on any thread. If the states of
 * those are then merged in the order of the runs, the result is that of one accumulator which saw all rows, to the last
 * bit. `update` and `merge` may also take turns. That is why float sums are exact until they are finished: an answer
 * must not depend on how many workers there are, or on where the memory budget cut a file.
 */
export interface Accumulator {
  /** It keeps the very buffers that `update` and `merge` are given. */
  readonly holdsRows?: boolean
  /** `args` have one value for each row, and may be encoded. */
  update(rows: GroupedRows, args: Column[]): void
  /** The result may share buffers with the accumulator, so it is valid until the next `update` or `merge`. */
  state(size: number): State
  /** Takes in the columns of a state. `rows` has its groups, as this accumulator numbers them. */
  merge(rows: GroupedRows, columns: Column[]): void
  /** Gives a row for each group. */
  finish(size: number): Column
  /** Gives the columns of the state of so many rows of one group, if the statistics of the one argument settle it. */
  fromStatistics?(statistics: Statistics, rows: number): Column[] | undefined
}

export function allGroups(size: number): Int32Array {
  const groups = new Int32Array(size)
  for (let group = 0; group < size; group++) groups[group] = group
  return groups
}

/** Makes a column null in the groups that have no value. */
export function withNulls(column: Column, hasValue: (group: number) => boolean): Column {
  const validity = newBitmap(column.length)
  let nulls = 0
  for (let group = 0; group < column.length; group++) {
    if (hasValue(group)) setBit(validity, group)
    else nulls++
  }
  return nulls > 0 ? { ...column, validity } : column
}
