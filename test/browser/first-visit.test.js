import { readFileSync } from 'node:fs'
import { SourceMap } from 'node:module'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { build } from 'vite'
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { startLoopback } from '../support/loopback.js'
import { sampleFile } from '../support/sample-file.js'
import { range } from './setup.js'

const CODE_BUDGET = 160_000
const TYPES = { html: 'text/html', js: 'text/javascript' }
const file = await sampleFile({ rows: 100_000 })
const isWorker = ({ path }) => path.startsWith('text-worker')

let browser
let code
let site
let store
let page
/** Hooks by which a test holds back the site's or the store's answers. */
let hold

beforeAll(async () => {
  const input = fileURLToPath(new URL('first-visit-app.js', import.meta.url))
  const options = { write: false, assetsDir: '', rolldownOptions: { input, output: { entryFileNames: 'main.js' } } }
  const { output } = await build({ configFile: false, logLevel: 'error', build: options })
  code = Object.fromEntries(output.map(({ fileName, code }) => [fileName, code]))
  code['index.html'] = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.js"></script>'
  browser = await launchChromium()
})
afterAll(() => browser?.close())

beforeEach(async () => {
  hold = {}
  const files = { 'a.parquet': file }
  store = await startLoopback({ files, onRequest: (request, normal) => hold.store?.(request, normal) })
  site = await startLoopback({
    files,
    async onRequest(request) {
      await hold.site?.(request)
      const headers = { 'content-type': TYPES[request.path.split('.').pop()], 'content-encoding': 'gzip' }
      return code[request.path] && { headers, body: gzipSync(code[request.path]) }
    },
  })
  page = await browser.newPage()
  await page.goto(site.url('index.html'))
})
afterEach(() => Promise.all([page.close(), site.close(), store.close()]))

const show = (url, options) => page.evaluate((args) => showRows(...args), [url, options])
const fileRequests = (server) => server.log.filter(({ path }) => path === 'a.parquet')
const eventually = (read) => expect.poll(read, { timeout: 20_000 })

/** The worker's script does not arrive until the function that this gives is called. */
function holdWorker() {
  let release
  const released = new Promise((resolve) => {
    release = resolve
  })
  hold.site = (request) => isWorker(request) && released
  onTestFinished(release)
  return release
}

test('showing rows of a Snappy file takes at most 160 kB of code, apache-arrow included, and no wasm', async () => {
  expect((await show(store.url('a.parquet'))).ids).toEqual(range(100))
  expect(site.log.some(isWorker)).toBe(true)
  expect(site.log.filter(({ path }) => /wasm|kernel/.test(path))).toEqual([])
  expect(site.bytesSent()).toBeLessThanOrEqual(CODE_BUDGET)
})

test("a filter's code is downloaded before the worker asks for it", async () => {
  // This worker never answers.
  await page.evaluate(() => {
    window.Worker = class extends EventTarget {
      postMessage() {}
    }
  })
  page.evaluate((url) => showRows(url, {}, { where: { id: 5 } }), store.url('a.parquet')).catch(() => {})
  await eventually(() => site.log.map(({ path }) => path).join(' ')).toMatch(
    /plan-filters.*pruner|pruner.*plan-filters/,
  )
})

test('a stack from the worker names its script, whose source map leads to the source', async () => {
  const stack = await page.evaluate(
    (url) => showRows(url, {}, { where: { id: { $near: 5 } } }).catch((error) => error.stack),
    store.url('a.parquet'),
  )
  const [, script, line, column] = /(parquet-fetch-worker\/filter-[\w-]+\.js):(\d+):(\d+)/.exec(stack) ?? [stack]
  const map = JSON.parse(readFileSync(new URL(`../../dist/${script}.map`, import.meta.url), 'utf8'))
  const { originalSource, originalLine } = new SourceMap(map).findEntry(line - 1, column - 1)
  const source = readFileSync(new URL(originalSource, import.meta.url), 'utf8')
  expect(source.split('\n')[originalLine]).toMatch(/invalid|error/i)
})

test.each([
  ['another origin', () => store, ['HEAD', 'GET'], {}],
  ['another origin that exposes no header', () => store, ['HEAD', 'GET'], { expose: [] }],
  ["the page's origin", () => site, ['GET'], {}],
])('a file on %s is opened while the worker downloads, and not again', async (_, server, methods, cors) => {
  const host = server()
  host.configure({ cors })
  const release = holdWorker()
  const shown = show(host.url('a.parquet'))
  await eventually(() => fileRequests(host).map(({ method }) => method)).toEqual(methods)
  release()
  const { ids, metrics } = await shown
  expect(ids).toEqual(range(100))
  const sent = fileRequests(host)
  expect(new Set(sent.map(({ method, range }) => method + range)).size).toBe(sent.length)
  const bytesFetched = sent.reduce((sum, { bytesSent }) => sum + bytesSent, 0)
  expect(metrics).toMatchObject({ requests: sent.length, bytesFetched })
})

test('a host that ignores Range is asked for the file once', async () => {
  hold.store = (_, normal) => normal({ range: undefined })
  expect((await show(store.url('a.parquet'))).ids).toEqual(range(100))
  expect(store.log.map(({ method }) => method)).toEqual(['HEAD', 'GET'])
})

test('on a second visit, a file whose footer is stored is not opened', async () => {
  await show(store.url('a.parquet'))
  await page.evaluate(() => client.close())
  await page.reload()
  store.clearLog()
  const { metrics } = await show(store.url('a.parquet'))
  expect(metrics).toMatchObject({ footerCacheHits: 1, requests: store.log.length })
  expect(store.log.filter(({ method }) => method === 'HEAD')).toEqual([])
})

test('a store with headers gets no request without them', async () => {
  const stores = { [store.url('')]: { headers: { authorization: 'Bearer secret' } } }
  expect((await show(store.url('a.parquet'), { stores })).ids).toEqual(range(100))
  expect(store.log.filter(({ method, headers }) => method !== 'OPTIONS' && !headers.authorization)).toEqual([])
})

test('closing the client before the worker has started cancels the opening', async () => {
  holdWorker()
  hold.store = ({ method }, normal) => (method === 'GET' ? { ...normal(), stallAfter: 1 } : undefined)
  const failed = show(store.url('a.parquet')).catch(String)
  await eventually(() => store.bytesSent()).toBe(1)
  await page.evaluate(() => client.close())
  expect(await failed).toContain('closed')
  await eventually(() => store.active()).toBe(0)
})
