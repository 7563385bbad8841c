import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { Compression, EnabledStatistics, readParquet, WriterPropertiesBuilder, writeParquet } from 'parquet-wasm/node'
import * as catalog from './catalog.ts'
import { DELTA_COLUMNS, DELTA_VERSIONS, writeDeltaTable } from './delta-table.ts'
import * as queries from './queries.ts'

const ROW_GROUP_ROWS = 31_250
const PAGE_BYTES = 32 * 1024

/**
 * Gives a folder inside `cache` that holds `samples/`, and writes it unless the same recipe already has.
 * Builds may run side by side, so the folder gets its name only once it is whole, and is never changed afterwards.
 */
export async function generateSamples(cache: string): Promise<string> {
  const recipe = createHash('sha256')
    .update(
      JSON.stringify([{ ...queries }, catalog.SAMPLES, DELTA_COLUMNS, DELTA_VERSIONS, ROW_GROUP_ROWS, PAGE_BYTES]),
    )
    .digest('hex')
  const folder = join(cache, recipe.slice(0, 16))
  if (existsSync(folder)) return folder

  await mkdir(cache, { recursive: true })
  const draft = await mkdtemp(join(cache, 'draft-'))
  try {
    await writeSamples(join(draft, 'samples'))
    await rename(draft, folder).catch((error: unknown) => {
      // Another build that finished first has written the same files.
      if (!existsSync(folder)) throw error
    })
  } finally {
    await rm(draft, { recursive: true, force: true })
  }
  return folder
}

async function writeSamples(folder: string): Promise<void> {
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const sql = await database.connect()
  const quoted = (path: string): string => `'${join(folder, path).replaceAll("'", "''")}'`
  const copy = async (query: string, path: string, options: string): Promise<void> => {
    await mkdir(dirname(join(folder, path)), { recursive: true })
    await sql.run(`COPY (${query}) TO ${quoted(path)} (${options})`)
  }
  try {
    await sql.run(queries.SETUP)
    await copy('FROM orders', 'orders.parquet', 'FORMAT parquet')
    await sql.run(`CREATE VIEW first_orders AS FROM ${quoted('orders.parquet')} LIMIT 20000`)
    for (const week of catalog.WEEKS) {
      const within = `placed_at >= '${week}' AND placed_at < (DATE '${week}' + 7)::TIMESTAMPTZ`
      await copy(`FROM ${quoted('orders.parquet')} WHERE ${within}`, catalog.weeklyPath(week), 'FORMAT parquet')
    }
    await writeDeltaTable(sql, join(folder, 'shop'), quoted('orders.parquet'))
    await copy(queries.CSV_ORDERS, 'orders.csv', 'FORMAT csv')
    await copy(queries.LOG_LINES, 'access.log', "FORMAT csv, HEADER false, QUOTE '', DELIMITER '\t'")
    const compact = 'FORMAT parquet, PARQUET_VERSION v2, COMPRESSION zstd, ROW_GROUP_SIZE 500000'
    await copy(queries.RIDES, 'rides.parquet', compact)
    await Promise.all([
      copy(queries.READINGS, 'readings.parquet', compact),
      addPageIndex(join(folder, 'orders.parquet')),
    ])
  } finally {
    sql.closeSync()
    database.closeSync()
  }
}

/** DuckDB makes the rows quickly, but it is parquet-wasm that writes small pages with an index. */
async function addPageIndex(path: string): Promise<void> {
  let properties = new WriterPropertiesBuilder()
    .setCompression(Compression.SNAPPY)
    .setStatisticsEnabled(EnabledStatistics.Page)
    .setMaxRowGroupSize(ROW_GROUP_ROWS)
    .setDataPageSizeLimit(PAGE_BYTES)
  for (const nearlyUnique of ['order_id', 'placed_at', 'total', 'payment_ref']) {
    properties = properties.setColumnDictionaryEnabled(nearlyUnique, false)
  }
  const table = readParquet(await readFile(path), { batchSize: ROW_GROUP_ROWS })
  await writeFile(path, writeParquet(table, properties.build()))
}
