import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { root } from '../paths.js'
import { chartOf } from './chart.js'
import { detailTables, scaleTable, seekableTable, timesTable, workerTables, writeTable } from './tables.js'

/** Fills the blocks between `<!-- name -->` and `<!-- /name -->`. A part with no results keeps what it has. */
export async function report(_options, results) {
  const { machine, browser, race, seekable, write, worker, scale } = results.get()
  const blocks = {
    machine: machine && `Measured on ${[machine, browser].filter(Boolean).join(', ')}.`,
    times: race && `![Query times of the four contenders](benchmarks.svg)\n\n${timesTable(race)}`,
    details: race && detailTables(race),
    seekable: seekable && seekableTable(seekable),
    write: write && writeTable(write),
    worker: worker && workerTables(worker),
    scale: scale && scaleTable(scale),
  }
  const path = join(root, 'docs/benchmarks.md')
  const page = (await readFile(path, 'utf8')).replace(/<!-- (\w+) -->.*?<!-- \/\1 -->/gs, (block, name) =>
    blocks[name] ? `<!-- ${name} -->\n${blocks[name]}\n<!-- /${name} -->` : block,
  )
  await writeFile(path, page)
  if (race) await writeFile(join(root, 'docs/benchmarks.svg'), chartOf(race))
  console.log(
    `Wrote ${Object.keys(blocks)
      .filter((name) => blocks[name])
      .join(', ')} into docs/benchmarks.md`,
  )
}
