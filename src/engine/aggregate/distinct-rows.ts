import { KeyTable } from '../../arrow/key-table.ts'
import { encodeSortKeys } from '../../arrow/sort-key.ts'
import { isNested } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { HeldRows } from '../held-rows.ts'

/** A KeyTable that also takes lists and structs. Those are hashed as their sort keys, and their first rows are kept. */
export class DistinctRows {
  readonly #types: readonly DataType[]
  readonly #table: KeyTable
  readonly #firsts: HeldRows | undefined

  constructor(types: readonly DataType[], account: Account) {
    this.#types = types
    this.#table = new KeyTable(
      types.map((type) => (isNested(type) ? { kind: 'binary' } : type)),
      account,
    )
    this.#firsts = types.some(isNested) ? new HeldRows(types, account) : undefined
  }

  get size(): number {
    return this.#table.size
  }

  /** Gives each row's id. */
  add(columns: Column[]): Int32Array {
    const types = this.#types
    if (!this.#firsts) return this.#table.add(columns)
    let next = this.size
    const ids = this.#table.add(
      columns.map((column, at) => (isNested(types[at]) ? encodeSortKeys([{ type: types[at], column }]) : column)),
    )
    const firsts = Uint32Array.from(ids.keys()).filter((row) => ids[row] === next && ++next)
    this.#firsts.add(columns.map((column, at) => takeColumn(types[at], column, firsts)))
    return ids
  }

  /** The rows of these ids, or else all. `count` leaves out the columns after so many. */
  columns(ids?: Uint32Array, count?: number): Column[] {
    const held = this.#firsts?.columns().slice(0, count)
    return (
      held?.map((column, at) => (ids ? takeColumn(this.#types[at], column, ids) : column)) ??
      this.#table.keys(ids, count)
    )
  }
}
