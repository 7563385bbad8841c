// Few of a data file's rows are deleted, and a look into the hash table of deleted keys costs more than decoding the row.
// So where the first key is an integer, a table of bits rules most rows out first.

import { isValid } from '../../arrow/bitmap.ts'
import type { KeyTable } from '../../arrow/key-table.ts'
import { wordsOf } from '../../arrow/storage.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'

/** At most one row in this many passes by chance. */
const BITS_FOR_A_KEY = 16

export class KeySieve {
  /** The 32-bit words of a value. */
  readonly #width: number
  readonly #account: Account
  #bits = new Int32Array(1)

  /** Undefined for a type that it cannot sift. */
  static create(type: DataType, account: Account): KeySieve | undefined {
    return type.kind === 'int' && type.bits >= 32 ? new KeySieve(type.bits / 32, account) : undefined
  }

  private constructor(width: number, account: Account) {
    this.#width = width
    this.#account = account
  }

  /** Takes in the first column of some keys that have just been added to `all`. */
  add(column: Column, all: KeyTable): void {
    const isFull = all.size * BITS_FOR_A_KEY > this.#bits.length * 32
    if (isFull) {
      const length = 2 ** Math.ceil(Math.log2((all.size * BITS_FOR_A_KEY) / 16))
      this.#account.charge(4 * (length - this.#bits.length))
      this.#bits = new Int32Array(length)
    }
    const places = this.#findPlaces(isFull ? all.keys(undefined, 1)[0] : column)
    for (const place of places) this.#bits[place >>> 5] |= 1 << (place & 31)
  }

  /** Gives the rows whose key may have been added. */
  sift(column: Column): Uint32Array {
    const [bits, rows] = [this.#bits, this.#findPlaces(column)]
    let count = 0
    for (let row = 0; row < rows.length; row++) {
      const place = rows[row]
      rows[count] = row
      count += (bits[place >>> 5] >>> (place & 31)) & 1
    }
    return rows.subarray(0, count)
  }

  /** Neighbouring values get neighbouring bits, so that rising ids stay in the processor's cache. Null gets the first. */
  #findPlaces(column: Column): Uint32Array {
    const [words, width, mask] = [wordsOf(column.values as Values), this.#width, this.#bits.length * 32 - 1]
    const places = new Uint32Array(column.length)
    for (let row = 0; row < places.length; row++) {
      const low = words[row * width]
      const hash = Math.imul((low >>> 12) ^ (width > 1 ? words[row * width + 1] : 0), 0x9e3779b1)
      places[row] = (low + (hash ^ (hash >>> 16))) & mask
    }
    if (column.validity) for (let row = 0; row < places.length; row++) if (!isValid(column, row)) places[row] = 0
    return places
  }
}
