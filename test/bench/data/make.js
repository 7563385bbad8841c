import { existsSync } from 'node:fs'
import { link, mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Table, tableToIPC } from 'apache-arrow'
import * as parquet from 'parquet-wasm/node'
import { lacksPython, runPython } from '../../support/python.js'
import { partNames } from '../workloads.js'
import { dropPageIndex } from './drop-page-index.js'
import { createTables } from './tables.js'

const SEED = 7
const EVENTS = { batches: 8, groupRows: 125_000, pageIndex: true }
const WIDE = { batches: 20, groupRows: 10_000, pageIndex: false }
const PART = { batches: 1, groupRows: 5000, pageIndex: false }
const WIDE_COLUMNS = 105
const SHAPES = ['trips', 'docs', 'items', 'vectors', 'groups', 'footer']

async function writeOnce(path, { batches, groupRows, pageIndex }, batchAt) {
  if (existsSync(path)) return
  const properties = new parquet.WriterPropertiesBuilder()
    .setCompression(parquet.Compression.SNAPPY)
    .setMaxRowGroupSize(groupRows)
    // A page ends with the first write batch that reaches 20,000 rows.
    .setWriteBatchSize(1000)
    .setStatisticsEnabled(pageIndex ? parquet.EnabledStatistics.Page : parquet.EnabledStatistics.Chunk)
    .build()
  let index = 0
  const source = new ReadableStream({
    pull(controller) {
      if (index === batches) return controller.close()
      const table = parquet.Table.fromIPCStream(tableToIPC(new Table(batchAt(index++))))
      controller.enqueue(table.recordBatch(0))
      table.free()
    },
  })
  const draft = `${path}.draft`
  await mkdir(dirname(path), { recursive: true })
  await writeFile(draft, await parquet.transformParquetStream(source, properties))
  if (!pageIndex) await writeFile(draft, dropPageIndex(await readFile(draft)))
  await rename(draft, path)
}

export async function makeData(folder) {
  const { events, wide } = createTables(SEED)
  await writeOnce(join(folder, 'events.parquet'), EVENTS, (index) => events(index * EVENTS.groupRows, EVENTS.groupRows))
  await writeOnce(join(folder, 'wide.parquet'), WIDE, () => wide(WIDE_COLUMNS, WIDE.groupRows))
  for (const [index, name] of partNames(64).entries()) {
    await writeOnce(join(folder, name), PART, () => events(index * PART.groupRows, PART.groupRows))
  }
  for (const shape of SHAPES) {
    const path = join(folder, `${shape}.parquet`)
    if (existsSync(path)) continue
    if (lacksPython()) return
    await runPython(fileURLToPath(new URL('shapes.py', import.meta.url)), shape, `${path}.draft`)
    await rename(`${path}.draft`, path)
  }
}

/** The same shapes with `factor` times as much of one thing each. They repeat one batch, which is quicker to make. */
export async function makeScaled(folder, factor) {
  const { events, wide } = createTables(SEED)
  const repeat = (name, shape, make) => {
    let batch
    return writeOnce(join(folder, name), shape, () => (batch ??= make()))
  }
  const rows = { ...EVENTS, batches: EVENTS.batches * factor, groupRows: EVENTS.groupRows * factor }
  const groups = { ...WIDE, batches: WIDE.batches * factor }
  await repeat('rows.parquet', rows, () => events(0, EVENTS.groupRows))
  await repeat('columns.parquet', WIDE, () => wide(WIDE_COLUMNS * factor, WIDE.groupRows))
  await repeat('groups.parquet', groups, () => wide(WIDE_COLUMNS, WIDE.groupRows))
  const [first, ...others] = partNames(64 * factor)
  await repeat(first, PART, () => events(0, PART.groupRows))
  for (const name of others) if (!existsSync(join(folder, name))) await link(join(folder, first), join(folder, name))
}
