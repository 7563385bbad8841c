// The writers that run in Node, and files kept from those that are too large to install.
import { createRequire } from 'node:module'
import { aggregate, scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { writtenByDuckDb } from './duckdb.ts'
import { expectTrueStatistics, GROUP_ROWS, HARD_TABLE } from './tested-writers.ts'
import { fixture } from './whole-file.ts'

const byDuckDb = await writtenByDuckDb(HARD_TABLE, `, ROW_GROUP_SIZE ${GROUP_ROWS}`)

test('what is believed of DuckDB is true', () => expectTrueStatistics(byDuckDb))

test('what is believed of parquet-rs is true', () => {
  const wasm = createRequire(import.meta.url)('parquet-wasm/node')
  const properties = new wasm.WriterPropertiesBuilder().setMaxRowGroupSize(GROUP_ROWS).build()
  return expectTrueStatistics(wasm.writeParquet(wasm.readParquet(byDuckDb), properties))
})

test('what is believed of our own writer is true', async () => {
  const file = await scan(new Blob([byDuckDb])).toResponse('parquet', { rowGroupRows: GROUP_ROWS })
  await expectTrueStatistics(new Uint8Array(await file.arrayBuffer()))
})

test.each(['duckdb-1.2', 'spark-4'])('what is believed of %s is true', (name) => {
  return expectTrueStatistics(fixture(`statistics/${name}`))
})

test("the extremes of DuckDB's ENUM are those of its rows", async () => {
  const file = await writtenByDuckDb(`SELECT unnest(['C', 'B', 'D'])::ENUM('A', 'B', 'C', 'D', 'F') AS grade`)
  const select = { best: { $min: 'grade' }, worst: { $max: 'grade' } }
  expect(await aggregate(new Blob([file]), { select }).toArray()).toEqual([{ best: 'B', worst: 'D' }])
})
