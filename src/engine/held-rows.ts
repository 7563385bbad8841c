import { concatColumns } from '../arrow/concat.ts'
import { expandColumn } from '../arrow/expand.ts'
import { columnBytes } from '../arrow/size.ts'
import { freeColumns } from '../arrow/transfer.ts'
import type { Column, DataType } from '../arrow/types.ts'
import type { Account } from '../base/ledger.ts'

/** Rows that an operator has to keep, charged to its account. */
export class HeldRows {
  readonly types: readonly DataType[]
  readonly #account: Account
  readonly #owns: boolean
  /** For each column, its pieces. */
  #pieces: Column[][]
  /** Pieces share dictionaries, which count once. */
  readonly #dictionaries = new Set<Column>()
  #length = 0
  #bytes = 0

  /** `owns`: nothing else has the columns that are added, so they are freed once they are joined or cleared. */
  constructor(types: readonly DataType[], account: Account, owns = false) {
    this.#owns = owns
    this.types = types
    this.#account = account
    this.#pieces = types.map(() => [])
  }

  get length(): number {
    return this.#length
  }

  get bytes(): number {
    return this.#bytes
  }

  /** There is at least one column. */
  add(columns: readonly Column[]): void {
    for (const [at, column] of columns.entries()) {
      const { dictionary, length } = column
      // A few rows must not keep a large dictionary alive.
      const piece = dictionary && dictionary.length > length ? expandColumn(this.types[at], column) : column
      const isShared = piece.dictionary !== undefined && this.#dictionaries.has(piece.dictionary)
      const bytes = columnBytes(isShared ? { ...piece, dictionary: undefined } : piece)
      this.#account.charge(bytes)
      this.#bytes += bytes
      if (piece.dictionary) this.#dictionaries.add(piece.dictionary)
      this.#pieces[at].push(piece)
    }
    this.#length += columns[0].length
  }

  /** Joins the pieces, one column at a time, so that only that one is ever held twice. */
  columns(): Column[] {
    this.#dictionaries.clear()
    return this.types.map((type, at) => {
      const joined = concatColumns(type, this.#pieces[at])
      if (this.#owns) freeColumns(this.#pieces[at], [joined])
      this.#pieces[at] = [joined]
      return joined
    })
  }

  clear(): void {
    if (this.#owns) freeColumns(this.#pieces.flat())
    this.#account.charge(-this.#bytes)
    this.#pieces = this.types.map(() => [])
    this.#dictionaries.clear()
    this.#length = 0
    this.#bytes = 0
  }
}
