import { isValid } from '../../arrow/bitmap.ts'
import { flatKeyType, flattenKey } from '../../arrow/flat-key.ts'
import { KeyTable, NOT_FOUND } from '../../arrow/key-table.ts'
import { takeAscending } from '../../arrow/take-dense.ts'
import type { Column } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { type ColumnExpr, type Frame, INT32 } from '../../expr/expr.ts'
import { HeldRows } from '../held-rows.ts'
import type { JoinNode } from '../plan/nodes.ts'
import { type Buckets, fillBuckets } from './rows.ts'

/** The side of a join that is held in memory. */
export class JoinTable {
  /** Absent in a join without keys, where all rows have the id 0. */
  readonly keys: KeyTable | undefined
  /** How many rows have been added. */
  length = 0
  hasNullKey = false
  readonly #node: JoinNode
  readonly #account: Account
  /** Each row's id and then its columns. Absent where it is enough to know which keys there are. */
  readonly #held: HeldRows | undefined
  readonly #columns: ColumnExpr[]
  /** For each id, 1 if a row with that key can match. */
  #isPresent = new Uint8Array(0)

  /** Without `columns`, only the distinct keys are kept. */
  constructor(node: JoinNode, columns: ColumnExpr[] | undefined, account: Account) {
    this.#node = node
    this.#account = account
    this.#columns = columns ?? []
    this.#held = columns && new HeldRows([INT32, ...columns.map(({ type }) => type)], account)
    const types = node.keys.map(({ build }) => flatKeyType(build.type))
    this.keys = types.length > 0 ? new KeyTable(types, account) : undefined
  }

  /** Each row has a key of its own, whose id is then the row's number. */
  get isUnique(): boolean {
    return this.keys?.size === this.length
  }

  /** `keys` have a value for each selected row. */
  add(frame: Frame, keys: Column[]): void {
    const { selection } = frame
    const ids = this.keys?.add(this.#flatten(keys)) ?? new Int32Array((selection ?? frame).length)
    for (const [at, key] of keys.entries()) {
      const { nullsMatch, build } = this.#node.keys[at]
      if (nullsMatch || (!key.validity && build.type.kind !== 'null')) continue
      for (let row = 0; row < ids.length; row++) if (!key.validity || !isValid(key, row)) ids[row] = NOT_FOUND
    }
    this.length += ids.length
    this.hasNullKey ||= ids.includes(NOT_FOUND)
    this.#isPresent = this.#account.grow(this.#isPresent, this.keys?.size ?? 1)
    flagIds(this.#isPresent, ids)
    const columns = this.#columns.map(({ name, type }) => {
      const column = frame.columns.get(name) as Column
      return selection ? takeAscending(type, column, selection) : column
    })
    this.#held?.add([{ length: ids.length, values: ids }, ...columns])
  }

  /** Gives the rows, and which of them have each key. */
  finish(): { columns: Map<string, Column>; buckets: Buckets } {
    const size = this.keys?.size ?? 1
    const [ids, ...columns] = this.#held?.columns() ?? []
    if (ids) this.#account.charge(this.length + (this.isUnique ? 0 : 4 * (this.length + size)))
    return {
      columns: new Map(this.#columns.map(({ name }, at) => [name, columns[at]])),
      buckets: ids && !this.isUnique ? fillBuckets(ids.values as Int32Array, size) : fillBuckets(new Int32Array(0), 0),
    }
  }

  /** Gives the id of each of the probe's rows, or NOT_FOUND if no row here can match it. */
  find(keys: Column[], length: number): Int32Array {
    const ids = this.keys?.find(this.#flatten(keys)) ?? new Int32Array(length)
    if (!this.hasNullKey && this.length > 0) return ids
    return ids.map((id) => (id >= 0 && this.#isPresent[id] ? id : NOT_FOUND))
  }

  #flatten(keys: Column[]): Column[] {
    return keys.map((key, at) => flattenKey(this.#node.keys[at].build.type, key))
  }
}

function flagIds(flags: Uint8Array, ids: Int32Array): void {
  for (let row = 0; row < ids.length; row++) if (ids[row] !== NOT_FOUND) flags[ids[row]] = 1
}
