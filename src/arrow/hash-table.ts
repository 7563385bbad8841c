import { BATCH, SLACK } from '../base/kernel.ts'
import type { Account } from '../base/ledger.ts'
import { INDEX, KEYS, OFFSETS, TableMemory } from './table-memory.ts'

/** Keeps distinct keys end to end, in the order of their ids, and finds them by their hashes. */
export class HashTable {
  size = 0
  /** The bytes of a key, or 0 where they differ. */
  protected readonly width: number
  protected readonly memory: TableMemory
  /** Zero until keys are hashed. */
  protected slots = 0

  constructor(width: number, account: Account) {
    this.width = width
    this.memory = new TableMemory(account)
  }

  /** Makes room for a block of keys after the `held` bytes, and gives its address. */
  protected reserveBlock(held: number, bytes: number): number {
    this.memory.reserve(KEYS, held + SLACK + bytes)
    return this.memory.address(KEYS) + held + SLACK
  }

  /** Makes sure that at most five eighths of the slots are taken, with so many more keys. */
  protected reserveSlots(more: number): void {
    let slots = Math.max(64, this.slots)
    while ((this.size + more) * 8 > slots * 5) slots *= slots < 1 << 22 ? 4 : 2
    if (slots === this.slots) return
    const { memory, width } = this
    memory.clear(INDEX, 4 * slots)
    this.slots = slots
    this.reindex((first, count) =>
      this.probeSlots(memory.address(KEYS) + first * width, memory.address(OFFSETS) + 4 * first, count, true),
    )
  }

  /** Has `add` take all keys again, a block at a time and where they lie. */
  protected reindex(add: (first: number, count: number) => void): void {
    const { size } = this
    for (this.size = 0; this.size < size; ) add(this.size, Math.min(BATCH, size - this.size))
  }

  /** Leaves the block's ids in the batch. */
  protected probeSlots(block: number, starts: number, count: number, adds: boolean): void {
    const { memory, width, size } = this
    const { routines } = memory.open()
    const [keys, offsets, slots] = [memory.address(KEYS), memory.address(OFFSETS), memory.address(INDEX)]
    this.size = routines.probeSlots(keys, offsets, width, size, slots, this.slots - 1, block, starts, count, adds)
  }
}
