import { crc32 } from 'node:zlib'
import { Table, tableToIPC } from 'apache-arrow'
import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import * as parquet from 'parquet-wasm/node'
import { describe, expect, test } from 'vitest'
import { dropPageIndex } from '../bench/data/drop-page-index.js'
import { dictionaryPage, int32s, join, leaf, oneColumn, page, varints } from '../formats/parquet/craft.ts'
import { selectedFile } from '../support/sample-file.js'
import { firstDifference, idsOf, ints, noise, numbered, parquetOf, range, serve, strings } from './support.js'

const ROWS = 60_000
// `late` has its long values first, so that estimates from the mean fall short.
const duck = await selectedFile(
  `SELECT i::INT AS id, md5(i::VARCHAR) AS token, 'kind ' || (hash(i) % 3000) AS kind,
    CASE WHEN i % 7 > 0 THEN (hash(i, 1) % 1000000)::INT END AS sparse,
    CASE WHEN i % 11 > 0 THEN range(i, i + i % 5)::INT[] END AS items,
    CASE WHEN i < 300 THEN list_aggregate([md5((i * 40 + k)::VARCHAR) FOR k IN range(40)], 'string_agg') ELSE i::VARCHAR END AS late
  FROM range(${ROWS}) t(i)`,
  ROWS,
)

function rewritten(compression, version) {
  const properties = new parquet.WriterPropertiesBuilder()
    .setCompression(parquet.Compression[compression])
    .setWriterVersion(parquet.WriterVersion[version])
    .setStatisticsEnabled(parquet.EnabledStatistics.Page)
    .build()
  return Buffer.from(parquet.writeParquet(parquet.readParquet(duck), properties))
}

const indexed = rewritten('SNAPPY', 'V1')
const files = {
  'duckdb.parquet': duck,
  'indexed.parquet': indexed,
  'walked.parquet': dropPageIndex(indexed),
  'zstd.parquet': rewritten('ZSTD', 'V2'),
}
const all = await createClient()
  .scan(new Blob([duck]))
  .toArray()

/** Collects the data ranges that scans ask for. */
function rangeMeter() {
  const ranges = []
  return {
    ranges,
    onRequest: ({ purpose, state, range }) => purpose === 'data' && state === 'done' && ranges.push(range),
    bytes: () => ranges.reduce((sum, { length }) => sum + length, 0),
    overlaps() {
      const sorted = [...ranges].sort((a, b) => a.offset - b.offset)
      return sorted.filter(({ offset }, at) => at > 0 && offset < sorted[at - 1].offset + sorted[at - 1].length)
    },
  }
}

describe.each(Object.keys(files))('%s', (name) => {
  const columns = ['id', 'token', 'kind', 'sparse', 'items']
  const picked = (rows) => rows.map(({ late, ...row }) => row)

  test('a limit fetches the start of each page, as explain() says', async () => {
    const { client, urls } = await serve({ [name]: files[name] })
    const meter = rangeMeter()
    const scan = client.scan(urls[0], { columns, limit: 100, onRequest: meter.onRequest })
    expect(await scan.toArray()).toEqual(picked(all.slice(0, 100)))
    expect(scan.metrics().pagePrefixes).toBeGreaterThanOrEqual(2)
    expect(meter.bytes()).toBeLessThan(name === 'zstd.parquet' ? 800_000 : 130_000)
    const plan = await client.scan(urls[0], { columns, limit: 100 }).explain()
    expect(meter.bytes()).toBe(plan.likely.bytes)
    const { chunks } = (await (await client.open(urls[0])).metadata(0)).rowGroups[0]
    const covered = plan.files[0].rowGroups[0].columns.map(({ read, skipped }) =>
      [...read, ...skipped].reduce((sum, { length }) => sum + length, 0),
    )
    expect(covered).toEqual(chunks.map(({ length }) => length))
    if (name !== 'duckdb.parquet') expect(JSON.stringify(plan)).toContain('"prefix"')
  })

  test('a prefix that falls short is added to', async () => {
    const { client, urls } = await serve({ [name]: files[name] })
    const meter = rangeMeter()
    const options = { columns: ['token', 'late'], limit: 250 }
    const rows = await client.scan(urls[0], { ...options, onRequest: meter.onRequest }).toArray()
    expect(rows).toEqual(all.slice(0, 250).map(({ token, late }) => ({ token, late })))
    expect(meter.bytes()).toBeGreaterThan((await client.scan(urls[0], options).explain()).likely.bytes)
    expect(meter.overlaps()).toEqual([])
  })

  test('scrolling a dataset fetches no byte twice, and most steps nothing', async () => {
    const { client, urls } = await serve({ [name]: files[name] })
    const dataset = await client.open(urls[0])
    const meter = rangeMeter()
    let fetching = 0
    for (let offset = 0; offset < 3000; offset += 100) {
      const scan = dataset.scan({ columns, offset, limit: 100, onRequest: meter.onRequest })
      expect(await scan.toArray()).toEqual(picked(all.slice(offset, offset + 100)))
      fetching += Math.sign(scan.metrics().requests)
    }
    expect(meter.overlaps()).toEqual([])
    expect(fetching).toBeLessThanOrEqual(6)
  })
})

test('any window and any lookup give the rows of the whole', async () => {
  const clients = [createClient(), createClient({ memory: 1 << 20 })]
  const blobs = Object.values(files).map((file) => new Blob([file]))
  const datasets = await Promise.all(blobs.map((blob) => clients[0].open(blob)))
  const row = fc.oneof(fc.nat(400), fc.nat(ROWS - 1), fc.integer({ min: 19_900, max: 20_600 }))
  const cases = [
    fc.nat(blobs.length - 1),
    fc.nat(1),
    row,
    fc.integer({ min: 1, max: 400 }),
    fc.uniqueArray(row, { maxLength: 5 }),
  ]
  const property = fc.asyncProperty(...cases, async (file, client, offset, limit, ids) => {
    const window = all.slice(offset, offset + limit)
    expect(await clients[client].scan(blobs[file], { offset, limit }).toArray()).toEqual(window)
    expect(await datasets[file].scan({ offset, limit }).toArray()).toEqual(window)
    const found = await clients[client].scan(blobs[file], { where: { id: { $in: ids } } }).toArray()
    expect(found).toEqual([...ids].sort((a, b) => a - b).map((id) => all[id]))
  })
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.WINDOWS ?? 12), endOnFailure: true })
})

test('a lookup fetches the other columns only up to its row', async () => {
  const { client, urls } = await serve({ 'a.parquet': duck })
  const meter = rangeMeter()
  const scan = client.scan(urls[0], { columns: ['token'], where: { id: 50 }, onRequest: meter.onRequest })
  expect(await scan.toArray()).toEqual([{ token: all[50].token }])
  const [id] = (await (await client.open(urls[0])).metadata(0)).rowGroups[0].chunks
  expect(meter.bytes()).toBeLessThan(id.length + 10_000)
})

test.each([true, false])('a long scan starts with a small batch, page index: %s', async (pageIndex) => {
  const file = numbered(0, 400_000, { pageRows: 100_000, pageIndex })
  const { client, store, urls } = await serve({ 'a.parquet': file })
  const sizes = []
  for await (const batch of client.scan(urls[0], { batchRows: 400_000 })) sizes.push(batch.numRows)
  expect(sizes[0]).toBeLessThan(20_000)
  expect(sizes[0] + sizes[1]).toBe(400_000)
  expect(store.bytesSent()).toBeLessThanOrEqual(file.length)
})

describe('a crafted chunk', () => {
  const COUNT = 100_000
  const values = new Uint8Array(Int32Array.from(range(0, COUNT), noise).buffer)
  const field = leaf('required', 'INT32', 'id')
  const checked = (bytes) =>
    oneColumn(field, COUNT, { pages: [page(COUNT, bytes, { header: { 4: crc32(values) | 0 } })] })

  test('with a checksum is read whole, unless verifyChecksums is off', async () => {
    const damaged = values.map((byte, at) => (at === 200_000 ? ~byte : byte))
    const { client, urls } = await serve({ 'good.parquet': checked(values), 'bad.parquet': checked(damaged) })
    expect(await idsOf(client.scan(urls[0], { limit: 2 }))).toEqual([noise(0), noise(1)])
    await expect(client.scan(urls[1], { limit: 2 }).toTable()).rejects.toThrow('fails its checksum')
    const meter = rangeMeter()
    const unchecked = client.scan(urls[1], { limit: 2, verifyChecksums: false, onRequest: meter.onRequest })
    expect(await idsOf(unchecked)).toEqual([noise(0), noise(1)])
    expect(meter.bytes()).toBeLessThan(5000)
  })

  test('whose first key lies deep in its dictionary needs that only up to the key', async () => {
    const entries = dictionaryPage(COUNT, values)
    const keys = page(COUNT, [24, ...varints(2 * COUNT), ...int32s(30_000).subarray(0, 3)], {
      encoding: 'RLE_DICTIONARY',
    })
    const metadata = { 2: [0, 8], 9: BigInt(4 + entries.bytes.length), 11: 4n }
    const { client, urls } = await serve({ 'a.parquet': oneColumn(field, COUNT, { pages: [entries, keys], metadata }) })
    const meter = rangeMeter()
    expect(await idsOf(client.scan(urls[0], { limit: 1, onRequest: meter.onRequest }))).toEqual([noise(30_000)])
    expect(meter.bytes()).toBeLessThan(180_000)
    expect(meter.overlaps()).toEqual([])
  })

  test('whose page holds fewer values than it states is INVALID_FILE', async () => {
    const file = oneColumn(field, 2 * COUNT, { pages: [page(2 * COUNT, join(values))] })
    const window = createClient().scan(new Blob([file]), { offset: COUNT - 1, limit: 2 })
    await expect(window.toTable()).rejects.toMatchObject({ code: 'INVALID_FILE' })
  })
})

test('many tiny row groups come in few batches', async () => {
  const ids = range(0, 2000)
  const file = new Blob([parquetOf({ id: ints(ids), a: ints(ids.map(noise)) }, { groupRows: 10, pageRows: 10 })])
  const client = createClient()
  expect((await client.scan(file).toTable()).batches.length).toBeLessThan(5)
  expect(await idsOf(client.scan(file, { offset: 15, limit: 1500 }))).toEqual(range(15, 1515))
  const where = { a: { $gt: 2e9 } }
  expect(await idsOf(client.scan(file, { where }))).toEqual(ids.filter((id) => noise(id) > 2e9))
})

test.each([parquet.EnabledStatistics.None, parquet.EnabledStatistics.Chunk])(
  'strings that share long prefixes are decoded a segment at a time, statistics: %s',
  async (statistics) => {
    const texts = range(0, 10_000).map((row) => `${'p'.repeat(2000)}${row}`)
    const properties = new parquet.WriterPropertiesBuilder()
      .setDictionaryEnabled(false)
      .setEncoding(parquet.Encoding.DELTA_BYTE_ARRAY)
      .setStatisticsEnabled(statistics)
      .build()
    const table = parquet.Table.fromIPCStream(tableToIPC(new Table({ text: strings(texts) })))
    const file = new Blob([parquet.writeParquet(table, properties)])
    const { batches } = await createClient({ memory: 4 << 20 })
      .scan(file, { batchBytes: 2 ** 30 })
      .toTable()
    expect(Math.max(...batches.map(({ numRows }) => numRows))).toBeLessThan(600)
    expect(
      firstDifference(
        batches.flatMap((batch) => [...batch.getChild('text')]),
        texts,
      ),
    ).toBe('')
  },
)

test('a small budget of requests is not spent on prefixes', async () => {
  const { client, urls } = await serve({ 'a.parquet': duck }, { io: { mergeGap: 32 << 10 } })
  const dataset = await client.open(urls)
  expect(await dataset.scan({ limit: 10, maxRequests: 3 }).toArray()).toEqual(all.slice(0, 10))
})
