import { laidOutBatches, loadLayout } from '../../arrow/layout.ts'
import { buffersOf } from '../../arrow/transfer.ts'
import type { Batch, Column, Field, TableSchema } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import { quiet } from '../../base/quiet.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { ScanNode } from '../plan/nodes.ts'
import type { Batching, Window } from '../plan/policy.ts'
import { cursorWriter, positionFinder } from '../plan/position.ts'
import { planScan } from '../plan/scan-plan.ts'
import type { Table } from '../plan/table.ts'
import type { Rows } from '../types.ts'
import type { Output } from './output.ts'

/** The rows of a plain scan in file order, each batch with the cursor that goes on after it. */
export async function* scanRows(
  table: Table,
  node: ScanNode,
  window?: Window,
  rowCursors = false,
): AsyncGenerator<Output<Rows>> {
  const { attempt, request } = table
  const plan = await planScan(table, node, { streams: true }, window)
  const positionAt = positionFinder(attempt, request, plan)
  const cursorAt = cursorWriter(request, plan.files)
  // The schema rides on the first batch: with a cached footer, handing it over first would cost a round trip.
  let schema: TableSchema | undefined = request.resume
    ? undefined
    : { fields: node.fields, metadata: table.schema.metadata }
  let { limit } = plan.window
  const lastFile = plan.candidates.at(-1)?.index
  const cutter = quiet(loadBatchCutter(node.fields, plan.policy))

  for await (const segment of readSegments(plan)) {
    const { scan } = segment
    let handed = 0
    for (const batch of (await cutter)(segment)) {
      const rows = rowCursors ? segment.rows.slice(handed, handed + batch.length) : undefined
      const places = rows && {
        cursor: cursorAt(positionAt(scan.planned, scan.file.reader, rows.start)),
        distances: rows.indices(rows.start),
      }
      handed += batch.length
      limit -= batch.length
      const position = positionAt(scan.planned, scan.file.reader, segment.rows.at(handed - 1) + 1)
      const atEnd = scan.planned.index === lastFile && position.row >= scan.rows.end
      const cursor = atEnd ? undefined : cursorAt(position)
      // A scan that pauses on this batch need not hold the dictionaries that it was made from.
      if (handed === segment.length && !request.consumer?.borrowsBatches) segment.columns.length = 0
      yield { value: { schema, batch, places }, rows: batch.length, cursor, resume: { position, limit } }
      schema = undefined
    }
    // A batch may be these very columns, so only a borrower is known to be through with them.
    if (request.consumer?.borrowsBatches) free(buffersOf(segment))
  }
  if (limit > 0) yield { value: { schema } }
  else if (schema) yield { value: { schema }, cursor: request.options.cursor }
}

/** Gives the function that cuts rows of these fields into the consumer's batches. */
export async function loadBatchCutter(fields: Field[], batching: Batching): Promise<(rows: Batch) => Generator<Batch>> {
  const layOut = batching.keepsDictionaries ? (_: Field, column: Column) => column : await loadLayout(fields)
  return (rows) => laidOutBatches(fields, rows, batching.batchRows, batching.batchBytes(fields.length), layOut)
}
