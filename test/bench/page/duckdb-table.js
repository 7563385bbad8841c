// DuckDB-Wasm 2.0 with a table in its own memory. It would download its Parquet reader, so it is given Arrow.

import { AsyncDuckDB, VoidLogger } from 'duckdb-wasm-2'
import wasmUrl from 'duckdb-wasm-2/dist/duckdb-base.wasm?url'
import workerUrl from 'duckdb-wasm-2/dist/duckdb-browser-base.worker.js?url'
import { scan } from 'parquet-fetch'
import { BRUSH_COLUMNS } from '../compute/brush.js'

export async function loadTable(url) {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker(workerUrl))
  await database.instantiate(new URL(wasmUrl, location.href).href)
  const connection = await database.connect()
  const stream = await new Response(scan(url, { columns: BRUSH_COLUMNS }).toStream('arrow')).arrayBuffer()
  await connection.insertArrowFromIPCStream(new Uint8Array(stream), { name: 't' })
  return connection
}
