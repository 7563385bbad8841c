// What the page says must be so: its costs, its address, its headings and its charts. Then SQL, and linked headings.
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import {
  accessibilityFaults,
  button,
  count,
  drop,
  dropFolder,
  filter,
  goTo,
  heading,
  openAddress,
  poll,
  rowText,
  settled,
  tab,
} from './actions.js'
import { startDemo } from './site.js'

const PIXEL = "from_base64('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7')"

let demo
let duck

const ask = async (sql) => (await duck.runAndReadAll(sql)).getRows().map((row) => row.map(String))
const sample = (name) => `'${join(demo.outDir, 'samples', name)}'`
const link = (params) => `?${new URLSearchParams({ latency: 0, ...params })}`
const editor = (page) => page.getByRole('textbox', { name: 'SQL' })
const alertText = (page) => page.getByRole('alert').textContent()

/** Writes a file into the site, and gives its address. */
async function publish(name, sql, options = '') {
  await duck.run(`COPY (${sql}) TO '${join(demo.outDir, name)}' ${options}`)
  return demo.url + name
}

async function serve(files) {
  const store = await startLoopback({ files })
  onTestFinished(store.close)
  return store
}

async function applyFilter(page, where) {
  await filter(page).fill(where)
  await button(page, 'Apply').click()
  await settled(page)
}

/** Runs the Code tab's module, and gives the rows that it prints. */
async function runSnippet(page) {
  await tab(page, 'Code')
  const path = join(demo.outDir, `snippet-${Math.random()}.ts`)
  await writeFile(path, await page.locator('.code code').textContent())
  const printed = vi.spyOn(console, 'table').mockImplementation(() => {})
  onTestFinished(() => printed.mockRestore())
  await import(path)
  return printed.mock.lastCall[0]
}

beforeAll(async () => {
  demo = await startDemo()
  duck = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect()
})
afterEach(() => demo.closePages())
afterAll(() => demo?.close())

describe('costs', () => {
  const NOISY = `SELECT hash(i) % 200 AS small, hash(i, 1) AS a, md5(i::TEXT) AS pad, hash(i, 2) AS b, hash(i, 3) / 7 AS c
    FROM range(600000) t(i)`
  const takeSent = () =>
    demo.log.splice(0).reduce((sum, { path, bytes }) => sum + (path.includes('/assets/') ? 0 : bytes || 0), 0)

  function readBytes(text) {
    const [, number, unit] = /([\d.]+) ([kM]?)B/.exec(text)
    return number * { '': 1, k: 1e3, M: 1e6 }[unit]
  }

  async function expectCostOfClick(page, control) {
    await settled(page)
    const stated = readBytes(await control.textContent())
    takeSent()
    await control.click()
    await settled(page)
    const sent = takeSent()
    expect(Math.abs(sent - stated), `${stated} stated, ${sent} sent`).toBeLessThan(0.15 * stated + 100_000)
  }

  test('every stated cost is about what the server then sends, and little is sent without a click', async () => {
    const url = await publish('noisy.parquet', NOISY, '(ROW_GROUP_SIZE 10000)')
    const page = await demo.visitSettled(link({ url }))
    expect(takeSent()).toBeLessThan(4.5e6)
    await expectCostOfClick(page, heading(page, 'small').getByRole('button'))
    await expectCostOfClick(page, heading(page, 'a').getByRole('button'))
    await tab(page, 'Chart')
    await expectCostOfClick(page, page.getByRole('button', { name: /^Draw it/ }))
    await expectCostOfClick(page, page.getByRole('button', { name: /^Summarise all/ }))

    const other = await demo.visitSettled(link({ url, column: 'small' }))
    expect(takeSent()).toBeLessThan(4.5e6)
    await filter(other).fill('b % 7 = 1')
    await other.getByText(/^All matches cost/).waitFor()
    const stated = readBytes(await other.locator('#filter-preview').textContent())
    await other.keyboard.press('Enter')
    await settled(other)
    const unasked = takeSent()
    expect(unasked).toBeLessThan(4.5e6)
    await Promise.all([other.waitForEvent('download'), button(other, 'Export').click()])
    expect(Math.abs(unasked + takeSent() - stated)).toBeLessThan(0.25 * stated)
  })

  test('matches that cost much to count are counted on a click', async () => {
    const url = await publish('noisy.parquet', NOISY, '(ROW_GROUP_SIZE 10000)')
    const page = await demo.visitSettled(link({ url, where: 'b % 7 = 1' }))
    await button(page, 'Count all').click()
    const [[matches]] = (await duck.runAndReadAll(`SELECT count(*) FROM (${NOISY}) WHERE b % 7 = 1`)).getRows()
    await poll(() => count(page)).toBe(`${matches.toLocaleString('en-US')} rows`)
  })

  test('a CSV’s summaries fetch it once, and a column that the first file lacks is not free', async () => {
    const page = await demo.visitSettled(link({ url: await publish('noisy.csv', `${NOISY} LIMIT 200000`) }))
    await expectCostOfClick(page, page.getByRole('button', { name: /^Summarise all/ }))
    const urls = [await publish('one.parquet', 'SELECT 1::UBIGINT AS small'), await publish('two.parquet', NOISY)]
    await openAddress(page, urls.join(' '))
    await poll(() => count(page)).toBe('600,001 rows')
    await expectCostOfClick(page, heading(page, 'b').getByRole('button'))
  })

  test.each(['story=summaries', 'story=dashboard&sample=rides'])('no byte comes twice in ?%s', async (story) => {
    const page = await demo.visitSettled(`?latency=0&${story}`)
    await poll(() => page.locator('.summary .ask, .summary .waiting').count()).toBe(0)
    await settled(page)
    expect(await page.locator('.figures dd').first().textContent()).toMatch(/ (9\d(\.\d)?|>99.9|100)%$/)
    expect([await accessibilityFaults(page), page.errors]).toEqual([[], []])
  })
})

describe('the address and the link', () => {
  test('the box and the slider follow Back, and a typed address is the one that opens', async () => {
    const [a, b] = [
      await publish('a.csv', "SELECT 'A' AS x, 1 AS n"),
      await publish('b.csv', "SELECT 'B' AS x, 2 AS n"),
    ]
    const page = await demo.visitSettled()
    const [box, slider] = [page.getByLabel('Addresses'), page.getByLabel('Added latency')]
    await slider.fill('50')
    await poll(() => page.url()).toContain('latency=50')
    await page.goBack()
    await poll(() => slider.inputValue()).toBe('0')
    for (const url of [a, b]) {
      await openAddress(page, url)
      await settled(page)
    }
    await page.goBack()
    await poll(async () => [await box.inputValue(), (await rowText(page, 1))[0]]).toEqual([a, 'A'])

    await box.fill(b)
    await button(page, 'Options').click()
    await button(page, 'Open with these').click()
    await poll(async () => (await rowText(page, 1))[0]).toBe('B')
    await openAddress(page, `${a}.missing`)
    await page.getByRole('alert').waitFor()
    await box.fill(a)
    await button(page, 'Open again').click()
    await poll(async () => (await rowText(page, 1))[0]).toBe('A')
  })

  test('a query that chooses the file stays, and a signature goes with a word', async () => {
    const url = await publish('get', 'SELECT 1 AS n', '(FORMAT parquet)')
    const page = await demo.visitSettled(undefined, { permissions: ['clipboard-read', 'clipboard-write'] })
    await openAddress(page, `${url}?file=a.parquet ${url}?file=b.parquet`)
    await poll(() => count(page)).toBe('2 rows')
    await page.reload()
    await tab(page, 'Metadata')
    await poll(() => page.getByLabel('File', { exact: true }).locator('option').allTextContents()).toEqual([
      'get?file=a.parquet',
      'get?file=b.parquet',
    ])
    expect(await runSnippet(page)).toEqual([{ n: 1 }, { n: 1 }])

    await openAddress(page, `${url}?file=a.parquet&sig=SECRET`)
    await poll(() => count(page)).toBe('1 row')
    await button(page, 'Share').click()
    await page.getByText('The link leaves out keys and signatures').waitFor()
    const shared = new URL(await page.evaluate(() => navigator.clipboard.readText()))
    expect(shared.searchParams.get('url')).toBe(`${url}?file=a.parquet`)
  })

  test('keys inside an s3:// address are used, and shown nowhere', async () => {
    const store = await serve({ 'bucket/a.csv': Buffer.from('n\n1\n') })
    const page = await demo.visitSettled()
    await page.getByLabel('Addresses').fill('s3://TESTKEY:TEST/SECRET@bucket/a.csv')
    await page.getByLabel('Endpoint').fill(store.origin)
    await page.keyboard.press('Enter')
    await poll(() => count(page)).toBe('1 row')
    expect(store.log.find(({ method }) => method === 'GET').headers.authorization).toContain('Credential=TESTKEY/')
    expect(page.url() + (await page.getByLabel('Addresses').inputValue())).not.toContain('TEST')
  })

  test('a link to a thousand columns is short, and reloads', async () => {
    const columns = Array.from({ length: 1000 }, (_, at) => `${at} AS a_rather_long_name_${at}`)
    const page = await demo.visitSettled(link({ url: await publish('wide.parquet', `SELECT ${columns}`) }))
    await button(page, 'All').click()
    await poll(() => page.url()).toContain('columns=1-1000')
    await page.reload()
    await poll(() => page.locator('.columns h2').textContent()).toBe('1,000 columns')
  })
})

describe('nothing hidden or altered', () => {
  test('a dropped folder keeps a key that one file lacks', async () => {
    await mkdir(join(demo.outDir, 'ragged/year=2024'), { recursive: true })
    await publish('ragged/year=2024/a.parquet', 'SELECT 1 AS n')
    await publish('ragged/z.parquet', 'SELECT 2 AS n')
    for (const name of ['README.md', '_SUCCESS']) await writeFile(join(demo.outDir, 'ragged', name), 'words')
    const page = await demo.visitSettled()
    await dropFolder(page, join(demo.outDir, 'ragged'))
    await poll(() => count(page)).toBe('2 rows')
    expect([await rowText(page, 1), await rowText(page, 2)]).toEqual([
      ['1', '2024'],
      ['2', 'null'],
    ])
  })

  test('a bad geometry spoils only its cell, JSON keeps its digits, and a list shows its images', async () => {
    const geo = '{"version":"1.1.0","primary_column":"g","columns":{"g":{"encoding":"WKB","geometry_types":[]}}}'
    const url = await publish(
      'mixed.parquet',
      `SELECT g, '{"x":0.12345678901234567890}'::JSON AS j, [${PIXEL}, ${PIXEL}] AS images, repeat('long text ', 12) AS t
      FROM (VALUES (st_aswkb('POINT(1 2)'::GEOMETRY)), ('bad'::BLOB)) v(g)`,
      `(KV_METADATA {geo: '${geo}'})`,
    )
    const page = await demo.visitSettled(link({ url }))
    expect((await rowText(page, 1)).slice(0, 2)).toEqual([
      '{type: "Point", coordinates: [1, 2]}',
      '{"x":0.12345678901234567890}',
    ])
    expect((await rowText(page, 2))[0]).toBe('0x626164')
    expect(await runSnippet(page)).toMatchObject([{ g: { type: 'Point' } }, {}])
    await page.getByRole('rowheader').last().click()
    await poll(() => page.getByRole('dialog').locator('img').count()).toBe(2)
    await page.keyboard.press('Escape')
    await heading(page, 't').locator('.edge').dblclick()
    await poll(() =>
      page
        .getByRole('gridcell')
        .last()
        .evaluate((cell) => cell.scrollWidth - cell.clientWidth),
    ).toBe(0)
    await page.getByRole('grid').evaluate((grid) => grid.scrollTo(30, 0))
    await poll(() =>
      page
        .getByRole('rowheader')
        .first()
        .evaluate((cell) => getComputedStyle(cell, '::after').content),
    ).toContain('…')
  })

  test('headings and charts name the values that they cannot draw', async () => {
    const url = await publish(
      'odd.parquet',
      `SELECT CASE i WHEN 0 THEN 'nan' WHEN 1 THEN 'inf' ELSE i / 1000 END::DOUBLE AS f, 9100000000000001 + i AS big,
        CASE i WHEN 0 THEN DATE '9999-12-31' ELSE DATE '2024-01-01' + (i % 20)::INT END AS day,
        CASE WHEN i = 0 THEN 'x' WHEN i < 3 THEN 'null' WHEN i < 4 THEN NULL ELSE 'most' END AS t FROM range(1000) t(i)`,
    )
    const page = await demo.visitSettled(link({ url }))
    const shares = (name) => heading(page, name).locator('.share').allTextContents()
    expect([await shares('f'), await shares('day'), await shares('t')]).toEqual([
      ['NaN', '∞'],
      ['≥90000.1%'],
      ['most99.6%', '"null"0.2%', 'null0.1%'],
    ])
    expect(await heading(page, 'day').locator('rect').count()).toBe(20)

    await tab(page, 'Chart')
    await page.getByLabel('Key', { exact: true }).selectOption('t')
    await page.getByLabel('Measure').selectOption('least of f')
    await poll(() => page.locator('figcaption').textContent()).toMatch(/^The value for x is NaN/)
    await poll(() => page.locator('.drawing text').allTextContents()).toEqual(
      expect.arrayContaining(['null', '"null"', '0.002']),
    )

    await heading(page, 'big').getByRole('slider').focus()
    for (const key of ['ArrowRight', 'Shift+ArrowRight', 'Enter']) await page.keyboard.press(key)
    await poll(() => filter(page).inputValue()).toBe('big >= 9100000000000050 AND big < 9100000000000150')
    await poll(() => count(page)).toBe('100 rows')
  })

  test('a row just past those seen is reached, and the plan names every file that is left', async () => {
    const page = await demo.visitSettled(
      link({ sample: 'weekly', where: "week >= '2025-07' AND length(customer) > 3" }),
    )
    await goTo(page, '108')
    await poll(() => page.getByRole('grid').getAttribute('aria-activedescendant')).toBe('cell-107-0')
    await tab(page, 'Plan')
    await poll(async () => (await page.getByRole('tabpanel').textContent()).match(/week=2025-07-\d\d/g)).toHaveLength(4)
  })
})

describe('no dead end', () => {
  test('an error names only what the page can do, and clearing a query keeps the columns', async () => {
    const store = await serve({})
    const page = await demo.visitSettled(link({ column: 'total', where: 'total = ' }))
    await button(page, 'Clear the query').click()
    expect(await rowText(page, 1)).toHaveLength(1)
    for (const status of [401, 403, 503]) {
      store.configure({ onRequest: ({ method }) => (method === 'OPTIONS' ? undefined : { status }) })
      await page.getByLabel('Addresses').fill(`s3://bucket/folder-${status}/`)
      await page.getByLabel('Endpoint').fill(store.origin)
      await page.keyboard.press('Enter')
      await poll(() => alertText(page)).toContain(`folder-${status}`)
      expect(await alertText(page)).not.toMatch(/stores|headers|credentials`|io\.retries|Read as/)
    }
  })

  test('a summary that failed can be tried again', async () => {
    await publish('a.parquet', 'SELECT hash(i) AS n FROM range(800000) t(i)')
    const store = await serve({ 'a.parquet': await readFile(join(demo.outDir, 'a.parquet')) })
    const page = await demo.visitSettled(link({ url: store.url('a.parquet') }))
    store.configure({ onRequest: () => ({ status: 403 }) })
    await heading(page, 'n').getByRole('button').click()
    await page.getByRole('button', { name: /^Try again/ }).waitFor()
    store.configure({ onRequest: undefined })
    await page.getByRole('button', { name: /^Try again/ }).click()
    await heading(page, 'n').getByRole('slider').waitFor()
  })
})

describe('SQL and linked headings', () => {
  test('a statement is completed, marked, run, linked, filtered, exported and given as code', async () => {
    const page = await demo.visitSettled()
    await tab(page, 'SQL')
    await editor(page).fill('')
    await page.keyboard.type('SELECT countr')
    await page.getByRole('option', { name: 'country' }).click()
    await page.keyboard.type(', median(totl) AS typical FROM data GROUP BY ALL ORDER BY 2, 1;')
    await poll(() => page.locator('.cm-lintRange-error').allTextContents()).toEqual(['totl'])
    const text = (await editor(page).textContent()).replace('totl', 'total')
    await editor(page).fill(text)
    await page.keyboard.press('Control+Enter')
    const expected = await ask(text.replace('data', sample('orders.parquet')))
    await poll(() => rowText(page, 10)).toEqual(expected[9])
    await poll(() => page.locator('.byte-map .legend').textContent()).toMatch(/Needed [\d.]+ MB/)
    expect(new URL(page.url()).searchParams.get('sql')).toBe(text)
    expect(await accessibilityFaults(page)).toEqual([])

    await page.reload()
    await heading(page, 'country').getByRole('button', { name: /^BR/ }).click()
    await poll(() => count(page)).toBe('1 row')
    const row = expected.find(([country]) => country === 'BR')
    expect((await runSnippet(page)).map(Object.values)).toEqual([row])
    await page.getByLabel('Export format').selectOption('csv')
    const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export').click()])
    expect(await readFile(await download.path(), 'utf8')).toBe(`country,typical\n${row}\n`)
    await tab(page, 'Chart')
    await poll(() => page.locator('.drawing text').allTextContents()).toContain('BR')

    for (const statement of ['DESCRIBE data', 'EXPLAIN FROM data -- why']) {
      await editor(page).fill(statement)
      await button(page, 'Run').click()
      await poll(async () => (await rowText(page, 1))[0]).toBe(statement[0] === 'D' ? 'order_id' : 'physical_plan')
    }
    await tab(page, 'Rows')
    await poll(() => count(page)).toBe('500,000 rows')
    expect(page.errors).toEqual([])
  })

  test('SQL from a link reads only `data` until the visitor agrees', async () => {
    const store = await serve({ 'a.csv': Buffer.from('n\n7\n') })
    const page = await demo.visitSettled(link({ sql: `FROM '${store.url('a.csv')}'` }))
    await button(page, 'Run').click()
    await settled(page)
    expect(store.log).toEqual([])
    await button(page, 'Let it read other addresses').click()
    expect(await rowText(page, 1)).toEqual(['7'])
    await drop(page, { 'b.csv': 'm\n8\n' })
    await poll(() => rowText(page, 1)).toEqual(['8'])
  })

  test('a brush redraws the other headings while it moves, and each condition is a chip', async () => {
    const page = await demo.visitSettled(link({ sample: 'rides', story: 'dashboard' }))
    await poll(() => page.locator('.dashboard figcaption').allTextContents()).toEqual(
      Array(4).fill(expect.stringMatching(/^[\d.]+ m?s, [\d.]+ [kM]?B fetched/)),
    )
    await applyFilter(page, 'hour(pickup) < 6')
    const top = () => heading(page, 'zone').locator('.share').first().getAttribute('title')
    const before = await top()
    const { x, y, width } = await heading(page, 'km').getByRole('slider').boundingBox()
    await page.mouse.move(x + width * 0.3, y + 20)
    await page.mouse.down()
    await page.mouse.move(x + width * 0.6, y + 20, { steps: 4 })
    const [from, to] = (await page.locator('.tip').textContent()).split(/ to |:/)
    const range = `km >= ${from} AND km < ${to}`
    const [[brushed]] = await ask(`SELECT format('{}: {:,} rows', zone, count(*)) FROM ${sample('rides.parquet')}
      WHERE hour(pickup) < 6 AND ${range} GROUP BY zone ORDER BY count(*) DESC LIMIT 1`)
    await poll(top).toContain(brushed)
    expect(await heading(page, 'fare').locator('.brushed rect').count()).toBeGreaterThan(0)
    expect(await filter(page).inputValue()).toBe('hour(pickup) < 6')
    await page.mouse.up()
    await poll(() => page.locator('.conditions code').allTextContents()).toEqual(['hour(pickup) < 6', range])
    await button(page, `Remove ${range}`).click()
    await poll(top).toBe(before)
  })
})
