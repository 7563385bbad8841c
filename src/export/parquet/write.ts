// Each row group is written as a file of its own, by one synchronous call, and the files are joined. parquet-wasm's
// streaming writer would finish a truncated file when its source fails, and a trap inside it never settles.

import { rowsWithin } from '../../arrow/size.ts'
import { sliceColumn } from '../../arrow/slice.ts'
import { childFields } from '../../arrow/storage.ts'
import { toArrowSchema } from '../../arrow/to-arrow.ts'
import type { Batch, Field, TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../errors.ts'
import { instantiate, type ParquetWasm } from '../../formats/parquet/wasm.ts'
import { ByteSink } from '../byte-sink.ts'
import { batchMessages, endOfStream, schemaMessage } from '../ipc.ts'
import { JoinedFile } from './joined-file.ts'
import { MAX_DICTIONARY_COLUMNS, ROW_GROUP_BYTES, ROW_GROUP_ROWS } from './limits.ts'
import { storedColumn, storedField } from './stored.ts'

export async function* encodeParquet(
  schema: TableSchema,
  batches: AsyncIterable<Batch>,
  options: { wasm: () => Promise<WebAssembly.Module>; rowGroupBytes?: number },
): AsyncIterable<Uint8Array> {
  const stored = schema.fields.map((field) => storedField(field))
  const wasm = await instantiate(await options.wasm())
  const file = new JoinedFile(schema)
  const dictionaries = countLeaves(stored) <= MAX_DICTIONARY_COLUMNS
  for await (const { ipc, rows } of rowGroups(schema.fields, stored, batches, options.rowGroupBytes)) {
    yield file.add(writeFile(wasm, ipc, dictionaries), rows)
  }
  yield file.finish()
}

/** At least one, so that an empty result has a schema. Each `ipc` is valid until the next is asked for. */
async function* rowGroups(
  fields: Field[],
  stored: Field[],
  batches: AsyncIterable<Batch>,
  groupBytes = ROW_GROUP_BYTES,
): AsyncIterable<{ ipc: Uint8Array; rows: number }> {
  const schema: TableSchema = { fields: stored, metadata: new Map() }
  const arrowSchema = toArrowSchema(schema)
  const sink = new ByteSink()
  sink.long(schemaMessage(schema))
  const head = sink.length
  let rows = 0
  let groups = 0
  const close = (): { ipc: Uint8Array; rows: number } => {
    sink.long(endOfStream())
    const group = { ipc: sink.bytes.subarray(0, sink.length), rows }
    sink.length = head
    rows = 0
    groups++
    return group
  }

  // Pieces are small beside a row group, so that a group ends close below its limit.
  const pieceBytes = groupBytes / 16
  for await (const batch of batches) {
    if (fields.length === 0 && batch.length > 0) {
      throw new ParquetFetchError('UNSUPPORTED', "Parquet cannot hold rows without columns. Export as 'arrow'.")
    }
    for (let start = 0; start < batch.length; ) {
      const length = rowsWithin(stored, batch.columns, start, ROW_GROUP_ROWS - rows, pieceBytes)
      const columns = fields.map((field, i) =>
        storedColumn(field, sliceColumn(field.type, batch.columns[i], start, start + length)),
      )
      for (const part of batchMessages(arrowSchema, { length, columns })) sink.long(part)
      start += length
      rows += length
      if (rows >= ROW_GROUP_ROWS || sink.length - head + 2 * pieceBytes > groupBytes) yield close()
    }
  }
  if (rows > 0 || groups === 0) yield close()
}

function countLeaves(fields: Field[]): number {
  return fields.reduce((count, field) => count + Math.max(1, countLeaves(childFields(field.type))), 0)
}

function writeFile(wasm: ParquetWasm, ipc: Uint8Array, dictionaries: boolean): Uint8Array {
  try {
    const properties = new wasm.WriterPropertiesBuilder()
      .setCompression(wasm.Compression.SNAPPY)
      .setStatisticsEnabled(wasm.EnabledStatistics.Page)
      .setDictionaryEnabled(dictionaries)
      .setMaxRowGroupSize(ROW_GROUP_ROWS)
      .build()
    return wasm.writeParquet(wasm.Table.fromIPCStream(ipc), properties)
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause)
    throw new ParquetFetchError(
      'UNSUPPORTED',
      `The Parquet writer refused the data (${reason}). Choose other columns or \`types\`, or export as 'arrow'.`,
      { cause },
    )
  }
}
