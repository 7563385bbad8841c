import { columnBytes } from '../../arrow/size.ts'
import { copyRows } from '../../arrow/slice.ts'
import { sortRows } from '../../arrow/sort.ts'
import type { SortOrder } from '../../arrow/sort-key.ts'
import { takeParts } from '../../arrow/take-dense.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import type { Batch, Column, DataType } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import { sum } from '../../base/sum.ts'

const BATCH_BYTES = 2 << 20

export interface BatchSortKey extends SortOrder {
  /** The column's place in a batch. */
  at: number
}

export function orderRows(types: readonly DataType[], keys: readonly BatchSortKey[], columns: Column[]): Uint32Array {
  return sortRows(keys.map(({ at, ...order }) => ({ ...order, type: types[at], column: columns[at] })))
}

/**
 * Puts the rows in this order, in place of the columns that were there, which are freed if nothing else has them. It
 * takes a whole column at a time, since jumping about in one stays within the processor's cache.
 */
export function reorderColumns(
  types: readonly DataType[],
  columns: Column[],
  order: Uint32Array,
  isOwned: boolean,
): void {
  for (const [at, type] of types.entries()) {
    const source = columns[at]
    columns[at] = takeParts(type, source, [order])[0]
    if (isOwned) freeColumns([source])
  }
  free([order.buffer])
}

/** Copies the first `length` rows out, and leaves the columns past `types` behind. */
export function* copyInBatches(types: readonly DataType[], columns: Column[], length: number): Generator<Batch> {
  const rows = countBatchRows(columns)
  for (let start = 0; start < length; start += rows) {
    const end = Math.min(length, start + rows)
    yield { length: end - start, columns: types.map((type, at) => copyRows(type, columns[at], start, end)) }
  }
}

/** Gives the rows in this order. `isOwned`: nothing else has the columns, so each is freed once its rows are taken. */
export function* takeInBatches(
  types: readonly DataType[],
  columns: Column[],
  order: Uint32Array,
  isOwned = false,
): Generator<Batch> {
  const rows = countBatchRows(columns)
  const parts = Array.from({ length: Math.ceil(order.length / rows) }, (_, at) =>
    order.subarray(at * rows, (at + 1) * rows),
  )
  const batches = parts.map(({ length }): Batch => ({ length, columns: [] }))
  for (const [at, type] of types.entries()) {
    for (const [part, taken] of takeParts(type, columns[at], parts).entries()) batches[part].columns.push(taken)
    if (isOwned) freeColumns([columns[at]])
  }
  while (batches.length > 0) yield batches.shift() as Batch
}

function countBatchRows(columns: Column[]): number {
  return Math.ceil((columns[0].length * BATCH_BYTES) / Math.max(1, sum(columns, columnBytes)))
}
