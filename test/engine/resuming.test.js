import { scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import {
  dataMeter,
  failure,
  firstDifference,
  idsOf,
  ints,
  noise,
  numbered,
  parquetOf,
  range,
  serve,
} from './support.js'

const three = () => ({
  'a.parquet': numbered(0, 30_000, { groupRows: 7000 }),
  'b.parquet': numbered(30_000, 500),
  'c.parquet': numbered(30_500, 60_000),
})

async function cursorAfter(rows) {
  await rows.toTable()
  return rows.cursor()
}

describe('cursors', () => {
  test.each([undefined, { a: { $gt: 0 } }])('pages add up to the whole, where %j', async (where) => {
    const { client, urls } = await serve(three())
    const ids = []
    let cursor
    do {
      const page = client.scan(urls, { columns: ['id'], where, cursor, offset: 5, limit: 10_000 })
      ids.push(...(await idsOf(page)))
      cursor = page.cursor()
    } while (cursor !== undefined)
    const matching = range(0, 90_500).filter((id) => !where || noise(id) > 0)
    expect(firstDifference(ids, matching.slice(5))).toBe('')
  })

  test('go on after the batch at a break, without fetching what came before', async () => {
    const { client, urls } = await serve(three())
    const rows = client.scan(urls, { batchRows: 1000 })
    let seen = 0
    for await (const batch of rows) {
      seen += batch.numRows
      if (seen >= 22_000) break
    }
    const meter = dataMeter()
    const next = client.scan(urls, { cursor: rows.cursor(), limit: 2, onRequest: meter.onRequest })
    expect(await idsOf(next)).toEqual([22_000, 22_001])
    expect(meter.bytes).toBeLessThan(13_000)
  })

  test.each([undefined, { a: { $gt: 0 } }])('go on after the row at which rows() is left, where %j', async (where) => {
    const { client, urls } = await serve({ 'a.parquet': numbered(0, 50), 'b.parquet': numbered(50, 45) })
    const ids = []
    let cursor
    do {
      const page = client.scan(urls, { columns: ['id'], where, cursor, offset: 5, batchRows: 10 })
      for await (const { id } of page.rows()) if (ids.push(id) % 7 === 0) break
      cursor = page.cursor()
    } while (cursor !== undefined)
    const matching = range(0, 95).filter((id) => !where || noise(id) > 0)
    expect(ids).toEqual(matching.slice(5))
  })

  test('a limit that ends with the data leaves none', async () => {
    expect(await cursorAfter(scan(new Blob([numbered(0, 10)]), { limit: 10 }))).toBeUndefined()
  })

  test.each(['a.parquet', 'b.parquet'])('are bound to their query, and to the version of %s', async (path) => {
    const { client, store, urls } = await serve(three())
    const cursor = await cursorAfter(client.scan(urls, { limit: 30_100 }))
    expect(await failure(client.scan(urls, { cursor, columns: ['id'] }).toTable())).toMatchObject({
      code: 'INVALID_QUERY',
    })
    store.put(path, numbered(1, 500))
    expect(await failure(client.scan(urls, { cursor }).toTable())).toMatchObject({ code: 'FILE_CHANGED' })
  })

  test('a stored version 1 cursor still opens', async () => {
    const file = new Blob(['id\n0\n1\n2\n3\n'])
    const options = { format: 'csv', where: { id: { $gte: 1 } } }
    const cursor = 'pf1.0.2.f86f908990c47f2185e1e936ba14edd99e3779b9811c9dc5cff71ef07e363768'
    expect(await scan(file, { ...options, cursor }).toArray()).toEqual([{ id: 2n }, { id: 3n }])
    expect(await failure(scan(file, { ...options, cursor: 'pf2.0' }).toTable())).toMatchObject({ code: 'UNSUPPORTED' })
  })
})

test.each([1, 2, 3, 7])('%i shards are disjoint, complete and balanced', async (count) => {
  const { client, urls } = await serve(three())
  const shards = await Promise.all(
    range(0, count).map((index) => idsOf(client.scan(urls, { shard: { index, count } }))),
  )
  expect(firstDifference(shards.flat(), range(0, 90_500))).toBe('')
  for (const ids of shards) expect(Math.abs(ids.length / (90_500 / count) - 1)).toBeLessThan(0.25)
  expect(await client.scan(urls, { shard: { index: 0, count } }).count()).toBe(shards[0].length)
})

describe('a cached footer of a replaced file', () => {
  test.each([
    ['rows', (rows) => idsOf(rows({ limit: 2 })), [500_000, 500_001]],
    ['an empty result', (rows) => idsOf(rows({ where: { id: 500_007 } })), [500_007]],
    ['a count', (rows) => rows({}).count(), 20_000],
    ['an error', (rows) => rows({ columns: ['fresh'], limit: 1 }).toArray(), [{ fresh: 500_000 }]],
    ['a schema', async (rows) => (await rows({}).schema()).names, ['id', 'fresh']],
    ['a top-k', (rows) => idsOf(rows({ orderBy: { column: 'id' }, limit: 1 })), [500_000]],
  ])('never yields %s', async (_, ask, expected) => {
    const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 50_000) })
    await client.scan(urls[0]).count()
    const ids = range(500_000, 520_000)
    store.put('a.parquet', parquetOf({ id: ints(ids), fresh: ints(ids) }))
    expect(await ask((options) => client.scan(urls[0], options))).toEqual(expected)
  })

  test('costs only a second look when earlier files have given rows already', async () => {
    const { client, store, urls } = await serve(three(), { memory: 1 << 18 })
    await client.scan(urls).count()
    store.put('c.parquet', numbered(30_500, 77))
    expect(firstDifference(await idsOf(client.scan(urls, { offset: 3 })), range(3, 30_577))).toBe('')
  })

  test('is FILE_CHANGED in a dataset', async () => {
    const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 50) })
    const dataset = await client.open(urls)
    store.put('a.parquet', numbered(1, 50))
    expect(await failure(dataset.scan().toTable())).toMatchObject({ code: 'FILE_CHANGED' })
  })

  test('maxAge skips the check', async () => {
    const { client, store, urls } = await serve({ 'a.parquet': numbered(0, 50) }, { cache: { maxAge: 60_000 } })
    await client.scan(urls).count()
    store.clearLog()
    expect(await client.scan(urls).count()).toBe(50)
    expect(store.log).toEqual([])
  })
})
