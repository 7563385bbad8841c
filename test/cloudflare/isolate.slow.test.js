import { mkdtemp, rm } from 'node:fs/promises'
import { get } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { tableFromIPC } from 'apache-arrow'
import { parquetReadObjects } from 'hyparquet'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { bundle, eventsFile, fileOf, linesOf, range, refusal, serve } from './fixtures.js'

const SUM = 300 * 4950
const PATIENCE = { timeout: 20_000 }
const as = (handler) => ({ headers: { 'x-handler': handler } })
let bundled
let store
let worker
let source
/** Far more rows than the sockets between a Worker and its client can hold. */
let endless

beforeAll(async () => {
  bundled = await bundle('isolate', 'user-worker.js')
  const large = await eventsFile(200_000)
  // Garbage over a whole row group, late in the file.
  const damaged = Buffer.from(large).fill(255, large.length - 1_000_000, large.length - 200_000)
  const files = { 'small.parquet': await eventsFile(30_000), 'large.parquet': large, 'damaged.parquet': damaged }
  store = await startLoopback({ files, latency: 10 })
  source = store.url('small.parquet')
  endless = range(40).map(() => ['source', store.url('large.parquet')])
  worker = await start()
})
afterAll(() => Promise.all([worker?.close(), store?.close()]))

const start = (options) => serve(bundled, { bindings: { PUBLIC: 'true', ALLOWED_URLS: store.origin }, ...options })

async function nextLog(action) {
  await expect.poll(store.active, PATIENCE).toBe(0)
  const seen = worker.logs.length
  await action()
  await expect.poll(() => worker.logs.length, PATIENCE).toBeGreaterThan(seen)
  return worker.logs.at(-1)
}

describe('the library in a Worker', () => {
  test('twenty cold requests share one client, and later ones its footer', async () => {
    const answers = await Promise.all(range(20).map(() => worker.json('sum', { source })))
    expect(answers.map(({ sum }) => sum)).toEqual(Array(20).fill(SUM))
    expect(await worker.json('sum', { source })).toEqual({ sum: SUM, footerCacheHits: 1 })
    await worker.json('clear')
    expect(await worker.json('sum', { source })).toEqual({ sum: SUM, footerCacheHits: 0 })
    expect(worker.stderr()).toBe('')
  })

  test('a new isolate finds the footer in the Cache API, and notices a replaced file', async () => {
    const cachePersist = await mkdtemp(join(tmpdir(), 'edge-cache-'))
    onTestFinished(() => rm(cachePersist, { recursive: true }))
    const sumInNewIsolate = async () => {
      const fresh = await start({ cachePersist })
      return fresh.json('sum', { source: store.url('kept.parquet') }).finally(fresh.close)
    }
    store.put('kept.parquet', await eventsFile(100))
    expect(await sumInNewIsolate()).toEqual({ sum: 4950, footerCacheHits: 0 })
    expect(await sumInNewIsolate()).toEqual({ sum: 4950, footerCacheHits: 1 })
    store.put('kept.parquet', await eventsFile(200))
    expect(await sumInNewIsolate()).toMatchObject({ sum: 9900 })
  })

  test('datasets, seekable files, responses and R2', async () => {
    const expected = { numRows: 30_000, rows: [{ id: 5 }, { id: 6 }], magic: 'PAR1' }
    expect(await worker.json('dataset', { source })).toEqual(expected)
    expect(linesOf(await (await worker.get('stream', { source })).text())).toHaveLength(30_000)
    expect(await worker.json('copy', { source })).toBe(7)
  })

  test('memory that a request never gave back is taken back', async () => {
    expect(await worker.json('abandon', { source })).toBe(false)
    expect(await worker.json('sum', { source })).toMatchObject({ sum: SUM })
  })
})

describe('the service under strain', () => {
  test('a client that stops reading stops the download, and one that leaves ends the scan', async () => {
    store.clearLog()
    const line = await nextLog(async () => {
      const reader = (await worker.get('scan', endless)).body.getReader()
      await reader.read()
      let before
      const settled = () => {
        const same = before === store.bytesSent()
        before = store.bytesSent()
        return same
      }
      await expect.poll(settled, { ...PATIENCE, interval: 500 }).toBe(true)
      await reader.cancel()
    })
    expect(line.outcome).toBe('disconnected')
    expect(store.bytesSent()).toBeLessThan(40e6)
    await expect.poll(store.active, PATIENCE).toBe(0)
  })

  test('a client that leaves before the first byte cancels the requests', async () => {
    store.configure({ onRequest: (request) => request.closed })
    onTestFinished(() => store.configure({ onRequest: undefined }))
    const line = await nextLog(async () => {
      const request = get(`${worker.origin}/scan?${new URLSearchParams({ source })}`, { agent: false })
      request.on('error', () => {})
      await expect.poll(store.active, PATIENCE).toBeGreaterThan(0)
      // workerd takes a gentle close for a client that has finished sending and still listens.
      request.socket.resetAndDestroy()
    })
    expect(line).toMatchObject({ outcome: 'disconnected', status: 499 })
    await expect.poll(store.active, PATIENCE).toBe(0)
  })

  test('past the memory budget a request waits, then gets 503', async () => {
    await nextLog(async () => {
      const holder = await worker.get('scan', endless, as('greedy'))
      const refused = await worker.get('count', { source }, as('greedy'))
      expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '2'])
      const waiting = worker.json('count', { source })
      await holder.body.cancel()
      expect(await waiting).toEqual({ count: 30_000 })
      await expect.poll(() => worker.logs.at(-1).route, PATIENCE).toBe('/count')
    })
  })

  test('a client that takes nothing loses its share, and learns that the rest is missing', async () => {
    let response
    const line = await nextLog(async () => {
      response = await worker.get('scan', endless, as('impatient'))
    })
    expect(line).toMatchObject({ outcome: 'error', code: 'LIMIT_EXCEEDED' })
    expect(linesOf(await response.text()).at(-1)).toMatch(/^ERROR LIMIT_EXCEEDED/)
  })

  test('stalled clients give way to one that waits, and no more of them than it needs', async () => {
    const stalled = await Promise.all(range(4).map(() => worker.get('scan', endless)))
    const seen = worker.logs.length
    expect((await worker.get('schema', { source })).status).toBe(200)
    await Promise.all(stalled.map(({ body }) => body.cancel()))
    await expect.poll(() => worker.logs.length - seen, PATIENCE).toBe(5)
    const outcomes = worker.logs.slice(seen).map(({ code, outcome }) => code ?? outcome)
    expect(outcomes.sort()).toEqual(['LIMIT_EXCEEDED', ...Array(3).fill('disconnected'), 'ok'])
  })

  test('large footers take turns, and one that no isolate can hold is refused unread', async () => {
    const footerOf = (bytes) => fileOf('SELECT 1 AS a', `KV_METADATA {note: repeat('x', ${bytes})}`)
    store.put('6.parquet', await footerOf(6e6))
    store.put('30.parquet', await footerOf(30e6))
    const atOnce = []
    let underWay = 0
    async function onRequest({ range: asked }) {
      if (!/^bytes=\d{1,3}-/.test(asked)) return
      atOnce.push(++underWay)
      await new Promise((resolve) => setTimeout(resolve, 100))
      underWay--
    }
    store.configure({ onRequest })
    onTestFinished(() => store.configure({ onRequest: undefined }))
    const seen = worker.logs.length
    const answers = await Promise.all(range(12).map(() => worker.json('schema', { source: store.url('6.parquet') })))
    expect(answers).toEqual(Array(12).fill({ fields: [{ name: 'a', type: 'int32' }] }))
    expect([atOnce.length, Math.max(...atOnce) <= 4]).toEqual([12, true])
    expect(await refusal(worker.get('schema', { source: store.url('30.parquet') }))).toEqual([413, 'LIMIT_EXCEEDED'])
    expect(atOnce).toHaveLength(12)
    await expect.poll(() => worker.logs.length - seen, PATIENCE).toBe(13)
  })

  test('no request waits on more than six connections', async () => {
    const atOnce = []
    store.configure({ onRequest: () => void atOnce.push(store.active()) })
    onTestFinished(() => store.configure({ onRequest: undefined }))
    const many = range(30).map((copy) => ['source', `${source}?copy=${copy}`])
    await nextLog(async () => expect(await worker.json('count', many)).toEqual({ count: 900_000 }))
    expect(Math.max(...atOnce)).toBeGreaterThan(1)
    expect(Math.max(...atOnce)).toBeLessThanOrEqual(6)
  })

  test('a query past its subrequests is refused', async () => {
    const two = [1, 2].map((copy) => ['source', `${source}?frugal=${copy}`])
    await nextLog(async () =>
      expect(await refusal(worker.get('scan', two, as('frugal')))).toEqual([413, 'LIMIT_EXCEEDED']),
    )
  })

  test.each([
    ['ndjson', (bytes) => linesOf(bytes.toString()).map((line) => JSON.parse(line))],
    ['csv', (bytes) => expect(bytes.toString().split('"').length % 2).toBe(1)],
    ['arrow', (bytes) => tableFromIPC(bytes)],
    ['parquet', (bytes) => parquetReadObjects({ file: new Uint8Array(bytes).buffer })],
  ])('%s that fails midway cannot pass for whole', async (format, parse) => {
    const query = { source: store.url('damaged.parquet'), columns: 'token', format }
    let bytes
    const line = await nextLog(async () => {
      bytes = Buffer.from(await (await worker.get('scan', query)).arrayBuffer())
    })
    expect(line).toMatchObject({ status: 200, outcome: 'error', code: 'INVALID_FILE' })
    expect(bytes.subarray(-60).toString()).toContain('ERROR INVALID_FILE')
    await expect(async () => parse(bytes)).rejects.toThrow()
  })
})
