import { rm } from 'node:fs/promises'
import { launchChromium } from '../../support/browser.js'
import { scratch } from '../paths.js'
import { megabytes, whole } from '../report/format.js'
import { CONTENDERS, standing } from '../report/standing.js'
import { workloads } from '../workloads.js'
import { expectedAnswer, neededBytes } from './expected.js'
import { floorOf, links } from './links.js'
import { runOnce } from './run.js'
import { buildSite } from './site.js'
import { startStore } from './store.js'
import { traceOf } from './trace.js'

/** A run this long is not repeated. */
const LONG_RUN = 8000

function pick(kind, known, wanted = known) {
  const unknown = wanted.find((name) => !known.includes(name))
  if (unknown) throw new Error(`No ${kind} is called ${unknown}. There are: ${known.join(', ')}.`)
  return wanted
}

function rowsOf(options) {
  const names = pick('workload', Object.keys(workloads), options.workloads)
  const rows = pick('link', Object.keys(links), options.links).flatMap((link) => names.map((name) => ({ link, name })))
  return options.headline ? rows.filter(({ link, name }) => link in workloads[name].target) : rows
}

/** The run with the median time, and every run's time. */
async function measure(browser, entry, expected, { runs, headline, trace }) {
  const results = []
  const count = headline && entry.contender === 'duckdb-wasm' ? 1 : runs
  while (results.length < count && !(results[0]?.time > LONG_RUN)) {
    const result = await runOnce(browser, entry)
    if (result.rows !== expected.rows || result.sum !== expected.sum) {
      throw new Error(`wrong answer: ${result.rows} rows, sum ${result.sum}; expected ${JSON.stringify(expected)}`)
    }
    results.push(result)
  }
  const times = results.map(({ time }) => time)
  const median = results.sort((a, b) => a.time - b.time)[results.length >> 1]
  if (trace) console.log(traceOf(median))
  const { time, firstRows, requests, bytes, stall, memory } = median
  return { time, times, firstRows, requests, bytes, stall, memory }
}

function describe({ time, times, firstRows, requests, bytes, stall, memory }) {
  return (
    `${whole(time).padStart(6)} ms (${times.map(whole).join(' ')}), first rows ${whole(firstRows)}, ` +
    `${requests} requests, ${megabytes(bytes)} MB, stall ${whole(stall)}, peak ${megabytes(memory)} MB`
  )
}

/** Saves after every cell, and leaves DuckDB-Wasm, much the slowest, until last: a race cut short still counts. */
export async function race(options, results) {
  const rows = rowsOf(options)
  const contenders = pick('contender', Object.keys(CONTENDERS), options.contenders)
  const rounds = [false, true].map((last) => contenders.filter((name) => (name === 'duckdb-wasm') === last))
  const site = scratch(`site-${process.pid}`)
  await buildSite(site)
  const browser = await launchChromium(['--ignore-certificate-errors'])
  const stores = {}
  try {
    results.set(['browser'], `Chromium ${browser.version()}`)
    for (const round of rounds.filter((names) => names.length > 0)) {
      for (const { link, name } of rows) {
        stores[link] ??= await startStore({ ...links[link], folder: options.data, site })
        await raceRow(browser, { link, name, store: stores[link], contenders: round }, options, results)
      }
    }
  } finally {
    await browser.close()
    for (const store of Object.values(stores)) store.close()
    await rm(site, { recursive: true })
  }
}

async function raceRow(browser, { link, name, store, contenders }, options, results) {
  const workload = workloads[name]
  const key = ['race', link, name]
  const expected = await expectedAnswer(workload, options.data)
  const needed = await neededBytes(workload, options.data)
  const floor = floorOf(link, workload, needed)
  results.set([...key, 'needed'], needed)
  results.set([...key, 'floor'], floor)
  console.log(`${link} ${name}: needs ${megabytes(needed)} MB, floor ${whole(floor)} ms`)
  for (const contender of contenders) {
    let cell
    try {
      cell = await measure(browser, { store, contender, workload, client: options.client }, expected, options)
      console.log(`  ${contender.padEnd(14)}${describe(cell)}`)
    } catch (error) {
      console.error(`  ${contender.padEnd(14)}FAILED: ${error.message}`)
      process.exitCode = 1
    }
    results.set([...key, 'cells', contender], cell)
  }
  const { peer, ratio } = standing(results.get(key))
  if (ratio) console.log(`  ${ratio.toFixed(2)} times as fast as ${peer}; target ${workload.target[link] ?? 'none'}`)
}
