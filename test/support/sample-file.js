import { mkdtemp, readFile, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'

/**
 * A Parquet file whose `id` (int32) counts up from `first`, with `kind` ('k0' to 'k4') and `noise`, a 64-bit hash of
 * the id, which no codec can shrink. `noiseColumns` adds `noise1`, `noise2` and so on.
 */
export function sampleFile({ rows, first = 0, groupRows = 122_880, noiseColumns = 1 }) {
  const noise = Array.from({ length: noiseColumns }, (_, n) => `hash(i, ${n}) AS noise${n || ''}`)
  const select = `SELECT i::INT AS id, 'k' || (i % 5) AS kind, ${noise} FROM range(${first}, ${first + rows}) t(i)`
  return selectedFile(select, groupRows)
}

/** The result of a query, as DuckDB writes it. */
export async function selectedFile(select, groupRows) {
  const folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-'))
  const path = join(folder, 'sample.parquet')
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false', threads: '1' })
  try {
    const connection = await database.connect()
    await connection.run(`COPY (${select}) TO '${path}' (FORMAT parquet, ROW_GROUP_SIZE ${groupRows})`)
    connection.closeSync()
    return await readFile(path)
  } finally {
    database.closeSync()
    await rm(folder, { recursive: true })
  }
}
