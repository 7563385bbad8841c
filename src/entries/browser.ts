import { ParquetFetchError } from '../base/errors.ts'
import { quiet } from '../base/quiet.ts'
import { buildClient, defaultClient } from '../client/client.ts'
import type { Host } from '../client/host.ts'
import { plain } from '../client/plain.ts'
import type { Client, ClientOptions } from '../client/types.ts'
import { fetchWasm, type LoadWasm, loadOnce } from '../client/wasm.ts'
import { memoryStore } from '../stores/memory.ts'
import { countWorkers } from '../threads/limits.ts'
import { createRemoteHost } from '../threads/page/remote-host.ts'
import { splitStores, withAbsolutePrefixes } from '../threads/page/stores.ts'
import type { WorkerGroupConfig } from '../threads/page/worker-group.ts'
import { bundledWasm, packedWasm } from './bundled-wasm.ts'

export type * from './public.ts'
export { ParquetFetchError, parseWhere } from './public.ts'

// Shared by the page's clients.
let workerUrl: string | undefined
let compiledWasm: WebAssembly.Module | undefined

/**
 * Makes a client with its own settings. The functions `scan`, `aggregate`, `sql`, `open` and `openFile` use a default one.
 * @example
 * const client = createClient({ stores: { 's3://lake/': { region: 'eu-west-1', credentials } } })
 * const total = await client.scan('s3://lake/events/').count()
 */
export function createClient(options: ClientOptions = {}): Client {
  const client = buildClient(options, async () => {
    const absolute = withAbsolutePrefixes(options)
    const { wasm: given, workers, createWorker } = options
    const wasm = given === undefined ? undefined : loadOnce(() => fetchWasm(given))
    if (workers === 0 || (!createWorker && typeof Worker === 'undefined')) return pageHost(absolute, wasm)

    const remote = createRemoteHost(workerGroupConfig(absolute, wasm))
    // A seekable file decodes nothing, and its reads would only be slowed by a second thread.
    let files: Host | undefined
    return {
      ...remote,
      async openFile(source, signal) {
        const made = files ?? (await pageHost({ ...absolute, cache: false }, wasm))
        files ??= made
        return files.openFile(source, signal)
      },
      async close() {
        await Promise.all([remote.close(), files?.close()])
      },
    }
  })
  let warmedUp: Promise<void> | undefined
  return {
    ...client,
    async ready() {
      // On the page's own thread a warm-up would be a stall, and a failed one only leaves the first query slower.
      if (options.workers !== 0)
        warmedUp ??= import('./warm-up.ts').then(({ warmUp }) => warmUp(client)).catch(() => {})
      await Promise.all([client.ready(), warmedUp])
    },
  }
}

export const { scan, aggregate, sql, open, openFile } = /* @__PURE__ */ defaultClient(createClient)

async function pageHost(options: ClientOptions, wasm: LoadWasm = bundledWasm): Promise<Host> {
  const { createBrowserHost } = await import('./browser-host.ts').catch(notLoaded)
  return createBrowserHost(options, { wasm, schemes: { memory: memoryStore() } })
}

function workerGroupConfig(options: ClientOptions, wasm: LoadWasm | undefined): WorkerGroupConfig {
  const { memory, cache, io } = options
  const stores = splitStores(options)
  const cores = navigator.hardwareConcurrency || 2
  const workers = countWorkers(options.workers, cores <= 2 ? cores : cores - 1)
  return {
    options: { ...plain({ memory, cache, io }, "the client's options"), ...stores.wire, workers },
    stores: stores.api,
    loadWorker: async () => options.createWorker ?? bundledWorker(),
    async wasm(compile) {
      if (wasm) return wasm()
      compiledWasm ??= await compile(await packedWasm().catch(notLoaded))
      return compiledWasm
    },
    part: async (name) => (await import('virtual:worker')).loadPart(name).catch(notLoaded),
    prefetch(use) {
      if (!options.createWorker) quiet(import('virtual:worker').then(({ loadEarlyParts }) => loadEarlyParts(use)))
    },
  }
}

/** A script made from text starts under every bundler, and from a package served by another origin. */
async function bundledWorker(): Promise<() => Worker> {
  const { source } = await import('virtual:worker').catch(notLoaded)
  workerUrl ??= URL.createObjectURL(new Blob([source], { type: 'text/javascript' }))
  const url = workerUrl
  return () => new Worker(url, { name: 'parquet-fetch' })
}

function notLoaded(cause: unknown): never {
  const remedy = 'Check the network, and that all of its files are deployed; then reload the page.'
  throw new ParquetFetchError('NETWORK', `A part of parquet-fetch did not load. ${remedy}`, { cause })
}
