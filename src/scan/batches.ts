import { layOut } from '../arrow/layout.ts'
import { rowsWithin } from '../arrow/size.ts'
import { sliceColumn } from '../arrow/slice.ts'
import type { Batch, Column, Field } from '../arrow/types.ts'
import type { RowSpan } from '../formats/spans.ts'
import { DEFAULT_BATCH_ROWS, EXPORT_BATCH_BYTES, EXPORT_COLUMN_BYTES } from './limits.ts'
import type { RunState } from './run-state.ts'

/** Cuts rows into batches of the user's bounds. Dictionary strings are expanded only here, a batch at a time. */
export function* batchesOf(
  { options, shared, exporting }: RunState,
  fields: Field[],
  columns: Column[],
  rows: RowSpan,
): Generator<{ batch: Batch; end: number }> {
  const usual = Math.max(1 << 20, shared.budget.total / 3)
  const small = Math.min(usual, Math.max(EXPORT_BATCH_BYTES, fields.length * EXPORT_COLUMN_BYTES))
  const { batchRows = DEFAULT_BATCH_ROWS, batchBytes = exporting ? small : usual } = options
  for (let start = rows.start; start < rows.end; ) {
    const length = rowsWithin(fields, columns, start, Math.min(batchRows, rows.end - start), batchBytes)
    const end = start + length
    const laidOut = fields.map((field, index) => layOut(field, sliceColumn(field.type, columns[index], start, end)))
    yield { batch: { length, columns: laidOut }, end }
    start = end
  }
}
