import { cloneColumn } from '../../arrow/slice.ts'
import type { TableSchema } from '../../arrow/types.ts'
import type { Execution } from '../execution.ts'
import { sliceFrame, takeSelected } from '../operators/frames.ts'
import { outputFields } from '../plan/fields.ts'
import type { Query } from '../plan/lower.ts'
import { chooseBatching } from '../plan/policy.ts'
import type { QueryOptions } from '../query.ts'
import type { Rows } from '../types.ts'
import type { Output } from './output.ts'
import { loadBatchCutter } from './rows.ts'

/** The rows of any plan. It gives them in the same order each time, so a second attempt skips those that have left. */
export async function* queryRows(
  execution: Execution,
  { plan, schema }: Query,
  options: QueryOptions,
): AsyncGenerator<Output<Rows>> {
  const { consumer, metrics } = execution.run
  const batching = chooseBatching(options, consumer, execution.ledger.total)
  const cutIntoBatches = await loadBatchCutter(schema.fields, batching)
  const fields = outputFields(plan).slice(0, schema.fields.length)
  // The consumer owns its batches. A sort makes new columns; any other frame may be a view of what the engine keeps.
  const isFresh = (plan.kind === 'limit' ? plan.input : plan).kind === 'sort'
  let skipped = metrics.rows
  let unsent: TableSchema | undefined = skipped > 0 ? undefined : schema
  for await (const whole of execution.frames(plan, { streams: true })) {
    const { length } = whole.selection ?? whole
    const frame = sliceFrame(whole, Math.min(skipped, length), length)
    skipped = Math.max(0, skipped - length)
    const rows = takeSelected(fields, frame)
    if (!isFresh && !frame.selection) rows.columns = rows.columns.map(cloneColumn)
    for (const batch of cutIntoBatches(rows)) {
      yield { value: { schema: unsent, batch }, rows: batch.length }
      unsent = undefined
    }
  }
  yield { value: { schema: unsent } }
}
