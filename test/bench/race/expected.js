// What a workload must answer and what it must fetch, worked out without the library.

import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { asyncBufferFromFile, parquetMetadataAsync, readOffsetIndex } from 'hyparquet'
import { sqlOf } from '../workloads.js'

export async function expectedAnswer(workload, folder) {
  const database = await DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  const connection = await database.connect()
  const paths = workload.files.map((name) => join(folder, name))
  const result = await connection.runAndReadAll(
    `SELECT count(*), sum(${workload.check}) FROM (${sqlOf(workload, paths)})`,
  )
  const [rows, sum] = result.getRows()[0].map(Number)
  connection.closeSync()
  database.closeSync()
  return { rows, sum }
}

/** Whether the workload wants a row in [start, end). An id is a row number, counted across files. */
function wants({ ids, offset = 0, limit = Infinity }, start, end) {
  return ids ? ids.some((id) => id >= start && id < end) : start < offset + limit && end > offset
}

async function chunkBytes(workload, file, chunk, start, end) {
  let bytes = Number(chunk.meta_data.total_compressed_size)
  if (!chunk.offset_index_offset) return bytes
  const at = Number(chunk.offset_index_offset)
  const view = new DataView(await file.slice(at, at + chunk.offset_index_length))
  const pages = readOffsetIndex({ view, offset: 0 }).page_locations
  const starts = [...pages.map((page) => start + Number(page.first_row_index)), end]
  for (const [index, page] of pages.entries()) {
    if (!wants(workload, starts[index], starts[index + 1])) bytes -= page.compressed_page_size
  }
  return bytes
}

/** The pages that hold the wanted rows, with their chunks' dictionaries. */
export async function neededBytes(workload, folder) {
  let bytes = 0
  let start = 0
  for (const name of workload.files) {
    const file = await asyncBufferFromFile(join(folder, name))
    for (const group of (await parquetMetadataAsync(file)).row_groups) {
      const end = start + Number(group.num_rows)
      for (const chunk of wants(workload, start, end) ? group.columns : []) {
        const selected = workload.columns?.includes(chunk.meta_data.path_in_schema[0]) ?? true
        if (selected) bytes += await chunkBytes(workload, file, chunk, start, end)
      }
      start = end
    }
  }
  return bytes
}
