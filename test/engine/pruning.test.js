import { createClient } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { selectedFile } from '../support/sample-file.js'
import { dataMeter, idsOf, ints, noise, numbered, parquetOf, range, serve, strings } from './support.js'

// Four row groups of ten pages; a page of one column is 20 KB.
const file = numbered(0, 200_000, { groupRows: 50_000, pageRows: 5000 })
const PAGE = 20_100

async function run(bytes, options, read = idsOf) {
  const { client, urls } = await serve({ 'a.parquet': bytes })
  const meter = dataMeter()
  const scan = client.scan(urls[0], { ...options, onRequest: meter.onRequest })
  const result = await read(scan)
  return { result, bytes: meter.bytes, metrics: scan.metrics(), plan: await client.scan(urls[0], options).explain() }
}

const reasons = (plan) => plan.files[0].rowGroups.map(({ skipped }) => skipped)

describe('skipping', () => {
  test('statistics and the page index leave one page a column', async () => {
    const { result, bytes, metrics, plan } = await run(file, { where: { id: 61_234 } })
    expect(result).toEqual([61_234])
    expect(metrics).toMatchObject({ rowGroups: { read: 1, skipped: 3 }, pages: { read: 3, skipped: 27 } })
    expect(reasons(plan)).toEqual(['statistics', undefined, 'statistics', 'statistics'])
    expect(plan.files[0].rowGroups[1].columns[0].skipped.map(({ reason }) => reason)).toEqual([
      'page-index',
      'page-index',
    ])
    expect(bytes).toBe(plan.bytes)
    expect(bytes).toBeLessThan(3 * PAGE)
  })

  test('other columns are read only for pages with a surviving row', async () => {
    const { result, bytes, plan } = await run(file, { where: { a: noise(123_456) } })
    expect(result).toEqual([123_456])
    expect(bytes).toBeLessThan(42 * PAGE)
    expect(plan.files[0].rowGroups[0].columns.map(({ late }) => late)).toEqual([true, false, true])
  })

  test('nor for surviving rows that the offset skips', async () => {
    const matching = range(0, 200_000).filter((id) => noise(id) > 0)
    const offset = matching.filter((id) => id < 150_000).length - 2
    const { result, bytes } = await run(file, { where: { a: { $gt: 0 } }, offset, limit: 4 })
    expect(result).toEqual(matching.slice(offset, offset + 4))
    // All of `a`, and of the two others a page on each side of a row group's border.
    expect(bytes).toBeLessThan(45 * PAGE)
  })

  test('a dictionary rules a row group out before its pages are fetched', async () => {
    const ids = range(0, 200_000)
    const word = (id) => (id === 70_000 ? 'm-rare' : `${noise(id) & 1 ? 'a' : 'z'}${noise(id) & 254}`)
    const words = parquetOf({ id: ints(ids), word: strings(ids.map(word)) }, { groupRows: 50_000, dictionary: true })
    const { result, metrics, plan } = await run(words, { where: { word: 'm-rare' } })
    expect(result).toEqual([70_000])
    expect(reasons(plan)).toEqual(['dictionary', undefined, 'dictionary', 'dictionary'])
    expect(metrics.rowGroups).toEqual({ read: 1, skipped: 3 })
  })

  test('a dictionary that the chosen pages do not use is not fetched', async () => {
    const outgrown = numbered(0, 100_000, { pageRows: 5000, dictionary: 100_000 })
    const { result, bytes, plan } = await run(outgrown, { columns: ['id'], offset: 60_000, limit: 2 })
    expect(result).toEqual([60_000, 60_001])
    expect(bytes).toBeLessThan(PAGE)
    expect(plan.files[0].rowGroups[0].columns[0].skipped[0].reason).toBe('unused-dictionary')
  })

  test('bloom filters rule row groups out', async () => {
    const select = 'SELECT i::INT AS id, (i % 500) * 8 + i // 40960 AS key, hash(i) AS noise FROM range(163840) t(i)'
    const bytes = await selectedFile(select, 40_960)
    const { result, plan } = await run(bytes, { where: { key: 802 }, limit: 1 })
    expect(result).toEqual([82_100])
    expect(reasons(plan)).toEqual(['bloom-filter', 'bloom-filter', undefined, 'bloom-filter'])
  })

  test('prune: false reads everything, to the same rows', async () => {
    const { result, metrics } = await run(file, { where: { id: 61_234 }, prune: false })
    expect(result).toEqual([61_234])
    expect(metrics.pages).toEqual({ read: 120, skipped: 0 })
  })
})

describe('count', () => {
  const count = (scan) => scan.count()

  test.each([
    [undefined, 200_000, 0],
    [{ id: { $gte: 50_000 } }, 150_000, 0],
    [{ id: { $gte: 55_000 } }, 145_000, 0],
    [{ id: { $gte: 55_001 } }, 144_999, PAGE],
    [{ id: { $in: [] } }, 0, 0],
  ])('%j', async (where, rows, most) => {
    const { result, bytes } = await run(file, { where, limit: 5, offset: 3 }, count)
    expect(result).toBe(rows)
    expect(bytes).toBeLessThanOrEqual(most)
  })

  test('needs no wasm where the footer answers', async () => {
    const client = createClient({ wasm: 'file:///no/such/decoder.wasm' })
    expect(await client.scan(new Blob([file]), { where: { id: { $lt: 100_000 } } }).count()).toBe(100_000)
    expect((await client.scan(new Blob([file]), { limit: 0 }).toTable()).numCols).toBe(3)
    await client.close()
  })
})

describe('top-k', () => {
  test('sorted data costs one row group of keys and one page of the rest', async () => {
    const orderBy = { column: 'id', direction: 'desc' }
    const { result, bytes, metrics } = await run(file, { orderBy, offset: 2, limit: 3 })
    expect(result).toEqual([199_997, 199_996, 199_995])
    expect(metrics.rowGroups).toEqual({ read: 1, skipped: 3 })
    expect(bytes).toBeLessThan(12 * PAGE)
  })

  test('unsorted keys across files, with a filter', async () => {
    const { client, urls } = await serve({
      'a.parquet': numbered(0, 9000, { groupRows: 2000 }),
      'b.parquet': numbered(9000, 9000),
    })
    const best = range(500, 18_000).sort((x, y) => noise(x) - noise(y))
    const options = { where: { id: { $gte: 500 } }, orderBy: { column: 'a' }, offset: 10, limit: 40, batchRows: 7 }
    expect(await idsOf(client.scan(urls, options))).toEqual(best.slice(10, 50))
  })

  test('ties keep file order, and end the search', async () => {
    const ids = range(0, 4000)
    const same = parquetOf({ id: ints(ids), key: ints(ids.map(() => 7)) }, { groupRows: 1000 })
    const { result, metrics } = await run(same, { orderBy: { column: 'key', direction: 'desc' }, limit: 3 })
    expect(result).toEqual([0, 1, 2])
    expect(metrics.rowGroups.read).toBe(1)
  })
})

test.each([
  [{ columns: [] }, 'one or more names'],
  [{ columns: ['id', 'id'] }, 'twice'],
  [{ columns: ['idd'] }, 'Did you mean "id"'],
  [{ limit: -1 }, '`limit`'],
  [{ offset: 1.5 }, '`offset`'],
  [{ batchRows: 0 }, '`batchRows`'],
  [{ orderBy: 'id', limit: 1 }, '`orderBy` must be'],
  [{ shard: { index: 2, count: 2 } }, '`shard`'],
  [{ cursor: 'nonsense' }, 'not a cursor'],
  [{ format: 'xml' }, 'Unknown format'],
])('%j is INVALID_QUERY', async (options, words) => {
  const client = createClient()
  const rejection = client.scan(new Blob([file]), options).toTable()
  await expect(rejection).rejects.toMatchObject({ code: 'INVALID_QUERY', message: expect.stringContaining(words) })
  await client.close()
})
