import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'

export async function query(sql: string): Promise<Record<string, unknown>[]> {
  const settings = { autoinstall_known_extensions: 'false', threads: '1' }
  const database = await DuckDBInstance.create(':memory:', settings)
  const connection = await database.connect()
  try {
    return (await connection.runAndReadAll(sql)).getRowObjectsJS()
  } finally {
    connection.closeSync()
    database.closeSync()
  }
}

export async function writtenByDuckDb(select: string, options = ''): Promise<Uint8Array> {
  const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
  try {
    const path = join(folder, 'file.parquet')
    await query(`COPY (${select}) TO '${path}' (FORMAT parquet ${options})`)
    return new Uint8Array(readFileSync(path))
  } finally {
    rmSync(folder, { recursive: true })
  }
}
