// The statistics of real writers, on columns that hold NaNs and nulls together.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { createClient } from 'parquet-fetch'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { scalarAt } from '../../../src/arrow/scalar.ts'
import { expectTrueOf, expectTrueStatistics, GROUP_ROWS, HARD_TABLE } from '../../formats/parquet/tested-writers.ts'
import { footerOf, readProjection } from '../../formats/parquet/whole-file.ts'
import { lacksPython, runPython } from '../../support/python.js'
import { randomQuery, sampleColumns } from './random-queries.ts'
import { createTable, seeded, writeWithDuckDb } from './random-tables.ts'

// For a longer search: QUERY_SEEDS=50 npx vitest run test/engine/queries/writers.slow.test.js
const SEEDS = Array.from({ length: Number(process.env.QUERY_SEEDS ?? 2) }, (_, index) => index + 1)
const QUERIES = 16
const FILES = { DuckDB: 'table', pyarrow: 'pyarrow', Polars: 'polars', 'Polars with small pages': 'polars-paged' }

const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
const db = await instance.connect()
const folder = mkdtempSync(join(tmpdir(), 'parquet-fetch-'))
const client = createClient({ io: { mergeGap: 2048 } })
const fileBy = (writer) => new Uint8Array(readFileSync(join(folder, `${FILES[writer]}.parquet`)))

afterAll(async () => {
  await client.close()
  db.closeSync()
  instance.closeSync()
  rmSync(folder, { recursive: true })
})

test.skipIf(lacksPython()).each(['pyarrow', 'polars'])(
  'what is believed of %s is true of hard values',
  async (writer) => {
    const script = fileURLToPath(new URL('../../formats/parquet/tested-writers.py', import.meta.url))
    await runPython(script, writer, HARD_TABLE, String(GROUP_ROWS), join(folder, 'hard.parquet'))
    await expectTrueStatistics(new Uint8Array(readFileSync(join(folder, 'hard.parquet'))))
  },
)

describe.skipIf(lacksPython()).each(SEEDS)('seed %i', (seed) => {
  const random = seeded(seed)
  let columns

  beforeAll(async () => {
    await createTable(db, random)
    // A few NaNs, so that pages with one lie beside pages without.
    await db.run("UPDATE t SET f64 = CASE WHEN hash(id) % 1500 = 0 THEN 'NaN' ELSE f64 END WHERE f64 IS NOT NULL")
    await db.run('UPDATE t SET f64 = 0.5 WHERE isnan(f64) AND hash(id) % 1500 > 0')
    await writeWithDuckDb(db, folder)
    const sizes = [random.pick([700, 3000]), random.pick([300, 1000])].map(String)
    await runPython(fileURLToPath(new URL('rewrite.py', import.meta.url)), folder, ...sizes)
    columns = await sampleColumns(db, ['uid'])
  })

  test.each(Object.keys(FILES))('whatever is believed of a file from %s is true', async (writer) => {
    const file = fileBy(writer)
    const footer = footerOf(file)
    let exact = 0
    for (const { name } of columns) {
      const projection = footer.project(name.split('.'))
      const column = await readProjection(file, footer, projection)
      for (const { firstRow, numRows, chunk } of footer.rowGroups) {
        const { summary } = chunk(projection.leaves[0])
        const values = Array.from({ length: numRows }, (_, i) => scalarAt(projection.field.type, column, firstRow + i))
        expectTrueOf(values, summary, `${name} from row ${firstRow}`)
        if (summary.minExact && summary.nullCount !== undefined) exact++
      }
    }
    expect(exact).toBeGreaterThan(footer.rowGroups.length)
  })

  test.each(Object.keys(FILES))("random queries on a file from %s give DuckDB's rows", async (writer) => {
    const dataset = await client.open(new Blob([fileBy(writer)]))
    const floats = columns.filter((column) => column.float)
    for (let i = 0; i < QUERIES; i++) {
      const { options, rowsSql, countSql } = randomQuery(i % 2 ? floats : columns, random)
      const label = JSON.stringify(options)
      const ids = (rows) => rows.map((row) => row.id).join()
      const scan = dataset.scan({ ...options, columns: ['id'] })
      expect(ids(await scan.toArray()), label).toBe(ids((await db.runAndReadAll(rowsSql)).getRowObjectsJS()))
      expect(await scan.count(), label).toBe((await db.runAndReadAll(countSql)).getRows()[0][0])
    }
  })
})

test.skipIf(lacksPython())(
  "Polars' floats are pruned by row group where that has one page, and else by page",
  async () => {
    await runPython(
      '-c',
      `import sys, polars as pl
x = [float(i) for i in range(20000)]; x[7] = float('nan'); x[8] = None
frame = pl.DataFrame({'x': x})
frame.write_parquet(sys.argv[1] + '/one.parquet', row_group_size=5000)
frame.write_parquet(sys.argv[1] + '/many.parquet', row_group_size=5000, data_page_size=4000)`,
      folder,
    )
    for (const [name, reason] of Object.entries({ one: 'statistics', many: 'page-index' })) {
      const file = new Blob([readFileSync(join(folder, `${name}.parquet`))])
      const scan = client.scan(file, { where: { x: { $lt: 10 } } })
      expect((await scan.toArray()).map((row) => row.x)).toEqual([0, 1, 2, 3, 4, 5, 6, 9])
      const [{ rowGroups }] = (await scan.explain()).files
      expect(rowGroups.map((group) => group.skipped)).toEqual([undefined, reason, reason, reason])
    }
  },
)
