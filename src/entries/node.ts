import { readFile } from 'node:fs/promises'
import { NODE_LIMITS } from '../base/limits.ts'
import { buildClient, defaultClient } from '../client/client.ts'
import { createLocalHost } from '../client/local-host.ts'
import type { Client, ClientOptions } from '../client/types.ts'
import { fetchWasm, type LoadWasm, loadOnce } from '../client/wasm.ts'
import { createFileStore } from '../stores/fs.ts'
import { openFileScratch } from '../stores/fs-scratch.ts'
import { memoryStore } from '../stores/memory.ts'
import { urlOfPath } from '../stores/paths.ts'
import { findNodePool } from './node-pool.ts'
import { nodeWasm } from './node-wasm.ts'

export type * from './public.ts'
export { ParquetFetchError, parseWhere } from './public.ts'

/**
 * Makes a client with its own settings. The functions `scan`, `aggregate`, `sql`, `open` and `openFile` use a default one.
 * @example
 * const client = createClient({ stores: { 's3://lake/': { region: 'eu-west-1', credentials } } })
 * const total = await client.scan('s3://lake/events/').count()
 */
export function createClient(options: ClientOptions = {}): Client {
  return buildClient(
    options,
    () => {
      const wasm = wasmOf(options)
      return createLocalHost(options, {
        limits: NODE_LIMITS,
        wasm,
        pool: findNodePool(options, wasm),
        openScratch: openFileScratch,
        schemes: { file: createFileStore(), memory: memoryStore() },
      })
    },
    urlOfPath,
  )
}

export const { scan, aggregate, sql, open, openFile } = /* @__PURE__ */ defaultClient(createClient)

function wasmOf({ wasm }: ClientOptions): LoadWasm {
  if (wasm === undefined) return nodeWasm
  if (wasm instanceof WebAssembly.Module || /^https?:/i.test(String(wasm))) return loadOnce(() => fetchWasm(wasm))
  const path = String(wasm)
  return loadOnce(async () => WebAssembly.compile(await readFile(/^file:/i.test(path) ? new URL(path) : path)))
}
