import { flatKeyType, flattenKey, isFlatKey } from '../../arrow/flat-key.ts'
import { KeyTable } from '../../arrow/key-table.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { HeldRows } from '../held-rows.ts'

/** A KeyTable that also takes keys that are not flat. The first row of each such key is kept. */
export class DistinctRows {
  readonly #types: readonly DataType[]
  readonly #table: KeyTable
  readonly #firsts: HeldRows | undefined

  constructor(types: readonly DataType[], account: Account) {
    this.#types = types
    this.#table = new KeyTable(types.map(flatKeyType), account)
    this.#firsts = types.every(isFlatKey) ? undefined : new HeldRows(types, account)
  }

  get size(): number {
    return this.#table.size
  }

  /** Gives each row's id. */
  add(columns: Column[]): Int32Array {
    const types = this.#types
    if (!this.#firsts) return this.#table.add(columns)
    const known = this.size
    const ids = this.#table.add(columns.map((column, at) => flattenKey(types[at], column)))
    const firsts = findFirstRows(ids, known, this.size)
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

/** Gives the row where each id from `start` up to `end` first appears. They appear in order. */
function findFirstRows(ids: Int32Array, start: number, end: number): Uint32Array {
  const rows = new Uint32Array(end - start)
  for (let row = 0, id = start; id < end; row++) if (ids[row] === id) rows[id++ - start] = row
  return rows
}
