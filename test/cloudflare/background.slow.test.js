import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { tableFromIPC } from 'apache-arrow'
import { scan } from 'parquet-fetch'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { OPTIONAL_BINDINGS } from '../../workers/cloudflare/local.js'
import { startLoopback } from '../support/loopback.js'
import { bearer, bundle, eventsFile, fileOf, range, refusal, serve } from './fixtures.js'

const ROWS = 120_000
const TOKEN = 'writer'
const files = {}
let bundled
let service

const start = (bindings) =>
  serve(bundled, { ...OPTIONAL_BINDINGS, files, bindings: { WRITE_TOKEN: TOKEN, ...bindings } })

beforeAll(async () => {
  files['events/0.parquet'] = await eventsFile(ROWS / 2)
  files['events/1.parquet'] = await eventsFile(ROWS / 2, ROWS / 2)
  const points = `SELECT range AS id, ('POINT(' || range % 90 || ' ' || range // 1000 || ')')::GEOMETRY AS geometry,
    md5(range::TEXT) AS "a ""b""\nc" FROM range(60000)`
  files['points.parquet'] = await fileOf(points, 'ROW_GROUP_SIZE 10240')
  bundled = await bundle('background', './background-worker.js')
  service = await start()
})
afterAll(() => service?.close())

async function finish(on, body) {
  const { id } = await (await on.post({ source: 'events/', background: true, ...body }, TOKEN)).json()
  const ask = async () => {
    const answer = await on.json('export', { id }, { headers: bearer(TOKEN) })
    return answer.state === 'running' ? Promise.reject(new Error('still running')) : answer
  }
  return vi.waitFor(ask, { timeout: 50_000, interval: 100 })
}

const load = async (on, key) => Buffer.from(await (await on.bucket.get(key)).arrayBuffer())
const listKeys = async (on, prefix) => (await on.bucket.list({ prefix })).objects.map(({ key }) => key)
const streamed = async (on, query) =>
  Buffer.from(await (await on.get('scan', query, { headers: bearer(TOKEN) })).arrayBuffer())

test.each([
  ['ndjson', { source: 'events/', where: 'amount > 10', offset: 7, limit: 70_001 }],
  ['csv', { source: 'points.parquet' }],
  ['geojson', { source: 'points.parquet' }],
  ['csv', { source: 'events/', where: 'amount > 1000' }],
  ['ndjson', { source: 'events/', orderBy: 'token', limit: 50 }],
])('the pieces of %s join into what one scan gives: %j', async (format, query) => {
  const answer = await finish(service, { ...query, format, target: 'out', overwrite: true })
  const bytes = await load(service, 'out')
  expect(answer).toMatchObject({ state: 'complete', target: 'out', bytes: bytes.length })
  expect(bytes.equals(await streamed(service, { ...query, format }))).toBe(true)
})

test('Arrow is one stream', async () => {
  expect(await finish(service, { target: 'out.arrow' })).toMatchObject({ rows: ROWS })
  expect(
    Array.from(
      tableFromIPC(await load(service, 'out.arrow'))
        .getChild('id')
        .toArray(),
      Number,
    ),
  ).toEqual(range(ROWS))
})

test('Parquet is one file, whose indexes and bloom filters lead to the right rows', async () => {
  const layout = { rowGroupRows: 5000, pageBytes: 4096, bloomFilters: 'token' }
  expect(await finish(service, { target: 'out.parquet', ...layout })).toMatchObject({ rows: ROWS })
  const folder = await mkdtemp(join(tmpdir(), 'background-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  const path = join(folder, 'out.parquet')
  await writeFile(path, await load(service, 'out.parquet'))
  const duck = await (await DuckDBInstance.create(':memory:')).connect()
  const ask = async (sql) => (await duck.runAndReadAll(sql)).getRows()[0]
  const right = 'id = file_row_number AND token = md5(id::TEXT)'
  expect(await ask(`SELECT count(*) FROM read_parquet('${path}', file_row_number = true) WHERE ${right}`)).toEqual([
    BigInt(ROWS),
  ])
  const [token] = await ask(`SELECT md5('110000')`)
  expect(await ask(`SELECT id FROM '${path}' WHERE token = '${token}'`)).toEqual([110_000n])
  expect(await scan(path, { columns: ['token'], where: { id: 110_000 } }).toArray()).toEqual([{ token }])
})

test('steps that are killed midway leave no row out, and none twice', async () => {
  const mortal = await start({ KILL: 'uploadPart,complete' })
  onTestFinished(mortal.close)
  const source = ['events/', 'events/']
  const answer = await finish(mortal, { source, target: 'out.ndjson' })
  expect(answer).toMatchObject({ state: 'complete', rows: 2 * ROWS })
  const killed = mortal.logs.flatMap((entry) => entry.killed ?? [])
  expect(killed).toEqual([expect.stringMatching(/^piece/), expect.stringMatching(/^piece/), 'publish'])
  const once = await streamed(mortal, { source: 'events/' })
  expect((await load(mortal, 'out.ndjson')).equals(Buffer.concat([once, once]))).toBe(true)
  expect(await listKeys(mortal, '_exports/')).toEqual([])
})

test('a source that changes midway leaves the target as it was', async () => {
  const replacement = await eventsFile(ROWS / 2, 5)
  const onRequest = () => void (host.bytesSent() > 1_600_000 && host.put('a.parquet', replacement, { etag: '"new"' }))
  const host = await startLoopback({ files: { 'a.parquet': await eventsFile(ROWS) }, onRequest })
  const remote = await start({ ALLOWED_URLS: host.url('') })
  onTestFinished(() => Promise.all([remote.close(), host.close()]))
  await remote.bucket.put('out.csv', 'old')
  const answer = await finish(remote, { source: host.url('a.parquet'), target: 'out.csv', overwrite: true })
  expect(answer).toMatchObject({ state: 'errored', code: 'FILE_CHANGED' })
  expect([String(await load(remote, 'out.csv')), await listKeys(remote, '_exports/')]).toEqual(['old', []])
})

test('what can be refused at once is, and a state needs a token', async () => {
  const post = (body) => service.post({ source: 'events/', target: 'new.csv', background: true, ...body }, TOKEN)
  expect(await refusal(post({ target: 'points.parquet' }))).toEqual([409, 'ALREADY_EXISTS'])
  expect(await refusal(post({ source: 'https://example.org/a.parquet' }))).toEqual([403, 'ACCESS_DENIED'])
  expect(await refusal(post({ partitionBy: 'country' }))).toEqual([422, 'UNSUPPORTED'])
  expect(await refusal(service.get('export', { id: 'none' }))).toEqual([401, 'ACCESS_DENIED'])
  expect(await refusal(service.get('export', { id: 'none' }, { headers: bearer(TOKEN) }))).toEqual([404, 'NOT_FOUND'])
  expect(await finish(service, { target: 'new.csv', columns: 'nope' })).toMatchObject({
    state: 'errored',
    code: 'INVALID_QUERY',
  })
})
