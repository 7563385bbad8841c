// What the join, the window and UNNEST share: picking rows out of frames and held columns.

import { isValid } from '../../arrow/bitmap.ts'
import { nullColumn } from '../../arrow/build.ts'
import { listRows } from '../../arrow/row-lists.ts'
import { columnBytes } from '../../arrow/size.ts'
import { isVariable } from '../../arrow/storage.ts'
import { takeParts } from '../../arrow/take-dense.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { sum } from '../../base/sum.ts'
import type { Frame } from '../../expr/expr.ts'
import { withNulls } from '../aggregate/accumulator.ts'
import { FRAME_ROWS } from '../operators/frames.ts'
import type { Demand } from '../plan/policy.ts'

/** In a list of rows: a row of nulls. */
export const NO_ROW = 2 ** 32 - 1

/** What an operator asks of an input that it reads to the end before it gives anything. */
export const WHOLE: Demand = { expectsMatches: true }

/** A frame that these operators make ends here or at FRAME_ROWS, so that an abort is seen soon. */
const FRAME_BYTES = 8 << 20

/** How many rows a frame may have, if each is copied from these columns. */
export function fitRows(columns: Iterable<Column>): number {
  const rowBytes = sum(columns, (column) => (column.dictionary ? 4 : columnBytes(column) / (column.length || 1)))
  return Math.max(1, Math.min(FRAME_ROWS, Math.floor(FRAME_BYTES / rowBytes)))
}

export function selectedRows({ selection, length }: Frame): Uint32Array {
  return selection ?? listRows(0, length)
}

/** Like `takeColumn`, for rows that may repeat. Text from a short column is not copied, but becomes a dictionary. */
export function repeatRows(type: DataType, column: Column, rows: Uint32Array): Column {
  if (!isVariable(type) || column.dictionary || column.length > FRAME_ROWS) return takeParts(type, column, [rows])[0]
  const encoded = { length: rows.length, values: new Int32Array(rows) }
  if (!column.validity) return { ...encoded, dictionary: column }
  return withNulls({ ...encoded, dictionary: { ...column, validity: undefined } }, (at) => isValid(column, rows[at]))
}

/** Like `takeColumn`, but `rows` may hold NO_ROW. */
export function takeOrNull(type: DataType, column: Column, rows: Uint32Array): Column {
  if (!rows.includes(NO_ROW)) return takeParts(type, column, [rows])[0]
  const some = rows.find((row) => row !== NO_ROW)
  if (some === undefined) return nullColumn(type, rows.length)
  const taken = takeOrNull(
    type,
    column,
    rows.map((row) => (row === NO_ROW ? some : row)),
  )
  return withNulls(taken, (at) => rows[at] !== NO_ROW && isValid(taken, at))
}

/** The rows of each id, which are `rows[starts[id]]` up to `rows[starts[id + 1]]`, ascending. */
export interface Buckets {
  starts: Int32Array
  rows: Uint32Array
}

/** A row with a negative id is in no bucket. */
export function fillBuckets(ids: Int32Array, size: number): Buckets {
  const starts = new Int32Array(size + 1)
  for (let row = 0; row < ids.length; row++) if (ids[row] >= 0) starts[ids[row]]++
  for (let id = 1; id <= size; id++) starts[id] += starts[id - 1]
  const rows = new Uint32Array(starts[size])
  for (let row = ids.length - 1; row >= 0; row--) if (ids[row] >= 0) rows[--starts[ids[row]]] = row
  return { starts, rows }
}
