import { allocate } from '../base/free.ts'
import { BATCH } from '../base/kernel.ts'
import type { Account } from '../base/ledger.ts'
import { firstWhere } from '../base/search.ts'
import { HashTable } from './hash-table.ts'
import { KEYS, OFFSETS } from './table-memory.ts'
import type { Column } from './types.ts'

/** A block ends at the text that passes this, so that it stays in the processor's cache. */
const BLOCK_BYTES = 128 << 10

/** Numbers the distinct strings or binaries of one column. */
export class TextTable extends HashTable {
  constructor(account: Account) {
    super(0, account)
    this.memory.clear(OFFSETS, 4)
  }

  /** Valid until any table is used. */
  entries(): Column {
    const workspace = this.memory.open()
    const offsets = workspace.words(this.memory.address(OFFSETS), this.size + 1)
    const start = this.memory.address(KEYS)
    return { length: this.size, offsets, values: workspace.bytes.subarray(start, start + offsets[this.size]) }
  }

  /** Gives the id of each of so many texts. One that is new is added, or else NOT_FOUND. */
  lookUp(bytes: Uint8Array, offsets: Int32Array, length: number, adds: boolean): Int32Array {
    const { memory } = this
    const ids = allocate(Int32Array, length)
    for (let first = 0, count = 0; first < length; first += count) {
      const start = offsets[first]
      count = firstWhere(Math.min(BATCH, length - first), (row) => offsets[first + row] - start > BLOCK_BYTES)
      const texts = bytes.subarray(start, offsets[first + count])
      memory.reserve(OFFSETS, 4 * (this.size + count + 1))
      this.reserveSlots(adds ? count : 0)
      const block = this.reserveBlock(memory.open().words(memory.address(OFFSETS) + 4 * this.size, 1)[0], texts.length)
      const workspace = memory.open()
      const starts = workspace.stage.byteOffset
      workspace.bytes.set(texts, block)
      workspace.words(starts, count + 1).set(offsets.subarray(first, first + count + 1))
      this.probeSlots(block - start, starts, count, adds)
      ids.set(workspace.batch.subarray(0, count), first)
    }
    return ids
  }
}
