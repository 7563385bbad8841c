import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { bundleWorker, OPTIONAL_BINDINGS, startWorker } from '../../../workers/cloudflare/local.js'
import { makeLargeDelta } from '../data/delta.js'
import { scratch } from '../paths.js'
import { childPid, cpuMilliseconds } from '../process-usage.js'
import { startStore } from '../race/store.js'
import { workerTables } from '../report/tables.js'
import { inspect } from './inspector.js'

const WRITE_TOKEN = 'bench'
const SNAPSHOT_MILLISECONDS = 300
/** The process's CPU clock is coarse, so a cheap request is repeated for this long. */
const REPEAT_MILLISECONDS = 500

const project = { columns: 'country,amount,i1' }
const BY_COUNTRY =
  'SELECT country, count(*), avg(amount), count(DISTINCT i1), max(url) FROM read_parquet($files) GROUP BY ALL'
const TOP_URLS = 'SELECT url, sum(amount) AS total FROM read_parquet($files) GROUP BY ALL ORDER BY total DESC LIMIT 10'
const requests = {
  '`/schema`': ['schema'],
  '`/count`, from the footer': ['count'],
  '`/page`, 100 rows of 2 columns': ['page', { columns: 'id,i0', offset: 8600, limit: 100 }],
  '`/page`, 100 rows of 22 columns': ['page', { limit: 100 }],
  '`/page`, the top 100 by a float': ['page', { ...project, orderBy: 'amount desc' }],
  '`/count` of `amount > 100`': ['count', { where: 'amount > 100' }],
  '`/aggregate`, a sum for each of 200 keys': [
    'aggregate',
    { groupBy: '["country"]', select: '{"a":{"$sum":"amount"}}' },
  ],
  '`/sql`, the top 10 of 100,000 text keys': ['sql', { query: TOP_URLS }],
  '`/scan`, 3 columns as Arrow': ['scan', { ...project, format: 'arrow' }],
  '`/scan`, 3 columns as NDJSON': ['scan', project],
  '`/scan`, the whole file as Arrow': ['scan', { format: 'arrow' }],
  '`/export`, 3 columns as Parquet': ['export', { ...project, target: 'out.parquet', overwrite: true }],
}
const crowds = {
  '5 clients stream the whole file as Arrow': Array(5).fill(['scan', { format: 'arrow' }]),
  '5 clients stream 200,000 rows as NDJSON': Array(5).fill(['scan', { limit: 200_000 }]),
  '1 export of the whole file as Parquet': [['export', { target: 'out.parquet', overwrite: true }]],
  '4 queries of 100,000 text keys, over 4 shards each': Array(4).fill(['sql', { query: TOP_URLS, shards: 4 }]),
  '40 clients ask for the schema of a 6 MB footer': Array(40).fill(['schema', { source: 'large-footer.parquet' }]),
  'one row of 1,000 columns with 160 kB pages': [['page', { source: 'many-columns.parquet', limit: 1 }]],
  '4 pages at once of a Delta table of 100,000 files': Array(4).fill([
    'page',
    { source: 'large-delta/', format: 'delta' },
  ]),
  'a Worker of your own sorts 1,000,000 rows of 2 columns': [['sorted', { columns: 'id,amount' }]],
  'a Worker of your own sorts 1,000,000 rows of 22 columns': [['sorted']],
}
const SHARD_COUNTS = [1, 4, 16]
/** The shards read `events.parquet` this many times over. */
const COPIES = 8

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
  const [events, small] = ['events.parquet', 'events-small.parquet'].map((name) => join(folder, name))
  if (!existsSync(small)) await sql.run('COPY (FROM read_parquet($events) LIMIT 10000) TO $small', { events, small })
  if (!existsSync(join(folder, 'large-delta'))) await makeLargeDelta(sql, join(folder, 'large-delta'), 100_000)
  database.closeSync()
}

/** Gives the size of the response, or undefined if the Worker refuses it as too large. */
async function send(origin, route, parameters) {
  const headers = { authorization: `Bearer ${WRITE_TOKEN}`, 'accept-encoding': 'identity' }
  const response = await (route === 'export'
    ? fetch(`${origin}/export`, { method: 'POST', headers, body: JSON.stringify(parameters) })
    : fetch(`${origin}/${route}?${new URLSearchParams(parameters)}`, { headers }))
  // A Worker whose memory is taken asks to be tried again.
  if (response.status === 503)
    return response.text().then(() => sleep(1000).then(() => send(origin, route, parameters)))
  if (response.status === 413) return response.text().then(() => undefined)
  if (!response.ok) throw new Error(await response.text())
  let bytes = 0
  for await (const chunk of response.body) {
    if (Buffer.from(chunk.subarray(-40)).includes('response is incomplete')) throw new Error(`/${route} failed midway`)
    bytes += chunk.length
  }
  return bytes
}

const readCpu = () => cpuMilliseconds(childPid('workerd'))

async function cpuOf(request) {
  const [before, began] = [readCpu(), performance.now()]
  let count = 0
  let bytes
  for (; performance.now() - began < REPEAT_MILLISECONDS; count++) bytes = await request()
  return { bytes, cpu: (readCpu() - before) / count }
}

async function peakOf(miniflare, work) {
  const inspector = await inspect(miniflare)
  const total = ({ wasm, buffers, heap }) => wasm + buffers + heap
  let peak = await inspector.liveBytes()
  let answers
  const done = work().then((all) => (answers = all))
  while (!(await Promise.race([done, sleep(SNAPSHOT_MILLISECONDS)]))) {
    // An isolate that has gone idle may never answer.
    const sizes = await Promise.race([inspector.liveBytes(), done.then(() => peak)])
    if (total(sizes) > total(peak)) peak = sizes
  }
  inspector.close()
  return { ...peak, refused: answers.includes(undefined) }
}

/** Lets the shards run one at a time, so that the process's CPU time meanwhile is that of one shard. */
function createMeter() {
  const shards = []
  let turn = Promise.resolve()
  let end
  async function handle(request) {
    if (request.method === 'POST') end(await request.json())
    else await new Promise((begin) => (turn = turn.then(() => measure(begin))))
    return new Response('')
  }
  async function measure(begin) {
    const before = readCpu()
    begin()
    const sizes = await new Promise((resolve) => (end = resolve))
    shards.push({ ...sizes, cpu: readCpu() - before })
  }
  return { shards, handle }
}

export async function worker(options, results) {
  const bundle = await bundleWorker(scratch('worker'), fileURLToPath(new URL('worker-entry.js', import.meta.url)))
  // Miniflare's R2 runs inside workerd, where its work would count as the Worker's.
  const store = await startStore({ folder: options.data })
  const common = options.small && { limit: 100_000 }
  await makeAwkwardFiles(options.data)

  async function inFreshWorker(work, bindings) {
    const { miniflare, close } = await startWorker(bundle, {
      ...bindings,
      bindings: { WRITE_TOKEN, ALLOWED_URLS: store.url('') },
      inspectorPort: 0,
      unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
      handleRuntimeStdio: (stdout, stderr) => [stdout.resume(), stderr.pipe(process.stderr)],
    })
    try {
      const { origin } = await miniflare.unsafeGetDirectURL()
      function ask([route, { source = 'events.parquet', copies = 1, ...parameters } = {}]) {
        const files = Array.from({ length: copies }, (_, copy) => `${store.url(source)}?copy=${copy}`)
        const from = route === 'sql' ? { params: JSON.stringify({ files }) } : { ...common, source: store.url(source) }
        return send(origin, route, { ...from, ...parameters })
      }
      return await work(ask, miniflare)
    } finally {
      await close()
    }
  }

  const { durableObjects } = OPTIONAL_BINDINGS

  async function timeRequests(ask) {
    const rows = []
    for (const [name, [route, parameters]] of Object.entries(requests)) {
      const askSmall = () => ask([route, { ...parameters, source: 'events-small.parquet' }])
      await askSmall()
      rows.push({ name, small: (await cpuOf(askSmall)).cpu, ...(await cpuOf(() => ask([route, parameters]))) })
    }
    return rows
  }

  async function weighCrowds() {
    const rows = []
    for (const [name, crowd] of Object.entries(crowds)) {
      const weigh = (ask, miniflare) => peakOf(miniflare, () => Promise.all(crowd.map(ask)))
      rows.push({ name, ...(await inFreshWorker(weigh, { durableObjects })) })
    }
    return rows
  }

  async function timeShards(ask, meter) {
    const rows = []
    await ask(['sql', { query: BY_COUNTRY, shards: 1 }])
    for (const count of SHARD_COUNTS) {
      meter.shards.length = 0
      const before = readCpu()
      await ask(['sql', { query: BY_COUNTRY, shards: count, copies: COPIES }])
      const merging = readCpu() - before - meter.shards.reduce((total, { cpu }) => total + cpu, 0)
      rows.push({ count, merging, shards: [...meter.shards] })
    }
    return rows
  }

  const meter = createMeter()
  const sections = {
    requests: () => inFreshWorker(timeRequests),
    streaming: weighCrowds,
    shards: () =>
      inFreshWorker((ask) => timeShards(ask, meter), { durableObjects, serviceBindings: { METER: meter.handle } }),
  }
  try {
    for (const [name, measure] of Object.entries(sections)) {
      if (new RegExp(options.jobs ?? '').test(name)) results.set(['worker', name], await measure())
    }
  } finally {
    store.close()
  }
  console.log(workerTables(results.get(['worker'])))
}
