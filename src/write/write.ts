import { ParquetFetchError } from '../base/errors.ts'
import { free } from '../base/free.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { type AtomicWriter, OUTPUT_OPTIONS, type OutputFormat, type OutputOptions } from '../base/options.ts'
import { unlessAborted } from '../base/unless-aborted.ts'
import { contentType, formatOfPath } from '../export/content-types.ts'
import { onNextTurn } from '../io/next-turn.ts'
import { keepsNoBytes } from '../stores/writer.ts'
import { checkStore, type Store } from './store.ts'

export interface WriteOptions extends OutputOptions {
  /** Default: by the path's extension, else Parquet. */
  format?: OutputFormat
  /** For plain objects: the types of columns, by name. The others are inferred. */
  types?: Record<string, string>
  overwrite?: boolean
  signal?: AbortSignal
}

const WRITE_OPTIONS: OptionNames<WriteOptions> = {
  ...OUTPUT_OPTIONS,
  format: true,
  types: true,
  overwrite: true,
  signal: true,
}

export interface WriteResult {
  rows: number
  bytes: number
}

/** How long a write that its signal has stopped waits for the store to drop the upload. */
const CLEAN_UP_MILLISECONDS = 3000

type Encoder = (format: OutputFormat, options: OutputOptions) => { chunks: AsyncIterable<Uint8Array>; rows(): number }

/** Streams what `encode` gives into one file, which appears whole or not at all. */
export async function writeEncoded(
  store: Store,
  path: string,
  encode: Encoder,
  options: WriteOptions,
): Promise<WriteResult> {
  checkOptionNames('write', options, WRITE_OPTIONS)
  const { format = defaultFormat(path), overwrite, signal, ...output } = options
  checkStore(store)
  signal?.throwIfAborted()
  const encoded = encode(format, output)
  const writer = await store.createAtomic(path, { overwrite, contentType: contentType(format) })
  const chunks = encoded.chunks[Symbol.asyncIterator]()
  let bytes = 0
  try {
    for (;;) {
      const step = await unlessAborted(() => chunks.next(), signal)
      if (step.done) break
      bytes += step.value.length
      await unlessAborted(() => writer.write(step.value), signal)
      if (keepsNoBytes(writer)) free([step.value.buffer])
      // An encoder on this thread would otherwise starve the parts in flight, and more of them would gather.
      await new Promise<void>(onNextTurn)
    }
    signal?.throwIfAborted()
    await writer.commit()
  } catch (error) {
    // Not awaited: a generator ends only after its pending step, and that may never come.
    chunks.return?.().catch(() => {})
    await cleanUp(writer, signal)
    throw error
  }
  return { rows: encoded.rows(), bytes }
}

/** A signal is often a time-out, and a store that has stalled would not answer the clean-up for minutes either. */
async function cleanUp(writer: AtomicWriter, signal: AbortSignal | undefined): Promise<void> {
  const aborting = writer.abort()
  try {
    await unlessAborted(() => aborting, signal)
  } catch {
    let timer: ReturnType<typeof setTimeout> | undefined
    const overdue = new Promise((resolve) => (timer = setTimeout(resolve, CLEAN_UP_MILLISECONDS)))
    await Promise.race([aborting, overdue]).finally(() => clearTimeout(timer))
  }
}

function defaultFormat(path: string): OutputFormat {
  const misleading = /\.(?:tsv|json|(?:csv|tsv|json|ndjson|jsonl)\.gz)$/i.exec(path)
  if (!misleading) return formatOfPath(path) ?? 'parquet'
  throw new ParquetFetchError(
    'INVALID_QUERY',
    `No output format makes a ${misleading[0]} file. End the path in .parquet, .arrow, .ndjson, .geojson or .csv, or set \`format\`.`,
  )
}
