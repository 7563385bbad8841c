import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest'
import { startBrowser } from '../support/browser.js'
import { startLoopback } from '../support/loopback.js'

const STUCK_MILLISECONDS = 10_000

/**
 * One browser for the test file; a fresh page and store for each test. The page has `lib` (the package), `at(path)`
 * (a URL of the store), `ids(scan)`, `failure(promise)` and `workers` (every Worker made so far).
 */
export function useBrowser(makeFiles, options) {
  const t = {}
  async function start() {
    t.site = await startBrowser(options)
    t.page = await t.site.newPage()
  }
  beforeAll(async () => {
    ;[t.files] = await Promise.all([makeFiles(), start()])
  })
  afterAll(() => t.site?.close())

  beforeEach(async () => {
    t.store = await startLoopback({ files: { ...t.files } })
    t.site.requests.length = 0
    await t.load(t.page)
  })
  afterEach(async () => {
    // Cheaper than a new context, which starts a process.
    await t.page.goto(t.site.origin)
    // Now and then WebKitGTK cannot delete a database that the page before had open. A new browser has none.
    const deadline = process.env.TEST_BROWSER === 'webkit' ? [sleep(STUCK_MILLISECONDS, 'stuck', { ref: false })] : []
    const [outcome] = await Promise.all([Promise.race([t.run(clearStorage), ...deadline]), t.store.close()])
    const errors = t.page.errors.splice(0)
    if (outcome === 'stuck') await t.site.close().then(start)
    expect(errors).toEqual([])
  })

  t.load = (page) => page.evaluate(addHelpers, t.store.origin)
  t.run = (script, argument) => t.page.evaluate(script, argument)
  t.reload = () => t.page.reload().then(() => t.load(t.page))
  return t
}

async function clearStorage() {
  for (const { name } of await indexedDB.databases()) {
    await new Promise((onsuccess, onerror) => Object.assign(indexedDB.deleteDatabase(name), { onsuccess, onerror }))
  }
  const root = await navigator.storage.getDirectory()
  for (const name of await Array.fromAsync(root.keys())) await root.removeEntry(name, { recursive: true })
}

async function addHelpers(origin) {
  window.at = (path) => `${origin}/${path}`
  window.ids = async (scan) => [...(await scan.toTable()).getChild('id')]
  window.failure = (promise) =>
    promise.then(
      () => 'no failure',
      (error) => ({ coded: error instanceof lib.ParquetFetchError, code: error.code, message: error.message }),
    )
  window.workers = []
  window.Worker = class extends Worker {
    constructor(...args) {
      super(...args)
      workers.push(this)
    }
  }
  window.lib = await load('parquet-fetch')
}

export const range = (length, first = 0) => Array.from({ length }, (_, i) => first + i)
