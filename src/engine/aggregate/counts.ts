import { columnOf } from '../../arrow/build.ts'
import { bytesOf, valuesOver } from '../../arrow/storage.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import { INT32, INT64 } from '../../expr/expr.ts'
import type { Statistics } from '../../filter/types.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { DistinctRows } from './distinct-rows.ts'
import { type Addends, Records } from './records.ts'
import { dropRepeats } from './tally.ts'

/** Counts rows. Those in which its argument is null never reach it. */
export class Count implements Accumulator {
  readonly #records: Records

  constructor(account: Account) {
    this.#records = new Records(0, account)
  }

  update(rows: GroupedRows): void {
    const { size, tally = size === 1 ? tallyOneGroup(rows) : undefined } = rows
    if (tally) this.merge({ groups: tally.groups, size }, [{ length: tally.groups.length, values: tally.counts }])
    else this.#add(rows, { step: 0 })
  }

  state(size: number): State {
    return this.#records.state(size)
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.#add(rows, this.#records.describeState(columns))
  }

  finish(size: number): Column {
    return { length: size, values: valuesOver(INT64, this.#records.read(size).slice().buffer) }
  }

  fromStatistics({ nullCount, hasNulls, allNulls }: Statistics, rows: number): Column[] | undefined {
    const nulls = allNulls ? rows : hasNulls === false ? 0 : nullCount
    return nulls === undefined ? undefined : [{ length: 1, values: bytesOf(BigInt64Array.of(BigInt(rows - nulls))) }]
  }

  #add(rows: GroupedRows, addends: Addends): void {
    this.#records.add(rows, addends, ({ routines }, args) => routines.addFloats(...args))
  }
}

function tallyOneGroup({ groups }: GroupedRows): GroupedRows['tally'] {
  return { groups: Int32Array.of(0), counts: BigInt64Array.of(BigInt(groups.length)) }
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
    free([this.#table.add([{ length: groups.length, values: groups }, ...args]).buffer])
  }

  state(): State {
    const [groups, ...columns] = this.#table.columns()
    return { groups: groups.values as Int32Array, types: this.#types, columns }
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.update(rows, columns)
  }

  finish(size: number): Column {
    // Each row of the table is then one more of the only group.
    if (size === 1 && this.#inner instanceof Count) return columnOf(INT64, [BigInt(this.#table.size)])
    // A count needs no value, and text is the larger part of the table.
    const [groups, ...args] = this.#table.columns(undefined, this.#inner instanceof Count ? 1 : undefined)
    this.#inner.update({ groups: groups.values as Int32Array, size }, args)
    return this.#inner.finish(size)
  }
}
