import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { DuckDBInstance } from '@duckdb/node-api'
import { bundleWorker, startWorker } from '../../../workers/cloudflare/local.js'
import { makeLargeDelta } from '../data/delta.js'
import { scratch } from '../paths.js'
import { childPid, cpuMilliseconds } from '../process-usage.js'
import { startStore } from '../race/store.js'
import { workerTables } from '../report/tables.js'
import { inspect } from './inspector.js'

const WRITE_TOKEN = 'bench'
const SNAPSHOT_MILLISECONDS = 300
/** The process's CPU clock is coarse, so a cheap request is repeated for this long. */
const REPEAT_MILLISECONDS = 1000

const project = { columns: 'country,amount,i1' }
const requests = {
  '`/schema`': ['schema'],
  '`/count`, from the footer': ['count'],
  '`/page`, 100 rows of 2 columns': ['page', { columns: 'id,i0', offset: 860_000, limit: 100 }],
  '`/page`, 100 rows of 22 columns': ['page', { limit: 100 }],
  '`/count` of `amount > 100`': ['count', { where: 'amount > 100' }],
  '`/scan`, 3 columns as Arrow': ['scan', { ...project, format: 'arrow' }],
  '`/scan`, 3 columns as NDJSON': ['scan', project],
  '`/scan`, the whole file as Arrow': ['scan', { format: 'arrow' }],
}
const crowds = {
  '5 clients stream the whole file as Arrow': Array(5).fill(['scan', { format: 'arrow' }]),
  '5 clients stream 200,000 rows as NDJSON': Array(5).fill(['scan', { limit: 200_000 }]),
  '1 export of the whole file as Parquet': [['export', { target: 'out.parquet', overwrite: true }]],
  '40 clients ask for the schema of a 6 MB footer': Array(40).fill(['schema', { source: 'large-footer.parquet' }]),
  'one row of 1,000 columns with 160 kB pages': [['page', { source: 'many-columns.parquet', limit: 1 }]],
  '4 pages at once of a Delta table of 100,000 files': Array(4).fill([
    'page',
    { source: 'large-delta/', format: 'delta' },
  ]),
}

const columnsOf = (count, value) => Array.from({ length: count }, (_, at) => `${value(at)} AS c${at}`)
const AWKWARD_FILES = {
  'large-footer.parquet': `(SELECT ${columnsOf(200, (at) => `i // 2048 + ${at}`)} FROM range(${2048 * 280}) t(i)) TO $path (ROW_GROUP_SIZE 2048)`,
  'many-columns.parquet': `(SELECT ${columnsOf(1000, (at) => `hash(i * 1000 + ${at})`)} FROM range(20000) t(i)) TO $path`,
}

async function makeAwkwardFiles(folder) {
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const sql = await database.connect()
  for (const [name, copy] of Object.entries(AWKWARD_FILES)) {
    if (!existsSync(join(folder, name))) await sql.run(`COPY ${copy}`, { path: join(folder, name) })
  }
  if (!existsSync(join(folder, 'large-delta'))) await makeLargeDelta(sql, join(folder, 'large-delta'), 100_000)
  database.closeSync()
}

/** Gives the size of the response. */
async function send(origin, route, parameters) {
  const headers = { authorization: `Bearer ${WRITE_TOKEN}`, 'accept-encoding': 'identity' }
  const response = await (route === 'export'
    ? fetch(`${origin}/export`, { method: 'POST', headers, body: JSON.stringify(parameters) })
    : fetch(`${origin}/${route}?${new URLSearchParams(parameters)}`, { headers }))
  // A Worker whose memory is taken asks to be tried again.
  if (response.status === 503)
    return response.text().then(() => sleep(1000).then(() => send(origin, route, parameters)))
  if (!response.ok) throw new Error(await response.text())
  let bytes = 0
  for await (const chunk of response.body) {
    if (Buffer.from(chunk.subarray(-40)).includes('response is incomplete')) throw new Error(`/${route} failed midway`)
    bytes += chunk.length
  }
  return bytes
}

async function cpuOf(request) {
  const pid = childPid('workerd')
  const [before, began] = [cpuMilliseconds(pid), performance.now()]
  let count = 0
  let bytes
  for (; performance.now() - began < REPEAT_MILLISECONDS; count++) bytes = await request()
  return { bytes, cpu: pid && (cpuMilliseconds(pid) - before) / count }
}

async function peakOf(miniflare, work) {
  const inspector = await inspect(miniflare)
  const total = ({ wasm, buffers, heap }) => wasm + buffers + heap
  let peak = await inspector.liveBytes()
  const done = work().then(() => true)
  while (!(await Promise.race([done, sleep(SNAPSHOT_MILLISECONDS)]))) {
    // An isolate that has gone idle may never answer.
    const sizes = await Promise.race([inspector.liveBytes(), done.then(() => peak)])
    if (total(sizes) > total(peak)) peak = sizes
  }
  inspector.close()
  return peak
}

export async function worker(options, results) {
  const bundle = await bundleWorker(scratch('worker'))
  // Miniflare's R2 runs inside workerd, where its work would count as the Worker's.
  const store = await startStore({ folder: options.data })
  const common = options.small && { limit: 100_000 }
  await makeAwkwardFiles(options.data)

  async function inFreshWorker(work) {
    const { miniflare, close } = await startWorker(bundle, {
      bindings: { WRITE_TOKEN, ALLOWED_URLS: store.url('') },
      inspectorPort: 0,
      unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
      handleRuntimeStdio: (stdout, stderr) => [stdout.resume(), stderr.pipe(process.stderr)],
    })
    try {
      const { origin } = await miniflare.unsafeGetDirectURL()
      const ask = ([route, { source = 'events.parquet', ...parameters } = {}]) =>
        send(origin, route, { ...common, ...parameters, source: store.url(source) })
      await work(ask, miniflare)
    } finally {
      await close()
    }
  }

  const result = { requests: [], streaming: [] }
  try {
    await inFreshWorker(async (ask) => {
      await ask(['page', { limit: 100 }])
      for (const [name, request] of Object.entries(requests)) {
        result.requests.push({ name, ...(await cpuOf(() => ask(request))) })
      }
    })
    for (const [name, crowd] of Object.entries(crowds)) {
      await inFreshWorker(async (ask, miniflare) => {
        result.streaming.push({ name, ...(await peakOf(miniflare, () => Promise.all(crowd.map(ask)))) })
      })
    }
  } finally {
    store.close()
  }
  results.set(['worker'], result)
  console.log(workerTables(result))
}
