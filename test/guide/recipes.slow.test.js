// Runs the code of docs/guide.md in Chromium. Only the example hosts are replaced, by loopback servers.
import { readFile, rm } from 'node:fs/promises'
import { join } from 'node:path'
import * as esbuild from 'esbuild'
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest'
import { geoFile } from '../geo/support.js'
import { wkb } from '../geo/wkb.js'
import { root, writeFiles } from '../packaging/consumer.js'
import { eventsTable } from '../sources/iceberg-writer.js'
import { launchChromium } from '../support/chromium.js'
import { startLoopback } from '../support/loopback.js'
import { startS3 } from '../support/s3-server.js'
import { sampleFile, selectedFile } from '../support/sample-file.js'
import { readFolder, serveFiles } from '../support/site.js'

const CITIES = ['Berlin', 'Oslo', 'Rome']
const TRIPS = Array.from({ length: 60_000 }, (_, id) => ({ id, city: CITIES[id % 3], cents: (id * 7919) % 100_003 }))
const TRIPS_SQL = `SELECT i::INT AS id, TIMESTAMP '2024-01-01' + INTERVAL (i * 5) SECOND AS pickup,
  ['Berlin', 'Oslo', 'Rome'][i % 3 + 1] AS city, (i * 7919 % 100003 * 0.01)::DECIMAL(10, 2) AS total FROM range(60000) t(i)`
const TRIPS_A_DAY = 17_280

/** What an application would have around the recipes. */
const APPLICATION = `
export { createElement, StrictMode } from 'react'
export { scan } from 'parquet-fetch'
export { openStore } from 'parquet-fetch/store'
export { createRoot } from 'react-dom/client'
export { AsyncDuckDB, VoidLogger } from '@duckdb/duckdb-wasm'`

const guide = await readFile(join(root, 'docs/guide.md'), 'utf8')
/** By the first name that each exports. */
const recipes = [...guide.matchAll(/^```tsx?\n(.*?)^```/gms)].map(([, code]) => [
  /^export (?:const|(?:async )?function) (\w+)/m.exec(code)[1],
  code,
])

let host, s3, site, browser, page, files, errors

async function bundle() {
  // Inside the checkout, the package is found by its own name.
  const folder = join(root, '.cache/guide')
  const local = (code) =>
    code.replaceAll('https://example.org', host.origin).replaceAll('https://s3.example.org', s3.options.endpoint)
  const sources = Object.fromEntries(recipes.map(([name, code]) => [`${name}.tsx`, local(code)]))
  sources['application.js'] = APPLICATION
  await rm(folder, { recursive: true, force: true })
  await writeFiles(folder, sources)
  const options = { bundle: true, splitting: true, format: 'esm', jsx: 'automatic', outdir: 'out', logLevel: 'error' }
  await esbuild.build({ absWorkingDir: folder, entryPoints: Object.keys(sources), ...options })
  return readFolder(join(folder, 'out'))
}

/** A place at each whole degree, from west to east. */
async function placesFile() {
  const points = Array.from({ length: 360 * 160 }, (_, at) => [Math.floor(at / 160) - 180, (at % 160) - 80])
  const columns = {
    name: ['string', points.map((point) => point.join(' '))],
    geometry: ['binary', points.map((coordinates) => wkb({ type: 'Point', coordinates }))],
    box: ['struct<xmin: float32, ymin: float32, xmax: float32, ymax: float32>', points.map((xy) => [...xy, ...xy])],
  }
  const bbox = Object.fromEntries(['xmin', 'ymin', 'xmax', 'ymax'].map((side) => [side, ['box', side]]))
  return Buffer.from(await (await geoFile(columns, { covering: { bbox } }, { rowGroupRows: 2000 })).arrayBuffer())
}

async function privateBucket() {
  const bucket = await startS3({ region: 'eu-west-1' })
  bucket.put('trips/year=2023/a.parquet', await sampleFile({ rows: 23 }))
  bucket.put('trips/year=2024/a.parquet', await sampleFile({ rows: 24 }))
  return bucket
}

beforeAll(async () => {
  const events = await eventsTable({ location: 's3://data/events' })
  files = { 'trips.parquet': await selectedFile(TRIPS_SQL, 4096), 'places.parquet': await placesFile() }
  host = await startLoopback({ files: { ...files, ...events.under('events/') } })
  s3 = await privateBucket()
  const session = { accessKeyId: 'session', secretAccessKey: 'secret', sessionToken: 'token' }
  s3.accounts.set(session.accessKeyId, session)
  const duckdb = (name) => readFile(join(root, 'node_modules/@duckdb/duckdb-wasm/dist', name))
  site = await serveFiles({
    '/': '<!doctype html><link rel="icon" href="data:,"><script>load = (name) => import("/" + name + ".js")</script><main>',
    '/api/s3-session': JSON.stringify({ ...session, expiresAt: new Date(Date.now() + 3_600_000) }),
    '/duckdb.js': await duckdb('duckdb-browser-eh.worker.js'),
    '/duckdb.wasm': await duckdb('duckdb-eh.wasm'),
    ...(await bundle()),
  })
  browser = await launchChromium(['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'])
})

afterAll(() => Promise.all([browser, site, host, s3].map((part) => part?.close())))

beforeEach(async () => {
  page = await browser.newPage()
  errors = []
  page.on('pageerror', (error) => errors.push(error))
  await page.goto(site.origin)
  host.clearLog()
})

afterEach(async () => {
  await page.close()
  expect(errors).toEqual([])
})

/** Calls a recipe's function, where the module is named after that function. */
const call = (name, ...args) => page.evaluate(async ([name, args]) => (await load(name))[name](...args), [name, args])
const idsOf = (rows) => rows.map(({ id }) => id)
const inCity = (name, trips = TRIPS) => trips.filter(({ city }) => city === name)
const totalsOf = (trips) => trips.map(({ cents }) => cents / 100).sort((a, b) => a - b)

function medianOf(sorted) {
  const middle = (sorted.length - 1) / 2
  return expect.closeTo((sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2, 6)
}

test('every recipe has a test below', async () => {
  const source = await readFile(import.meta.filename, 'utf8')
  expect(recipes.map(([name]) => name).filter((name) => !source.includes(`('${name}'`))).toEqual([])
})

test('a grid fetches a page from the middle, and a sorted one', async () => {
  const loadPage = (...args) => page.evaluate(async (args) => (await load('pageCount')).loadPage(...args), args)
  expect(await page.evaluate(async () => (await load('pageCount')).pageCount)).toBe(600)
  host.clearLog()
  const rows = await loadPage(300)
  expect(idsOf(rows)).toEqual(idsOf(TRIPS.slice(30_000, 30_100)))
  expect(rows[0]).toEqual({ id: 30_000, pickup: '2024-01-02T17:40:00.000000', city: 'Berlin', total: '628.75' })
  expect(host.bytesSent()).toBeLessThan(files['trips.parquet'].length / 10)

  const dearest = TRIPS.toSorted((a, b) => b.cents - a.cents).slice(100, 200)
  expect(idsOf(await loadPage(1, { column: 'total', direction: 'desc' }))).toEqual(idsOf(dearest))
})

test('"Load more" goes on where it ended, and knows the end', async () => {
  const first = await call('loadMore', 'Oslo')
  const second = await call('loadMore', 'Oslo', first.next)
  expect(idsOf([...first.rows, ...second.rows])).toEqual(idsOf(inCity('Oslo').slice(0, 200)))
  expect(await call('loadMore', 'Paris')).toEqual({ rows: [], next: undefined })
})

test('the dashboard follows its prop without a second download, and shows an error', async () => {
  await page.evaluate(async () => {
    const [{ createElement, createRoot, StrictMode }, { Revenue }] = [await load('application'), await load('Revenue')]
    const main = createRoot(document.querySelector('main'))
    window.show = (minimum) => main.render(createElement(StrictMode, {}, createElement(Revenue, { minimum })))
  })
  async function expectCities(minimum) {
    const lines = CITIES.map((city) => inCity(city).filter(({ cents }) => cents >= minimum * 100))
      .map((trips) => ({ trips, revenue: trips.reduce((sum, { cents }) => sum + cents, 0) / 100 }))
      .sort((a, b) => b.revenue - a.revenue)
      .map(({ trips, revenue }) => `${trips[0].city}: ${revenue.toFixed(2)} from ${trips.length} trips`)
    await page.evaluate((minimum) => show(minimum), minimum)
    await expect.poll(() => page.locator('li').allTextContents(), { timeout: 20_000 }).toEqual(lines)
  }
  await expectCities(0)
  host.clearLog()
  await expectCities(900)
  expect(host.bytesSent()).toBeLessThan(100)

  await page.evaluate(() => show('many'))
  expect(await page.getByRole('alert').textContent()).toMatch(/"many"/)
})

test("a map gets its last viewport's features from a part of the file", async () => {
  await page.evaluate(() => load('featuresIn').then(() => {}))
  host.clearLog()
  const [overtaken, { type, features }] = await page.evaluate(async () => {
    const { featuresIn } = await load('featuresIn')
    return Promise.all([featuresIn([0, 0, 1, 1]), featuresIn([9.5, 47.5, 11.5, 48.5])])
  })
  expect([overtaken, type]).toEqual([undefined, 'FeatureCollection'])
  expect(features.map(({ properties, geometry }) => [properties, geometry])).toEqual([
    [{ name: '10 48' }, { type: 'Point', coordinates: [10, 48] }],
    [{ name: '11 48' }, { type: 'Point', coordinates: [11, 48] }],
  ])
  expect(host.bytesSent()).toBeLessThan(files['places.parquet'].length / 5)
})

test("a private bucket is read with the server's session, in one year's folder", async () => {
  expect(await call('countTrips', 2024)).toBe(24)
  expect(new Set(s3.requests.map(({ accessKeyId }) => accessKeyId))).toEqual(new Set(['session']))
  expect(s3.requests.filter(({ key }) => key.includes('2023'))).toEqual([])
  await page.evaluate(async () => (await load('countTrips')).signOut())
})

test("a table's latest commit deleted five rows", async () => {
  expect(await call('latestGrowth')).toEqual({ time: expect.any(Date), rows: -5 })
})

test('SQL gives the medians of the later trips', async () => {
  const later = TRIPS.slice(2 * TRIPS_A_DAY)
  const expected = CITIES.map((city) => ({ city, median: medianOf(totalsOf(inCity(city, later))) }))
  expect(await call('medianByCity', new Date('2024-01-03'))).toEqual(expected)
})

test('DuckDB-Wasm and Arquero take the rows', async () => {
  const totals = await page.evaluate(async () => {
    const { AsyncDuckDB, VoidLogger } = await load('application')
    const database = new AsyncDuckDB(new VoidLogger(), new Worker('/duckdb.js'))
    await database.instantiate(`${location.origin}/duckdb.wasm`)
    const connection = await database.connect()
    const table = await (await load('handOver')).handOver(connection)
    const inserted = await connection.query("SELECT total FROM trips WHERE city = 'Oslo' ORDER BY 1")
    return [
      inserted.getChild('total').toArray(),
      table.filter('d.city === "Oslo"').orderby('total').array('total'),
    ].map((values) => [...values])
  })
  expect(totals).toEqual([totalsOf(inCity('Oslo')), totalsOf(inCity('Oslo'))])
})

test('Plot draws a bar for each day', async () => {
  await page.evaluate(async () => document.body.append(await (await load('tripsPerDay')).tripsPerDay()))
  const counts = (await page.locator('svg rect').allTextContents()).map((text) => Number(text.replace(',', '')))
  expect(counts).toEqual([TRIPS_A_DAY, TRIPS_A_DAY, TRIPS_A_DAY, TRIPS.length - 3 * TRIPS_A_DAY])
})

test('a dropped NDJSON file is published in the order of its times', async () => {
  const ids = await page.evaluate(async () => {
    const [{ openStore, scan }, { publish }] = await Promise.all([load('application'), load('publish')])
    const lines = [3, 1, 2].map((day, id) => JSON.stringify({ id, pickup: `2024-01-0${day}T00:00:00Z` }))
    await publish(new File([lines.join('\n')], 'trips.ndjson'), await openStore('opfs://public/'))
    return (await scan('opfs://public/trips.parquet').toArray({ values: 'js' })).map(({ id }) => id)
  })
  expect(ids).toEqual([1, 2, 0])
})

test('the CSV file is downloaded, or saved as it arrives', async () => {
  const [download] = await Promise.all([page.waitForEvent('download'), call('download', 'Rome')])
  const text = await readFile(await download.path(), 'utf8')
  const [header, ...lines] = text.trimEnd().split('\n')
  expect([download.suggestedFilename(), header]).toEqual(['trips.csv', 'id,pickup,city,total'])
  expect(lines[0]).toBe('2,2024-01-01T00:00:10.000000,Rome,158.38')
  expect(lines.map((line) => Number.parseInt(line, 10))).toEqual(idsOf(inCity('Rome')))

  const saved = await page.evaluate(async () => {
    const file = await (await navigator.storage.getDirectory()).getFileHandle('trips.csv', { create: true })
    await (await load('download')).saveTo(file, 'Rome')
    return (await file.getFile()).text()
  })
  expect(saved).toBe(text)
})
