// CSV and NDJSON, whose batches do not depend on each other, so that several threads can write them at once.

import { columnBytes } from '../arrow/size.ts'
import { copyRows } from '../arrow/slice.ts'
import { buffersOf } from '../arrow/transfer.ts'
import type { Batch, Column, Field, TableSchema } from '../arrow/types.ts'
import { joinBytes } from '../base/bytes.ts'
import { free } from '../base/free.ts'
import { sum } from '../base/sum.ts'
import { awaitInOrder, type StartedJob } from '../formats/in-order.ts'
import type { Task } from '../formats/tasks.ts'
import { ByteSink } from './byte-sink.ts'
import { csvRowWriter, writeCsvHeader } from './csv.ts'
import { objectWriter } from './ndjson.ts'
import type { EncodeOptions } from './options.ts'
import { type CellWriter, writeBatch, writeRows } from './text-cells.ts'

/** Writing a cell takes about as long as decoding so many bytes of Parquet. */
const WORK_PER_CELL = 16
/** Each chunk waits for a turn of the thread that stores it, which may be busy with a batch of its own. */
const CHUNK_BYTES = 4_000_000

interface TextStyle {
  format: 'csv' | 'ndjson'
  fields: Field[]
  raw: boolean
}

export const textTask: Task<{ style: TextStyle; batch: Batch }, Uint8Array[]> = {
  name: 'text-rows',
  run({ style, batch }) {
    const sink = new ByteSink()
    const chunks = [...writeBatch(sink, createRowWriter(sink, style, batch.columns), batch.length, CHUNK_BYTES)]
    free([sink.bytes.buffer, ...buffersOf(batch)])
    return chunks
  },
  transfer: (chunks) => chunks.map(({ buffer }) => buffer as ArrayBuffer),
}

export async function* encodeText(
  format: TextStyle['format'],
  { fields }: TableSchema,
  { raw, workers, progress = { batches: 0 } }: EncodeOptions,
  batches: AsyncIterable<Batch>,
): AsyncIterable<Uint8Array> {
  const style = { format, fields, raw: raw === true }
  const sink = new ByteSink()
  if (format === 'csv') writeCsvHeader(sink, fields, style.raw)
  if (!workers || workers.offload.threads === 1)
    return yield* writeRows(sink, batches, (columns) => createRowWriter(sink, style, columns))

  const { offload, signal } = workers
  async function* startBatches(): AsyncGenerator<StartedJob<Uint8Array[]>> {
    for await (const { length, columns } of batches) {
      // The source frees a batch when the next is asked for.
      const batch = { length, columns: fields.map(({ type }, at) => copyRows(type, columns[at], 0, length)) }
      const bytes = sum(batch.columns, columnBytes)
      const options = { work: length * fields.length * WORK_PER_CELL + bytes, signal, transfer: buffersOf(batch) }
      yield { bytes, result: offload(textTask, { style, batch }, options) }
    }
  }

  progress.batches = 0
  for await (const chunks of awaitInOrder(startBatches(), offload.threads)) {
    if (sink.length > 0 && chunks.length > 0) chunks[0] = joinBytes([sink.take(), chunks[0]])
    yield* chunks
    progress.batches++
  }
  if (sink.length > 0) yield sink.take()
}

function createRowWriter(sink: ByteSink, { format, fields, raw }: TextStyle, columns: Column[]): CellWriter {
  return format === 'csv' ? csvRowWriter(sink, fields, columns, raw) : objectWriter(sink, fields, columns)
}
