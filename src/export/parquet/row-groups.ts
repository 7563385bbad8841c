import { laidOutBytes, rowsWithin } from '../../arrow/size.ts'
import { copyRows } from '../../arrow/slice.ts'
import { plainField } from '../../arrow/storage.ts'
import type { Batch, Column, Field } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { WIDE_GROUP_ROWS } from './limits.ts'

/** What the objects around one leaf's buffers take, so that many tiny batches fill a row group too. */
const LEAF_OVERHEAD_BYTES = 128

export interface RowGroup {
  rows: number
  /** Copies of each column's rows. */
  pieces: Column[][]
}

/** Cuts rows into row groups. Bytes are counted without dictionaries, so that a source's encoding changes no file. */
export async function* cutRowGroups(
  fields: Field[],
  batches: AsyncIterable<Batch>,
  limits: { rows: number; bytes: number; wideBytes: number; leaves: number },
): AsyncIterable<RowGroup> {
  const plain = fields.map(plainField)
  const empty = (): RowGroup => ({ rows: 0, pieces: fields.map(() => []) })
  let group = empty()
  let bytes = 0
  const findBound = (): number => (group.rows < WIDE_GROUP_ROWS ? limits.wideBytes : limits.bytes)
  for await (const { length, columns } of batches) {
    if (fields.length === 0 && length > 0) {
      throw new ParquetFetchError('UNSUPPORTED', "Parquet cannot hold rows without columns. Export as 'arrow'.")
    }
    for (let start = 0, end = 0; start < length; start = end) {
      const rows = group.rows < WIDE_GROUP_ROWS ? Math.min(limits.rows, WIDE_GROUP_ROWS) : limits.rows
      end = start + rowsWithin(plain, columns, start, rows - group.rows, findBound() - bytes)
      for (const [i, { type }] of fields.entries()) group.pieces[i].push(copyRows(type, columns[i], start, end))
      group.rows += end - start
      bytes += laidOutBytes(plain, columns, start, end) + limits.leaves * LEAF_OVERHEAD_BYTES
      // A piece has at least one row, so a group ends while an ordinary row would still fit.
      if (group.rows < limits.rows && bytes < (findBound() * 15) / 16) continue
      yield group
      group = empty()
      bytes = 0
    }
  }
  if (group.rows > 0) yield group
}
