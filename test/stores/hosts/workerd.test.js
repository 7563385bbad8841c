import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { bundle, eventsFile, linesOf, serve } from '../../cloudflare/fixtures.js'
import { startLoopback } from '../../support/loopback.js'

const ROWS = 20_000
let bundled
let store

beforeAll(async () => {
  bundled = await bundle('hosts', 'user-worker.js')
  store = await startLoopback({ files: { 'a.parquet': await eventsFile(ROWS) } })
})
afterAll(() => store?.close())

/** Gives a function that counts the rows of one scan by a fresh isolate. */
async function start(options, handler = 'default') {
  const worker = await serve(bundled, { ...options, bindings: { PUBLIC: 'true', ALLOWED_URLS: store.origin } })
  onTestFinished(worker.close)
  return async () => {
    const response = await worker.get('scan', { source: store.url('a.parquet') }, { headers: { 'x-handler': handler } })
    return linesOf(await response.text()).length
  }
}

test.each([
  ['2024-09-23', undefined],
  ['2024-11-11', 'no-cache'],
])("a Worker dated %s reads a web host, past Cloudflare's cache if it can", async (compatibilityDate, cacheControl) => {
  const count = await start({ compatibilityDate, compatibilityFlags: [] })
  expect(await count()).toBe(ROWS)
  expect(store.log.at(-1).headers['cache-control']).toBe(cacheControl)
})

test("with `cache.data`, an isolate's requests share the bytes that have arrived", async () => {
  const count = await start({}, 'caching')
  expect(await Promise.all([count(), count()])).toEqual([ROWS, ROWS])
  store.clearLog()
  expect(await count()).toBe(ROWS)
  expect(store.log.map(({ method }) => method)).toEqual(['HEAD'])
})
