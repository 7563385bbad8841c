import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from 'parquet-fetch'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Ledger } from '../../src/base/ledger.ts'
import { KeptColumns } from '../../src/engine/execute/kept-columns.ts'
import { checked, column, INT32 } from '../../src/expr/expr.ts'
import { dataMeter, idsOf, ints, noise, parquetOf, range, serve, strings } from './support.js'

const ids = range(0, 300_000)
const columns = { id: ids, a: ids.map(noise), kind: ids.map((id) => noise(~id) & 7) }
const make = (options) =>
  parquetOf(Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, ints(values)])), {
    dictionary: 1024,
    pageRows: 5000,
    ...options,
  })
const file = make({ groupRows: 70_000 })

async function brush(dataset, from, onRequest) {
  const where = from === undefined ? undefined : { a: { $gte: from } }
  const select = { rows: { $count: '*' }, sum: { $sum: 'a' } }
  const groups = await dataset.aggregate({ where, groupBy: ['kind'], select, onRequest }).toArray({ values: 'js' })
  const expected = range(0, 8).map((kind) => ({ kind, rows: 0, sum: 0 }))
  for (const id of ids) {
    if (columns.a[id] < from) continue
    expected[columns.kind[id]].rows++
    expected[columns.kind[id]].sum += columns.a[id]
  }
  expect(groups).toEqual(expected)
}

test.each([70_000, 9000])(
  "a dataset's later aggregates send no request, with row groups of %i rows",
  async (groupRows) => {
    const { client, urls } = await serve({ 'a.parquet': make({ groupRows }) })
    const dataset = await client.open(urls[0])
    await brush(dataset)
    const requests = []
    for (const from of [0, 2e9, -1e9]) await brush(dataset, from, (event) => requests.push(event))
    expect(requests).toEqual([])
  },
)

test('only the column that is new is fetched, and kept rows can be handed out twice', async () => {
  const { client, urls } = await serve({ 'a.parquet': file })
  const dataset = await client.open(urls[0])
  await brush(dataset)
  const meter = dataMeter()
  const query = { where: { a: { $gte: 0 } }, select: { sum: { $sum: 'id' } }, onRequest: meter.onRequest }
  const [{ sum }] = await dataset.aggregate(query).toArray({ values: 'js' })
  expect(sum).toBe(ids.reduce((total, id) => (columns.a[id] >= 0 ? total + id : total), 0))
  expect(meter.bytes).toBeLessThan(ids.length * 4.2)
  const sorted = () => new Response(dataset.scan({ columns: ['a'], orderBy: { column: 'a' } }).toStream('csv')).text()
  expect(await sorted()).toBe(await sorted())
  await brush(dataset, 0)
})

test('charts that share a filter, or a computed key, each get their own answer', async () => {
  const { client, urls } = await serve({ 'a.parquet': file })
  const dataset = await client.open(urls[0])
  const widths = [2000, 3000, 5000, 7000, 11_000, 2000]
  for (const from of [-3e9, 0, 0, 2e9, 1e9]) {
    const passing = ids.filter((id) => columns.a[id] >= from)
    const draw = async (width) => {
      const query = { where: { a: { $gte: from } }, groupBy: [{ column: 'id', width }], select: { n: { $count: '*' } } }
      const expected = new Array(Math.ceil(ids.length / width)).fill(0)
      for (const id of passing) expected[Math.floor(id / width)]++
      expect((await dataset.aggregate(query).toArray({ values: 'js' })).map(({ n }) => n)).toEqual(expected)
    }
    await Promise.all(widths.map(draw))
  }
})

/** Sums a column, and tells how many bytes of pages that took. */
async function total(client, source, options) {
  const meter = dataMeter()
  const query = client.aggregate(source, { select: { sum: { $sum: 'a' } }, onRequest: meter.onRequest, ...options })
  const [{ sum }] = await query.toArray({ values: 'js' })
  return { sum, bytes: meter.bytes, rowGroups: query.metrics().rowGroups }
}

const filled = (value) => parquetOf({ a: ints(ids.map((id) => (id & 1) + value)) }, { groupRows: 70_000 })
const sumOfFilled = (value) => ids.length * (value + 0.5)

async function openLocal(bytes, options) {
  const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-'))
  const [path, client] = [join(folder, 'a.parquet'), createClient(options)]
  onTestFinished(() => Promise.all([client.close(), rm(folder, { recursive: true })]))
  await writeFile(path, bytes)
  async function isRead(options) {
    await sleep(30)
    return (await total(client, path, options)).bytes > 0
  }
  return { path, client, isRead }
}

test("a local file's column is kept from its second use on, until the file changes or the cache is cleared", async () => {
  const { path, client, isRead } = await openLocal(filled(1))
  expect([await isRead(), await isRead()]).toEqual([true, true])
  expect(await total(client, path)).toEqual({ sum: sumOfFilled(1), bytes: 0, rowGroups: { read: 5, skipped: 0 } })
  expect([await isRead({ prune: false }), await isRead({ verifyChecksums: false })]).toEqual([true, true])
  await writeFile(path, filled(7))
  expect((await total(client, path)).sum).toBe(sumOfFilled(7))
  expect([await isRead(), await isRead()]).toEqual([true, false])
  await client.clearCache()
  expect(await isRead()).toBe(true)
})

test('long text is kept only once it is in steady use', async () => {
  const text = strings(range(0, 20_000).map((id) => `${id}`.padEnd(100, '-')))
  const { isRead } = await openLocal(parquetOf({ text }))
  const reads = []
  for (const _ of range(0, 5))
    reads.push(await isRead({ where: { text: { $like: '%7%' } }, select: { sum: { $count: '*' } } }))
  expect(reads).toEqual([true, true, true, true, false])
})

test('a Blob that is given again is known, and another of its name and size is not', async () => {
  const client = createClient()
  const [first, second] = [1, 7].map((value) => new File([filled(value)], 'a.parquet', { lastModified: 1 }))
  for (const _ of range(0, 2)) await total(client, first).then(() => sleep(30))
  expect(await total(client, first)).toMatchObject({ sum: sumOfFilled(1), bytes: 0 })
  expect((await total(client, second)).sum).toBe(sumOfFilled(7))
})

test.each([false, { data: false }])('nothing is kept with a cache of %j', async (cache) => {
  const { isRead } = await openLocal(filled(1), { cache })
  expect([await isRead(), await isRead(), await isRead()]).toEqual([true, true, true])
})

test('kept columns of a remote file serve only its version, and only those who may read it', async () => {
  let isAllowed = true
  const onRequest = () => (isAllowed ? undefined : { status: 403 })
  // The raw bytes find no room, so only kept columns can spare a request.
  const options = { cache: { data: { maxSize: 1 } }, io: {} }
  const { client, urls, store } = await serve({ 'a.parquet': filled(2e9) }, options, { onRequest, latency: 30 })
  await total(client, urls[0])
  expect(await total(client, urls[0])).toMatchObject({ sum: sumOfFilled(2e9), bytes: 0 })
  store.put('a.parquet', filled(1))
  // The old values would overflow.
  const doubled = client.sql('SELECT sum(a * 2) AS sum FROM t', { tables: { t: urls[0] } })
  expect(await doubled.toArray({ values: 'js' })).toEqual([{ sum: 2 * sumOfFilled(1) }])
  isAllowed = false
  await expect(total(client, urls[0])).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
})

test('a column that is larger than the memory is kept in part', async () => {
  const values = new Int32Array(20_000_000).fill(3)
  const { path, client, isRead } = await openLocal(parquetOf({ a: ints(values) }, { pageRows: 100_000 }), {
    memory: 8e6,
  })
  const { bytes } = await total(client, path)
  await isRead()
  const again = await total(client, path)
  expect(again.sum).toBe(60_000_000)
  expect(again.bytes).toBeGreaterThan(0)
  expect(again.bytes).toBeLessThan(bytes / 2)
})

test('what is computed from kept columns is counted, and gives way before them', () => {
  const cache = new KeptColumns(new Ledger(1_000_000))
  const block = { length: 10_000, values: new Int32Array(10_000) }
  cache.set('a', block, 0)
  const alone = cache.bytes
  const above = (value) => checked(column('a', INT32), { kind: 'compare', operator: '$gt', value })
  const select = vi.fn(() => new Uint32Array(5))
  for (const value of [1, 1, 2, 2]) cache.recallSelection(above(value), [block], select)
  expect(select).toHaveBeenCalledTimes(2)
  expect(cache.bytes - alone).toBeGreaterThan(40_000)
  expect(cache.bytes - alone).toBeLessThan(80_000)
  cache.shrinkTo(alone)
  expect([cache.bytes, cache.get('a', 1)]).toEqual([alone, block])
})

test('columns that do not fit lose only a part, however often they are read in turn', () => {
  const cache = new KeptColumns(new Ledger(1_000_000))
  const readAll = (time, version = 1) =>
    range(0, 30).filter((at) => {
      if (cache.get(`${version} ${at}`, time)) return true
      cache.set(`${version} ${at}`, { length: 1, values: new Uint8Array(49_000) }, time)
      return false
    }).length
  expect(readAll(0)).toBe(0)
  for (const time of [1, 2, 3]) expect(readAll(time)).toBeGreaterThan(8)
  // Those of an outdated version do not hold on to the room.
  expect(readAll(4, 2)).toBe(0)
  expect(readAll(5, 2)).toBeGreaterThan(8)
  expect(cache.bytes).toBeLessThanOrEqual(1_000_000)
})

test('the pages of a sorted view are those of one sort, near and far', async () => {
  const { client, urls } = await serve({ 'a.parquet': file })
  const dataset = await client.open(urls[0])
  const orderBy = [{ column: 'kind', direction: 'desc' }, { column: 'a' }]
  const expected = ids.toSorted((a, b) => columns.kind[b] - columns.kind[a] || columns.a[a] - columns.a[b])
  expect(await idsOf(dataset.scan({ orderBy, offset: 299_990 }))).toEqual(expected.slice(299_990))
  for (const offset of [0, 20, 5000, 150_000, 149_980, 299_990, 300_000]) {
    expect(await idsOf(dataset.scan({ orderBy, offset, limit: 20 }))).toEqual(expected.slice(offset, offset + 20))
  }
})

test('an error quotes no kept value to a user who is refused', async () => {
  let user = 'a'
  const onRequest = ({ headers }) => (headers.authorization === 'a' ? undefined : { status: 403 })
  const words = parquetOf({ word: strings(range(0, 100).map((id) => `secret ${id}`)) })
  const { store, urls } = await serve({ 'a.parquet': words }, {}, { onRequest })
  const client = createClient({
    stores: { [store.origin]: { authorize: () => ({ headers: { authorization: user } }) } },
  })
  const tables = { t: await client.open(urls[0]) }
  await client.sql("SELECT count(*) FROM t WHERE word LIKE '%7'", { tables }).toArray()
  user = 'b'
  const refused = client.sql('SELECT count(*) FROM t WHERE word::INT > 1', { tables }).toArray()
  await expect(refused).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
})
