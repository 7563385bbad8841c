import { execFileSync } from 'node:child_process'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { root } from '../paths.js'
import { chartOf } from './chart.js'
import { brushTable, computeTable, mosaicTable } from './compute.js'
import { icebergTables } from './iceberg.js'
import { raceRows, raceTables } from './race-tables.js'
import { sqlTable } from './sql.js'
import { OURS } from './standing.js'
import { formatsTable, memoryTable, publishTable, workerTables } from './tables.js'

const DATA_FILE = 'docs/benchmarks.json'
const PAGES = ['README.md', 'docs/benchmarks.md']

/** Puts the results into the data file, and from there fills the pages' blocks between `<!-- name -->` and `<!-- /name -->`. */
export async function report(_options, results) {
  const published = await publish(results.get())
  const { machine, browser, race, compute, brush, sql, formats, worker, memory, tables } = published
  const blocks = {
    machine: `Measured on ${[machine, browser].filter(Boolean).join(', ')}. ${runsOf(race)}`,
    ...raceTables(race),
    compute: compute && computeTable(compute),
    brush: brush && brushTable(brush),
    mosaic: published.mosaic && mosaicTable(published.mosaic),
    sql: sql && sqlTable(sql),
    formats: formats && formatsTable(formats),
    publish: published.publish && publishTable(published.publish),
    worker: worker && workerTables(worker),
    tables: tables && icebergTables(tables),
    memory: memory && memoryTable(memory),
  }
  for (const name of PAGES) {
    const page = (await readFile(join(root, name), 'utf8')).replace(/<!-- (\w+) -->.*?<!-- \/\1 -->/gs, (block, key) =>
      blocks[key] ? `<!-- ${key} -->\n${blocks[key]}\n<!-- /${key} -->` : block,
    )
    await writeFile(join(root, name), page)
  }
  await writeFile(join(root, 'docs/benchmarks.svg'), chartOf(race))
  console.log(`Wrote ${DATA_FILE}, docs/benchmarks.svg and the tables of ${PAGES.join(' and ')}`)
}

function runsOf(race) {
  const runs = Math.min(
    ...raceRows(race)
      .filter(({ target }) => target)
      .map(({ cells }) => cells[OURS]?.times.length ?? Infinity),
  )
  return runs === 1 ? 'Each time of the race is a single run.' : `Each time of the race is the median of ${runs} runs.`
}

/** A part, or a row of the race, that has no new results keeps its published ones. */
async function publish({ race = {}, ...parts }) {
  const all = { ...JSON.parse(await readFile(join(root, DATA_FILE), 'utf8')), ...parts }
  for (const { link, name } of raceRows(race)) all.race[link] = { ...all.race[link], [name]: race[link][name] }
  await writeFile(join(root, DATA_FILE), JSON.stringify(all))
  execFileSync(process.execPath, ['node_modules/@biomejs/biome/bin/biome', 'format', '--write', DATA_FILE], {
    cwd: root,
  })
  return all
}
