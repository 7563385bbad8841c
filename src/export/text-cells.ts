// What NDJSON, CSV and GeoJSON share: nulls, dictionaries and the loop over rows.

import { getBit } from '../arrow/bitmap.ts'
import { dictionaryKeys } from '../arrow/storage.ts'
import type { Batch, Column, Field } from '../arrow/types.ts'
import { ByteSink } from './byte-sink.ts'

export type CellWriter = (row: number) => void

const CHUNK_BYTES = 256 * 1024
const LINE_FEED = 10

/** Chunks end between rows. What the sink already holds, such as a header, goes out with the first rows. */
export async function* writeRows(
  sink: ByteSink,
  batches: AsyncIterable<Batch>,
  rowWriter: (columns: Column[]) => CellWriter,
): AsyncIterable<Uint8Array> {
  for await (const { columns, length } of batches) yield* writeBatch(sink, rowWriter(columns), length)
  if (sink.length > 0) yield sink.take()
}

export function* writeBatch(
  sink: ByteSink,
  write: CellWriter,
  length: number,
  chunkBytes = CHUNK_BYTES,
): Generator<Uint8Array> {
  for (let row = 0; row < length; ) {
    row = fillChunk(sink, write, row, length, chunkBytes)
    yield sink.take()
  }
}

function fillChunk(sink: ByteSink, write: CellWriter, start: number, end: number, chunkBytes: number): number {
  let row = start
  do {
    write(row++)
    sink.byte(LINE_FEED)
  } while (row < end && sink.length < chunkBytes)
  return row
}

/** Deals with nulls and dictionaries, so that `makeWriter` sees only plain columns and rows that have a value. */
export function cellWriter(
  sink: ByteSink,
  field: Field,
  column: Column,
  nullText: string,
  makeWriter: (sink: ByteSink, plain: Column) => CellWriter,
): CellWriter {
  if (field.type.kind === 'null') return () => sink.ascii(nullText)
  const { validity, dictionary } = column
  const write = dictionary ? entryWriter(sink, column, dictionary, makeWriter) : makeWriter(sink, column)
  return validity ? (row) => (getBit(validity, row) ? write(row) : sink.ascii(nullText)) : write
}

/** Makes the text of a dictionary's entry when a row first uses it, and copies it from then on. */
function entryWriter(
  sink: ByteSink,
  column: Column,
  dictionary: Column,
  makeWriter: (sink: ByteSink, plain: Column) => CellWriter,
): CellWriter {
  // Keys of one width keep the function that all columns share fast.
  const keys = new Int32Array(dictionaryKeys(column))
  const texts = dictionary.length * 2 > column.length ? sink : new ByteSink()
  const writeEntry = makeWriter(texts, dictionary)
  if (texts === sink) return (row) => writeEntry(keys[row])
  const spans = new Int32Array(dictionary.length * 2)
  return (row) => {
    const at = 2 * keys[row]
    if (spans[at + 1] === 0) {
      spans[at] = texts.length
      writeEntry(keys[row])
      spans[at + 1] = texts.length
    }
    const start = spans[at]
    const end = spans[at + 1]
    sink.reserve(end - start)
    sink.copy(texts.view, start, end)
  }
}
