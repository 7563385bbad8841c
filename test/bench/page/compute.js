// Runs in the page: the jobs of ../compute/, by the library and by its peers.

import { parquetReadObjects } from 'hyparquet'
import { snappyUncompressor } from 'hysnappy'
import { createClient } from 'parquet-fetch'
import { CHARTS, MOVES } from '../compute/brush.js'
import { listJobs, listObjectJobs, timeJob } from '../compute/jobs.js'
import { start as startDuckDb } from './duckdb-wasm.js'
import { watchStalls } from './stalls.js'

const files = new Map()
let client
let peer

/** The library reads a `Blob`, as it would a dropped file. The peers get the bytes in their own memory. */
async function loadFile(url) {
  const { database } = peer
  const bytes = await (await fetch(url)).arrayBuffer()
  const name = `${files.size}.parquet`
  await database.registerFileBuffer(name, new Uint8Array(bytes.slice(0)))
  files.set(url, { name, bytes, blob: new Blob([bytes]) })
}

async function runJob(size, name, url, isOurs, options) {
  client ??= createClient(options)
  peer ??= await startDuckDb({}).then(async ({ database }) => ({ database, connection: await database.connect() }))
  if (!files.has(url)) await loadFile(url)
  const job = { ...listJobs(size), ...listObjectJobs(size) }[name]
  const file = files.get(url)
  const runPeer = () =>
    job.sql
      ? peer.connection.send(job.sql.replace('FROM t', `FROM '${file.name}'`))
      : parquetReadObjects({ file: file.bytes, rowEnd: job.limit, compressors: { SNAPPY: snappyUncompressor() } })
  return timeJob(job, isOurs ? () => job.ours(client, file.blob) : runPeer, watchStalls)
}

const dashboards = {
  async ours(url) {
    const dataset = await createClient().open(url)
    return ({ key }, range) => {
      const where = range && { total: { $gte: range[0], $lt: range[1] } }
      return dataset.aggregate({ where, groupBy: [key], select: { n: { $count: '*' } } }).toTable()
    }
  },
  async peer(url) {
    const connection = await (await import('./duckdb-table.js')).loadTable(url)
    return ({ sql }, range) => {
      const where = range ? `WHERE total >= ${range[0]} AND total < ${range[1]}` : ''
      return connection.query(`SELECT ${sql} AS key, count(*) AS n FROM t ${where} GROUP BY 1 ORDER BY 1`)
    }
  },
}

/** Shows the first view, which is not timed, and then times each move. */
async function runBrush(contender, url) {
  const query = await dashboards[contender](url)
  const draw = (range) => Promise.all(CHARTS.map((chart) => query(chart, range)))
  await draw()
  const longestStall = watchStalls()
  const [times, answers] = [[], []]
  for (const range of MOVES) {
    const began = performance.now()
    const tables = await draw(range)
    times.push(performance.now() - began)
    answers.push(tables.map((table) => table.getChild('n').toArray().join()))
  }
  return {
    time: times.reduce((sum, time) => sum + time) / times.length,
    stall: longestStall(),
    answer: answers.join('/'),
  }
}

globalThis.bench = { runJob, runBrush }
