// The rows of an Arrow table, as `toArray()` and a loop give them. A row is a pointer into its batch, and its values
// are read from there: as JavaScript values, decimals would lose their scale and timestamps their precision.

import { type Data, RecordBatch, Schema, type Struct } from 'apache-arrow'
import { concatColumns } from '../../arrow/concat.ts'
import { layOut } from '../../arrow/dictionary.ts'
import { fromArrowSchema, fromRecordBatch } from '../../arrow/from-arrow.ts'
import { takeColumn } from '../../arrow/take.ts'
import { toArrowSchema, toRecordBatch } from '../../arrow/to-arrow.ts'
import { invalidQuery } from '../../base/errors.ts'
import { checkSameSchema } from './same-schema.ts'

const PARENT = Symbol.for('parent')
const ROW_INDEX = Symbol.for('rowIndex')
const BATCH_ROWS = 65_536

interface ArrowRow {
  [PARENT]: Data<Struct>
  [ROW_INDEX]: number
}

export function isArrowRow(value: unknown): value is ArrowRow {
  return Object.prototype.toString.call(value) === '[object Row]' && (value as ArrowRow)[PARENT] !== undefined
}

/** Gathers rows, in any order and from any tables of one schema, into batches. */
export async function* batchArrowRows(rows: AsyncIterable<unknown>): AsyncGenerator<RecordBatch> {
  let run: ArrowRow[] = []
  for await (const row of rows) {
    if (!isArrowRow(row))
      throw invalidQuery('`write` takes the rows of Arrow tables or plain objects, but not both at once.')
    if (run.push(row) < BATCH_ROWS) continue
    yield gatherRows(run)
    run = []
  }
  if (run.length > 0) yield gatherRows(run)
}

function gatherRows(rows: ArrowRow[]): RecordBatch {
  const byParent = new Map<Data<Struct>, number[]>()
  for (const [at, row] of rows.entries()) if (!byParent.get(row[PARENT])?.push(at)) byParent.set(row[PARENT], [at])
  const schema = fromArrowSchema(new Schema(rows[0][PARENT].type.children))
  const order = new Uint32Array(rows.length)
  let taken = 0
  const parts = Array.from(byParent, ([parent, places]) => {
    for (const at of places) order[at] = taken++
    const batch = new RecordBatch(new Schema(parent.type.children), parent)
    checkSameSchema(schema, fromArrowSchema(batch.schema))
    const indices = Uint32Array.from(places, (at) => rows[at][ROW_INDEX])
    const first = indices.reduce((a, b) => Math.min(a, b))
    const { columns } = fromRecordBatch(batch.slice(first, indices.reduce((a, b) => Math.max(a, b)) + 1))
    const within = indices.map((index) => index - first)
    return schema.fields.map(({ type }, i) => takeColumn(type, columns[i], within))
  })
  const columns = schema.fields.map((field, i) => {
    const joined = concatColumns(
      field.type,
      parts.map((part) => part[i]),
    )
    return layOut(field, takeColumn(field.type, joined, order))
  })
  return toRecordBatch(toArrowSchema(schema), { length: rows.length, columns })
}
