// Work on bytes that are at hand, beside DuckDB-Wasm and hyparquet: in Node, in Chromium, and under a dashboard's brush.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet'
import { snappyUncompressor } from 'hysnappy'
import { createClient } from 'parquet-fetch'
import { launchChromium } from '../../support/browser.js'
import { runPython } from '../../support/python.js'
import { listJobs, listObjectJobs, SIZES, timeJob } from '../compute/jobs.js'
import { scratch } from '../paths.js'
import { links } from '../race/links.js'
import { profiled } from '../race/profile.js'
import { buildSite } from '../race/site.js'
import { startStore } from '../race/store.js'
import { traceOf } from '../race/trace.js'
import { brushTable, computeTable, mosaicTable } from '../report/compute.js'
import { chooseClient, median, startPeer } from './timing.js'

async function findFile(data, shape, size) {
  if (size === 'large') return `${shape}.parquet`
  const name = `${shape}-${size}.parquet`
  const script = fileURLToPath(new URL('../data/first-rows.py', import.meta.url))
  if (!existsSync(join(data, name)))
    await runPython(script, join(data, `${shape}.parquet`), join(data, name), String(SIZES[size]))
  return name
}

/** The two sides take turns. `run` gives `{ time, answer }`. */
async function compare(name, rounds, run) {
  const [ours, theirs] = [[], []]
  for (let round = 0; round < rounds; round++) {
    ours.push(await run(true))
    theirs.push(await run(false))
  }
  const answers = new Set([...ours, ...theirs].map(({ answer }) => answer))
  if (answers.size > 1) throw new Error(`${name}: the answers differ: ${[...answers].join('; ').slice(0, 1000)}`)
  const middle = (runs, key) => median(runs.map((one) => one[key]))
  const sizes = ours[0].bytes && { bytes: middle(ours, 'bytes'), peerBytes: middle(theirs, 'bytes') }
  return { time: middle(ours, 'time'), peer: middle(theirs, 'time'), stall: middle(ours, 'stall'), ...sizes }
}

async function raceJobs(runtime, { data, runs, jobs = '', kept }, results, run) {
  for (const size of Object.keys(SIZES)) {
    for (const [name, job] of Object.entries({ ...listJobs(size), ...listObjectJobs(size) })) {
      if (!new RegExp(jobs).test(`${size} ${name}`)) continue
      const file = await findFile(data, job.file, size)
      const rounds = size === 'small' ? 3 * runs : runs
      const cell = await compare(name, rounds, (isOurs) => run({ size, name, job, file }, isOurs))
      results.set(['compute', name, `${runtime}, ${size}${kept ? ', kept' : ''}`], cell)
    }
  }
  console.log(computeTable(results.get(['compute'])))
}

export async function compute(options, results) {
  const [client, duckdb] = [createClient(chooseClient(options)), await startPeer()]
  await raceJobs('Node', options, results, ({ job, file }, isOurs) => {
    const path = join(options.data, file)
    const runPeer = async () =>
      job.sql
        ? duckdb.query(job.sql.replace('FROM t', `FROM '${path}'`)).batches
        : parquetReadObjects({
            file: await asyncBufferFromFile(path),
            rowEnd: job.limit,
            compressors: { SNAPPY: snappyUncompressor() },
          })
    return timeJob(job, isOurs ? () => job.ours(client, path) : runPeer)
  })
}

async function withBrowser({ data }, link, work, entry = 'compute.js') {
  const site = scratch('compute-site')
  await buildSite(site, undefined, entry)
  const store = await startStore({ ...links[link], folder: data, site })
  const browser = await launchChromium(['--ignore-certificate-errors'])
  async function openPage() {
    const page = await browser.newPage({ ignoreHTTPSErrors: true })
    await page.goto(store.pageUrl)
    return page
  }
  try {
    await work(openPage, store)
  } finally {
    await browser.close()
    store.close()
  }
}

export const computeInBrowser = (options, results) =>
  withBrowser(options, 'lan', async (openPage, store) => {
    const page = await openPage()
    await raceJobs('Chromium', options, results, ({ size, name, file }, isOurs) => {
      const run = () =>
        page.evaluate((args) => bench.runJob(...args), [size, name, store.url(file), isOurs, chooseClient(options)])
      return options.profile && isOurs ? profiled(page, run) : run()
    })
  })

export const brush = (options, results) =>
  withBrowser(options, 'wan', async (openPage, store) => {
    const row = await compare('brush', options.runs, async (isOurs) => {
      const page = await openPage()
      const args = [isOurs ? 'ours' : 'peer', store.url('trips.parquet')]
      const run = () => page.evaluate((given) => bench.runBrush(...given), args)
      return (options.profile && isOurs ? profiled(page, run) : run()).finally(() => page.close())
    })
    results.set(['brush'], row)
    console.log(brushTable(row))
  })

export function mosaic(options, results) {
  async function race(openPage, store) {
    const row = await compare('mosaic', options.runs, async (isOurs) => {
      await store.takeLog()
      const page = await openPage()
      const args = [isOurs ? 'ours' : 'peer', store.url('trips.parquet')]
      const result = await page.evaluate((given) => bench.visit(...given), args).finally(() => page.close())
      const log = await store.takeLog()
      if (options.trace) console.log(traceOf({ log, ...result }))
      return { ...result, bytes: log.reduce((bytes, { bytesSent }) => bytes + bytesSent, 0) }
    })
    results.set(['mosaic'], row)
    console.log(mosaicTable(row))
  }
  return withBrowser(options, 'home', race, 'mosaic.js')
}
