import { readdirSync, readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { tableFromIPC } from 'apache-arrow'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { fromArrowSchema, fromRecordBatch } from '../../src/arrow/from-arrow.ts'
import { toRows } from '../../src/arrow/rows.ts'
import { useDuckDb } from './duckdb.ts'
import { collect } from './support.ts'

const folder = fileURLToPath(new URL('../fixtures/writers/', import.meta.url))
const names = readdirSync(folder).filter((name) => name.endsWith('.parquet'))
const duckdb = useDuckDb()

async function seenByDuckDb(path: string): Promise<unknown> {
  const columns = await duckdb.query(`SELECT column_name, column_type FROM (DESCRIBE FROM ${path})`)
  return { columns, rows: await duckdb.query(`SELECT COLUMNS(*)::VARCHAR FROM ${path}`) }
}

test.each(names)('%s, written out again, reads back equal', async (name) => {
  const source = scan(new Blob([readFileSync(folder + name)]))
  const rows = await source.toArray()

  const table = tableFromIPC(await collect(source.toStream('arrow')))
  expect(table.schema.names).toEqual((await source.schema()).names)
  expect(
    table.batches.flatMap((batch) => toRows(fromArrowSchema(table.schema), fromRecordBatch(batch), 'exact')),
  ).toEqual(rows)

  const file = await collect(source.toStream('parquet'))
  expect(await scan(new Blob([file])).toArray()).toEqual(rows)
  const copy = seenByDuckDb(await duckdb.save(file))
  // DuckDB opens no file without columns, and sees the original's 128-bit integers as bytes.
  if (name === 'pa_nocols.parquet') await expect(copy).rejects.toThrow('at least one non-root column')
  else if (name === 'pl_i128.parquet') expect(await copy).toMatchObject({ rows: [[`${2n ** 100n}`]] })
  else expect(await copy).toEqual(await seenByDuckDb(`'${folder}${name}'`))
})
