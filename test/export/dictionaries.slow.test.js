// Arquero and DuckDB-Wasm read a whole column with one dictionary.
import { createRequire } from 'node:module'
import { tableFromIPC, tableToIPC } from 'apache-arrow'
import { fromArrow } from 'arquero'
import { scan } from 'parquet-fetch'
import { expect, test } from 'vitest'
import { layOut } from '../../src/arrow/dictionary.ts'
import { fieldOf, schemaOf } from '../arrow/tables.ts'
import { batchOf, collect, exported } from './support.ts'

const require = createRequire(import.meta.url)
const GROUPS = [
  ['Rome', 'Rome', 'Berlin', null],
  ['Berlin', 'Berlin', 'Berlin', 'Paris'],
  [null, null, null, null],
  ['Oslo', 'Paris', 'Paris', 'Berlin'],
]
const COUNTS = { Berlin: 5, Paris: 3, Rome: 2, Oslo: 1, null: 5 }
const countsOf = (rows) => Object.fromEntries(rows.map(({ city, count }) => [city, count]))

const field = { ...fieldOf('string', 'city'), dictionary: { ordered: false } }
const batches = GROUPS.map((cities) => ({ length: 4, columns: [layOut(field, batchOf([field], [cities]).columns[0])] }))
const file = await exported(schemaOf(field), batches, 'parquet', { rowGroupRows: 4 })
const cities = scan(new Blob([file]), { batchRows: 4 })

test('Arquero counts a table and an Arrow stream rightly', async () => {
  const table = await cities.toTable()
  expect([table.batches.length, `${table.schema.fields[0].type}`]).toEqual([4, 'Dictionary<Int32, Utf8>'])
  for (const input of [table, tableToIPC(table), new Uint8Array(await collect(cities.toStream('arrow')))]) {
    expect(countsOf(fromArrow(input).groupby('city').count().objects())).toEqual(COUNTS)
  }
})

test('DuckDB-Wasm counts them rightly', async () => {
  const duckdb = require('@duckdb/duckdb-wasm/dist/duckdb-node-blocking.cjs')
  const bundle = { mainModule: require.resolve('@duckdb/duckdb-wasm/dist/duckdb-eh.wasm') }
  const database = await duckdb.createDuckDB({ mvp: bundle, eh: bundle }, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME)
  await database.instantiate()
  const connection = database.connect()
  const streams = { whole: tableToIPC(await cities.toTable()), streamed: await collect(cities.toStream('arrow')) }
  for (const [name, bytes] of Object.entries(streams)) {
    connection.insertArrowFromIPCStream(bytes, { name })
    const counted = connection.query(`SELECT city::VARCHAR AS city, count(*)::INTEGER AS count FROM ${name} GROUP BY 1`)
    expect(countsOf(counted.toArray())).toEqual(COUNTS)
  }
  connection.close()
})

test('`dictionaries` keeps the encoding in Arrow output', async () => {
  const table = tableFromIPC(await collect(cities.toStream('arrow', { dictionaries: true })))
  expect(`${table.schema.fields[0].type}`).toBe('Dictionary<Int32, Utf8>')
  expect([...table.getChild('city')]).toEqual(GROUPS.flat())
})
