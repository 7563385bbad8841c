// The decoded columns that a Dataset's queries have computed over, kept for its next queries.

import { columnBytes } from '../../arrow/size.ts'
import type { Column } from '../../arrow/types.ts'
import type { Evictable, Ledger } from '../../base/ledger.ts'

/** Raw bytes and pages give way before decoded columns, and footers after them. */
const WORTH = 2
/** The objects around a block's buffers. */
const BLOCK_BYTES = 512

/**
 * The column that was used longest ago loses its newest block first. So a set of columns that does not fit loses only
 * a part, where dropping the oldest block would lose every one just before it is wanted again.
 */
export class KeptColumns implements Evictable {
  /** Reads under way, which other queries may wait for. */
  readonly reads = new Map<string, Promise<Column>>()
  readonly #columns = new Map<string, Map<string, Column>>()
  readonly #ledger: Ledger
  #bytes = 0

  constructor(ledger: Ledger) {
    this.#ledger = ledger
    ledger.addCache(this, WORTH)
  }

  get bytes(): number {
    return this.#bytes
  }

  get(column: string, block: string): Column | undefined {
    return this.#use(column)?.get(block)
  }

  set(column: string, block: string, values: Column): void {
    const blocks = this.#use(column) ?? new Map()
    if (blocks.has(block)) return
    this.#columns.set(column, blocks.set(block, values))
    this.#bytes += columnBytes(values) + BLOCK_BYTES
    this.#ledger.evict()
  }

  shrinkTo(bytes: number): void {
    for (const [column, blocks] of this.#columns) {
      for (const [block, values] of [...blocks].reverse()) {
        if (this.#bytes <= bytes) return
        this.#bytes -= columnBytes(values) + BLOCK_BYTES
        blocks.delete(block)
      }
      this.#columns.delete(column)
    }
  }

  #use(column: string): Map<string, Column> | undefined {
    const blocks = this.#columns.get(column)
    if (blocks && this.#columns.delete(column)) this.#columns.set(column, blocks)
    return blocks
  }
}
