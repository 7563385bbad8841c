import { DistinctValues } from '../../arrow/distinct-values.ts'
import { columnBytes } from '../../arrow/size.ts'
import { newKeys } from '../../arrow/storage.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'

/** Only while a column's dictionary is this small does it take the values of another run. */
const MAX_ENTRIES = 2 ** 16

/** One dictionary for each encoded column across all runs. It stays in memory, and only keys are spilled. */
export class RunDictionaries {
  readonly #types: readonly DataType[]
  readonly #account: Account
  readonly #maxBytes: number
  readonly #distinct: (DistinctValues | undefined)[] = []
  /** About what their entries take. */
  #bytes = 0

  constructor(types: readonly DataType[], account: Account, maxBytes: number) {
    this.#types = types
    this.#account = account
    this.#maxBytes = maxBytes
  }

  /** Gives the column with keys into the shared dictionary, or as it is. */
  rekey(at: number, column: Column): { column: Column; isShared: boolean } {
    const { dictionary, length } = column
    if (!dictionary || dictionary.length * 4 > length || this.#bytes > this.#maxBytes)
      return { column, isShared: false }
    this.#distinct[at] ??= new DistinctValues(this.#types[at], this.#account)
    const distinct = this.#distinct[at]
    const before = distinct.size
    if (before > MAX_ENTRIES) return { column, isShared: false }
    const ids = distinct.add(column)
    this.#bytes += (columnBytes(dictionary) * (distinct.size - before)) / Math.max(1, dictionary.length)
    const values = newKeys(distinct.size, length)
    values.set(ids)
    return { column: { ...column, values }, isShared: true }
  }

  /** Once every run is written. */
  finish(): (Column | undefined)[] {
    return this.#types.map((_, at) => this.#distinct[at]?.entries())
  }
}
