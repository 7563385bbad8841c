import { type Field as ArrowField, AsyncByteQueue, RecordBatchStreamWriter, type Schema } from 'apache-arrow'
import { layOut } from '../arrow/dictionary.ts'
import { laidOutBatches } from '../arrow/layout.ts'
import { childFields, plainField } from '../arrow/storage.ts'
import { toArrowSchema, toRecordBatch } from '../arrow/to-arrow.ts'
import type { Batch, Field, TableSchema } from '../arrow/types.ts'
import { joinBytes } from '../base/bytes.ts'
import type { OutputOptions } from '../base/options.ts'
import { outputMetadata } from './metadata/metadata.ts'

const END_BYTES = 8
/** The most that a batch grows to when its dictionaries are expanded. A larger one is cut. */
const EXPANDED_BATCH_BYTES = 16 << 20

/**
 * A stream cannot know a column's whole dictionary before its first batch. Arquero misreads one that is replaced, and
 * DuckDB-Wasm also one that grows, so dictionary columns go out as plain values by default.
 */
export async function* encodeIpc(
  source: TableSchema,
  { dictionaries }: OutputOptions,
  batches: AsyncIterable<Batch>,
): AsyncIterable<Uint8Array> {
  const expands = !dictionaries && source.fields.some(hasDictionary)
  const schema = { fields: expands ? source.fields.map(plainField) : source.fields, metadata: outputMetadata(source) }
  const arrowSchema = toArrowSchema(schema)
  let started = false
  for await (const batch of batches) {
    if (batch.length === 0) continue
    if (!started) yield schemaMessage(schema)
    started = true
    for (const part of laidOutBatches(
      schema.fields,
      batch,
      batch.length,
      expands ? EXPANDED_BATCH_BYTES : Infinity,
      layOut,
    )) {
      yield joinBytes(batchMessages(arrowSchema, part))
    }
  }
  if (!started) yield schemaMessage(schema)
  yield endOfStream()
}

function hasDictionary(field: Field): boolean {
  return field.dictionary !== undefined || childFields(field.type).some(hasDictionary)
}

export function schemaMessage(schema: TableSchema): Uint8Array {
  const arrowSchema = toArrowSchema(schema)
  keepEmptyNames(arrowSchema.fields)
  return new RecordBatchStreamWriter().reset(undefined, arrowSchema).finish().toUint8Array(true).slice(0, -END_BYTES)
}

/** apache-arrow leaves out a name that is falsy, and reads it back as null. A boxed empty string is written. */
function keepEmptyNames(fields: ArrowField[]): void {
  for (const field of fields) {
    if (field.name === '') Object.assign(field, { name: Object('') })
    keepEmptyNames(field.type.children ?? [])
  }
}

/**
 * A batch's dictionaries, which replace any before them, and its rows, as views of the batch's own buffers. They are
 * cut out of a stream of their own, since apache-arrow's writer queues without bound.
 */
export function batchMessages(schema: Schema, batch: Batch): Uint8Array[] {
  const parts: Uint8Array[] = []
  const sink = new AsyncByteQueue()
  const writer = new RecordBatchStreamWriter().reset(sink, schema)
  sink.write = (part) => void parts.push(part as Uint8Array)
  writer.write(toRecordBatch(schema, batch))
  return parts
}

export function endOfStream(): Uint8Array {
  return Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0)
}
