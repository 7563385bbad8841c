// SQL in Chromium: what its code weighs, and a dashboard of the real vgplot.

import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { build } from 'vite'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { launchChromium } from '../support/chromium.js'
import { startLoopback } from '../support/loopback.js'
import { serveFiles } from '../support/site.js'
import { openOracle } from './oracle.js'

const SQL_BUDGET = 70_000
const TRIPS = `SELECT i::INTEGER AS id, TIMESTAMP '2024-01-01' + to_seconds(i * 600) AS pickup, ['Berlin', 'Oslo', 'Rome'][i % 3 + 1] AS city,
  i * 7919 % 10007 / 500 AS distance, (i * 104729 % 40009 * 0.01)::DECIMAL(10, 2) AS total FROM range(1500) t (i)`

let oracle, store, browser

beforeAll(async () => {
  oracle = await openOracle()
  await oracle.addTable('file', TRIPS)
  store = await startLoopback({ folder: oracle.folder })
  browser = await launchChromium(['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'])
})
afterAll(() => Promise.all([browser, store, oracle].map((part) => part?.close())))

const bundles = new Map()

async function openApp(name) {
  const input = fileURLToPath(new URL(name, import.meta.url))
  const options = { write: false, assetsDir: '', rolldownOptions: { input, output: { entryFileNames: 'main.js' } } }
  if (!bundles.has(name)) bundles.set(name, await build({ configFile: false, logLevel: 'error', build: options }))
  const files = Object.fromEntries(bundles.get(name).output.map(({ fileName, code }) => [`/${fileName}`, code]))
  files['/'] = '<!doctype html><link rel="icon" href="data:,"><script type="module" src="main.js"></script><body>'
  const [site, page] = await Promise.all([serveFiles(files), browser.newPage()])
  onTestFinished(() => Promise.all([page.close(), site.close()]))
  const errors = []
  page.on('pageerror', (error) => errors.push(error))
  await page.goto(site.origin)
  return { page, errors, takeCode: () => site.requests.splice(0).map((path) => files[path]) }
}

test('SQL adds at most 70 kB of code when it is used, and none before', async () => {
  const { page, takeCode } = await openApp('size-app.js')
  const url = store.url('file.parquet')
  await page.evaluate((url) => Promise.all([runScan(url), runAggregate(url)]), url)
  expect(takeCode().join()).not.toMatch(/QUALIFY|regexp_matches/)
  const text = `SELECT city, median(a.total), rank() OVER (ORDER BY city) FROM trips a JOIN trips b USING (city, id)
    WHERE year(a.pickup) = 2024 AND city LIKE '%o%' GROUP BY city ORDER BY city`
  expect(await page.evaluate(async (args) => (await runSql(...args)).length, [text, url])).toBe(2)
  const added = takeCode()
  expect(added.join()).toMatch(/QUALIFY/)
  expect(added.reduce((bytes, code) => bytes + gzipSync(code).length, 0)).toBeLessThanOrEqual(SQL_BUDGET)
}, 60_000)

test.each([true, false])(
  'vgplot draws and links its marks (pre-aggregation: %s)',
  async (preaggregates) => {
    const { page, errors } = await openApp('mosaic-app.js')
    const url = store.url('file.parquet')
    const eventually = (read) => expect.poll(read, { timeout: 40_000 })
    /** The sum of a histogram's bars. */
    const countBars = (id) =>
      page.evaluate((id) => {
        const { data, channels } = document.getElementById(id).value.marks[0]
        const counts = data?.columns[channels.find(({ channel }) => channel === 'y').as]
        return [...document.querySelectorAll(`#${id} [aria-label=rect] rect`)].reduce(
          (sum, bar) => sum + counts[bar.__data__],
          0,
        )
      }, id)

    await page.evaluate((args) => showDashboard(...args), [url, preaggregates])
    await eventually(() => page.evaluate(() => failures.concat(document.querySelectorAll('.plot svg').length))).toEqual(
      [15],
    )
    await eventually(() => countBars('total')).toBe(1500)

    await page.selectOption('select', 'Oslo')
    await eventually(() => countBars('total')).toBe(500)
    await eventually(() => page.locator('tbody tr').first().textContent()).toContain('Oslo')

    const { x, y } = await page.locator('#distance svg').boundingBox()
    await page.mouse.move(x + 100, y + 60)
    await page.mouse.down()
    await page.mouse.move(x + 250, y + 60)
    await page.mouse.up()
    const [from, to] = await page.evaluate(() => document.getElementById('distance').value.interactors[0].value)
    const { rows } = await oracle.askDuckDb(
      `SELECT count(*) FROM file WHERE city = 'Oslo' AND distance BETWEEN ${from} AND ${to}`,
    )
    // Pre-aggregation rounds the brush to whole pixels, each of which holds a row or two.
    await eventually(async () => Math.abs((await countBars('total')) - rows[0][0])).toBeLessThanOrEqual(
      preaggregates ? 4 : 0,
    )
    await page.locator('#cities rect').first().click()
    await page
      .getByRole('columnheader', { name: /distance/ })
      .or(page.locator('th', { hasText: 'distance' }))
      .click()
    await page.locator('input[type=text]').fill('sl')
    await eventually(() => page.evaluate(() => running === 0 && sent.some(({ sql }) => sql.includes("'sl'")))).toBe(
      true,
    )

    const { sent, failures } = await page.evaluate(() => ({ sent, failures }))
    expect([...failures, ...errors]).toEqual([])
    expect(sent.some(({ sql }) => sql.includes('"preagg_'))).toBe(preaggregates)

    // All that Mosaic sent is asked again, of us and of DuckDB.
    const connection = oracle.client.connect()
    const faults = []
    await oracle.duckdb.run('DROP TABLE IF EXISTS trips; DROP TABLE IF EXISTS goals; DROP TABLE IF EXISTS few')
    for (const { type, sql } of new Map(sent.map((request) => [request.sql, request])).values()) {
      const text = sql.replaceAll(url, oracle.tables.file)
      if (type === 'exec') await Promise.all([connection.exec(text), oracle.duckdb.run(text)])
      else if (!text.startsWith('DESC')) faults.push(await oracle.findFault(text, [{ connection }]))
    }
    expect(faults.filter(Boolean).join('\n')).toBe('')
  },
  120_000,
)
