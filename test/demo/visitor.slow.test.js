// What a new visitor tries: odd values, odd files, mistakes, links, summaries and tables.
import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { startLoopback } from '../support/loopback.js'
import { lacksBrowser, launchOtherBrowser, OTHER_BROWSERS } from '../support/other-browsers.js'
import {
  accessibilityFaults,
  button,
  count,
  cutNumbers,
  drop,
  dropFolder,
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
import { startDemo } from './site.js'

const PIXEL = 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7'

let demo
let duck
let orders

const ask = async (sql) => (await duck.runAndReadAll(sql)).getRows().map((row) => row.map(String))
const topRow = (page) => page.getByRole('rowheader').first().textContent()

async function fileOf(name, sql) {
  await duck.run(`COPY (${sql}) TO '${join(demo.outDir, name)}'`)
  return readFile(join(demo.outDir, name))
}

async function serve(files) {
  const store = await startLoopback({ files })
  onTestFinished(store.close)
  return store
}

beforeAll(async () => {
  demo = await startDemo()
  duck = await (await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })).connect()
  orders = `'${join(demo.outDir, 'samples/orders.parquet')}'`
})
afterEach(() => demo.closePages())
afterAll(() => demo?.close())

describe('values', () => {
  test('no number is cut, wherever the grid goes and however its columns are dragged', async () => {
    await fileOf(
      'grow.parquet',
      "SELECT i AS id, (i::HUGEINT * i * i * i * i)::DECIMAL(38, 3) AS d, -1 / (i + 1) AS f, 'x' AS s FROM range(1000000) t(i)",
    )
    const page = await demo.visitSettled(`?url=${demo.url}grow.parquet`)
    await goTo(page, '1e6')
    expect((await rowText(page, 1_000_000))[0]).toBe('999999')
    expect(await page.evaluate(cutNumbers)).toEqual([])

    const widthAfterDrag = async (name, by) => {
      const { x, y } = await heading(page, name).locator('.edge').boundingBox()
      await page.mouse.move(x + 4, y + 9)
      await page.mouse.down()
      await page.mouse.move(x + 4 + by, y + 9)
      await page.mouse.up()
      return (await heading(page, name).boundingBox()).width
    }
    expect(await widthAfterDrag('s', 100)).toBe(224)
    expect(await widthAfterDrag('id', -120)).toBeLessThan(100)
    await heading(page, 'id').locator('.name').dblclick()
    await poll(async () => (await rowText(page, 1))[0]).toBe('999999')
    expect(await page.evaluate(cutNumbers)).toEqual([])
  })

  test('a column that is read as another type does not show the bounds of its stored type', async () => {
    await fileOf('zips.parquet', "FROM (VALUES ('9', 1), ('10', 2), ('200', 3)) t(zip, id)")
    const page = await demo.visitSettled(`?url=${demo.url}zips.parquet&type=zip:int32`)
    expect(await page.locator('.columns .fact').allTextContents()).toEqual([
      'int32 · no nulls',
      'int32 · no nulls',
      '1 – 3',
    ])
  })

  test('the detail and the metadata hold all of a value, and show images and geometries', async () => {
    const bound = 'a bound that is far longer than twenty-eight characters'
    const file = await fileOf(
      'rich.parquet',
      `SELECT e'one\\ntwo' AS lines, 0.1::FLOAT AS f, repeat('x', 30000) || 'END' AS long, '${bound}' AS b,
      from_base64('${PIXEL}') AS image, '<svg onload="document.title=1"/>'::BLOB AS markup, 'POLYGON((0 0,2 0,2 1,0 0))'::GEOMETRY AS shape`,
    )
    const page = await demo.visitSettled(undefined, { permissions: ['clipboard-read', 'clipboard-write'] })
    await drop(page, { 'rich.parquet': file })
    await poll(async () => (await rowText(page, 1)).slice(0, 2)).toEqual(['one↵two', '0.1'])
    await tab(page, 'Metadata')
    await poll(() => page.getByRole('tabpanel').textContent()).toContain(bound)

    await page.getByRole('rowheader').first().click()
    const long = page.getByRole('dialog').locator('dd').nth(2)
    await long.getByRole('button', { name: 'Copy' }).click()
    expect(await page.evaluate(() => navigator.clipboard.readText())).toHaveLength(30_003)
    await long.getByRole('button', { name: 'Show all' }).click()
    expect(await long.locator('pre:focus').textContent()).toMatch(/xEND$/)
    await poll(() =>
      page.getByRole('img', { name: 'image', exact: true }).evaluate((image) => image.naturalWidth),
    ).toBe(1)
    expect(await page.getByRole('dialog').locator('img, svg').count()).toBe(2)
    expect(await page.getByRole('dialog').locator('.areas').getAttribute('d')).toMatch(/^M-50.00 25.00L/)
    expect(await accessibilityFaults(page)).toEqual([])
  })
})

describe('no silent loss, and no dead end', () => {
  test('files that differ show their union and say how, and so does their code', async () => {
    const page = await demo.visitSettled()
    const [a, b] = [
      await fileOf('a.parquet', 'SELECT 1 AS id, 2 AS amount'),
      await fileOf('b.parquet', "SELECT 3 AS ID, 4 AS Amount, 'x' AS extra"),
    ]
    for (const files of [
      { 'a.csv': 'id,amount\n1,2\n', 'b.csv': 'ID,Amount,extra\n3,4,x\n' },
      { 'a.parquet': a, 'b.parquet': b },
    ]) {
      await drop(page, files)
      const [first, second] = Object.keys(files)
      await poll(() => page.locator('.differences').textContent()).toMatch(
        `“extra” is missing from ${first}, and is null there. ${second} spells “id” as “ID”.`,
      )
      expect([await rowText(page, 1), await rowText(page, 2)]).toEqual([
        ['1', '2', 'null'],
        ['3', '4', 'x'],
      ])
    }

    await tab(page, 'Code')
    const code = (await page.locator('.code code').textContent())
      .replace(/^import.*/, '')
      .replace('console.table(rows)', 'return rows')
    const picker = {
      files: [new File([a], 'a.parquet'), new File([b], 'b.parquet')],
      addEventListener: (_, picked) => picked(),
    }
    const document = { createElement: () => picker, body: { prepend() {} } }
    const run = new (async () => {}).constructor('document', 'scan', code)
    expect((await run(document, (await import('parquet-fetch')).scan))[1]).toEqual({ id: 3, amount: 4, extra: 'x' })
  })

  test('an error that names an option has a button for it', async () => {
    const page = await demo.visitSettled()
    await drop(page, { 'numbers.csv': '1,2\n3,4\n' })
    await button(page, 'The first row is data').click()
    await poll(() => count(page)).toBe('2 rows')

    await drop(page, {
      'a.parquet': await fileOf('a.parquet', 'SELECT 1 AS zip'),
      'b.parquet': await fileOf('b.parquet', "SELECT 'N1' AS zip"),
    })
    await button(page, 'Read zip as text').click()
    await poll(() => rowText(page, 2)).toEqual(['N1'])

    await drop(page, { 'export.txt': 'name,city\nx,y\n' })
    await button(page, 'Read as CSV').click()
    await poll(() => rowText(page, 1)).toEqual(['x', 'y'])

    await drop(page, { 'odd.log': '192.0.2.1 200\n' })
    await button(page, 'Log format…').click()
    expect(await accessibilityFaults(page)).toEqual([])
    await page.keyboard.type('%h %>s')
    await page.keyboard.press('Enter')
    await poll(() => rowText(page, 1)).toEqual(['192.0.2.1', '200'])
  })

  test('a mistake in the S3 form, in a row number, or a click on a list leaves the view as it is', async () => {
    const page = await demo.visitSettled()
    await heading(page, 'items').locator('.name').click()
    await poll(() => page.locator('.notice').textContent()).toMatch(/“items” is a list<string>, which has no order/)
    await goTo(page, 'last')
    await poll(() => page.locator('.notice').textContent()).toMatch(/500k/)
    await page.getByLabel('Addresses').fill('s3://bucket/a.parquet')
    await page.getByLabel('Endpoint').fill('localhost:9000')
    await page.keyboard.press('Enter')
    await poll(() => page.getByRole('alert').textContent()).toMatch(/^The endpoint is a web address/)
    expect((await rowText(page, 1))[0]).toBe('9100000000000001')
  })

  test('an export says what it changes, outlasts the view, and shows a failure as one', async () => {
    const store = await serve({
      'a.parquet': await fileOf(
        'a.parquet',
        "SELECT i, '+49 30' AS phone, md5(i::TEXT) AS pad FROM range(300000) t(i)",
      ),
    })
    const page = await demo.visitSettled(`?url=${store.url('a.parquet')}&desc=i`)
    await page.getByLabel('Export format').selectOption('csv')
    expect(await page.locator('.caveats').textContent()).toMatch(/leading apostrophe/)
    await page.getByLabel('Raw text').check()
    await button(page, 'Stop sorting by i').click()
    await settled(page)

    store.configure({ onRequest: () => ({ status: 403 }) })
    await button(page, 'Export').click()
    await poll(() => page.getByRole('alert').textContent()).toMatch(/^The export failed, and nothing was saved/)
    await button(page, 'Dismiss').click()
    await poll(() => page.getByRole('alert').count()).toBe(0)

    let release
    const released = new Promise((resolve) => (release = resolve))
    store.configure({ onRequest: () => released })
    const download = page.waitForEvent('download')
    await button(page, 'Export').click()
    // This also replaces the client.
    await page.getByRole('switch').click()
    await page.getByLabel('Sample').selectOption('csv')
    await rowText(page, 1)
    release()
    const lines = (await readFile(await (await download).path(), 'utf8')).split('\n')
    expect([lines.length, lines[1]]).toEqual([300_002, expect.stringMatching(/^0,\+49 30,/)])
  })

  test('a dropped folder opens with its partitions, and Back returns to what was there', async () => {
    const page = await demo.visitSettled('?latency=0&sample=log')
    await mkdir(join(demo.outDir, 'samples/weekly/_temporary'), { recursive: true })
    await writeFile(join(demo.outDir, 'samples/weekly/_temporary/junk'), 'junk')
    await dropFolder(page, join(demo.outDir, 'samples/weekly'))
    await poll(() => count(page)).toMatch(/^287,\d\d\d rows/)
    expect((await rowText(page, 1)).at(-1)).toBe('2025-01-06')
    await dropFolder(page, join(demo.outDir, 'samples/shop'))
    await page.getByLabel('Version').waitFor()
    await page.goBack()
    await poll(() => count(page)).toMatch(/^287,/)
    await drop(page, { 'a.csv': 'a\nx\n', 'README.md': '# About', _SUCCESS: '' })
    await poll(() => count(page)).toBe('1 row')
    await page.goBack()
    await poll(() => count(page)).toMatch(/^287,/)
    await page.goBack()
    await poll(async () => (await rowText(page, 1))[0]).toMatch(/^203\.0\.113\./)
  })
})

describe('state', () => {
  test('a link to s3:// holds the endpoint, the query and the row, and waits for its keys', async () => {
    const store = await serve({ 'bucket/a.parquet': await fileOf('a.parquet', 'FROM range(5000) t(i)') })
    const isGood = ({ headers }) => headers.authorization?.includes('GOODKEY')
    store.configure({
      onRequest: (request) => (request.method === 'OPTIONS' || isGood(request) ? undefined : { status: 403 }),
    })
    const link = `?url=s3://bucket/a.parquet&endpoint=${store.origin}&signed=yes&where=i+>%3D+1000&row=2001`
    const page = await demo.visitSettled(link)
    await page.getByText('A link leaves out keys').waitFor()
    expect(store.log).toEqual([])
    await page.getByLabel('Access key ID').fill('BADKEY')
    await page.getByLabel('Secret access key').fill('SECRET')
    await page.keyboard.press('Enter')
    await poll(() => page.getByRole('alert').textContent()).toContain('ACCESS_DENIED')
    await page.getByLabel('Access key ID').fill('GOODKEY')
    await button(page, 'Open again').click()
    expect(await rowText(page, 2001)).toEqual(['3000'])
    expect(Object.fromEntries(new URL(page.url()).searchParams)).toEqual(Object.fromEntries(new URLSearchParams(link)))

    store.configure({ onRequest: undefined })
    await openAddress(page, `${store.url('bucket/a.parquet')}?X-Amz-Signature=SECRET`)
    await poll(() => count(page)).toBe('5,000 rows')
    await tab(page, 'Code')
    expect(page.url() + (await page.locator('.code').textContent())).not.toContain('SECRET')
  })

  test('ticking columns keeps the row and a typed filter; a hidden sort can be removed', async () => {
    const page = await demo.visitSettled('?latency=0&desc=order_id&row=501')
    await filter(page).fill('country = ‘DE’')
    await page.getByRole('checkbox', { name: 'order_id' }).click()
    await poll(async () => (await rowText(page, 501)).length).toBe(10)
    await button(page, 'None').click()
    await poll(() => rowText(page, 501)).toEqual(['9100000000499500'])
    await button(page, 'All').click()
    await poll(async () => (await rowText(page, 501)).length).toBe(11)
    expect([await topRow(page), await filter(page).inputValue()]).toEqual(['501', 'country = ‘DE’'])
    await button(page, 'Stop sorting by order_id').click()
    await button(page, 'Apply').click()
    await poll(() => count(page)).toBe('100+ rows')
    expect((await rowText(page, 2))[3]).toBe('DE')
    await goTo(page, '50k')
    await rowText(page, 50_000)
    await poll(() => page.url()).toContain('row=49')
    await page.reload()
    expect((await rowText(page, 50_000))[3]).toBe('DE')
  })

  test('a CSV is fetched once, also for a jump to its end; a caption agrees with the figures', async () => {
    const page = await demo.visitSettled('?latency=0&sample=csv')
    await goTo(page, '1m')
    await rowText(page, 20_000)
    await settled(page)
    expect(await page.locator('.figures dd').first().textContent()).toMatch(/ 100%$/)
    const cold = await demo.visitSettled('?latency=0&sample=weekly&story=reload')
    expect(await cold.locator('.stories .note').first().textContent()).toMatch(/had not stored 30 footers/)
  })
})

describe('what the data looks like', () => {
  test('a summary shows its cost first, follows the filter, and filters when clicked or brushed', async () => {
    const page = await demo.visitSettled()
    for (const name of ['country', 'total', 'coupon'])
      await heading(page, name)
        .getByRole('button', { name: /Summarise [\d.]+ [kM]B/ })
        .click()
    const share = async (where, of) =>
      `${(await ask(`SELECT round(100 * count_if(${of}) / count(*))::INT FROM ${orders} WHERE ${where}`))[0]}%`
    await poll(() => heading(page, 'coupon').locator('.null').textContent()).toBe(
      `null${await share('true', 'coupon IS NULL')}`,
    )
    await heading(page, 'country').getByRole('button', { name: /^DE/ }).click()
    await poll(() => heading(page, 'country').locator('.summary').textContent()).toBe('DE100%')
    await settled(page)
    expect(await figure(page, 'Data from cache')).toMatch(/MB$/)
    expect(await page.locator('.byte-map .legend').textContent()).toMatch(/Cached [\d.]+ MB/)

    const { x, y, width } = await heading(page, 'total').getByRole('slider').boundingBox()
    await page.mouse.move(x + width * 0.1, y + 20)
    await page.mouse.down()
    await page.mouse.move(x + width * 0.3, y + 20)
    const [, promised] = /: ([\d,]+ rows)/.exec(await page.locator('.tip').textContent())
    await page.mouse.up()
    await poll(() => filter(page).inputValue()).toMatch(/^country = 'DE' AND total >= \d+ AND total < \d+$/)
    const [[matches]] = await ask(
      `SELECT format('{:,} rows', count(*)) FROM ${orders} WHERE ${await filter(page).inputValue()}`,
    )
    await poll(() => count(page)).toBe(matches)
    expect(promised).toBe(matches)
    expect([await accessibilityFaults(page), await page.evaluate(cutNumbers), page.errors]).toEqual([[], [], []])
  })

  test('the Chart tab loads its library, and draws a line or bars with their code', async () => {
    const page = await demo.visitSettled()
    expect(page.asked.join()).not.toContain('plot')
    await tab(page, 'Chart')
    await page.getByLabel('By', { exact: true }).selectOption('month')
    await poll(() => page.locator('.chart .line path').getAttribute('d')).toMatch(/^M[^L]+(L[^L]+){11}$/)
    await page.getByLabel('Key', { exact: true }).selectOption('payment_ref')
    await page.getByLabel('Measure').selectOption('sum of total')
    await page.getByRole('button', { name: /Draw it, for about [\d.]+ MB/ }).waitFor()
    await page.getByLabel('Key', { exact: true }).selectOption('country')
    const countries = (await ask(`SELECT country FROM ${orders} GROUP BY ALL ORDER BY sum(total) DESC`)).flat()
    await poll(() =>
      page
        .locator('.chart text')
        .allTextContents()
        .then((texts) => texts.slice(0, 10)),
    ).toEqual(countries)
    expect(await page.locator('.chart .code').textContent()).toContain('SELECT country AS key, sum(total) AS value')
  })

  test('a table opens by its address, with its versions and the files that pruning left', async () => {
    const page = await demo.visitSettled(`?url=${demo.url}samples/shop/`)
    await button(page, 'Read as a Delta table').click()
    const rows = async (where) =>
      (await ask(`SELECT format('{:,} rows', count(*)) FROM ${orders} WHERE order_id % 10 = 1 AND ${where}`))[0][0]
    await poll(() => count(page)).toBe(
      await rows("(status <> 'cancelled' OR epoch(placed_at) >= epoch(DATE '2025-04-01'))"),
    )
    await page.getByLabel('Version').selectOption('0')
    await poll(() => count(page)).toBe(await rows("epoch(placed_at) < epoch(DATE '2025-07-01')"))
    await filter(page).fill('month > 4')
    await page.keyboard.press('Enter')
    await page.getByText('Pruning left 2 of 6 files').waitFor()
    expect(page.url()).toContain('format=delta&version=0')
  })

  test('hf:// opens with a token, which the link leaves out', async () => {
    const hub = await serve({
      'datasets/owner/name/resolve/main/a.parquet': await fileOf('a.parquet', 'SELECT 7 AS n'),
    })
    const page = await demo.visitSettled()
    await page.getByLabel('Addresses').fill('hf://datasets/owner/name/a.parquet')
    await page.getByLabel('Endpoint').fill(hub.origin)
    await page.getByLabel('Hugging Face token').fill('hf_SECRET')
    await page.keyboard.press('Enter')
    await poll(() => rowText(page, 1)).toEqual(['7'])
    expect(hub.log.find(({ method }) => method === 'GET').headers.authorization).toBe('Bearer hf_SECRET')
    expect(page.url()).not.toContain('SECRET')
  })
})

describe.each(OTHER_BROWSERS)('in %s', (name) => {
  test.skipIf(lacksBrowser(name))(
    'the page shows rows, summaries, a chart, SQL and a row, and cuts no number',
    async () => {
      const browser = await launchOtherBrowser(name)
      onTestFinished(browser.close)
      const html = await readFile(join(demo.outDir, 'index.html'), 'utf8')
      await writeFile(join(demo.outDir, `${name}.html`), html.replace('</head>', `${browser.script}</head>`))
      const page = await browser.newPage(`${demo.url}${name}.html?latency=0&sample=table&row=20001`)
      const texts = (selector) =>
        page.evaluate((all) => [...document.querySelectorAll(all)].map((one) => one.textContent), selector)
      const click = (selector) => page.evaluate((one) => document.querySelector(one).click(), selector)
      await poll(() => texts('[aria-rowindex="20002"] > *').then((cells) => cells.slice(0, 2).join())).toMatch(
        /^20,001,9100/,
      )
      await poll(async () => (await texts('[aria-label=month] rect')).length).toBe(12)
      expect(await page.evaluate(cutNumbers)).toEqual([])
      await click('.share')
      await poll(() => texts('[aria-label=country] .summary')).toEqual(['DE100%'])
      await click('#tab-Chart')
      await poll(async () => (await texts('.chart .line path')).length).toBe(1)
      await click('#tab-SQL')
      await poll(async () => (await texts('.cm-content')).join()).toContain("WHERE country = 'DE'")
      await click('.sql button')
      await poll(() => page.evaluate(() => location.search)).toContain('sql=')
      await poll(async () => (await texts('.columns .bounds')).length).toBe(0)
      await poll(async () => (await texts('[aria-rowindex="2"] [role=gridcell]'))[2]).toBe('DE')
      await click('[role=rowheader]')
      await poll(async () => (await texts('dialog[open] pre'))[2]).toBe('DE')
      expect(page.errors).toEqual([])
    },
  )
})
