// A tab's private memory in Chromium. No driver is attached, since DevTools keeps every response.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { findChromium, QUIET } from '../../support/chromium.js'
import { servePackage } from '../../support/site.js'
import { privateBytes, rendererPids } from '../process-usage.js'
import { startStore } from '../race/store.js'

const SAMPLE_MILLISECONDS = 5
const TIMEOUT_MILLISECONDS = 120_000

// Each query runs in the page, and gives the number of rows that it has seen.
const cases = {
  'a tab: all of `events`, each batch dropped': {
    rows: 1_000_000,
    query: async ({ scan }, folder) => {
      let rows = 0
      for await (const batch of scan(`${folder}events.parquet`)) rows += batch.numRows
      return rows
    },
  },
  'a tab: the top 100 of `events`': {
    rows: 100,
    query: async ({ scan }, folder) => {
      const options = { orderBy: { column: 'score', direction: 'desc' }, limit: 100 }
      return (await scan(`${folder}events.parquet`, options).toTable()).numRows
    },
  },
  'a tab: a million groups of `events`': {
    rows: 1_000_000,
    query: async ({ aggregate }, folder) => {
      const options = { groupBy: ['id'], select: { rows: { $count: '*' }, total: { $sum: 'amount' } } }
      return (await aggregate(`${folder}events.parquet`, options).toTable()).numRows
    },
  },
  'a tab: 100 sorted rows of `items` from row 1,000,000': {
    rows: 100,
    query: async ({ scan }, folder) => {
      const options = { orderBy: { column: 'price' }, offset: 1_000_000, limit: 100 }
      return (await scan(`${folder}items.parquet`, options).toTable()).numRows
    },
  },
}

/** The page tells of each step by asking for a path. */
const writePageScript = (query, folder, clientOptions) => `<script type="module">
  import { createClient } from 'parquet-fetch'
  await new Promise((resolve) => setTimeout(resolve, 500))
  await fetch('/started')
  await new Promise((resolve) => setTimeout(resolve, 100))
  const rows = await (${query})(createClient(${JSON.stringify(clientOptions)}), '${folder}').catch(String)
  await fetch('/ended/' + encodeURIComponent(rows))
</script>`

async function measureGrowth(site) {
  const profile = await mkdtemp(join(tmpdir(), 'parquet-fetch-'))
  const args = [...QUIET, '--headless', '--no-sandbox', `--user-data-dir=${profile}`, site.origin]
  const browser = spawn(findChromium(), args, { stdio: 'ignore' })
  const deadline = Date.now() + TIMEOUT_MILLISECONDS
  async function awaitReport(prefix, sample = () => {}) {
    for (; Date.now() < deadline; await sleep(SAMPLE_MILLISECONDS)) {
      sample()
      const path = site.requests.find((path) => path.startsWith(prefix))
      if (path) return decodeURIComponent(path.slice(prefix.length))
    }
    throw new Error(`The page never asked for ${prefix}`)
  }
  try {
    await awaitReport('/started')
    const pids = rendererPids(browser.pid)
    const measure = () => pids.reduce((bytes, pid) => bytes + privateBytes(pid), 0)
    const before = measure()
    let peak = before
    const answer = await awaitReport('/ended/', () => {
      peak = Math.max(peak, measure())
    })
    return { answer, bytes: peak - before }
  } finally {
    browser.kill()
    await once(browser, 'exit')
    await rm(profile, { recursive: true, force: true, maxRetries: 10 })
  }
}

/** Gives rows for the table of memory. Linux only. */
export async function measureTabs({ data, client = {} }, names = Object.keys(cases)) {
  const store = await startStore({ folder: data })
  const results = []
  try {
    for (const name of names) {
      const { query, rows } = cases[name]
      const site = await servePackage({ head: writePageScript(query, store.url(''), client) })
      const { answer, bytes } = await measureGrowth(site).finally(site.close)
      if (Number(answer) !== rows) throw new Error(`${name} gave ${answer}`)
      results.push({ name, measure: 'private', bytes })
    }
  } finally {
    store.close()
  }
  return results
}
