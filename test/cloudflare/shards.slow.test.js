import { get } from 'node:http'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { OPTIONAL_BINDINGS } from '../../workers/cloudflare/local.js'
import { IcebergWriter } from '../sources/iceberg-writer.js'
import { startLoopback } from '../support/loopback.js'
import { bundle, eventsFile, fileOf, linesOf, range, refusal, serve } from './fixtures.js'

const files = { 'names.csv': Buffer.from('code,name\nDE,Germany\nFR,France\nXX,Nowhere\n') }
const PATIENCE = { timeout: 20_000 }
let host
let service
/** The same Worker without the binding. */
let alone

beforeAll(async () => {
  for (const at of range(3)) files[`events/day=${at}/a.parquet`] = await eventsFile(40_000, at * 40_000)
  const texts = 'SELECT range % 2 AS id, repeat(md5(range::TEXT), 32) AS text FROM range(3500)'
  files['wide.parquet'] = await fileOf(texts, 'COMPRESSION uncompressed')
  const one = await eventsFile(3)
  host = await startLoopback({ files: { 'open/a.parquet': files['events/day=0/a.parquet'], 'closed/a.parquet': one } })
  const bundled = await bundle('shards', './shards-worker.js')
  const options = { files, bindings: { PUBLIC: 'true', ALLOWED_URLS: host.url('open/') } }
  service = await serve(bundled, { ...options, durableObjects: OPTIONAL_BINDINGS.durableObjects })
  alone = await serve(bundled, options)
})
afterAll(() => Promise.all([service?.close(), alone?.close(), host?.close()]))

/** The answer, and what was logged on the way to it. */
async function ask(on, parameters, headers) {
  const seen = on.logs.length
  const response = await on.get(parameters.query ? 'sql' : 'aggregate', parameters, { headers })
  const text = await response.text()
  await expect.poll(() => on.logs.slice(seen).some(({ method }) => method === 'GET'), PATIENCE).toBe(true)
  const logs = on.logs.slice(seen)
  return { status: response.status, text, logs, shards: logs.filter(({ method }) => method === 'SHARD') }
}

async function expectSame(parameters, shards, headers) {
  const [whole, cut] = await Promise.all([ask(alone, parameters), ask(service, { ...parameters, shards }, headers)])
  expect([whole.status, cut.status], cut.text.slice(0, 500)).toEqual([200, 200])
  expect(linesOf(whole.text).length).toBeGreaterThan(0)
  expect(cut.text).toBe(whole.text)
  return cut
}

const SUMS = { query: "SELECT country, count(*), sum(id), avg(amount / 7) FROM 'events/' GROUP BY ALL ORDER BY ALL" }
const MANY_GROUPS = {
  query: "SELECT count(*), sum(n), max(token) FROM (SELECT token, sum(id) AS n FROM 'events/' GROUP BY token)",
}

test.each([
  `SELECT day, country, avg(amount / 7), median(id), count(DISTINCT amount), stddev(id), mode(amount), first(token), last(id),
    arg_max(token, amount), string_agg(token, '') FILTER (id % 9973 = 0), list(id ORDER BY token) FILTER (id % 20011 = 0)
    FROM 'events/' GROUP BY ALL`,
  "SELECT count(*), sum(id), min(token) FROM 'events/' WHERE token = 'none'",
  "SELECT id, token, day FROM 'events/' WHERE country <> 'JP' ORDER BY amount DESC LIMIT 20 OFFSET 890",
  "SELECT name, count(*), median(amount) FROM 'events/' e LEFT JOIN 'names.csv' n ON e.country = n.code GROUP BY ALL",
  "SELECT id, name FROM 'events/' e JOIN 'names.csv' n ON e.country = n.code ORDER BY token LIMIT 5",
  "SELECT count(*), sum(a.id) FROM 'events/' a JOIN 'events/' b ON a.id = 119999 - b.id WHERE b.amount = 3",
  "SELECT count(*) FROM 'events/' WHERE amount > (SELECT avg(amount) FROM 'events/') AND country IN (SELECT code FROM 'names.csv')",
  "SELECT country, day, count(DISTINCT amount) FROM 'events/' GROUP BY ROLLUP (country, day) ORDER BY ALL",
  "SELECT count(*), max(name) FROM 'names.csv'",
])('shards give the answer of one process: %s', async (query) => {
  const { shards } = await expectSame({ query }, 5)
  expect(new Set(shards.map(({ route, outcome }) => `${route} ${outcome}`))).toEqual(
    new Set(range(5).map((index) => `${index}/5 ok`)),
  )
})

test.each([
  "SELECT name, count(id) FROM 'events/' e FULL JOIN 'names.csv' n ON e.country = n.code GROUP BY ALL ORDER BY ALL",
  "SELECT count(*) FROM 'names.csv' WHERE code IN (SELECT country FROM 'events/')",
  "SELECT sum(id) FROM (FROM 'events/' LIMIT 50000)",
  "SELECT max(place) FROM (SELECT row_number() OVER () AS place FROM 'events/')",
  "SELECT id FROM 'events/' WHERE id % 50000 = 1",
])('what parts cannot answer is still right: %s', (query) => expectSame({ query }, 3))

test('/aggregate takes shards, each of which reads its own part', async () => {
  const select = JSON.stringify({ last: { $max: 'token' }, kinds: { $countDistinct: 'amount' } })
  const query = { source: 'events/', where: 'amount > 3', groupBy: '["country"]', select, orderBy: 'last', limit: 3 }
  const { shards, logs } = await expectSame(query, 3)
  const [{ metrics }] = logs.filter(({ method }) => method === 'GET')
  expect(shards.map((shard) => shard.metrics.files.read)).toEqual([1, 1, 1])
  expect(metrics.bytesFetched).toBeGreaterThan(shards.reduce((bytes, shard) => bytes + shard.metrics.bytesFetched, -1))
  expect(await refusal(service.get('aggregate', { ...query, shards: 2, shard: '0/2' }))).toEqual([400, 'INVALID_QUERY'])
})

test("by default the plan's size decides", async () => {
  const from = `read_parquet([${range(20).map(() => "'wide.parquet'")}])`
  const count = async (query) => (await ask(service, { query })).shards.length
  expect(await count(SUMS.query)).toBe(0)
  expect(await count(`SELECT sum(id) FROM ${from}`)).toBe(0)
  expect(await count(`SELECT sum(strlen(text)) FROM ${from}`)).toBe(2)
})

test('shards that are killed midway, or after their work, are neither left out nor counted twice', async () => {
  const { logs } = await expectSame(SUMS, 4, { 'x-kill': 'reading:1:2,answering:3:1' })
  expect(logs.flatMap(({ killed }) => killed ?? []).sort()).toEqual(['answering:3', 'reading:1', 'reading:1'])
})

test('a large result waits in storage, outlives its shard, and is deleted', async () => {
  const { logs } = await expectSame(MANY_GROUPS, 2, { 'x-kill': 'handing over:0:1' })
  expect(logs.flatMap(({ killed, left }) => killed ?? left ?? [])).toEqual(['handing over:0', 0, 0])
})

test('a shard that always dies fails the query', async () => {
  const { status, text } = await ask(service, { ...SUMS, shards: 2 }, { 'x-kill': 'answering:0:99' })
  expect([status, JSON.parse(text)]).toEqual([502, { code: 'NETWORK', message: expect.stringContaining('4 times') }])
})

test('queries at once leave their shards room in the isolate', async () => {
  const { text } = await ask(alone, SUMS)
  const seen = service.logs.length
  const answers = await Promise.all(range(6).map(async () => (await service.get('sql', { ...SUMS, shards: 3 })).text()))
  expect(answers).toEqual(Array(6).fill(text))
  await expect.poll(() => service.logs.length - seen, PATIENCE).toBe(6 * 4)
})

test('all shards together keep to the budgets', async () => {
  const query = { query: `SELECT max(token || '') FROM '${host.url('open/a.parquet')}'`, shards: 4 }
  const within = async (options) => {
    host.clearLog()
    return (await ask(service, query, { 'x-options': JSON.stringify(options) })).status
  }
  expect(await within({ maxFetchBytes: 3e6 })).toBe(200)
  expect(await within({ maxFetchBytes: 800_000 })).toBe(413)
  expect(host.bytesSent()).toBeLessThanOrEqual(800_000)
  expect(await within({ maxRequests: 6 })).toBe(413)
})

test('a shard reads only what the service may', async () => {
  const table = new IcebergWriter({ schema: [[1, 'id', 'long']] })
  const outside = await table.data('SELECT 2::BIGINT AS id', { rows: 1, file_path: host.url('closed/a.parquet') })
  table.commit([await table.data('SELECT 1::BIGINT AS id', { rows: 1 }), outside])
  for (const [path, bytes] of Object.entries(table.under('open/table/'))) host.put(path, bytes)
  const query = `SELECT sum(id) FROM iceberg_scan('${host.url('open/table/')}')`
  host.clearLog()
  const { status, shards } = await ask(service, { query, shards: 2 })
  expect([status, host.log.filter(({ path }) => path.startsWith('closed/'))]).toEqual([403, []])
  expect(shards).toContainEqual(expect.objectContaining({ route: '1/2', code: 'ACCESS_DENIED' }))
})

test('a client that leaves stops the shards', async () => {
  const isData = ({ range: asked = '' }) => asked.match(/\d+/g)?.reduce((start, end) => end - start) > 200_000
  host.configure({ onRequest: (request) => (isData(request) ? request.closed : undefined) })
  onTestFinished(() => host.configure({ onRequest: undefined }))
  host.put('open/left.parquet', files['events/day=0/a.parquet'])
  const url = host.url('open/left.parquet')
  const query = `SELECT max(token || '') FROM '${url}'`
  const request = get(`${service.origin}/sql?${new URLSearchParams({ query, shards: 2 })}`, { agent: false })
  request.on('error', () => {})
  await expect.poll(host.active, PATIENCE).toBeGreaterThan(1)
  request.socket.resetAndDestroy()
  const outcomes = () => service.logs.filter(({ source }) => source?.includes(url)).map(({ outcome }) => outcome)
  await expect.poll(outcomes, PATIENCE).toEqual(Array(3).fill('disconnected'))
  await expect.poll(host.active, PATIENCE).toBe(0)
})

test('a file that is replaced while shards run gives no mixed answer', async () => {
  const [before, after] = await Promise.all([eventsFile(40_000), eventsFile(40_000, 7)])
  host.put('open/b.parquet', before)
  const onRequest = () => void (host.bytesSent() > 700_000 && host.put('open/b.parquet', after, { etag: '"new"' }))
  host.clearLog()
  host.configure({ onRequest })
  onTestFinished(() => host.configure({ onRequest: undefined }))
  const query = `SELECT sum(id), max(token || '') FROM '${host.url('open/b.parquet')}'`
  const { status, text } = await ask(service, { query, shards: 4 })
  expect([status, JSON.parse(text).code]).toEqual([409, 'FILE_CHANGED'])
})
