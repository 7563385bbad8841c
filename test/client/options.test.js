import { aggregate, createClient, open, openFile, scan } from 'parquet-fetch'
import { openCheckpoints, openStore, write } from 'parquet-fetch/store'
import { expect, test } from 'vitest'
import { failure, idsOf, numbered, range, serve } from '../engine/support.js'

const file = new Blob([numbered(0, 250)])

test.each(['count', 'schema', 'explain'])('%s() inside a paging loop leaves the cursor alone', async (method) => {
  const ids = []
  let cursor
  for (const _ of range(0, 3)) {
    const page = scan(file, { limit: 100, cursor })
    ids.push(...(await idsOf(page)))
    await page[method]()
    cursor = page.cursor()
  }
  expect([ids, cursor]).toEqual([range(0, 250), undefined])
})

test.each([
  ['groupBy on scan', () => scan(file, { groupBy: ['id'] }).toArray(), '`aggregate`'],
  ['distinct on scan', () => scan(file, { distinct: true }).count(), '`aggregate`'],
  ['where on open', () => open(file, { where: { id: 1 } }), "the dataset's `scan`"],
  ['limit on open', () => open(file, { limit: 1 }), "the dataset's `scan`"],
  ['types on Dataset.scan', async () => (await open(file)).scan({ types: { id: 'string' } }).toArray(), 'to `open`'],
  [
    'csv on Dataset.aggregate',
    async () => (await open(file)).aggregate({ groupBy: 'id', csv: {} }).toArray(),
    '`open`',
  ],
])('%s is refused, and told where it belongs', async (_, call, place) => {
  const error = await failure(call())
  expect([error.code, error.message]).toEqual(['INVALID_QUERY', expect.stringContaining(place)])
})

test("a dataset's scan may repeat the options that it was opened with", async () => {
  const options = { types: { id: 'string' } }
  expect(await idsOf((await open(file, options)).scan({ ...options, limit: 1 }))).toEqual(['0'])
})

const store = await openStore('memory://options/')
const dataset = await open(file)
const withStore = (options) => createClient({ stores: { 's3://a/': options } })

test.each([
  ['verison', 'version', () => scan(file, { verison: '0' }).count()],
  ['filter', 'where', () => scan(file, { filter: {} }).count()],
  ['label', 'It has format,', () => scan(file, { label: () => {} }).count()],
  ['csv.delimeter', 'delimiter', () => scan(file, { csv: { delimeter: ';' } }).count()],
  ['log.fromat', 'format', () => open(file, { log: { fromat: 'common' } })],
  ['orderBy.dir', 'direction', () => scan(file, { orderBy: [{ column: 'id', dir: 'desc' }], limit: 1 }).toArray()],
  ['shard.cuont', 'count', () => dataset.scan({ shard: { index: 0, count: 1, cuont: 2 } }).count()],
  ['groupby', 'groupBy', () => aggregate(file, { groupby: 'id' }).toArray()],
  ['groupBy.timezone', 'timeZone', () => aggregate(file, { groupBy: [{ column: 'id', timezone: 'UTC' }] }).toArray()],
  ['select.n.$summ', '$sum', () => dataset.aggregate({ select: { n: { $summ: 'id' } } }).toArray()],
  ['maxRequests', "the dataset's", () => open(file, { maxRequests: 1 })],
  ['eTag', 'etag', () => scan([{ url: 'memory://a/b', eTag: '1' }]).count()],
  ['version', 'It has catalog, table', () => scan({ catalog: 'a', table: 'b', version: 1 }).count()],
  ['value', 'values', () => scan(file).toArray({ value: 'js' })],
  ['decoded', 'decode', () => scan(file).rows({ decoded: true })[Symbol.asyncIterator]().next()],
  ['rwa', 'raw', () => scan(file).toStream('csv', { rwa: true }).getReader().read()],
  ['rowGroupBytes', 'rowGroupRows', () => scan(file).toResponse('parquet', { rowGroupBytes: 1 })],
  ['where', 'It takes none', () => scan(file).count({ where: { id: 1 } })],
  ['signal', 'It takes none', () => openFile(file, { signal: 1 })],
  ['singal', 'signal', () => dataset.metadata(0, { singal: 1 })],
  ['limit', 'It has signal', () => dataset.history({ limit: 1 })],
  ['worker', 'workers', () => createClient({ worker: 0 })],
  ['cache.data.persists', 'persist', () => createClient({ cache: { data: { persists: true } } })],
  ['io.retires', 'retries', () => createClient({ io: { retires: 0 } })],
  ['stores.s3://a/.header', 'headers', () => withStore({ header: {} })],
  ['stores.s3://a/.credentials.token', 'sessionToken', () => withStore({ credentials: { token: 'a' } })],
  ['stores.https://a/.regoin', 'region', () => createClient({ stores: { 'https://a/?secret': { regoin: '' } } })],
  ['catalogs.a.warehous', 'warehouse', () => createClient({ catalogs: { a: { warehous: '' } } })],
  ['endPoint', 'endpoint', () => openStore('s3://a/', { endPoint: '' })],
  ['compresion', 'compression', () => write(store, 'a.parquet', scan(file), { compresion: 'zstd' })],
  ['overwite', 'overwrite', () => store.createAtomic('a', { overwite: true })],
  ['recursive', 'It takes none', () => store.delete('a', { recursive: true })],
  ['overwrite', 'It takes none', () => openCheckpoints(store, 'c').add(0, {}, { overwrite: true })],
])('the unknown option %s is refused, and the message says: %s', async (name, remedy, call) => {
  const { code, message } = await failure(Promise.resolve().then(call))
  expect(code).toBe('INVALID_QUERY')
  expect(message.slice(message.indexOf(`\`${name}\``))).toContain(remedy)
})

test('an option that is undefined counts as left out, and options must be an object', async () => {
  expect(await scan(file, { label: undefined, csv: { other: undefined } }).count()).toBe(250)
  expect((await failure(scan(file, 'csv').count())).message).toContain('must be an object')
})

test('rows() gives the objects of toArray, and leaving it early stops the scan', async () => {
  const { client, urls, store } = await serve({ 'a.parquet': numbered(0, 1_000_000) }, { memory: 1 << 20 })
  const seen = []
  for await (const row of client.scan(urls).rows()) if (seen.push(row) === 5) break
  expect(seen).toEqual(await client.scan(urls, { limit: 5 }).toArray())
  await expect.poll(store.active).toBe(0)
  expect(store.bytesSent()).toBeLessThan(4e6)
})

test('fileColumn and rowColumn tell where each row is, under any query', async () => {
  const { client, urls } = await serve({ 'a.parquet': numbered(0, 3000), 'b.parquet': numbered(3000, 3000) })
  const signed = urls.map((url) => `${url}?token=secret`)
  const options = { columns: ['id'], fileColumn: 'file', rowColumn: 'row' }
  const found = [
    { id: 2999, file: urls[0], row: 2999n },
    { id: 4500, file: urls[1], row: 1500n },
  ]
  const where = { id: { $in: [2999, 4500] } }
  expect(await client.scan(signed, { ...options, where }).toArray()).toEqual(found)
  const orderBy = { column: 'id', direction: 'desc' }
  expect(await client.scan(signed, { ...options, where, orderBy, limit: 1 }).toArray()).toEqual([found[1]])
  expect(await client.scan(signed, { ...options, where: { file: urls[1], row: 1500 } }).toArray()).toEqual([found[1]])
  expect(await (await client.open(signed)).scan({ ...options, offset: 4500, limit: 1 }).toArray()).toEqual([found[1]])
  const perFile = client.aggregate(signed, { fileColumn: 'file', groupBy: 'file', select: { n: { $count: '*' } } })
  expect(await perFile.toArray()).toEqual(urls.map((url) => ({ file: url, n: 3000n })))
  expect((await failure(client.scan(urls, { rowColumn: 'id' }).toArray())).code).toBe('INVALID_QUERY')
})
