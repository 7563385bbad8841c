import { layOut } from '../arrow/layout.ts'
import { rowsWithin } from '../arrow/size.ts'
import { sliceColumn } from '../arrow/slice.ts'
import type { Batch, Column, Field } from '../arrow/types.ts'
import type { RowSpan } from '../formats/spans.ts'
import { DEFAULT_BATCH_ROWS } from './limits.ts'
import type { RunState } from './run-state.ts'

/** Cuts rows into batches of the user's bounds. Dictionary strings are expanded only here, a batch at a time. */
export function* batchesOf(
  { options, shared }: RunState,
  fields: Field[],
  columns: Column[],
  rows: RowSpan,
): Generator<{ batch: Batch; end: number }> {
  const { batchRows = DEFAULT_BATCH_ROWS, batchBytes = Math.max(1 << 20, shared.budget.total / 3) } = options
  for (let start = rows.start; start < rows.end; ) {
    const length = rowsWithin(fields, columns, start, Math.min(batchRows, rows.end - start), batchBytes)
    const end = start + length
    const laidOut = fields.map((field, index) => layOut(field, sliceColumn(field.type, columns[index], start, end)))
    yield { batch: { length, columns: laidOut }, end }
    start = end
  }
}
