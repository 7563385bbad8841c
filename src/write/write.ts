import { ParquetFetchError } from '../base/errors.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import { OUTPUT_OPTIONS, type OutputFormat, type OutputOptions } from '../base/options.ts'
import { unlessAborted } from '../base/unless-aborted.ts'
import { formatOfPath } from '../export/content-types.ts'
import type { OutputChunk } from '../export/encode.ts'
import { checkOutput, type LayoutOptions } from '../export/options.ts'
import { onNextTurn } from '../io/next-turn.ts'
import { checkStore, type Store } from './store.ts'
import { createFile, type Target } from './target.ts'

export interface WriteOptions extends OutputOptions {
  /** Default: by the path's extension, else Parquet. */
  format?: OutputFormat
  /** For plain objects: the types of columns, by name. The others are inferred. */
  types?: Record<string, string>
  /** The path is a folder, and gets a `key=value/` folder for each value of these columns. */
  partitionBy?: string[]
  overwrite?: boolean
  signal?: AbortSignal
}

const WRITE_OPTIONS: OptionNames<WriteOptions> = {
  ...OUTPUT_OPTIONS,
  format: true,
  types: true,
  partitionBy: true,
  overwrite: true,
  signal: true,
}

export interface WriteResult {
  rows: number
  bytes: number
}

/** How long a write that its signal has stopped waits for the store to drop the upload. */
const CLEAN_UP_MILLISECONDS = 3000

export interface DataOptions extends LayoutOptions {
  /** For plain objects. */
  types?: Record<string, string>
}

export interface EncodedData {
  chunks: AsyncIterable<OutputChunk>
  /** Complete once `chunks` has ended. */
  rows(): number
}

/** Streams what `encode` gives into a file or a folder, which appears whole or not at all. */
export async function writeEncoded(
  store: Store,
  path: string,
  encode: (format: OutputFormat, options: DataOptions) => EncodedData,
  options: WriteOptions,
): Promise<WriteResult> {
  checkOptionNames('write', options, WRITE_OPTIONS)
  const { format = defaultFormat(path), overwrite = false, signal, ...output } = options
  checkStore(store)
  checkOutput(format, output)
  signal?.throwIfAborted()
  const encoded = encode(format, output)
  const target = output.partitionBy?.length
    ? await (await import('./folder.ts')).openFolder(store, path, format, overwrite === true)
    : await createFile(store, path, format, overwrite)
  const chunks = encoded.chunks[Symbol.asyncIterator]()
  let bytes = 0
  try {
    for (let step = await unlessAborted(() => chunks.next(), signal); !step.done; ) {
      const chunk = step.value
      if (typeof chunk !== 'string') bytes += chunk.length
      // The next chunk is encoded while this one is stored. The turn between lets that begin, and the parts in flight move.
      const encodeNext = () => new Promise<void>(onNextTurn).then(() => chunks.next())
      ;[, step] = await unlessAborted(() => Promise.all([target.write(chunk), encodeNext()]), signal)
    }
    signal?.throwIfAborted()
    await target.commit()
  } catch (error) {
    // Not awaited: a generator ends only after its pending step, and that may never come.
    chunks.return?.().catch(() => {})
    await cleanUp(target, signal)
    throw error
  }
  return { rows: encoded.rows(), bytes }
}

/** A signal is often a time-out, and a store that has stalled would not answer the clean-up for minutes either. */
async function cleanUp(target: Target, signal: AbortSignal | undefined): Promise<void> {
  const aborting = target.abort().catch(() => {})
  try {
    await unlessAborted(() => aborting, signal)
  } catch {
    let timer: ReturnType<typeof setTimeout> | undefined
    const overdue = new Promise((resolve) => (timer = setTimeout(resolve, CLEAN_UP_MILLISECONDS)))
    await Promise.race([aborting, overdue]).finally(() => clearTimeout(timer))
  }
}

function defaultFormat(path: string): OutputFormat {
  const misleading = /\.(?:tsv|json|feather|xlsx?|orc|avro|(?:csv|tsv|json|ndjson|jsonl)\.gz)$/i.exec(path)
  if (!misleading) return formatOfPath(path) ?? 'parquet'
  throw new ParquetFetchError(
    'INVALID_QUERY',
    `No output format makes a ${misleading[0]} file. End the path in .parquet, .arrow, .ndjson, .geojson or .csv, or set \`format\`.`,
  )
}
