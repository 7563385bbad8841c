import type { RecordBatch, Schema, Table } from 'apache-arrow'
import { layOut } from '../arrow/dictionary.ts'
import { fromArrowSchema, fromRecordBatch } from '../arrow/from-arrow.ts'
import { childFields } from '../arrow/storage.ts'
import { buffersOf } from '../arrow/transfer.ts'
import type { Batch, Field, TableSchema, TableStream } from '../arrow/types.ts'
import { invalidQuery, type ParquetFetchError } from '../base/errors.ts'
import { free } from '../base/free.ts'
import { Ledger } from '../base/ledger.ts'
import type { OutputFormat } from '../base/options.ts'
import { DEFAULT_MEMORY } from '../engine/limits.ts'
import { encode, type OutputChunk } from '../export/encode.ts'
import type { DataOptions, EncodedData } from '../write/write.ts'
import type { Platform } from './local-host.ts'
import { batchArrowRows, isArrowRow } from './objects/arrow-rows.ts'
import { checkSameSchema } from './objects/same-schema.ts'
import { type EncodedRun, LazyScan } from './scan.ts'
import type { Scan } from './types.ts'

/** An iterable holds RecordBatches, the rows of Arrow tables, or plain objects. */
export type WriteData = Scan<object> | Table | Iterable<object> | AsyncIterable<object>

/** For a table, batches or objects. A scan uses its own client's. */
export type EncodingPlatform = Pick<Platform, 'wasm' | 'limits' | 'openScratch'>

/** A scan is encoded where it runs, so its batches never cross a thread. */
export function encodeData(
  data: WriteData,
  format: OutputFormat,
  options: DataOptions,
  platform: EncodingPlatform,
): EncodedData {
  return data instanceof LazyScan ? encodeScan(data, format, options) : encodeIterable(data, format, options, platform)
}

export function encodeScan(scan: LazyScan, format: OutputFormat, { types, ...options }: DataOptions): EncodedData {
  if (types !== undefined) throw misplacedTypes()
  let run: EncodedRun | undefined
  const iterator: AsyncIterator<OutputChunk> = {
    async next() {
      run ??= scan.run('encode', { output: { format, options, atomic: true } })
      const value = await run.next()
      return value ? { value } : { value, done: true }
    },
    // Unlike a generator's, this does not wait for a `next` that is under way.
    async return() {
      run?.close()
      return { value: undefined, done: true }
    },
  }
  return { chunks: { [Symbol.asyncIterator]: () => iterator }, rows: () => run?.metrics.rows ?? 0 }
}

function encodeIterable(
  data: WriteData,
  format: OutputFormat,
  { types, ...options }: DataOptions,
  { wasm, limits, openScratch }: EncodingPlatform,
): EncodedData {
  const isIterable = Symbol.asyncIterator in Object(data) || Symbol.iterator in Object(data)
  if (!isIterable || isRecordBatch(data)) throw notWritable()
  const table = isTable(data) ? data : undefined
  let rows = 0

  async function* counted(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      rows += batch.length
      if (batch.length > 0) yield batch
      free(buffersOf(batch))
    }
  }

  async function open(first: IteratorResult<unknown>, items: AsyncIterable<unknown>): Promise<TableStream> {
    if (isArrowRow(first.value)) {
      const batches = batchArrowRows(items)
      const head = await batches.next()
      return open(head, withFirst(head, batches))
    }
    const arrowSchema = table?.schema ?? (isRecordBatch(first.value) ? first.value.schema : undefined)
    if (arrowSchema) {
      if (types !== undefined) throw misplacedTypes()
      const schema = fromArrowSchema(arrowSchema)
      return { schema, batches: copiesOf(items, arrowSchema, schema) }
    }
    if (first.done && types === undefined) {
      throw invalidQuery('There is no batch or row to take a schema from. Pass `types`, or an empty Table.')
    }
    if (isTable(first.value)) throw notWritable('Of several Tables, pass their batches.')
    if (!first.done && typeof first.value !== 'object') throw notWritable()
    return (await import('./objects/batches.ts')).batchesOfObjects(items, types)
  }

  async function* chunks(): AsyncGenerator<OutputChunk> {
    const source = itemsOf(table?.batches ?? data)
    try {
      const first = await source.next()
      const { schema, batches } = await open(first, withFirst(first, source))
      const sortSpace = { memory: new Ledger(Math.min(DEFAULT_MEMORY, limits.stateBytes), limits), openScratch }
      yield* encode(schema, counted(batches), format, { ...options, wasm, sortSpace })
    } finally {
      await source.return()
    }
  }

  return { chunks: chunks(), rows: () => rows }
}

async function* itemsOf(items: Iterable<unknown> | AsyncIterable<unknown>): AsyncGenerator<unknown, void> {
  yield* items
}

async function* withFirst(first: IteratorResult<unknown>, rest: AsyncIterator<unknown>): AsyncGenerator<unknown> {
  for (let step = first; !step.done; step = await rest.next()) yield step.value
}

async function* copiesOf(
  items: AsyncIterable<unknown>,
  arrowSchema: Schema,
  schema: TableSchema,
): AsyncGenerator<Batch> {
  for await (const batch of items) {
    if (!isRecordBatch(batch)) throw notWritable()
    const own = batch.schema === arrowSchema ? schema : fromArrowSchema(batch.schema)
    if (own !== schema) checkSameSchema(schema, own)
    if (batch.numRows > 0) yield laidOutAs(schema.fields, own.fields, fromRecordBatch(batch))
  }
}

/** Not `instanceof`: a page may load apache-arrow twice. */
function isRecordBatch(value: unknown): value is RecordBatch {
  const batch = value as Partial<RecordBatch> | undefined
  return Boolean(batch?.schema?.fields && batch.data?.children)
}

function isTable(value: unknown): value is Table {
  return Symbol.iterator in Object(value) && 'batches' in Object(value)
}

function notWritable(remedy = 'Await a promise first.'): ParquetFetchError {
  const takes = 'a scan, an Arrow Table, or an iterable of RecordBatches, Arrow rows or plain objects'
  return invalidQuery(`\`write\` takes ${takes}. ${remedy}`)
}

function misplacedTypes(): ParquetFetchError {
  return invalidQuery("`write` takes `types` only for plain objects. To change a column's type, pass it to `scan`.")
}

/** A column may be a dictionary in one batch and plain in another, but an Arrow stream has one layout. */
function laidOutAs(wanted: Field[], fields: Field[], { length, columns }: Batch): Batch {
  return {
    length,
    columns: columns.map((column, i) => (sameLayout(fields[i], wanted[i]) ? column : layOut(wanted[i], column))),
  }
}

function sameLayout(a: Field, b: Field): boolean {
  const others = childFields(b.type)
  return !a.dictionary === !b.dictionary && childFields(a.type).every((child, i) => sameLayout(child, others[i]))
}
