// SQL beside DuckDB-Wasm: statements over local files in Node.

import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { createClient } from 'parquet-fetch'
import { sqlTable } from '../report/sql.js'
import { QUERIES } from '../sql/queries.js'
import { TABLES } from '../sql/tables.js'
import { chooseClient, median, startPeer, time } from './timing.js'

/** Gives the files' paths by the tables' names. */
export async function makeTables(data) {
  await mkdir(join(data, 'sql'), { recursive: true })
  const paths = Object.fromEntries(Object.keys(TABLES).map((name) => [name, join(data, 'sql', `${name}.parquet`)]))
  for (const [name, path] of Object.entries(paths)) {
    if (existsSync(path)) continue
    const duckdb = await (await DuckDBInstance.create()).connect()
    await duckdb.run(`COPY (${TABLES[name]}) TO '${path}.draft' (FORMAT parquet)`)
    duckdb.closeSync()
    await rename(`${path}.draft`, path)
  }
  return paths
}

/** The peer reads our answer from a file, and compares it with its own. */
async function checkAnswer(duckdb, text, result, path) {
  await writeFile(path, result.toStream('parquet'))
  duckdb.query(
    `CREATE OR REPLACE TABLE theirs AS ${text}; CREATE OR REPLACE TABLE ours AS FROM theirs LIMIT 0; INSERT INTO ours FROM '${path}'`,
  )
  const odd = duckdb.query('(FROM ours EXCEPT ALL FROM theirs) UNION ALL (FROM theirs EXCEPT ALL FROM ours)')
  if (odd.numRows > 0) throw new Error(`The answers differ in ${odd.numRows} rows: ${text}`)
}

/** A set's statements run in turn, round after round, so that none follows itself. */
export async function sql(options, results) {
  const { data, runs, jobs = '', kept } = options
  const [tables, duckdb, client] = [await makeTables(data), await startPeer(), createClient(chooseClient(options))]
  for (const [name, path] of Object.entries(tables)) duckdb.query(`CREATE VIEW ${name} AS FROM '${path}'`)
  const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-bench-'))
  try {
    for (const [set, queries] of Object.entries(QUERIES)) {
      const statements = Object.entries(queries)
        .filter(([name]) => new RegExp(jobs).test(`${set} ${name}`))
        .map(([name, text]) => ({ name, text, ours: [], theirs: [] }))
      for (const { name, text } of statements) {
        const path = join(folder, `${name.replace(/\W/g, '')}.parquet`)
        await checkAnswer(duckdb, text, client.sql(text, { tables }), path)
      }
      for (let run = 0; run < runs; run++) {
        for (const { text, ours, theirs } of statements) {
          ours.push(await time(() => client.sql(text, { tables }).toTable()))
          theirs.push(await time(() => duckdb.query(text)))
        }
      }
      for (const { name, ours, theirs } of statements)
        results.set(['sql', kept ? `${set}, columns kept` : set, name], { time: median(ours), peer: median(theirs) })
    }
  } finally {
    await Promise.all([client.close(), rm(folder, { recursive: true })])
  }
  console.log(sqlTable(results.get(['sql']), { inFull: true }))
}
