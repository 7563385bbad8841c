import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { makeScaled } from '../data/make.js'
import { scratch } from '../paths.js'
import { scaleTable } from '../report/tables.js'
import { runJob } from './job.js'

const sources = {
  'rows in a row group': ['events.parquet', 'rows.parquet'],
  columns: ['wide.parquet', 'columns.parquet'],
  'row groups': ['wide.parquet', 'groups.parquet'],
  files: ['parts/', 'parts/'],
}

export async function scale(options, results) {
  const factor = options.small ? 2 : 10
  const folder = scratch(`times-${factor}`)
  await makeScaled(folder, factor)
  const scan = (...path) => runJob('scan', { source: pathToFileURL(join(...path)).href })
  const rows = []
  for (const [name, [base, larger]] of Object.entries(sources)) {
    const row = { name, factor, base: await scan(options.data, base), scaled: await scan(folder, larger) }
    const expected = row.base.rows * (name === 'columns' ? 1 : factor)
    if (row.scaled.rows !== expected) throw new Error(`${larger} gave ${row.scaled.rows} rows of ${expected}`)
    rows.push(row)
  }
  results.set(['scale'], rows)
  console.log(scaleTable(rows))
}
