import { columnBytes } from '../../arrow/size.ts'
import { sortRows } from '../../arrow/sort.ts'
import type { SortOrder } from '../../arrow/sort-key.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Batch, Column, DataType } from '../../arrow/types.ts'
import { sum } from '../../base/sum.ts'

const BATCH_BYTES = 1 << 20

export interface BatchSortKey extends SortOrder {
  /** The column's place in a batch. */
  at: number
}

export function orderRows(types: readonly DataType[], keys: readonly BatchSortKey[], columns: Column[]): Uint32Array {
  return sortRows(keys.map(({ at, ...order }) => ({ ...order, type: types[at], column: columns[at] })))
}

export function* takeInBatches(types: readonly DataType[], columns: Column[], order: Uint32Array): Generator<Batch> {
  const rows = Math.ceil((columns[0].length * BATCH_BYTES) / Math.max(1, sum(columns, columnBytes)))
  for (let start = 0; start < order.length; start += rows) {
    const taken = order.subarray(start, start + rows)
    yield { length: taken.length, columns: types.map((type, at) => takeColumn(type, columns[at], taken)) }
  }
}
