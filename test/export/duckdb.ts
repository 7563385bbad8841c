import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api'
import { afterAll, beforeAll } from 'vitest'

export interface Oracle {
  query(sql: string): Promise<unknown[][]>
  /** Gives the file's path as an SQL literal. */
  save(bytes: Uint8Array, extension?: string): Promise<string>
}

/** A DuckDB and a scratch folder that last for the test file. */
export function useDuckDb(): Oracle {
  let instance: DuckDBInstance
  let connection: DuckDBConnection
  let folder: string
  let files = 0
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), 'parquet-fetch-export-'))
    instance = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false', threads: '1' })
    connection = await instance.connect()
  })
  afterAll(async () => {
    connection.closeSync()
    instance.closeSync()
    await rm(folder, { recursive: true })
  })
  return {
    query: async (sql) => (await connection.runAndReadAll(sql)).getRowsJson(),
    async save(bytes, extension = 'parquet') {
      const path = join(folder, `${files++}.${extension}`)
      await writeFile(path, bytes)
      return `'${path}'`
    },
  }
}
