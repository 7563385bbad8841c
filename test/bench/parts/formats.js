// Reads local CSV, NDJSON, log and Arrow files in Node, each beside the usual way to do so. Both sides add up one column.

import { createReadStream, existsSync, readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { tableFromIPC } from 'apache-arrow'
import { scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { formatsTable } from '../report/tables.js'
import { median, startPeer, time } from './timing.js'

const LOG_LINE = /^(\S+) (\S+) (\S+) \[([^\]]+)\] "((\S+) (\S+) (\S+))" (\d+) (\d+) "([^"]*)" "([^"]*)"$/
const [DUCKDB, READLINE] = ['DuckDB-Wasm 1.28', '`readline` and `JSON.parse`']

const JOBS = [
  { name: '1,000,000 `items` as CSV', file: 'items-1000000.csv', column: 'part_id', peerName: DUCKDB },
  { name: '1,000,000 `trips` as CSV', file: 'trips-1000000.csv', column: 'origin', peerName: DUCKDB },
  { name: 'one column of that', file: 'trips-1000000.csv', column: 'origin', alone: true, peerName: DUCKDB },
  { name: '10,000 `items` as CSV', file: 'items-10000.csv', column: 'part_id', peerName: DUCKDB },
  { name: '300,000 `items` as NDJSON', file: 'items-300000.ndjson', column: 'part_id', peerName: READLINE },
  { name: '10,000 `items` as NDJSON', file: 'items-10000.ndjson', column: 'part_id', peerName: READLINE },
  {
    name: '500,000 lines of an access log',
    file: 'access-500000.log',
    column: 'bytes',
    peerName: '`readline` and a RegExp',
  },
  {
    name: '1,000,000 `trips` as Arrow',
    file: 'trips-1000000.arrows',
    column: 'origin',
    peerName: 'apache-arrow, which checks nothing',
  },
]

function makeLogLine(n) {
  const [, day, month, year, clock] = new Date(1.7e12 + n * 700).toUTCString().split(' ')
  const request = `"GET /shop/${(n * 7919) % 100_000}?page=${n % 9} HTTP/1.1" ${n % 50 ? 200 : 404} ${(n * 31) % 90_000}`
  return `10.${n % 251}.${n % 13}.7 - - [${day}/${month}/${year}:${clock} +0000] ${request} "https://example.org/" "Mozilla/5.0 (X11; Linux x86_64; rv:${n % 99}.0) Firefox/130.0"\n`
}

function parseLogLine(line) {
  const [, host, ident, user, time, request, method, url, protocol, status, bytes, referer, agent] = LOG_LINE.exec(line)
  const texts = { host, ident, user, request, method, url, protocol, referer, agent }
  return { texts, time: Date.parse(time.replace(':', ' ')), status: Number(status), bytes: Number(bytes) }
}

async function makeFile(data, file) {
  const [shape, rows, extension] = file.split(/[-.]/)
  if (extension === 'log')
    return writeFile(join(data, file), Array.from({ length: rows }, (_, n) => makeLogLine(n)).join(''))
  const source = scan(join(data, `${shape}.parquet`), { limit: Number(rows) })
  await write(await openStore(pathToFileURL(data)), file, source, extension === 'arrows' ? { format: 'arrow' } : {})
}

async function addUp(batches, column) {
  let total = 0
  for await (const batch of batches) for (const value of batch.getChild(column).toArray()) total += Number(value)
  return total
}

async function addUpLines(path, readValue) {
  let total = 0
  const lines = createInterface({ input: createReadStream(path), crlfDelay: Infinity })
  lines.on('line', (line) => {
    total += readValue(line)
  })
  await new Promise((resolve) => lines.on('close', resolve))
  return total
}

export async function formats({ data, runs, jobs = '' }, results) {
  const duckdb = await startPeer()
  const peers = {
    csv: (path, { column, alone }) =>
      addUp(duckdb.query(`SELECT ${alone ? column : '*'} FROM '${path}'`).batches, column),
    ndjson: (path, { column }) => addUpLines(path, (line) => JSON.parse(line)[column]),
    log: (path) => addUpLines(path, (line) => parseLogLine(line).bytes),
    arrows: (path, { column }) => addUp(tableFromIPC(readFileSync(path)).batches, column),
  }
  const rows = []
  for (const job of JOBS.filter(({ name }) => new RegExp(jobs).test(name))) {
    const { name, file, column, alone, peerName } = job
    const path = join(data, file)
    if (!existsSync(path)) await makeFile(data, file)
    const [ours, theirs, totals] = [[], [], new Set()]
    for (let run = 0; run < runs; run++) {
      ours.push(await time(async () => totals.add(await addUp(scan(path, alone && { columns: [column] }), column))))
      theirs.push(await time(async () => totals.add(await peers[file.split('.')[1]](path, job))))
    }
    if (totals.size !== 1) throw new Error(`${name}: the totals differ: ${[...totals]}`)
    rows.push({ name, peerName, time: median(ours), peer: median(theirs) })
  }
  results.set(['formats'], rows)
  console.log(formatsTable(rows))
}
