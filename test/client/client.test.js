import { getEventListeners } from 'node:events'
import { createRequire } from 'node:module'
import { tableFromIPC } from 'apache-arrow'
import { createClient, open, scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { afterAll, expect, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { sampleFile } from '../support/sample-file.js'

const store = await startLoopback({ files: { 'a.parquet': await sampleFile({ rows: 5000, groupRows: 2048 }) } })
const url = store.url('a.parquet')
const ids = async (rows) => (await rows.toArray()).map((row) => row.id)
afterAll(() => store.close())

test('a scan is lazy, and each reading runs it anew', async () => {
  store.clearLog()
  const rows = createClient().scan(new URL(url), { limit: 2 })
  rows.toStream('csv')
  await new Promise((resolve) => setTimeout(resolve, 50))
  expect([store.log.length, rows.metrics().requests]).toEqual([0, 0])
  expect([await ids(rows), await ids(rows), await rows.count()]).toEqual([[0, 1], [0, 1], 5000])
})

test('a scan keeps the arguments that it was made with', async () => {
  const sources = [url]
  const options = { where: { id: { $in: [1] } } }
  const scans = [scan(sources, options), (await open(url)).scan(options)]
  sources.push(url)
  options.where.id.$in[0] = 2
  expect(await Promise.all(scans.map(ids))).toEqual([[1], [1]])
})

test.each([
  ['colums', 'columns'],
  ['order_by', 'orderBy'],
  ['filter', 'where'],
])('the option %s is refused, not ignored', async (name, meant) => {
  const message = expect.stringContaining(`Did you mean \`${meant}\`?`)
  await expect(scan(url, { [name]: {} }).count()).rejects.toMatchObject({ code: 'INVALID_QUERY', message })
})

test('an empty table keeps its schema, and all batches share one', async () => {
  expect((await scan(url, { where: { id: -1 } }).toTable()).schema.names).toEqual(['id', 'kind', 'noise'])
  const schemas = new Set()
  for await (const batch of scan(url, { batchRows: 1000 })) schemas.add(batch.schema)
  expect(schemas.size).toBe(1)
})

test('toResponse rejects before the first byte, even where a header could be sent', async () => {
  const response = await scan(url, { limit: 3 }).toResponse('arrow')
  expect(response.headers.get('content-type')).toBe('application/vnd.apache.arrow.stream')
  expect(tableFromIPC(await response.arrayBuffer()).numRows).toBe(3)
  await expect(scan(url, { maxFetchBytes: 100 }).toResponse('csv')).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
})

test('a later error aborts the body', async () => {
  const response = await scan([url, new Blob([await sampleFile({ rows: 1, noiseColumns: 2 })])])
    .toResponse('ndjson')
    .catch((error) => ({ text: () => Promise.reject(error) }))
  await expect(response.text()).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
})

test("a stream's cursor never passes rows that were not handed over", async () => {
  const page = scan(url, { columns: ['id'], limit: 300, batchRows: 100 })
  let lines = 0
  for await (const chunk of page.toStream('ndjson')) {
    lines += chunk.filter((byte) => byte === 10).length
    const [next] = await ids(scan(url, { columns: ['id'], cursor: page.cursor(), limit: 1 }))
    expect(next).toBeLessThanOrEqual(lines)
  }
  expect(await ids(scan(url, { columns: ['id'], cursor: page.cursor(), limit: 1 }))).toEqual([300])
})

test.each([
  ['nothing', () => scan(undefined).count()],
  ['an unknown format', () => scan(url).toResponse('xml')],
  ['unknown values', () => scan(url).toArray({ values: 'raw' })],
  ['a controller for a signal', () => scan(url, { signal: new AbortController() }).count()],
  ['negative workers', async () => createClient({ workers: -1 })],
])('%s is INVALID_QUERY', async (_, call) => {
  await expect(call()).rejects.toMatchObject({ code: 'INVALID_QUERY' })
})

test('a callback that throws fails its own scan', async () => {
  const mistake = new Error('mine')
  const onProgress = () => {
    throw mistake
  }
  await expect(scan(url, { onProgress }).toTable()).rejects.toBe(mistake)
})

test('finished scans let go of a signal that lives on', async () => {
  const { signal } = new AbortController()
  await ids(scan(url, { signal, limit: 1 }))
  await (await scan(url, { signal, limit: 1 }).toResponse('csv')).text()
  await open(url, { signal })
  await scan(store.url('missing'), { signal })
    .count()
    .catch(() => {})
  expect(getEventListeners(signal, 'abort')).toEqual([])
})

test('`wasm` may be a path', async () => {
  const wasm = createRequire(import.meta.url).resolve('parquet-wasm/esm/parquet_wasm_bg.wasm')
  expect(await ids(createClient({ wasm }).scan(url, { limit: 1 }))).toEqual([0])
  await expect(createClient({ wasm: `${wasm}.gone` }).ready()).rejects.toThrow('`wasm`')
})

test('writing batches of two schemas fails, and leaves no file', async () => {
  const out = await openStore('memory://mixed/')
  async function* mixed() {
    yield* scan(url, { columns: ['id'], limit: 1 })
    yield* scan(url, { columns: ['kind'], limit: 1 })
  }
  await expect(write(out, 'a.parquet', mixed())).rejects.toMatchObject({ code: 'SCHEMA_MISMATCH' })
  expect(await out.exists('a.parquet')).toBe(false)
})
