import { describeKeys, type Lane, mapBlocks, OUT, runBlocks } from '../../arrow/blocks.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { bytesOf, dictionaryKeys } from '../../arrow/storage.ts'
import { ENTRIES, KEYS, TableMemory } from '../../arrow/table-memory.ts'
import type { Column, DataType, Keys, Values } from '../../arrow/types.ts'
import { allocate } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import type { SumArguments } from '../../base/routines.ts'
import type { Workspace } from '../../base/workspace.ts'
import { allGroups, type GroupedRows, type State, withNulls } from './accumulator.ts'

/** Fewer records stay in the processor's cache. */
const CACHED_BYTES = 1 << 20

/** What some rows add to their groups. */
export interface Addends {
  /** For each row, or with `keys` for each entry of a dictionary. */
  values?: Values
  /** The bytes from one value to the next. */
  step: number
  keys?: Keys
  /** The values are the records of other groups. */
  areRecords?: boolean
  /** Where the kernel computes the addends from `values` and these: both are doubles, and it leaves them in `OUT`. */
  derived?: { others: Float64Array | undefined; compute(workspace: Workspace, count: number): void }
}

/** For each group its count of rows and then its sums, in 64-bit places, where the kernel can add to them. */
export class Records {
  /** The bytes of one. */
  readonly stride: number
  readonly #memory: TableMemory
  #size = 0

  constructor(sumPlaces: number, account: Account) {
    this.stride = 8 + 8 * sumPlaces
    this.#memory = new TableMemory(account)
  }

  /** Those of so many groups. Valid until any table is used. */
  read(size: number): Uint8Array {
    const { stride } = this
    this.#memory.reserve(KEYS, size * stride)
    const start = this.#memory.address(KEYS)
    const bytes = this.#memory.open().bytes.subarray(start, start + size * stride)
    bytes.fill(0, this.#size * stride)
    this.#size = Math.max(this.#size, size)
    return bytes
  }

  /** For each group, the double that is nearest to a signed integer in so many of its places. */
  readIntegers(size: number, first: number, places: number): Float64Array {
    const { stride } = this
    return mapBlocks(allocate(Float64Array, size), [[this.read(size).subarray(8 * first), stride]], (routines, count) =>
      routines.readWide(count, stride, 2 * places, true),
    )
  }

  /** Has `add` call a routine of kernel/sums.ts for each block of the rows. */
  add(
    { groups, size }: GroupedRows,
    { values, step, keys, areRecords = false, derived }: Addends,
    add: (workspace: Workspace, args: SumArguments) => void,
  ): void {
    const memory = this.#memory
    this.read(size)
    if (keys && values) {
      memory.reserve(ENTRIES, values.byteLength)
      memory.open().bytes.set(bytesOf(values), memory.address(ENTRIES))
    }
    const [workspace, records, entries] = [memory.open(), memory.address(KEYS), memory.address(ENTRIES)]
    const byKey = keys && describeKeys(keys, undefined, (values?.byteLength ?? 0) / step)
    const first: Lane = byKey?.inputs[0] ?? [values, derived ? 8 : step]
    const from = workspace.stage.byteOffset + (keys || derived ? OUT : 0)
    runBlocks(
      { rows: groups.length, inputs: [first, [groups, 4], [derived?.others, 8]], output: [undefined, step] },
      (routines, count) => {
        if (byKey) routines.gatherByKey(count, -1, ...byKey.args, entries, step)
        derived?.compute(workspace, count)
        if (size * this.stride > CACHED_BYTES) routines.prefetchRecords(count, records, this.stride)
        add(workspace, [count, records, this.stride, from, step, areRecords])
      },
      workspace,
    )
  }

  /** A copy of the records, with room for more rows after them. */
  state(size: number, moreRows = 0): State {
    const length = size + moreRows
    const values = allocate(Uint8Array, length * this.stride)
    values.set(this.read(size))
    return {
      groups: allGroups(length),
      types: [{ kind: 'fixedBinary', size: this.stride }],
      columns: [{ length, values }],
    }
  }

  /** The columns of such a state. */
  describeState([{ values }]: Column[]): Addends {
    return { values, step: this.stride, areRecords: true }
  }
}

/** Gives a column's dictionary and keys, or else its plain rows. A few rows must not pay for all the entries. */
export function splitAddends(type: DataType, column: Column): { entries: Column; keys?: Keys } {
  const { dictionary, length } = column
  return dictionary && dictionary.length <= length
    ? { entries: dictionary, keys: dictionaryKeys(column) }
    : { entries: expandColumn(type, column) }
}

/** Makes a result null in the groups that have had no row. */
export function withNullsWhereEmpty(column: Column, counts: Float64Array): Column {
  return counts.includes(0) ? withNulls(column, (group) => counts[group] > 0) : column
}
