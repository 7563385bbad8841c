import type { Batch, TableSchema } from '../arrow/types.ts'
import type { OutputFormat } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { checkOutput, type EncodeOptions, reordersRows } from './options.ts'

/** Bytes of the output. With `partitionBy`, text is the folder of a file, whose bytes follow. */
export type OutputChunk = Uint8Array | string

/** Makes one file of these rows. */
export type FileEncoder = (batches: AsyncIterable<Batch>) => AsyncIterable<Uint8Array>

/**
 * Reads a batch only when more bytes are asked for, or a few more for `workers`, and gives no byte before the source's first answer. Each chunk
 * owns its buffer. Returning early returns the source; a source that fails leaves the output unfinished.
 */
export async function* encode(
  schema: TableSchema,
  batches: AsyncIterable<Batch>,
  format: OutputFormat,
  options: EncodeOptions,
): AsyncIterable<OutputChunk> {
  checkOutput(format, options)
  const load = (stored: TableSchema): Promise<FileEncoder> => loadEncoder(stored, format, options)
  if (reordersRows(options)) yield* (await import('./arrange.ts')).encodeArranged(schema, batches, options, load)
  else yield* (await load(schema))(batches)
}

/** The code of each format's encoder. */
const ENCODERS = {
  ndjson: () => import('./text-rows.ts'),
  csv: () => import('./text-rows.ts'),
  arrow: () => import('./ipc.ts'),
  parquet: () => import('./parquet/write.ts'),
  geojson: () => import('./geojson.ts'),
}

/** Has that code arrive while the first rows do. */
export function prefetchEncoder(format: OutputFormat): void {
  quiet<unknown>(ENCODERS[format]())
}

async function loadEncoder(schema: TableSchema, format: OutputFormat, options: EncodeOptions): Promise<FileEncoder> {
  switch (format) {
    case 'ndjson':
    case 'csv':
      return (await ENCODERS[format]()).encodeText.bind(undefined, format, schema, options)
    case 'arrow':
      return (await ENCODERS.arrow()).encodeIpc.bind(undefined, schema, options)
    case 'parquet':
      return (await ENCODERS.parquet()).loadParquetEncoder(schema, options)
    case 'geojson':
      return (await ENCODERS.geojson()).encodeGeoJson.bind(undefined, schema)
  }
}
