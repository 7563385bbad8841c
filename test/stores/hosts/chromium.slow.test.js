import { afterAll, beforeAll, expect } from 'vitest'
import { startBrowser } from '../../support/browser.js'
import { describeHosts } from './table.js'
import { visit } from './visit.js'

let site
let page

beforeAll(async () => {
  site = await startBrowser()
  page = await site.newPage()
  await page.addScriptTag({
    content: `window.visit = async (options) => (${visit})(await load('parquet-fetch'), options)`,
  })
})

afterAll(async () => {
  await site.close()
  expect(page.errors).toEqual([])
})

describeHosts((options) => page.evaluate((given) => window.visit(given), options), { browser: true })
