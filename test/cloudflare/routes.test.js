import { readFile } from 'node:fs/promises'
import { gzipSync } from 'node:zlib'
import { tableFromIPC } from 'apache-arrow'
import { parquetReadObjects } from 'hyparquet'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { bearer, bundle, eventsFile, fileOf, linesOf, range, refusal, serve } from './fixtures.js'

const ROWS = 50_000
const source = 'events.parquet'
const ids = (rows) => rows.map((row) => Number(row.id))
let bundled
let service

beforeAll(async () => {
  bundled = await bundle('routes')
  const files = {
    [source]: await eventsFile(ROWS),
    'days/day=1/a b.parquet': await eventsFile(10),
    'days/day=2/a b.parquet': await eventsFile(20, 10),
    'long.csv': Buffer.from(
      `id,text\n${range(300)
        .map((id) => `${id},${'x'.repeat(20_000)}\n`)
        .join('')}`,
    ),
    'places/a.parquet': await fileOf("SELECT 1 AS id, 'POINT(8 47)'::GEOMETRY AS place", 'FORMAT parquet'),
    'places/b.parquet': await fileOf("SELECT 'two' AS id, 'POINT(9 48)'::GEOMETRY AS place", 'FORMAT parquet'),
    'ids.csv': Buffer.from('id,name\n9007199254740992,a\n9007199254740993,b\n'),
    'login.parquet': Buffer.from('<!doctype html><title>Log in</title>'),
  }
  service = await serve(bundled, { files, bindings: { PUBLIC: 'true', WRITE_TOKEN: 'write' } })
})
afterAll(() => service?.close())

test('the dry run is under 3 MB gzipped and needs no Node compatibility', async () => {
  const files = await Promise.all(bundled.modules.map(({ path }) => readFile(path)))
  expect(gzipSync(Buffer.concat(files)).length).toBeLessThan(3_000_000)
  expect(bundled.compatibilityFlags).not.toContain('nodejs_compat')
})

test('twenty cold requests at once all get their rows', async () => {
  const answers = await Promise.all(range(20).map((index) => service.rows({ source, offset: index * 2000, limit: 50 })))
  expect(answers.map(ids)).toEqual(range(20).map((index) => range(50, index * 2000)))
  expect(service.stderr()).toBe('')
})

test('/scan gives the same rows in every format', async () => {
  const query = { source, columns: 'id,country', where: "country = 'FR' AND id < 30000" }
  const expected = range(7500).map((index) => index * 4 + 1)
  const body = async (format) => (await service.get('scan', { ...query, format })).arrayBuffer()

  expect((await service.get('scan', { ...query, limit: 1 })).headers.get('content-type')).toContain('ndjson')
  expect(await service.rows(query)).toEqual(expected.map((id) => ({ id, country: 'FR' })))
  expect(linesOf(Buffer.from(await body('csv')).toString())).toEqual([
    'id,country',
    ...expected.map((id) => `${id},FR`),
  ])
  expect(ids(tableFromIPC(await body('arrow')).toArray())).toEqual(expected)
  expect(ids(await parquetReadObjects({ file: await body('parquet') }))).toEqual(expected)
})

test('GeoJSON that fails midway cannot pass for whole', async () => {
  const whole = await service.json('scan', { source: 'places/a.parquet', format: 'geojson' })
  const geometry = { type: 'Point', coordinates: [8, 47] }
  expect(whole.features).toEqual([{ type: 'Feature', geometry, properties: { id: 1 } }])

  const response = await service.get('scan', { source: 'places/', format: 'geojson' })
  const text = await response.text()
  expect(response.status).toBe(200)
  expect(text).toContain(JSON.stringify(whole.features[0]))
  expect(linesOf(text).at(-1)).toBe('ERROR SCHEMA_MISMATCH: this response is incomplete.')
  expect(() => JSON.parse(text)).toThrow()
})

test('/scan orders, lists and finds nothing', async () => {
  expect(ids(await service.rows({ source, orderBy: 'amount desc, id', limit: 3, offset: 1 }))).toEqual([199, 299, 399])
  expect(ids(await service.rows({ source: 'days/*/*.parquet', where: 'day = 2' }))).toEqual(range(20, 10))
  const two = ['days/day=2/a b.parquet', 'days/day=1/a b.parquet'].map((key) => ['source', key])
  expect(ids(await service.rows(two))).toEqual([...range(20, 10), ...range(10)])
  expect(await service.rows({ source, where: 'id < 0' })).toEqual([])
})

test('shards together are the whole', async () => {
  const query = { source, columns: 'id', where: 'amount < 10' }
  const shards = await Promise.all(range(4).map((index) => service.rows({ ...query, shard: `${index}/4` })))
  expect(shards.filter((rows) => rows.length > 0).length).toBeGreaterThan(2)
  expect(ids(shards.flat()).sort((a, b) => a - b)).toEqual(range(ROWS).filter((id) => id % 100 < 10))
})

test('shards of a glob need the text that /snapshot gives', async () => {
  const query = { source: source.replace('.parquet', '.parq*'), shard: '1/2' }
  expect(await refusal(service.get('count', query))).toEqual([400, 'INVALID_QUERY'])
  const { snapshot } = await service.json('snapshot', { source: query.source })
  const counts = await Promise.all(['0/2', '1/2'].map((shard) => service.json('count', { ...query, shard, snapshot })))
  expect(counts[0].count + counts[1].count).toBe(ROWS)
  const stale = await service.get('count', { ...query, snapshot: `ps1.${'0'.repeat(16)}` })
  expect((await stale.json()).code).toBe('FILE_CHANGED')
})

test('/schema and /count', async () => {
  expect((await service.json('schema', { source, columns: 'id,country' })).fields).toEqual([
    { name: 'id', type: 'int64' },
    { name: 'country', type: 'string' },
  ])
  expect(await service.json('count', { source })).toEqual({ count: ROWS })
  expect(await service.json('count', { source, where: "country IN ('DE', 'JP')" })).toEqual({ count: ROWS / 2 })
})

async function pagesOf(query) {
  const pages = []
  for (let cursor = ''; cursor !== null; ) {
    const page = await service.json('page', { ...query, cursor })
    pages.push(page.rows)
    cursor = page.cursor
  }
  return pages
}

test('/page is bounded in rows, and its cursors reach every row', async () => {
  const { rows } = await service.json('page', { source, columns: 'id,amount' })
  expect(rows).toEqual(range(100).map((id) => ({ id: String(id), amount: id })))
  const pages = await pagesOf({ source, columns: 'id', limit: 1e9 })
  expect(pages[0]).toHaveLength(10_000)
  expect(ids(pages.flat())).toEqual(range(ROWS))
})

test('/page is bounded in bytes, and never cuts an ordered page short', async () => {
  const pages = await pagesOf({ source: 'long.csv', limit: 300 })
  expect(Math.max(...pages.map((rows) => JSON.stringify(rows).length))).toBeLessThan(2.5 * 2 ** 20)
  expect(ids(pages.flat())).toEqual(range(300))
  const ordered = service.get('page', { source: 'long.csv', limit: 300, orderBy: 'id' })
  expect(await refusal(ordered)).toEqual([413, 'LIMIT_EXCEEDED'])
})

test('/export writes once, and again only with overwrite', async () => {
  const body = { source, columns: ['id'], where: 'id < 3', target: 'out/first.csv' }
  const stored = async () => linesOf(await (await service.bucket.get(body.target)).text())
  expect(await (await service.post(body, 'write')).json()).toMatchObject({ target: body.target, rows: 3 })
  expect(await refusal(service.post({ ...body, where: 'id = 7' }, 'write'))).toEqual([409, 'ALREADY_EXISTS'])
  expect(await stored()).toEqual(['id', '0', '1', '2'])
  expect((await service.post({ ...body, where: { id: 7 }, overwrite: true }, 'write')).status).toBe(200)
  expect(await stored()).toEqual(['id', '7'])
})

test('/export sorts and partitions', async () => {
  const body = {
    source,
    columns: ['id', 'amount'],
    where: 'id < 2',
    target: 'out/parts/',
    format: 'csv',
    partitionBy: ['amount'],
  }
  expect(await (await service.post(body, 'write')).json()).toMatchObject({ rows: 2 })
  const { objects } = await service.bucket.list({ prefix: 'out/parts/' })
  expect(objects.map(({ key }) => key.split('/')[2]).sort()).toEqual(['_SUCCESS', 'amount=0', 'amount=1'])
  const sorted = {
    source,
    where: 'id < 3',
    target: 'out/sorted.parquet',
    sortBy: 'id desc',
    bloomFilters: ['id'],
    pageBytes: 100,
  }
  expect((await service.post(sorted, 'write')).status).toBe(200)
  expect(ids(await service.rows({ source: sorted.target }))).toEqual([2, 1, 0])
})

test('/export keeps every digit of a number in `where`', async () => {
  const post = (where) =>
    fetch(`${service.origin}/export`, {
      method: 'POST',
      headers: { ...bearer('write'), connection: 'close' },
      body: `{"source":"ids.csv","target":"out/id.csv","overwrite":true,"where":${where}}`,
    })
  for (const where of ['{"id":9007199254740993}', '{"id":{"$in":[1,9007199254740993]}}']) {
    expect((await post(where)).status).toBe(200)
    expect(await (await service.bucket.get('out/id.csv')).text()).toBe('id,name\n9007199254740993,b\n')
  }
  expect(await refusal(post('{"name":9007199254740993}'))).toEqual([400, 'INVALID_QUERY'])
})

test.each(['out/a.tsv', 'out/a.csv.gz'])('/export does not fill %s with NDJSON unasked', async (target) => {
  expect(await refusal(service.post({ source, target }, 'write'))).toEqual([400, 'INVALID_QUERY'])
  expect((await service.post({ source, target, limit: 1, format: 'csv' }, 'write')).status).toBe(200)
})

test('the parameters of /scan fit /page and /count too', async () => {
  const query = { source, columns: 'id', limit: 1, format: 'ndjson' }
  expect((await service.json('page', query)).rows).toEqual([{ id: '0' }])
  expect(await service.json('count', query)).toEqual({ count: ROWS })
})

test('an export reads back, and one that fails leaves nothing', async () => {
  await service.post({ source, target: 'out/all.parquet' }, 'write')
  expect(await service.json('count', { source: 'out/all.parquet', where: 'amount = 1' })).toEqual({ count: 500 })
  const broken = service.post({ source: [source, 'login.parquet'], target: 'out/broken.csv' }, 'write')
  expect(await refusal(broken)).toEqual([422, 'INVALID_FILE'])
  expect(await service.bucket.head('out/broken.csv')).toBeNull()
})

test.each([
  [{}, 400, 'INVALID_QUERY'],
  [{ source, limt: 5 }, 400, 'INVALID_QUERY'],
  [{ source, limit: '-1' }, 400, 'INVALID_QUERY'],
  [{ source, format: 'xml' }, 400, 'INVALID_QUERY'],
  [{ source, shard: '4/4' }, 400, 'INVALID_QUERY'],
  [{ source, columns: 'nope' }, 400, 'INVALID_QUERY'],
  [{ source, where: 'id >' }, 400, 'INVALID_QUERY'],
  [{ source, cursor: 'nonsense' }, 400, 'INVALID_QUERY'],
  [{ source: 'missing.parquet' }, 404, 'NOT_FOUND'],
  [{ source: 'login.parquet' }, 422, 'INVALID_FILE'],
])('/scan refuses %j', async (query, status, code) => {
  expect(await refusal(service.get('scan', query))).toEqual([status, code])
})

test('/scan sorts with any limit or none, as far as memory goes', async () => {
  const ordered = { source, columns: 'id', orderBy: 'id desc' }
  const all = ids(await service.rows({ source, columns: 'id' })).reverse()
  expect(ids(await service.rows(ordered))).toEqual(all)
  expect(ids(await service.rows({ ...ordered, offset: 20_000, limit: 5 }))).toEqual(all.slice(20_000, 20_005))
  const tooMany = [...range(6).map(() => ['source', 'long.csv']), ['orderBy', 'id']]
  expect(await refusal(service.get('scan', tooMany))).toEqual([413, 'LIMIT_EXCEEDED'])
  expect(await refusal(service.get('page', { ...ordered, limit: 10_001 }))).toEqual([413, 'LIMIT_EXCEEDED'])
})

test('/sql reads what `source` may name, and nothing else', async () => {
  const ask = (query, more) => service.get('sql', { query, ...more })
  const query = "SELECT name FROM read_csv('ids.csv') WHERE id = $id"
  const params = '{"id":9007199254740993}'
  expect(linesOf(await (await ask(query, { params, format: 'csv', shards: 2 })).text())).toEqual(['name', 'b'])
  for (const from of [
    "'../a.parquet'",
    "'r2://data/ids.csv'",
    "read_parquet(['s3://a/b'])",
    "delta_scan('memory://a/')",
  ])
    expect(await refusal(ask(`FROM ${from}`))).toEqual([403, 'ACCESS_DENIED'])
  for (const bad of [ask(''), ask('SELEC 1'), ask('SELECT 1', { source }), ask('SELECT 1', { shards: 257 })])
    expect(await refusal(bad)).toEqual([400, 'INVALID_QUERY'])
  expect(await refusal(ask('CREATE TABLE t AS SELECT 1'))).toEqual([422, 'UNSUPPORTED'])
})

test('the size and nesting of a query are limited', async () => {
  const long = `id IN (${range(5000)})`
  const deep = `${'('.repeat(1000)}id = 1${')'.repeat(1000)}`
  for (const where of [long, deep]) {
    expect(await refusal(service.get('count', { source, where }))).toEqual([413, 'LIMIT_EXCEEDED'])
  }
  expect(await refusal(service.post({ source, where: long, target: 'a.csv' }, 'write'))).toEqual([
    413,
    'LIMIT_EXCEEDED',
  ])
})

test('unknown routes and wrong methods', async () => {
  expect(await refusal(service.get('constructor'))).toEqual([404, 'NOT_FOUND'])
  const response = await service.get('export')
  expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST'])
})

test('a request logs one line, with its metrics and without its filter', async () => {
  await service.rows({ source: 'days/', where: "token <> 'private'" })
  const lines = () => service.logs.filter((line) => line.source?.[0] === 'r2://data/days/')
  await expect.poll(lines).toMatchObject([{ route: '/scan', status: 200, outcome: 'ok', metrics: { rows: 30 } }])
  expect(lines()[0].metrics.bytesFetched).toBeGreaterThan(0)
  expect(JSON.stringify(service.logs)).not.toContain('private')
})

const groupsOf = async (parameters) =>
  linesOf(await (await service.get('aggregate', { source, ...parameters })).text()).map((line) => JSON.parse(line))

test('an aggregate split by shard merges into the whole', async () => {
  const query = { groupBy: '["country"]', select: '{"rows":{"$count":"*"},"amount":{"$sum":"amount"}}' }
  const totals = new Map()
  const shards = await Promise.all(range(4).map((index) => groupsOf({ ...query, shard: `${index}/4` })))
  for (const { country, rows, amount } of shards.flat()) {
    const total = totals.get(country) ?? { rows: 0, amount: 0 }
    totals.set(country, { country, rows: total.rows + rows, amount: total.amount + amount })
  }
  const whole = ['DE', 'FR', 'JP', 'US'].map((country, at) => ({ country, rows: 12_500, amount: 12_500 * (48 + at) }))
  expect(shards.map(({ length }) => length)).toEqual([4, 4, 4, 4])
  expect([...totals.values()]).toEqual(whole)
  expect(await groupsOf({ ...query, orderBy: 'amount desc', limit: 20_000 })).toEqual(whole.reverse())
})

test('an aggregate is refused with too many groups, or bad JSON', async () => {
  const many = {
    source,
    groupBy: '["id"]',
    select: JSON.stringify(Object.fromEntries(range(9).map((at) => [at, { $max: 'token' }]))),
  }
  expect(await refusal(service.get('aggregate', many))).toEqual([413, 'LIMIT_EXCEEDED'])
  expect(await refusal(service.get('aggregate', { source, groupBy: 'country' }))).toEqual([400, 'INVALID_QUERY'])
})

test('a type whose one row would fill the isolate is refused', async () => {
  const types = '{"z":"list<binary(65536), 4000>"}'
  expect(await refusal(service.get('scan', { source, types, limit: 1 }))).toEqual([413, 'LIMIT_EXCEEDED'])
})
