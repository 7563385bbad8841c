import { AsyncDuckDB, VoidLogger } from '@duckdb/duckdb-wasm'
import workerUrl from '@duckdb/duckdb-wasm/dist/duckdb-browser-eh.worker.js?url'
import wasmUrl from '@duckdb/duckdb-wasm/dist/duckdb-eh.wasm?url'
import { sqlOf } from '../workloads.js'

export async function start() {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker(workerUrl))
  await database.instantiate(new URL(wasmUrl, location.href).href)
  const connection = await database.connect()
  // Parses each footer once. No extension may be downloaded: this version has Parquet built in.
  await connection.query('SET enable_object_cache = true; SET autoload_known_extensions = false')

  return async (workload, urls, take) => {
    for await (const batch of await connection.send(sqlOf(workload, urls))) {
      take(batch.getChild(workload.check).toArray())
    }
  }
}
