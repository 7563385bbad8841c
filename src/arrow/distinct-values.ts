import type { Account } from '../base/ledger.ts'
import { KeyTable } from './key-table.ts'
import { byteWidth, valuesOver } from './storage.ts'
import type { Column, DataType, Values } from './types.ts'

/** Builds a dictionary that changes no value: unlike a group's key, a float keeps the sign of its zero and its NaN. */
export class DistinctValues {
  readonly #type: DataType
  readonly #keyType: DataType
  readonly #table: KeyTable

  /** The type is not nested. */
  constructor(type: DataType, account?: Account) {
    this.#type = type
    this.#keyType = type.kind === 'float' ? { kind: 'int', bits: type.bits, signed: false } : type
    this.#table = new KeyTable([this.#keyType], account)
  }

  get size(): number {
    return this.#table.size
  }

  /** Gives each row's key. Entries are numbered in order of first appearance, and null takes a number too. */
  add(column: Column): Int32Array {
    const { dictionary } = column
    return this.#table.add([
      dictionary ? { ...column, dictionary: viewAs(this.#keyType, dictionary) } : viewAs(this.#keyType, column),
    ])
  }

  entries(): Column {
    return { ...viewAs(this.#type, this.#table.keys()[0]), validity: undefined }
  }
}

/** A plain column's bytes as values of another type of the same width. */
export function viewAs(type: DataType, column: Column): Column {
  if (byteWidth(type) === 0) return column
  const { buffer, byteOffset } = column.values as Values
  const Typed = valuesOver(type, new ArrayBuffer(0)).constructor as typeof Int32Array
  const count = (column.length * byteWidth(type)) / Typed.BYTES_PER_ELEMENT
  return { ...column, values: new Typed(buffer as ArrayBuffer, byteOffset, count) }
}
