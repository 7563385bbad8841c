// Sorted runs in a scratch file, and their merge.
//
// Each run is written in blocks, and the keys of every block's first row stay in memory. The merge reads the blocks of
// all runs in the order of those keys, many at a time, and sorts them with the rows that were left over. No unread row
// comes before the first row of the block that was read last, so every row before that one can go out. What is left over
// is less than a block of each run.

import { concatColumns } from '../../arrow/concat.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { columnBytes, rowsWithin } from '../../arrow/size.ts'
import { copyRows, sliceColumn } from '../../arrow/slice.ts'
import { dictionaryKeys } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import { buffersOf } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType, Field } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import type { ScratchFile } from '../../base/scratch.ts'
import { sum } from '../../base/sum.ts'
import { packColumns, unpackColumns } from './blocks.ts'
import { type BatchSortKey, copyInBatches, orderRows, reorderColumns } from './in-memory.ts'
import { RunDictionaries } from './run-dictionaries.ts'

/** With as many runs as this, the rows that a merge leaves over take as much memory as a run. */
const BLOCKS_IN_A_RUN = 256
const LEAST_BLOCK_BYTES = 16 * 1024
/** A merge reads this share of a run's size at a time. */
const MERGED_SHARE = 1 / 8
const DICTIONARY_SHARE = 1 / 8
const RUN_NUMBER: DataType = { kind: 'int', bits: 32, signed: true }

interface Block {
  run: number
  offset: number
  length: number
}

export interface SpillOptions {
  runBytes: number
  account: Account
  signal: AbortSignal | undefined
}

export class SpilledRuns {
  readonly #types: readonly DataType[]
  readonly #keys: readonly BatchSortKey[]
  readonly #file: ScratchFile
  readonly #options: SpillOptions
  readonly #blocks: Block[] = []
  /** For each run, the key columns of its blocks' first rows. */
  readonly #firstKeys: Column[][] = []
  readonly #dictionaries: RunDictionaries
  #size = 0

  constructor(types: readonly DataType[], keys: readonly BatchSortKey[], file: ScratchFile, options: SpillOptions) {
    this.#types = types
    this.#keys = keys
    this.#file = file
    this.#options = options
    this.#dictionaries = new RunDictionaries(types, options.account, options.runBytes * DICTIONARY_SHARE)
  }

  /** Writes sorted rows as the next run, and frees them. */
  async add(sorted: Column[]): Promise<void> {
    const types = this.#types
    const { runBytes, account, signal } = this.#options
    const blockBytes = Math.max(LEAST_BLOCK_BYTES, runBytes / BLOCKS_IN_A_RUN)
    const rekeyed = sorted.map((column, at) => this.#dictionaries.rekey(at, column))
    const columns = rekeyed.map(({ column }) => column)
    const fields = rekeyed.map(({ column, isShared }, at): Field => {
      const type: DataType = isShared
        ? { kind: 'fixedBinary', size: dictionaryKeys(column).BYTES_PER_ELEMENT }
        : types[at]
      return { name: '', type, nullable: true }
    })
    const { length } = columns[0]
    const firstRows: number[] = []
    for (let start = 0, end = 0; start < length; start = end) {
      end = start + rowsWithin(fields, columns, start, length, blockBytes)
      const block = rekeyed.map(({ column, isShared }, at) => {
        const rows = sliceColumn(types[at], column, start, end)
        return isShared ? rows : expandColumn(types[at], rows)
      })
      const bytes = packColumns(block)
      this.#blocks.push({ run: this.#firstKeys.length, offset: this.#size, length: bytes.length })
      this.#size += bytes.length
      firstRows.push(start)
      await this.#file.append(bytes)
      free([bytes.buffer])
      signal?.throwIfAborted()
    }
    const rows = Uint32Array.from(firstRows)
    const firstKeys = this.#keys.map(({ at }) => expandColumn(types[at], takeColumn(types[at], sorted[at], rows)))
    account.charge(sum(firstKeys, columnBytes))
    this.#firstKeys.push(firstKeys)
    free(buffersOf([...sorted, ...columns]))
  }

  async *merge(): AsyncGenerator<Batch> {
    const { runBytes, account, signal } = this.#options
    // Among equal keys, the row of the earlier run comes first.
    const types = [...this.#types, RUN_NUMBER]
    const keys = [...this.#keys, { at: this.#types.length }]
    const blocks = this.#orderBlocks()
    const dictionaries = this.#dictionaries.finish()
    let leftOver: Column[][] = []
    let leftOverBytes = 0
    for (let next = 0; next < blocks.length; ) {
      const first = next
      let bytes = 0
      while (next < blocks.length && bytes < Math.max(runBytes * MERGED_SHARE, leftOverBytes))
        bytes += blocks[next++].length
      // The rows are held as they were read and once more when joined.
      const charged = 2 * (bytes + leftOverBytes)
      account.charge(charged)
      const parts = [
        ...leftOver,
        ...(await Promise.all(blocks.slice(first, next).map((block) => this.#read(block, dictionaries)))),
      ]
      signal?.throwIfAborted()
      const boundary = sum(parts.slice(0, -1), ([column]) => column.length)
      const columns = types.map((type, at) =>
        concatColumns(
          type,
          parts.map((part) => part[at]),
        ),
      )
      if (parts.length > 1) free(buffersOf(parts.flat()))
      const order = orderRows(types, keys, columns)
      const ready = next < blocks.length ? order.indexOf(boundary) : order.length
      reorderColumns(types, columns, order, parts.length > 1)
      yield* copyInBatches(this.#types, columns, ready)
      // Joining runs with and without keys makes a dictionary, which would grow from step to step.
      const rest = types.map((type, at) => {
        const rows = copyRows(type, columns[at], ready, columns[at].length)
        return rows.dictionary === dictionaries[at] ? rows : expandColumn(type, rows)
      })
      leftOver = rest[0].length > 0 ? [rest] : []
      leftOverBytes = sum(rest, (column) => columnBytes({ ...column, dictionary: undefined }))
      free(buffersOf(columns))
      account.charge(-charged)
    }
  }

  close(): Promise<void> {
    return this.#file.close()
  }

  #orderBlocks(): Block[] {
    const types = this.#keys.map(({ at }) => this.#types[at])
    const columns = types.map((type, at) =>
      concatColumns(
        type,
        this.#firstKeys.map((run) => run[at]),
      ),
    )
    const order = orderRows(
      types,
      this.#keys.map((key, at) => ({ ...key, at })),
      columns,
    )
    return Array.from(order, (block) => this.#blocks[block])
  }

  /** Gives the block's columns, and last one with its run's number. */
  async #read({ run, offset, length }: Block, dictionaries: (Column | undefined)[]): Promise<Column[]> {
    const columns = unpackColumns(this.#types, await this.#file.read(offset, length), dictionaries)
    const rows = columns[0].length
    return [...columns, { length: rows, values: new Int32Array(rows).fill(run) }]
  }
}
