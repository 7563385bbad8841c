// Local files to local files in Node, beside DuckDB-Wasm on the same input. Native DuckDB checks that both wrote the same.

import { execFile } from 'node:child_process'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { DuckDBInstance } from '@duckdb/node-api'
import { scan } from 'parquet-fetch'
import { openStore, write } from 'parquet-fetch/store'
import { root, scratch } from '../paths.js'
import { publishTable } from '../report/tables.js'
import { runJob } from './job.js'
import { median, startPeer, time } from './timing.js'

const TRIPS_ROWS = 3_000_000

/** `copy` has the options of the peer's COPY. It has no JSON built in. */
const JOBS = [
  { name: '`items` as Parquet', from: 'items', to: 'parquet', copy: 'FORMAT parquet' },
  { name: '`events` as Parquet', from: 'events', to: 'parquet', copy: 'FORMAT parquet' },
  {
    name: '`trips` as Parquet in zstd',
    from: 'trips',
    to: 'parquet',
    layout: { compression: 'zstd' },
    copy: 'FORMAT parquet, COMPRESSION zstd',
  },
  { name: '10,000 `items` as Parquet', from: 'items', limit: 10_000, to: 'parquet', copy: 'FORMAT parquet' },
  { name: '`items` as CSV', from: 'items', to: 'csv', copy: 'HEADER' },
  { name: '`trips` as CSV', from: 'trips', to: 'csv', copy: 'HEADER' },
  { name: '`items` as NDJSON', from: 'items', to: 'ndjson' },
  { name: '`items` with a bloom filter', from: 'items', to: 'parquet', layout: { bloomFilters: ['part_id'] } },
  { name: '`trips` in 265 partitions', from: 'trips', to: 'folder', layout: { partitionBy: ['origin'] } },
  {
    name: 'a CSV of 1,000,000 `items`, sorted into Parquet',
    from: 'csv',
    to: 'parquet',
    layout: { sortBy: ['price'] },
    copy: 'FORMAT parquet',
  },
]

export async function publish({ data, runs, jobs = '', small }, results) {
  const folder = scratch('published')
  const store = await openStore(pathToFileURL(folder))
  const [peer, judge] = [await startPeer(), await (await DuckDBInstance.create()).connect()]
  const isWanted = (name) => new RegExp(jobs).test(name)
  const findSource = (name) => (name === 'csv' ? join(folder, 'source.csv') : join(data, `${name}.parquet`))
  /** The count, and the extremes of every column as far as all formats keep them. */
  async function summarise(from) {
    const extremes = ['min', 'max'].map((side) => `try_cast(${side}(COLUMNS(*))::TEXT AS FLOAT)`)
    const [row] = (await judge.runAndReadAll(`SELECT count(*), ${extremes} FROM ${from}`)).getRowsJson()
    return row
      .filter((value) => value !== null)
      .sort()
      .join()
  }

  const rows = []
  for (const { name, from, to, limit, layout, copy } of JOBS.filter((job) => isWanted(job.name))) {
    const source = findSource(from)
    const select = `SELECT * FROM '${source}'${layout?.sortBy ? ` ORDER BY ${layout.sortBy}` : ''}${limit ? ` LIMIT ${limit}` : ''}`
    mkdirSync(folder, { recursive: true })
    if (from === 'csv') await write(store, 'source.csv', scan(findSource('items'), { limit: 1_000_000 }))
    const [ours, theirs] = [[], []]
    for (let run = 0; run < runs; run++) {
      ours.push(await time(() => write(store, `ours-${run}.${to}`, scan(source, { limit }), layout)))
      if (copy) theirs.push(await time(() => peer.query(`COPY (${select}) TO '${folder}/peer-${run}.${to}' (${copy})`)))
    }
    const written = `'${folder}/ours-0.${to}${to === 'folder' ? '/*/*.parquet' : ''}'`
    const expected = await summarise(`(${select})`)
    // NDJSON has decimals as text, whose extremes are others.
    const compared = to === 'ndjson' ? `(SELECT * REPLACE (price::DOUBLE AS price) FROM ${written})` : written
    if ((await summarise(compared)) !== expected) throw new Error(`${name}: the file differs from its source`)
    rows.push({ name, time: median(ours), peer: median(theirs) })
    rmSync(folder, { recursive: true })
  }

  const command = '`convert` of `items`, with the start of Node'
  if (isWanted(command)) {
    const args = [
      join(root, 'dist/cli.js'),
      'convert',
      findSource('items'),
      join(folder, 'command.parquet'),
      '--overwrite',
    ]
    rows.push({ name: command, time: await time(() => promisify(execFile)(process.execPath, args)) })
  }
  for (const copies of small ? [1] : [1, 10]) {
    const name = `${(copies * TRIPS_ROWS).toLocaleString('en')} \`trips\`, sorted by \`total\``
    if (!isWanted(name)) continue
    const source = Array(copies).fill(findSource('trips'))
    const layout = { sortBy: ['total'], overwrite: true }
    rows.push({
      name,
      ...(await runJob('writeScan', { location: pathToFileURL(folder), source, format: 'parquet', layout })),
    })
    const falls = `SELECT count(*), count(*) FILTER (total < before) FROM (SELECT total, lag(total) OVER () AS before FROM '${folder}/export.parquet')`
    const [counts] = (await judge.runAndReadAll(falls)).getRowsJson()
    if (counts.join() !== `${copies * TRIPS_ROWS},0`) throw new Error(`${name}: rows and falls are ${counts}`)
  }
  rmSync(folder, { recursive: true, force: true })
  results.set(['publish'], rows)
  console.log(publishTable(rows))
}
