// Aggregates that keep rows: all of them, or the best of each group.

import { columnOf, nullColumn } from '../../arrow/build.ts'
import { concatColumns } from '../../arrow/concat.ts'
import { fitsDoubles, toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { Digits } from '../../arrow/sort-key.ts'
import { byteWidth, dictionaryKeys, isNested } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType, Keys } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { INT32 } from '../../expr/expr.ts'
import type { Statistics } from '../../filter/types.ts'
import { HeldRows } from '../held-rows.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { findExtreme } from './extremes.ts'
import { dropRepeats } from './tally.ts'

/** Gives a row for each group from all the rows, which are in the order in which they came. */
export type Conclude = (rows: GroupedRows, columns: Column[]) => Column

/** Keeps every row until the end. */
export class Collection implements Accumulator {
  readonly holdsRows: boolean = true
  protected readonly held: HeldRows
  readonly #conclude: Conclude

  constructor(types: DataType[], conclude: Conclude, account: Account) {
    this.held = new HeldRows([INT32, ...types], account)
    this.#conclude = conclude
  }

  update({ groups }: GroupedRows, args: Column[]): void {
    this.held.add([{ length: groups.length, values: groups }, ...args])
  }

  state(_size: number): State {
    const [groups, ...columns] = this.held.columns()
    return { groups: groups.values as Int32Array, types: this.held.types.slice(1), columns }
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.update(rows, columns)
  }

  finish(size: number): Column {
    const { groups, columns } = this.state(size)
    return this.#conclude({ groups, size }, columns)
  }
}

/** The row that a group keeps: that with the least or greatest last argument, the earliest among equals; or by place. */
export type Choice = 'least' | 'greatest' | 'first' | 'last'

/** Gives the first argument of one row of each group: `arg_min`, `first`, `min` of text and their kin. */
export class BestRows extends Collection {
  override readonly holdsRows = false
  readonly #types: DataType[]
  readonly #choice: Choice
  readonly #account: Account
  /** While some rows are compared: each group's best one plus one, or 0. */
  #best = new Int32Array(0)

  constructor(types: DataType[], choice: Choice, account: Account) {
    super(types, (rows, [column]) => spreadOverGroups(types[0], column, rows), account)
    this.#types = types
    this.#choice = choice
    this.#account = account
  }

  override update(rows: GroupedRows, args: Column[]): void {
    const isByValue = this.#choice === 'least' || this.#choice === 'greatest'
    this.#keepBest(...(isByValue ? dropRepeats(rows, this.#types, args) : ([rows, args] as const)))
    if (this.held.length > 2 * rows.size + 64) this.state(rows.size)
  }

  override state(size: number): State {
    const { groups, columns } = super.state(size)
    this.held.clear()
    this.#keepBest({ groups, size }, columns)
    return super.state(size)
  }

  fromStatistics(statistics: Statistics): Column[] | undefined {
    const [type] = this.#types
    if (this.#choice === 'first' || this.#choice === 'last' || isNested(type)) return undefined
    const value = findExtreme(type, statistics, this.#choice === 'greatest')
    return value === undefined ? undefined : [columnOf(type, value === null ? [] : [value])]
  }

  #keepBest({ groups, size }: GroupedRows, args: Column[]): void {
    this.#best = this.#account.grow(this.#best, size)
    const best = this.#best
    const choice = this.#choice
    const touched = new Int32Array(Math.min(size, groups.length))
    let count = 0
    for (let row = 0; row < groups.length && (count < size || choice === 'last'); row++) {
      if (best[groups[row]] === 0) touched[count++] = groups[row]
      if (best[groups[row]] === 0 || choice === 'last') best[groups[row]] = row + 1
    }
    if (count < groups.length && (choice === 'least' || choice === 'greatest')) {
      improve(best, groups, this.#types.at(-1) as DataType, args.at(-1) as Column, choice === 'greatest')
    }
    const winners = new Uint32Array(count)
    for (let at = 0; at < count; at++) {
      winners[at] = best[touched[at]] - 1
      best[touched[at]] = 0
    }
    const kept = args.map((column, at) => expandColumn(this.#types[at], takeColumn(this.#types[at], column, winners)))
    super.update({ groups: touched.slice(0, count), size }, kept)
  }
}

/** Replaces each group's row by any that is better. Numbers settle most comparisons as doubles. */
function improve(best: Int32Array, groups: Int32Array, type: DataType, column: Column, descending: boolean): void {
  const keys = column.dictionary && dictionaryKeys(column)
  const numbers = fitsDoubles(type) ? toDoubles(type, column.dictionary ?? column) : undefined
  const exactUpTo = type.kind === 'float' || byteWidth(type) <= 4 ? Number.POSITIVE_INFINITY : Number.MAX_SAFE_INTEGER
  let digits: Digits | undefined
  for (let row = 0; row < groups.length; row++) {
    if (numbers) row = improveByNumbers(best, groups, numbers, keys, descending ? 1 : -1, exactUpTo, row)
    if (row === groups.length) break
    const known = best[groups[row]] - 1
    if (keys ? keys[row] === keys[known] : row === known) continue
    digits ??= new Digits({ type, column, descending })
    if (digits.compare(row, digits, known) < 0) best[groups[row]] = row + 1
  }
}

/** Goes on from a row until one that the doubles do not settle, or the end, and gives its number. */
function improveByNumbers(
  best: Int32Array,
  groups: Int32Array,
  numbers: Float64Array,
  keys: Keys | undefined,
  sign: number,
  exactUpTo: number,
  first: number,
): number {
  let group = -1
  let known = 0
  for (let row = first; row < groups.length; row++) {
    if (groups[row] !== group) {
      group = groups[row]
      known = sign * numbers[keys ? keys[best[group] - 1] : best[group] - 1]
    }
    const value = sign * numbers[keys ? keys[row] : row]
    if (value < known) continue
    if (value > known) {
      best[group] = row + 1
      known = value
    } else if (value !== known || Math.abs(value) > exactUpTo) return row
  }
  return groups.length
}

/** Puts each value in the row of its group, and null in the others. */
export function spreadOverGroups(type: DataType, values: Column, { groups, size }: GroupedRows): Column {
  const rows = new Uint32Array(size).fill(groups.length)
  for (let row = 0; row < groups.length; row++) rows[groups[row]] = row
  return takeColumn(type, groups.length < size ? concatColumns(type, [values, nullColumn(type, 1)]) : values, rows)
}
