import { fromDoubles } from '../../arrow/doubles.ts'
import { bytesOf } from '../../arrow/storage.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { INT32, INT64 } from '../../expr/expr.ts'
import type { Statistics } from '../../filter/types.ts'
import {
  type Accumulator,
  allGroups,
  doublesOfState,
  type GroupedRows,
  type State,
  stateOfDoubles,
} from './accumulator.ts'
import { DistinctRows } from './distinct-rows.ts'
import { dropRepeats } from './tally.ts'

/** Counts rows. Those in which its argument is null never reach it. */
export class Count implements Accumulator {
  readonly #account: Account
  #counts = new Float64Array(0)

  constructor(account: Account) {
    this.#account = account
  }

  update(rows: GroupedRows): void {
    addRowCounts(this.#grow(rows.size), rows)
  }

  state(size: number): State {
    return stateOfDoubles(allGroups(size), this.#grow(size), 1)
  }

  merge({ groups, size }: GroupedRows, columns: Column[]): void {
    addToGroups(this.#grow(size), groups, doublesOfState(columns))
  }

  finish(size: number): Column {
    return fromDoubles(INT64, this.#grow(size).subarray(0, size))
  }

  fromStatistics({ nullCount, hasNulls, allNulls }: Statistics, rows: number): Column[] | undefined {
    const nulls = allNulls ? rows : hasNulls === false ? 0 : nullCount
    return nulls === undefined ? undefined : [{ length: 1, values: bytesOf(Float64Array.of(rows - nulls)) }]
  }

  #grow(size: number): Float64Array {
    this.#counts = this.#account.grow(this.#counts, size)
    return this.#counts
  }
}

export function addRowCounts(counts: Float64Array, rows: GroupedRows): void {
  if (rows.tally) addToGroups(counts, rows.tally.groups, rows.tally.counts)
  else if (rows.size === 1) counts[0] += rows.groups.length
  else countGroups(counts, rows.groups)
}

function countGroups(counts: Float64Array, groups: Int32Array): void {
  for (let row = 0; row < groups.length; row++) counts[groups[row]]++
}

export function addToGroups(totals: Float64Array, groups: Int32Array, values: Float64Array): void {
  for (let row = 0; row < groups.length; row++) totals[groups[row]] += values[row]
}

/** Passes each distinct row of arguments on to another accumulator once for each group. */
export class Distinct implements Accumulator {
  readonly #inner: Accumulator
  readonly #types: readonly DataType[]
  /** Of the group and the arguments. */
  readonly #table: DistinctRows

  constructor(inner: Accumulator, types: readonly DataType[], account: Account) {
    this.#inner = inner
    this.#types = types
    this.#table = new DistinctRows([INT32, ...types], account)
  }

  update(rows: GroupedRows, given: Column[]): void {
    const [{ groups }, args] = dropRepeats(rows, this.#types, given)
    this.#table.add([{ length: groups.length, values: groups }, ...args])
  }

  state(): State {
    const [groups, ...columns] = this.#table.columns()
    return { groups: groups.values as Int32Array, types: this.#types, columns }
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.update(rows, columns)
  }

  finish(size: number): Column {
    // A count needs no value, and text is the larger part of the table.
    const [groups, ...args] = this.#table.columns(undefined, this.#inner instanceof Count ? 1 : undefined)
    this.#inner.update({ groups: groups.values as Int32Array, size }, args)
    return this.#inner.finish(size)
  }
}
