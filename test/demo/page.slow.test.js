import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest'
import { formatBytes } from '../../demo/src/model/format.ts'
import { startLoopback } from '../support/loopback.js'
import {
  accessibilityFaults,
  button,
  count,
  drop,
  figure,
  filter,
  goTo,
  heading,
  openAddress,
  poll,
  rowText,
  settled,
  tab,
} from './actions.js'
import { SUB_PATH, startDemo } from './site.js'

const MARKUP = '<img src=x onerror="document.title=1">'

let demo
let duck
let orders
let odd

const ask = async (sql) => (await duck.runAndReadAll(sql)).getRows().map((row) => row.map(String))
const bytesSent = () => demo.sampleRequests().reduce((sum, { bytes }) => sum + bytes, 0)

const visit = (search, options) => demo.visitSettled(search, options)

async function expectFiguresOfServer(page) {
  await settled(page)
  expect(await figure(page, 'Requests')).toBe(String(demo.sampleRequests().length))
  expect(await figure(page, 'Fetched')).toBe(formatBytes(bytesSent()))
}

beforeAll(async () => {
  demo = await startDemo()
  duck = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect()
  orders = `'${join(demo.outDir, 'samples/orders.parquet')}'`
  const path = join(demo.outDir, 'odd.parquet')
  await duck.run(`COPY (SELECT '${MARKUP}' AS "<b>name</b>", 9223372036854775807 AS big, 0.10::DECIMAL(38, 20) AS exact,
    '2024-02-29 12:00:00.123456789'::TIMESTAMP_NS AS moment, NULL::INT AS nothing, [{a: 1, b: 'x'}, NULL] AS nested)
    TO '${path}' (KV_METADATA {'<i>key</i>': '${MARKUP}'})`)
  odd = await readFile(path)
})
afterEach(() => demo.closePages())
afterAll(() => demo?.close())

describe('stories', () => {
  test('opens on rows under a sub-path, asks no other host, and shows what the server sent', async () => {
    const page = await visit('')
    const [expected] = await ask(`SELECT order_id, customer, total FROM ${orders} LIMIT 1`)
    const row = await rowText(page, 1)
    expect([row[0], row[2], row[5]]).toEqual(expected)
    expect(await count(page)).toBe('500,000 rows')
    await expectFiguresOfServer(page)
    expect(bytesSent()).toBeLessThan(500_000)
    expect(page.asked.filter((url) => /packed-wasm|\.wasm|plot|editor/.test(url))).toEqual([])
    expect(demo.url).toContain(SUB_PATH)
    expect(page.asked.filter((url) => !url.startsWith(demo.url) && !/^(blob|data):/.test(url))).toEqual([])
    expect(demo.log.filter(({ status }) => status >= 400)).toEqual([])
    expect(page.errors).toEqual([])
  })

  test('a needle costs a small share of the file, and the map and the plan say why', async () => {
    const page = await visit()
    demo.log.length = 0
    await button(page, 'Find a needle').click()
    await poll(() => count(page)).toBe('1 row')
    expect((await rowText(page, 1))[0]).toBe('9100000000337212')
    await expectFiguresOfServer(page)
    expect(bytesSent()).toBeLessThan(2_500_000)

    await page.locator('.bytes').hover({ position: { x: 200, y: 5 } })
    await poll(() => page.locator('.byte-map .readout').textContent()).toMatch(/Row group 1 .*min and max rule it out/)
    // A version check has no place on the map, so the requests are tried in turn.
    const requests = await page.locator('.waterfall ol li').all()
    let turn = 0
    await poll(async () => {
      await requests[turn++ % requests.length].hover()
      await settled(page)
      return page.locator('.bytes path.hovered').count()
    }).toBeGreaterThan(0)
    await tab(page, 'Plan')
    const plan = await page.getByRole('tabpanel').textContent()
    expect(plan).toMatch(/Row groups 0–9.*min and max rule it out.*Row group 10.*the page index rules it out/)
  })

  test('many files open together, and after a reload their footers cost no request', async () => {
    const page = await visit()
    demo.log.length = 0
    await button(page, 'Open 30 files').click()
    await poll(() => count(page)).toMatch(/^287,\d\d\d rows/)
    await expectFiguresOfServer(page)
    expect(new Set(demo.sampleRequests().map(({ path }) => path)).size).toBe(30)
    expect(await figure(page, 'Footers from cache')).toBe('0')
    expect(await page.locator('.waterfall ol li').count()).toBe(demo.sampleRequests().length)

    await Promise.all([page.waitForEvent('load'), button(page, 'Reload from cache').click()])
    expect((await rowText(page, 1)).at(-1)).toBe('2025-01-06')
    expect(await figure(page, 'Footers from cache')).toBe('30')
    const sinceReload = demo.log.slice(demo.log.findLastIndex(({ path }) => path.includes('story=reload')))
    const files = sinceReload.filter(({ path }) => path.includes('/samples/')).map(({ path }) => path)
    expect(new Set(files).size).toBe(1)
  })

  test('the merge switch and the latency slider act on real requests', async () => {
    const page = await visit('?story=needle&where=order_id+%3D+9100000000337212')
    const merged = demo.sampleRequests().length
    demo.log.length = 0
    await page.getByRole('switch').click()
    await expectFiguresOfServer(page)
    expect(demo.sampleRequests().length).toBeGreaterThan(merged)
    expect(await page.locator('.byte-map .legend').textContent()).toContain('Merged gap 0 B')

    // With the page's timers held, a delayed request cannot leave.
    await page.clock.install()
    await page.clock.pauseAt(Date.now() + 60_000)
    demo.log.length = 0
    await page.getByLabel('Added latency').fill('300')
    await new Promise((resolve) => setTimeout(resolve, 600))
    expect(demo.sampleRequests()).toEqual([])
    await page.clock.resume()
    await poll(() => demo.sampleRequests().length).toBeGreaterThan(0)
    expect(page.url()).toContain('latency=300&merge=off')
  })
})

describe('the grid', () => {
  test('a filter is completed, priced, applied, counted and kept in the address', async () => {
    const page = await visit()
    await filter(page).pressSequentially('cou')
    expect(await page.getByRole('listbox').getByRole('option').allTextContents()).toEqual(['country', 'coupon'])
    await page.keyboard.press('Tab')
    await page.keyboard.type("= 'SE' AND placed_at >= '2025-12-01'")
    await poll(() => page.locator('#filter-preview').textContent()).toMatch(
      /about [\d.]+ MB · skips 14 of 16 row groups/,
    )
    await page.keyboard.press('Enter')
    const [[first, matches]] = await ask(
      `SELECT min(order_id), format('{:,}', count(*)) FROM ${orders} WHERE country = 'SE' AND epoch(placed_at) >= epoch(DATE '2025-12-01')`,
    )
    await poll(() => count(page)).toBe(`${matches} rows`)
    await page.reload()
    expect((await rowText(page, 1))[0]).toBe(first)

    await filter(page).fill('totl > 5')
    await page.keyboard.press('Enter')
    expect(await page.getByRole('alert').textContent()).toMatch(/INVALID_QUERY.*total/)
    await button(page, 'Clear the query').click()
    await poll(() => count(page)).toBe('500,000 rows')
  })

  test('hiding a column is answered from cached pages', async () => {
    const page = await visit()
    demo.log.length = 0
    await page.getByRole('checkbox', { name: 'placed_at' }).click()
    await poll(async () => (await rowText(page, 1)).length).toBe(10)
    await expectFiguresOfServer(page)
    expect(demo.sampleRequests()).toEqual([])
    expect(await page.locator('.byte-map .legend').textContent()).toMatch(/Needed 0 B.*Cached [\d.]+ kB/)
    expect(await page.locator('.columns h2').textContent()).toBe('10 of 11 columns')

    await page.goBack()
    await poll(async () => (await rowText(page, 1)).length).toBe(11)
    await poll(() => page.locator('.byte-map .legend').textContent()).toMatch(/Needed 0 B.*Cached [\d.]+ kB/)
  })

  test('a heading sorts up, then down, and Back undoes it', async () => {
    const page = await visit()
    const [[least, most]] = await ask(`SELECT min(total), max(total) FROM ${orders}`)
    await heading(page, 'total').locator('.name').click()
    await poll(async () => (await rowText(page, 1))[5]).toBe(least)
    await heading(page, 'total').locator('.name').click()
    await poll(async () => (await rowText(page, 1))[5]).toBe(most)
    expect(await heading(page, 'total').getAttribute('aria-sort')).toBe('descending')
    expect(await count(page)).toBe('500,000 rows')
    await goTo(page, '500k')
    expect((await rowText(page, 500_000))[5]).toBe(least)
    await page.goBack()
    await poll(async () => (await rowText(page, 1))[5]).toBe(least)
  })

  test('the keyboard moves, jumps to the last row for a few pages of bytes, opens a row and sorts', async () => {
    const page = await visit()
    const grid = page.getByRole('grid')
    const active = async () => page.locator(`#${await grid.getAttribute('aria-activedescendant')}`).textContent()
    await grid.focus()
    await page.keyboard.press('ArrowDown')
    await poll(active).toBe('9100000000000002')
    demo.log.length = 0
    await page.keyboard.press('Control+End')
    await poll(active).toBe('9100000000500000')
    expect(bytesSent()).toBeLessThan(2_500_000)

    await page.keyboard.press('Enter')
    expect(await page.getByRole('dialog').textContent()).toMatch(/Row 500,000.*9100000000500000.*\{\n {2}city: "/s)
    await page.keyboard.press('Escape')
    for (const key of ['Control+Home', 'ArrowUp', 'ArrowRight', 'Enter']) await page.keyboard.press(key)
    await page.locator('[aria-sort=ascending]', { hasText: 'placed_at' }).waitFor()

    await page.getByRole('tab', { name: 'Waterfall' }).press('ArrowLeft')
    await poll(() => page.getByRole('tabpanel').textContent()).toContain("orderBy: { column: 'placed_at'")
  })

  test('a billion rows: go to any, wheel by single rows, drag to the end', async () => {
    const page = await visit('?sample=billion&latency=0')
    expect(await count(page)).toBe('1,000,000,000 rows')
    await goTo(page, '654,321,001')
    expect((await rowText(page, 654_321_001))[0]).toBe('4321000')
    await page.getByRole('grid').hover()
    await page.mouse.wheel(0, 90)
    // On a busy machine Chromium may keep a wheel's scroll from the page until something asks for a frame.
    await poll(() => settled(page).then(() => page.getByRole('rowheader').last().textContent())).toBe('654,321,004')
    await page.getByRole('grid').evaluate((grid) => grid.scrollTo(0, grid.scrollHeight))
    expect((await rowText(page, 1_000_000_000))[0]).toBe('9999999')
    expect(await page.getByRole('row').count()).toBeLessThan(40)
  })
})

describe('input and output', () => {
  test('a dropped file shows exact values, and its markup stays text', async () => {
    const page = await visit()
    await drop(page, { '<u>odd.parquet': odd })
    await poll(() => rowText(page, 1)).toEqual([
      MARKUP,
      '9223372036854775807',
      '0.10000000000000000000',
      '2024-02-29T12:00:00.123456789',
      'null',
      '[{a: 1, b: "x"}, null]',
    ])
    await tab(page, 'Metadata')
    await poll(() => page.getByRole('tabpanel').textContent()).toContain(`<i>key</i>${MARKUP}`)
    await page.getByRole('rowheader').first().click()
    expect(await page.getByRole('dialog').textContent()).toContain('<b>name</b>')
    expect(await page.locator('main img, main u, b:text-is("name"), i:text-is("key")').count()).toBe(0)
  })

  test('CSV and access logs open too', async () => {
    const page = await visit('?sample=csv&latency=0')
    expect((await rowText(page, 1))[0]).toBe('9100000000000001')
    await page.getByLabel('Sample').selectOption('log')
    await poll(async () => (await rowText(page, 1))[0]).toMatch(/^203\.0\.113\./)
    await goTo(page, '999999')
    await rowText(page, 20_000)
    await drop(page, { 'empty.csv': '' })
    await poll(() => count(page)).toBe('0 rows')
  })

  test('the result exports in each format, and an export can be cancelled', async () => {
    const page = await visit('?latency=0&column=order_id&column=total&where=order_id+<=+9100000000000250')
    const expected = await ask(`SELECT order_id, total::DOUBLE FROM ${orders} LIMIT 250`)
    const save = async (format) => {
      await page.getByLabel('Export format').selectOption(format)
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()])
      return download.path()
    }
    for (const [format, reader] of Object.entries({
      parquet: 'read_parquet',
      csv: 'read_csv',
      ndjson: 'read_ndjson',
    })) {
      expect(await ask(`SELECT order_id, total::DOUBLE FROM ${reader}('${await save(format)}')`)).toEqual(expected)
    }
    const { tableFromIPC } = await import('apache-arrow')
    expect(tableFromIPC(await readFile(await save('arrow'))).numRows).toBe(250)
    await page.getByText('Exported 250 rows, 2 of 11 columns').waitFor()

    await page.getByLabel('Sample').selectOption('billion')
    await poll(() => count(page)).toBe('1,000,000,000 rows')
    await button(page, 'Export').click()
    await page.getByText(/Exporting: [1-9]/).waitFor()
    await button(page, 'Cancel').click()
    await page.getByText('Export cancelled').waitFor()
  })

  test('the Code tab is a module that reads the rows on screen', async () => {
    const page = await visit(
      "?latency=0&merge=off&column=order_id&column=customer&desc=order_id&where=country+%3D+'JP'",
    )
    await tab(page, 'Code')
    const path = join(demo.outDir, 'snippet.ts')
    await writeFile(path, await page.locator('.code code').textContent())
    const printed = vi.spyOn(console, 'table').mockImplementation(() => {})
    await import(path)
    const [rows] = printed.mock.lastCall
    printed.mockRestore()
    expect(rows).toHaveLength(100)
    expect(Object.values(rows[4]).map(String)).toEqual(await rowText(page, 5))
  })

  test('a failing address says what to do, and Stop cancels a silent host', async () => {
    const store = await startLoopback({ files: { 'a.parquet': odd, 'b.parquet': odd }, cors: false })
    try {
      const page = await visit(`?url=${store.url('a.parquet')}`)
      expect(JSON.parse(await page.getByRole('alert').locator('pre').textContent())).toMatchObject([
        { AllowedOrigins: [new URL(demo.url).origin], AllowedMethods: ['GET', 'HEAD'] },
      ])
      expect(await accessibilityFaults(page)).toEqual([])

      store.configure({ cors: {} })
      await openAddress(page, store.url('missing.parquet'))
      await poll(() => page.getByRole('alert').textContent()).toMatch(/no such file.*NOT_FOUND.*missing\.parquet/)

      store.configure({ onRequest: () => ({ status: 400 }) })
      await openAddress(page, store.url('a.parquet'))
      await poll(() => page.getByRole('alert').textContent()).toMatch(/NETWORK.*400/)
      expect(await page.getByRole('alert').textContent()).not.toContain('CORS')

      store.configure({ onRequest: (request) => request.closed })
      await openAddress(page, `${store.url('a.parquet')} ${store.url('b.parquet')}`)
      await poll(() => store.active()).toBeGreaterThan(0)
      await button(page, 'Stop').click()
      await poll(() => store.active()).toBe(0)
      store.configure({ onRequest: () => undefined })
      await button(page, 'Run again').click()
      await poll(() => count(page)).toBe('2 rows')
    } finally {
      await store.close()
    }
  })

  test('s3:// requests are signed, and the keys are kept out of the address, storage and code', async () => {
    const store = await startLoopback({ files: { 'bucket/a.parquet': odd } })
    try {
      const page = await visit()
      await page.getByLabel('Addresses').fill('s3://bucket/a.parquet')
      await page.getByLabel('Endpoint').fill(store.origin)
      await page.getByLabel('Access key ID').fill('TESTKEY')
      await page.getByLabel('Secret access key').fill('TESTSECRET')
      await page.keyboard.press('Enter')
      await poll(() => count(page)).toBe('1 row')
      expect(store.log.find(({ method }) => method === 'GET').headers.authorization).toContain('Credential=TESTKEY/')
      await tab(page, 'Code')
      expect(await page.locator('.code').textContent()).toContain(`endpoint: '${store.origin}',`)
      const storage = JSON.stringify(await page.context().storageState({ indexedDB: true }))
      expect(page.url() + storage + (await page.locator('.code').textContent())).not.toMatch(/TESTKEY|TESTSECRET/)
    } finally {
      await store.close()
    }
  })
})

test.each([
  ['light', 1440],
  ['dark', 375],
])('axe finds no fault in the %s theme at %i pixels, and nothing overflows', async (colorScheme, width) => {
  const page = await visit('?latency=0&sample=table', { colorScheme, viewport: { width, height: 900 } })
  for (const name of ['SQL', 'Waterfall', 'Chart', 'Plan', 'Metadata', 'Code']) {
    await tab(page, name)
    await settled(page)
    expect(await accessibilityFaults(page)).toEqual([])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width)
  }
})
