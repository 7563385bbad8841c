import { readFileSync } from 'node:fs'
import { Field, Int32, List, Struct, Utf8, vectorFromArray } from 'apache-arrow'
import fc from 'fast-check'
import { createClient, scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { dataMeter, idsOf, ints, noise, numbered, parquetOf, range, serve, strings } from './support.js'

describe.each([true, false])('one huge row group, page index: %s', (pageIndex) => {
  const ROWS = 600_000
  const file = numbered(0, ROWS, { pageRows: 5000, pageIndex })

  test('a limit fetches only the first pages', async () => {
    const { client, urls } = await serve({ 'a.parquet': file })
    const meter = dataMeter()
    expect(await idsOf(client.scan(urls[0], { limit: 100, onRequest: meter.onRequest }))).toEqual(range(0, 100))
    expect(meter.bytes).toBeLessThan(3 * 30_000)
  })

  test('streams through a far smaller budget, and a paused consumer stops the network', async () => {
    const { client, store, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20 })
    let next = 0
    let wrong = 0
    for await (const batch of client.scan(urls[0])) {
      if (next === 0) {
        await expect.poll(() => store.active()).toBe(0)
        expect(store.bytesSent()).toBeLessThan(1 << 20)
      }
      const [ids, a] = ['id', 'a'].map((name) => batch.getChild(name).toArray())
      for (let row = 0; row < ids.length; row++, next++) if (ids[row] !== next || a[row] !== noise(next)) wrong++
    }
    expect({ next, wrong }).toEqual({ next: ROWS, wrong: 0 })
    expect(store.bytesSent()).toBeLessThan(file.length * 1.02)
  })

  test('an offset lands on its row', async () => {
    const { client, urls } = await serve({ 'a.parquet': file })
    const meter = dataMeter()
    const rows = client.scan(urls[0], { columns: ['id'], offset: 444_950, limit: 100, onRequest: meter.onRequest })
    expect(await idsOf(rows)).toEqual(range(444_950, 445_050))
    expect(meter.bytes).toBeLessThan(pageIndex ? 41_000 : 1_900_000)
  })

  test("a dataset's later windows fetch only the pages near them", async () => {
    const { client, urls } = await serve({ 'a.parquet': file })
    const dataset = await client.open(urls[0])
    await dataset.scan({ columns: ['id'], offset: 400_000, limit: 50 }).toTable()
    for (const offset of [405_000, 410_000, 414_990, 100_000, 0]) {
      const rows = dataset.scan({ columns: ['id'], offset, limit: 50 })
      expect(await idsOf(rows)).toEqual(range(offset, offset + 50))
      expect(rows.metrics().bytesFetched).toBeLessThan(70_000)
    }
  })
})

describe('many files', () => {
  test('a limit takes the rest from the second file', async () => {
    const { client, urls } = await serve({ 'a.parquet': numbered(0, 40), 'b.parquet': numbered(1000, 100) })
    expect(await idsOf(client.scan(urls, { limit: 50 }))).toEqual([...range(0, 40), ...range(1000, 1010)])
  })

  test.each([undefined, { a: { $ne: 1 } }])(
    'a limit that two of 64 satisfy touches at most 8, where %j',
    async (where) => {
      const files = Object.fromEntries(range(0, 64).map((n) => [`${n}.parquet`, numbered(n * 40, 40)]))
      const { client, store, urls } = await serve(files)
      const rows = client.scan(urls, { limit: 80, where })
      expect(await idsOf(rows)).toEqual(range(0, 80))
      expect(new Set(store.log.map(({ path }) => path)).size).toBeLessThanOrEqual(8)
      expect(rows.metrics().files.read + rows.metrics().files.skipped).toBe(64)
    },
  )

  test('an offset fetches no data of the files that it skips', async () => {
    const files = Object.fromEntries(range(0, 4).map((n) => [`${n}.parquet`, numbered(n * 50_000, 50_000)]))
    const { client, urls } = await serve(files)
    const read = new Set()
    const onRequest = ({ purpose, url }) => purpose === 'data' && read.add(url)
    expect(await idsOf(client.scan(urls, { offset: 100_010, limit: 5, onRequest }))).toEqual(range(100_010, 100_015))
    expect([...read]).toEqual([urls[2]])
  })

  test('limit 0 opens one file, and reads no data', async () => {
    const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 50_000), 'b.parquet': numbered(0, 9) })
    const table = await client.scan(urls, { limit: 0 }).toTable()
    expect([table.numRows, table.schema.names]).toEqual([0, ['id', 'a', 'b']])
    expect(store.log.map(({ path }) => path)).toEqual(['a.parquet'])
  })

  test('a missing file fails the scan while an earlier one is still silent', async () => {
    const onRequest = (request) => (request.path === 'slow.parquet' ? request.closed.then(() => undefined) : undefined)
    const { client, store, urls } = await serve({ 'slow.parquet': numbered(0, 9) }, {}, { onRequest })
    const missing = store.url('missing.parquet')
    await expect(client.scan([...urls, missing]).toTable()).rejects.toMatchObject({ code: 'NOT_FOUND', url: missing })
    await expect.poll(() => store.active()).toBe(0)
  })

  test('a missing file beyond the limit is no error', async () => {
    const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 9) })
    expect(await idsOf(client.scan([...urls, store.url('missing.parquet')], { limit: 9 }))).toEqual(range(0, 9))
  })
})

describe('any window is that part of the whole', () => {
  const ids = range(0, 3000)
  const item = new Field('item', new Utf8(), true)
  const pair = new Struct([new Field('n', new Int32(), true), new Field('tags', new List(item), true)])
  const nested = ids.map((id) => (id % 13 ? { n: id, tags: range(0, id % 7).map((k) => `t${(id + k) % 90}`) } : null))
  const columns = {
    id: ints(ids),
    text: strings(ids.map((id) => (id % 5 ? `word ${id}` : null))),
    nested: vectorFromArray(nested, pair),
  }
  const expected = ids.map((id) => ({ id, text: id % 5 ? `word ${id}` : null, nested: nested[id] }))
  const files = [true, false].flatMap((pageIndex) =>
    [false, 2000].map(
      (dictionary) => new Blob([parquetOf(columns, { groupRows: 1100, pageRows: 64, pageIndex, dictionary })]),
    ),
  )

  test('nested columns, dictionary fallback, scans and datasets', async () => {
    const client = createClient()
    const datasets = await Promise.all(files.map((file) => client.open(file)))
    const query = fc.record({
      offset: fc.nat(3100),
      limit: fc.nat(1500),
      batchRows: fc.integer({ min: 50, max: 2000 }),
    })
    const property = fc.asyncProperty(fc.nat(files.length - 1), query, async (index, options) => {
      const want = expected.slice(options.offset, options.offset + options.limit)
      expect(await client.scan(files[index], options).toArray()).toEqual(want)
      expect(await datasets[index].scan(options).toArray()).toEqual(want)
    })
    await fc.assert(property, { seed: 1, numRuns: 60 })
    await client.close()
  })

  test('lists that run over page borders', async () => {
    const file = new Blob([readFileSync(new URL('fixtures/rows-across-pages.parquet', import.meta.url))])
    const listOf = (id) => (id % 11 === 3 ? null : range(id * 1000, id * 1000 + (id % 50 === 7 ? 400 : id % 9)))
    const rowsOf = (ids) => ids.map((id) => ({ id, list: listOf(id) }))
    expect(await scan(file).toArray()).toEqual(rowsOf(range(0, 300)))
    for (let offset = 0; offset < 300; offset += 3) {
      expect(await scan(file, { offset, limit: 4 }).toArray()).toEqual(rowsOf(range(offset, Math.min(300, offset + 4))))
    }
    const dataset = await createClient().open(file)
    for (const offset of range(0, 100).map((step) => (step * 113) % 296)) {
      expect(await dataset.scan({ offset, limit: 4 }).toArray()).toEqual(rowsOf(range(offset, offset + 4)))
    }
    const picked = [0, 7, 8, 57, 120, 121, 207, 299]
    expect(await scan(file, { where: { id: { $in: picked } } }).toArray()).toEqual(rowsOf(picked))
  })
})

test('under a small budget, no batch holds rows of two large pages', async () => {
  // Rows of 40 bytes: a segment has about 6,500.
  const ids = range(0, 30_000)
  const file = parquetOf(Object.fromEntries(['id', ...'abcdefghi'].map((name) => [name, ints(ids)])), {
    pageRows: 10_000,
  })
  const { client, urls } = await serve({ 'a.parquet': file }, { memory: 1 << 20 })
  const ends = [0]
  for await (const batch of client.scan(urls[0])) {
    expect(batch.getChild('id').get(0)).toBe(ends.at(-1))
    ends.push(ends.at(-1) + batch.numRows)
  }
  expect(ends.length).toBeGreaterThan(4)
  expect(ends.filter((end) => end % 10_000 === 0)).toEqual([0, 10_000, 20_000, 30_000])
})

test('a count that needs no column covers a row group of several segments', async () => {
  const rows = 4_300_000
  const file = parquetOf({ zero: ints(new Int32Array(rows)) }, { groupRows: rows, dictionary: true })
  const { client, urls } = await serve({ 'a.parquet': file })
  expect(await client.scan(urls[0], { where: { zero: 0 } }).count()).toBe(rows)
})

test('batches keep their bounds, however far a dictionary expands', async () => {
  const text = 'x'.repeat(1000)
  const file = new Blob([
    parquetOf({ text: strings(Array(20_000).fill(text)) }, { dictionary: true, pageRows: 20_000 }),
  ])
  let rows = 0
  for await (const batch of scan(file, { batchBytes: 100_000 })) {
    expect(batch.data.byteLength).toBeLessThanOrEqual(100_000)
    expect(batch.getChild('text').get(batch.numRows - 1)).toBe(text)
    rows += batch.numRows
  }
  expect(rows).toBe(20_000)
  expect((await scan(file, { batchBytes: 1, limit: 3 }).toTable()).batches.map(({ numRows }) => numRows)).toEqual([
    1, 1, 1,
  ])
})

test.each([true, false])('the next rows of a dataset cost no request, page index: %s', async (pageIndex) => {
  const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 100_000, { pageRows: 5000, pageIndex }) })
  const dataset = await client.open(urls[0])
  expect(await idsOf(dataset.scan({ offset: 61_000, limit: 50 }))).toEqual(range(61_000, 61_050))
  store.clearLog()
  expect(await idsOf(dataset.scan({ offset: 61_050, limit: 50 }))).toEqual(range(61_050, 61_100))
  expect(store.log).toEqual([])
})
