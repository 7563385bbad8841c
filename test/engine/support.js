import { Int32, makeData, Table, tableToIPC, Utf8, Vector, vectorFromArray } from 'apache-arrow'
import { createClient } from 'parquet-fetch'
import * as parquet from 'parquet-wasm/node'
import { onTestFinished } from 'vitest'
import { dropPageIndex } from '../bench/data/drop-page-index.js'
import { startLoopback } from '../support/loopback.js'

export const range = (start, end) => Array.from({ length: end - start }, (_, index) => start + index)

/** Thirty-two bits that no codec can shrink. */
export function noise(row) {
  const mixed = Math.imul(row ^ (row >>> 15), 0x2c1b3c6d)
  return Math.imul(mixed ^ (mixed >>> 12), 0x297a2d39)
}

export const ints = (values) => new Vector([makeData({ type: new Int32(), data: Int32Array.from(values) })])
export const strings = (values) => vectorFromArray(values, new Utf8())

/** Pages of plain int32 values end after `pageRows` rows. */
export function parquetOf(
  columns,
  { groupRows = 1 << 20, pageRows = 1000, dictionary = false, pageIndex = true } = {},
) {
  const builder = new parquet.WriterPropertiesBuilder()
    .setMaxRowGroupSize(groupRows)
    .setWriteBatchSize(pageRows)
    .setDataPageSizeLimit(pageRows * 4)
    .setDictionaryEnabled(dictionary !== false)
    .setDictionaryPageSizeLimit(typeof dictionary === 'number' ? dictionary : 1 << 20)
    .setStatisticsEnabled(pageIndex ? parquet.EnabledStatistics.Page : parquet.EnabledStatistics.Chunk)
  const table = parquet.Table.fromIPCStream(tableToIPC(new Table(columns)))
  const bytes = Buffer.from(parquet.writeParquet(table, builder.build()))
  return pageIndex ? bytes : dropPageIndex(bytes)
}

/** `id` counts up from `first`; `a` and `b` are noise. */
export function numbered(first, rows, options) {
  const ids = range(first, first + rows)
  return parquetOf({ id: ints(ids), a: ints(ids.map(noise)), b: ints(ids.map((id) => noise(~id))) }, options)
}

/** A store and a client that end with the test. Without merging, the bytes fetched are the bytes planned. */
export async function serve(files, clientOptions = {}, storeOptions = {}) {
  const store = await startLoopback({ files, ...storeOptions })
  const client = createClient({ io: { mergeGap: 0 }, ...clientOptions })
  onTestFinished(async () => {
    await client.close()
    await store.close()
  })
  return { store, client, urls: Object.keys(files).map((path) => store.url(path)) }
}

export async function idsOf(scan) {
  const ids = []
  for await (const batch of scan) for (const id of batch.getChild('id')) ids.push(id)
  return ids
}

/** Adds up the data pages that a scan asks for. */
export function dataMeter() {
  const meter = {
    bytes: 0,
    onRequest({ purpose, state, bytesFetched }) {
      if (purpose === 'data' && state !== 'started') meter.bytes += bytesFetched
    },
  }
  return meter
}

export const failure = (promise) =>
  promise.then(
    () => undefined,
    (error) => error,
  )

/** Empty if the lists are equal. A diff of two long lists would take the test runner minutes. */
export function firstDifference(got, want) {
  const at = want.findIndex((value, index) => got[index] !== value)
  if (at >= 0) return `at ${at}: ${got[at]}, not ${want[at]}`
  return got.length === want.length ? '' : `${got.length} values, not ${want.length}`
}
