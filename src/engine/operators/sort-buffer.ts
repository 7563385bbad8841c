import { expandColumn } from '../../arrow/expand.ts'
import { cloneColumn } from '../../arrow/slice.ts'
import { findRowsUpTo, sortRows } from '../../arrow/sort.ts'
import type { SortColumn } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType, Field } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { compileValue } from '../../expr/compile.ts'
import { column, type Evaluate, type Expr, type Frame } from '../../expr/expr.ts'
import { sameExpr } from '../../expr/walk.ts'
import { HeldRows } from '../held-rows.ts'
import type { SortKey } from '../plan/nodes.ts'
import { type BatchSortKey, takeInBatches } from '../sort/in-memory.ts'
import { compileBestRows, type SelectBest } from './best-rows.ts'
import { FRAME_ROWS } from './frames.ts'

/** What sorting takes for each row: the sort's own arrays, and a key's digits. */
const SORT_ROW_BYTES = 24
/** Where each row comes from, as a number that grows with the rows' order in their source. */
export const PLACE: DataType = { kind: 'int', bits: 64, signed: false }

/** A buffer of at most so many rows finds its bound anew after each frame. */
const FEW_ROWS = 4096

type PlacedKey = SortKey & BatchSortKey

/**
 * Holds the first `size` rows of an order, and drops the others as early as it can.
 * Its state is simply its rows, so the results of several buffers are merged by adding them to another.
 */
export class SortBuffer {
  readonly held: HeldRows
  readonly size: number
  readonly #account: Account
  readonly #keys: PlacedKey[]
  readonly #evaluators: Evaluate[]
  readonly #selectBest: SelectBest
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
    const compiled = await Promise.all([Promise.all(exprs.map(compileValue)), compileBestRows(keys)])
    return new SortBuffer(new HeldRows(types, account, true), placed, compiled, size, account)
  }

  private constructor(
    held: HeldRows,
    keys: PlacedKey[],
    compiled: [Evaluate[], SelectBest],
    size: number,
    account: Account,
  ) {
    this.held = held
    this.#keys = keys
    ;[this.#evaluators, this.#selectBest] = compiled
    this.size = size
    // A bound costs a selection among all that is held, which only a small buffer repays at once.
    this.#nextBoundAt = size <= FRAME_ROWS ? size : 2 * size
    this.#account = account
  }

  /** The first key of `bound`. */
  get boundKey(): Column | undefined {
    return this.#bound?.[this.#keys[0].at]
  }

  /** One row: the held columns of the last row that still counts. Undefined until there are `size` rows. */
  get bound(): Column[] | undefined {
    return this.#bound
  }

  /** Rows with equal keys keep the order in which they are added, unless they have places. It keeps only copies. */
  add(frame: Frame, findPlaces?: (rows: Uint32Array | undefined) => Column): void {
    // Many rows wait for the next frame, since after the last one `finish` does the same work.
    if (this.held.length >= this.#nextBoundAt) this.#tighten()
    const narrowed = this.#selectBest(frame, this.size, this.boundKey)
    if (narrowed.selection?.length === 0) return
    const selected = this.#evaluators.map((evaluate) => evaluate(narrowed))
    const columns = selected.map(cloneColumn)
    freeColumns(selected, frame.columns.values())
    this.held.add(findPlaces ? [...columns, findPlaces(narrowed.selection)] : columns)
    if (this.size <= FRAME_ROWS && this.held.length >= this.#nextBoundAt) this.#tighten()
  }

  /** The keys of some held columns, for `sortRows` and `encodeSortKeys`. */
  sortColumns(columns: Column[]): SortColumn[] {
    return this.#keys.map((key) => ({ ...key, type: key.expr.type, column: columns[key.at] }))
  }

  /** Gives the held columns of the rows from place `from` on, in order. */
  *finish(from: number): Generator<Batch> {
    if (this.held.length === 0) return
    const columns = this.held.columns()
    yield* takeInBatches(this.held.types, columns, this.#sort(this.sortColumns(columns), from, this.size))
  }

  /** Finds the bound anew, and drops the rows after it. */
  #tighten(): void {
    const { size, held } = this
    const columns = held.columns()
    const keys = this.sortColumns(columns)
    const order = this.#sort(keys, size <= FRAME_ROWS ? 0 : size - 1, size)
    this.#bound = this.#take(columns, order.subarray(-1))
    // Selecting many rows costs less than sorting them, but keeps all that tie with the bound.
    const upTo = size <= FRAME_ROWS ? undefined : findRowsUpTo(keys[0], this.sortColumns(this.#bound)[0])
    const kept = !upTo ? order : upTo.length <= 1.5 * size ? upTo : this.#sort(keys, 0, size)
    const taken = this.#take(columns, kept)
    held.clear()
    held.add(taken)
    this.#nextBoundAt = size <= FEW_ROWS ? size + 1 : kept.length + size
  }

  #sort(keys: SortColumn[], from: number, to: number): Uint32Array {
    const bytes = keys[0].column.length * SORT_ROW_BYTES
    this.#account.charge(bytes)
    const order = sortRows(keys, from, to)
    this.#account.charge(-bytes)
    return order
  }

  #take(columns: Column[], rows: Uint32Array): Column[] {
    return columns.map((values, at) => expandColumn(this.held.types[at], takeColumn(this.held.types[at], values, rows)))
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
