import { deepStrictEqual } from 'node:assert'
import { existsSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { IcebergWriter, int64 } from '../../sources/iceberg-writer.js'
import { launchChromium } from '../../support/browser.js'
import { lacksPyiceberg, runPyiceberg } from '../../support/pyiceberg.js'
import { scratch } from '../paths.js'
import { expectedAnswer } from '../race/expected.js'
import { links } from '../race/links.js'
import { runOnce } from '../race/run.js'
import { buildSite } from '../race/site.js'
import { startStore } from '../race/store.js'
import { traceOf } from '../race/trace.js'
import { icebergTables } from '../report/iceberg.js'
import { OURS } from '../report/standing.js'
import { timeDeletes } from './deletes.js'
import { runJob } from './job.js'

const FOLDER = 'iceberg/events/'
const PLANNED = { manifests: 100, files: 1000, columns: 20, rows: 1000 }

/** icebird has no filters: one id would cost it the full scan. */
const WORKLOADS = {
  'all rows': { contenders: [OURS, 'icebird'] },
  'first 100 rows': { limit: 100, contenders: [OURS, 'icebird'] },
  'one id': { ids: [1_234_567], contenders: [OURS] },
}

export async function tables(options, results) {
  const isWanted = (name) => new RegExp(options.jobs ?? '').test(name)
  if (isWanted('race') && !lacksPyiceberg()) await race(options, results)
  if (isWanted('planning')) results.set(['tables', 'planning'], await plan(options))
  if (isWanted('deletes')) results.set(['tables', 'deletes'], await timeDeletes(options))
  console.log(icebergTables(results.get(['tables'])))
}

async function race(options, results) {
  const folder = join(options.data, FOLDER)
  if (!existsSync(join(folder, 'metadata/version-hint.text'))) {
    await rm(folder, { recursive: true, force: true })
    await runPyiceberg(new URL('../data/iceberg.py', import.meta.url), folder)
  }
  const site = scratch('site')
  await buildSite(site)
  const browser = await launchChromium(['--ignore-certificate-errors'])
  const store = await startStore({ ...links.wan, folder: options.data, site })
  try {
    for (const [name, { contenders, ...query }] of Object.entries(WORKLOADS)) {
      const workload = { ...query, files: [FOLDER], format: 'iceberg', check: 'id' }
      const expected = await expectedAnswer({ ...workload, files: [`${FOLDER}data/*/*.parquet`] }, options.data)
      for (const contender of contenders.filter((one) => options.contenders?.includes(one) ?? true)) {
        const runs = []
        while (runs.length < options.runs) runs.push(await runOnce(browser, { store, contender, workload }))
        // A table has no order of its own, so any 100 rows will do.
        for (const { answer } of runs)
          deepStrictEqual(answer, { ...expected, sum: query.limit ? answer.sum : expected.sum })
        const median = runs.toSorted((a, b) => a.time - b.time)[runs.length >> 1]
        if (options.trace) console.log(traceOf(median))
        results.set(['tables', 'race', name, contender], summarise(median))
      }
    }
  } finally {
    await browser.close()
    store.close()
  }
}

function summarise({ time, requests, bytes, memory, log }) {
  const dataFiles = new Set(log.map(({ path }) => path).filter((path) => path.startsWith(`${FOLDER}data/`))).size
  return {
    time,
    requests,
    bytes,
    memory,
    dataFiles,
    roundTrips: roundTrips(log.filter(({ path }) => path.startsWith(FOLDER))),
  }
}

/** The longest chain of requests in which each starts after the last has ended. */
function roundTrips(log) {
  let [count, end] = [0, Number.NEGATIVE_INFINITY]
  for (const { startedAt, endedAt } of log.toSorted((a, b) => a.endedAt - b.endedAt)) {
    if (startedAt >= end) [count, end] = [count + 1, endedAt]
  }
  return count
}

/** Counts that metadata answers, so the data files need not exist. */
async function plan({ data }) {
  const folder = join(data, 'iceberg/planned/')
  if (!existsSync(join(folder, 'metadata/version-hint.text'))) await writePlanned(folder)
  const total = PLANNED.manifests * PLANNED.files * PLANNED.rows
  const table = pathToFileURL(folder).href
  const counts = { 'no filter': [undefined, total], 'a filter on bounds': [{ c1: { $gte: total / 2 } }, total / 2] }
  const rows = []
  for (const [name, [where, expected]] of Object.entries(counts)) {
    const { rows: counted, ...usage } = await runJob('count', { table, where })
    deepStrictEqual(counted, expected)
    rows.push({ name, ...usage })
  }
  return rows
}

async function writePlanned(folder) {
  const { manifests, files, columns, rows } = PLANNED
  const ids = Array.from({ length: columns }, (_, at) => at + 1)
  const table = new IcebergWriter({
    schema: [...ids.map((id) => [id, `c${id}`, 'long']), [99, 'day', 'date']],
    spec: [[99, 'identity', 'int']],
  })
  const entryOf = (number) => {
    const bounds = [int64(number * rows), int64(number * rows + rows - 1)]
    const stated = { rows, partition: [Math.floor(number / 100)], file_size_in_bytes: 2 ** 27 }
    return table.add(Buffer.of(), { ...stated, bounds: Object.fromEntries(ids.map((id) => [id, bounds])) })
  }
  for (let at = 0; at < manifests; at++)
    table.commit(Array.from({ length: files }, (_, file) => entryOf(at * files + file)))
  for (const [path, bytes] of Object.entries(table.files)
    .filter(([name]) => name.startsWith('metadata/'))
    .reverse()) {
    await mkdir(dirname(join(folder, path)), { recursive: true })
    await writeFile(join(folder, path), bytes)
  }
}
