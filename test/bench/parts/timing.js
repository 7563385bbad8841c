// What the parts that race in one Node process share.

import { createRequire } from 'node:module'

/** Unless it is `kept`, the client decodes its files anew for each run of a job, as the peer does. */
export const chooseClient = ({ kept, client }) => ({ ...(kept ? {} : { cache: { data: false } }), ...client })

/** A connection to DuckDB-Wasm, which reads local files. */
export async function startPeer() {
  const require = createRequire(import.meta.url)
  const duckdb = require('@duckdb/duckdb-wasm/dist/duckdb-node-blocking.cjs')
  const bundle = { mainModule: require.resolve('@duckdb/duckdb-wasm/dist/duckdb-eh.wasm') }
  const database = await duckdb.createDuckDB({ mvp: bundle, eh: bundle }, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME)
  await database.instantiate()
  return database.connect()
}

export async function time(work) {
  const began = performance.now()
  await work()
  return performance.now() - began
}

export const median = (times) => times.sort((a, b) => a - b)[times.length >> 1]
