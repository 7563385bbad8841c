// The same rows as tables with each kind of delete. One row in twenty is deleted, at random places.

import { existsSync } from 'node:fs'
import { mkdir, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { runnerImport } from 'vite'

const IS_DELETED = 'hash(range) % 20 = 0'
const COLUMNS = { id: 'long', kind: 'string', amount: 'double' }
const IDS = {
  data: '{id: 1, kind: 2, amount: 3}',
  keys: '{id: 1}',
  positions: '{file_path: 2147483546, pos: 2147483545}',
}

/** The tests' writers import TypeScript, which Node 20 cannot load by itself. */
const load = async (path) => (await runnerImport(fileURLToPath(new URL(path, import.meta.url)))).module

/** Below `folder`: `none/`, `positions/` and `keys/` in Iceberg, and `vectors/` in Delta. */
export async function makeTablesWithDeletes(folder, fileCount, fileRows) {
  if (existsSync(folder)) return
  const [{ IcebergWriter }, { DeltaWriter }, { query, writtenByDuckDb }] = await Promise.all(
    ['../../sources/iceberg-writer.js', '../../sources/delta-writer.js', '../../formats/parquet/duckdb.ts'].map(load),
  )
  const schema = Object.entries(COLUMNS).map(([name, type], at) => [at + 1, name, type])
  const [none, positions, keys] = [0, 1, 2].map(() => new IcebergWriter({ schema }))
  const vectors = new DeltaWriter(COLUMNS, { features: ['deletionVectors'] })
  const write = (select, ids) => writtenByDuckDb(select, `, FIELD_IDS ${ids}`)
  for (let file = 0; file < fileCount; file++) {
    const [name, first] = [`data/${file}.parquet`, file * fileRows]
    const all = `range(${first}, ${first + fileRows})`
    const rows = `SELECT range AS id, 'kind ' || hash(range + 1) % 50 AS kind, (hash(range + 2) % 50000) / 100 AS amount FROM ${all}`
    const places = `range - ${first} AS pos FROM ${all} WHERE ${IS_DELETED}`
    const deleted = (await query(`SELECT ${places}`)).map(({ pos }) => Number(pos))
    const bytes = await write(rows, IDS.data)
    for (const table of [none, positions, keys]) table.commit([table.add(bytes, { name, rows: fileRows })])

    const path = `${positions.location}/${name}`
    const stated = { name: `deletes/${file}.parquet`, rows: deleted.length }
    const byPlace = await write(`SELECT '${path}' AS file_path, ${places}`, IDS.positions)
    positions.commit([positions.add(byPlace, { ...stated, content: 1, referenced_data_file: path })])
    const byKey = await write(`SELECT range AS id FROM ${all} WHERE ${IS_DELETED}`, IDS.keys)
    keys.commit([keys.add(byKey, { ...stated, content: 2, equality_ids: [1] })])
    const add = await vectors.data(rows, { path: name, stats: { numRecords: fileRows } })
    vectors.commit({ add })
    vectors.commit(...vectors.deletions([[add, deleted]]))
  }
  for (const [table, { files }] of Object.entries({ none, positions, keys, vectors })) {
    for (const [path, bytes] of Object.entries(files)) {
      const target = join(`${folder}.part`, table, path)
      await mkdir(dirname(target), { recursive: true })
      await writeFile(target, bytes)
    }
  }
  await rename(`${folder}.part`, folder)
}
