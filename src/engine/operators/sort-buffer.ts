import { expandColumn } from '../../arrow/expand.ts'
import { sortRows } from '../../arrow/sort.ts'
import { Digits, type SortColumn } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Batch, Column, DataType, Field } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { compileValue } from '../../expr/compile.ts'
import { column, type Evaluate, type Expr, type Frame } from '../../expr/expr.ts'
import { sameExpr } from '../../expr/walk.ts'
import { HeldRows } from '../held-rows.ts'
import type { SortKey } from '../plan/nodes.ts'
import { type BatchSortKey, takeInBatches } from '../sort/in-memory.ts'
import { FRAME_ROWS, listRows } from './frames.ts'

/** What sorting takes for each row: the sort's own arrays, and a key's digits. */
const SORT_ROW_BYTES = 24
/** Where each row comes from, as a number that grows with the rows' order in their source. */
export const PLACE: DataType = { kind: 'int', bits: 64, signed: false }

type PlacedKey = SortKey & BatchSortKey

/**
 * Holds the first `size` rows of an order, and drops the others as early as it can.
 * Its state is simply its rows, so the results of several buffers are merged by adding them to another.
 */
export class SortBuffer {
  readonly held: HeldRows
  readonly #size: number
  readonly #account: Account
  readonly #keys: PlacedKey[]
  readonly #evaluators: Evaluate[]
  /** The last of the best `size` rows so far. No row after it matters. */
  #bound: Column[] | undefined
  #nextBoundAt: number

  /** It holds the columns of `placeKeys`, and last each row's place if `hasPlaces` says so. */
  static async create(
    fields: Field[],
    keys: SortKey[],
    size: number,
    account: Account,
    hasPlaces = false,
  ): Promise<SortBuffer> {
    const { exprs, placed } = placeKeys(fields, keys)
    const types = exprs.map(({ type }) => type)
    if (hasPlaces)
      placed.push({ expr: column('', PLACE), descending: false, nullsFirst: false, at: types.push(PLACE) - 1 })
    return new SortBuffer(
      new HeldRows(types, account),
      placed,
      await Promise.all(exprs.map(compileValue)),
      size,
      account,
    )
  }

  private constructor(held: HeldRows, keys: PlacedKey[], evaluators: Evaluate[], size: number, account: Account) {
    this.held = held
    this.#keys = keys
    this.#evaluators = evaluators
    this.#size = size
    this.#nextBoundAt = size
    this.#account = account
  }

  /** One row: the held columns of the last row that still counts. Undefined until there are `size` rows. */
  get bound(): Column[] | undefined {
    return this.#bound
  }

  /** Rows with equal keys keep the order in which they are added, unless they have places. */
  add(frame: Frame, findPlaces?: (rows: Uint32Array) => Column): void {
    const narrowed = this.#narrow(frame)
    if (narrowed.selection?.length === 0) return
    const columns = this.#evaluators.map((evaluate) => evaluate(narrowed))
    this.held.add(findPlaces ? [...columns, findPlaces(narrowed.selection ?? listRows(0, frame.length))] : columns)
    if (this.held.length >= this.#nextBoundAt) this.#tighten()
  }

  /** The keys of some held columns, for `sortRows` and `encodeSortKeys`. */
  sortColumns(columns: Column[]): SortColumn[] {
    return this.#keys.map((key) => ({ ...key, type: key.expr.type, column: columns[key.at] }))
  }

  /** Gives the held columns of the rows from place `from` on, in order. */
  *finish(from: number): Generator<Batch> {
    if (this.held.length === 0) return
    const columns = this.held.columns()
    yield* takeInBatches(this.held.types, columns, this.#sort(this.sortColumns(columns), from, this.#size))
  }

  /** Leaves out the rows of a frame that cannot be among the first `size`. */
  #narrow(frame: Frame): Frame {
    const [first] = this.#keys
    const keep = (all: Frame, ranks: Uint32Array): Frame => {
      const { selection } = all
      return { ...all, selection: selection ? ranks.map((rank) => selection[rank]) : ranks }
    }
    let narrowed = frame
    if (this.#bound) {
      const [bound] = this.sortColumns(this.#bound)
      narrowed = keep(frame, rowsUpTo({ ...bound, column: this.#evaluators[first.at](frame) }, bound))
    }
    if ((narrowed.selection ?? narrowed).length <= 2 * this.#size) return narrowed
    const keys = this.#keys.flatMap((key) => {
      const values = this.#evaluators[key.at]?.(narrowed)
      return values ? [{ ...key, type: key.expr.type, column: values }] : []
    })
    return keep(narrowed, this.#sort(keys, 0, this.#size).sort())
  }

  /** Finds the bound anew. Dropping the rows after it means sorting those before, so many rows wait until that pays. */
  #tighten(): void {
    const size = this.#size
    const columns = this.held.columns()
    const drops = size <= FRAME_ROWS || this.held.length >= 3 * size
    const order = this.#sort(this.sortColumns(columns), drops ? 0 : size - 1, size)
    this.#bound = this.#take(columns, order.subarray(-1))
    if (drops) {
      this.held.clear()
      this.held.add(this.#take(columns, order).map((kept, at) => expandColumn(this.held.types[at], kept)))
    }
    this.#nextBoundAt = drops && size <= 4096 ? size + 1 : drops ? 2 * size : 3 * size
  }

  #sort(keys: SortColumn[], from: number, to: number): Uint32Array {
    const bytes = keys[0].column.length * SORT_ROW_BYTES
    this.#account.charge(bytes)
    const order = sortRows(keys, from, to)
    this.#account.charge(-bytes)
    return order
  }

  #take(columns: Column[], rows: Uint32Array): Column[] {
    return columns.map((values, at) => takeColumn(this.held.types[at], values, rows))
  }
}

/** The columns that a sort holds: `fields`, then the keys that are none of them. Each key gets its place among those. */
export function placeKeys(fields: Field[], keys: SortKey[]): { exprs: Expr[]; placed: PlacedKey[] } {
  const exprs: Expr[] = fields.map(({ name, type }) => column(name, type))
  const placed = keys.map((key) => {
    const at = exprs.findIndex((expr) => sameExpr(expr, key.expr))
    return { ...key, at: at < 0 ? exprs.push(key.expr) - 1 : at }
  })
  return { exprs, placed }
}

/** The rows that do not come after the one row of `bound`. */
function rowsUpTo(key: SortColumn, bound: SortColumn): Uint32Array {
  const digits = new Digits(key)
  const limit = new Digits(bound)
  const rows = new Uint32Array(key.column.length)
  let count = 0
  for (let row = 0; row < rows.length; row++) if (digits.compare(row, limit, 0) <= 0) rows[count++] = row
  return rows.subarray(0, count)
}
