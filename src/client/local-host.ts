import { invalidQuery } from '../base/errors.ts'
import { kernelHeaps } from '../base/kernel.ts'
import { type Evictable, Ledger, type LedgerLimits } from '../base/ledger.ts'
import type { Limits } from '../base/limits.ts'
import type { OpenScratch } from '../base/scratch.ts'
import { DEFAULT_MEMORY } from '../engine/limits.ts'
import { run } from '../engine/run.ts'
import type { Engine, Rows, Run, RunHooks, RunRequest } from '../engine/types.ts'
import { createDecoder } from '../formats/parquet/decode/decoder.ts'
import { createParquetFormat } from '../formats/parquet/format.ts'
import type { Decoder } from '../formats/parquet/types.ts'
import { createLocalOffload, type Offload } from '../formats/tasks.ts'
import { createIo } from '../io/io.ts'
import { createResolver, type ResolverConfig } from '../stores/resolve.ts'
import type { ByteStore } from '../stores/store.ts'
import { type CacheStorage, createCaches, measureCacheRoom } from './caches.ts'
import type { Host, HostRequest } from './host.ts'
import type { SqlHost } from './sql-host.ts'
import type { ClientOptions } from './types.ts'

/** What differs between runtimes. */
export interface Platform {
  limits: Limits
  /** Where clients compete for memory, as in a Cloudflare isolate. */
  ledger?: LedgerLimits
  /** Called whenever the module is needed, so it should keep its result. */
  wasm(): Promise<WebAssembly.Module>
  /** Default: one on this thread. */
  decoder?: Decoder
  /** Where there are workers. */
  pool?: { decoder: Decoder; offload: Offload; heaps: Evictable }
  storage?: CacheStorage
  /** For sorts that do not fit in memory. */
  openScratch?: OpenScratch
  schemes?: Record<string, ByteStore>
  allowUrl?(url: string): boolean
  checkUrl?(url: string): void
}

/** Puts the layers together on the calling thread. Every runtime ends up here, a browser inside its scan worker. */
export function createLocalHost(options: ClientOptions, platform: Platform): Host {
  const {
    limits,
    wasm,
    storage,
    schemes,
    allowUrl,
    checkUrl,
    pool,
    decoder = pool?.decoder ?? createDecoder(wasm),
  } = platform
  const stores = (options.stores ?? {}) as NonNullable<ResolverConfig['stores']>
  const { memory = DEFAULT_MEMORY } = options
  if (!(memory > 0)) throw invalidQuery('`memory` must be a number of bytes above 0.')
  const ledger = new Ledger(memory, {
    cacheBytes: measureCacheRoom(options),
    stateBytes: limits.stateBytes,
    ...platform.ledger,
  })
  ledger.addCache(kernelHeaps, 4)
  if (pool) ledger.addCache(pool.heaps, 4)
  const caches = createCaches(options, ledger, limits, storage)
  const io = createIo({
    stores: createResolver({ stores, schemes, allowUrl, checkUrl }),
    limits,
    options: options.io,
    ...caches.io,
  })
  const formats = { parquet: createParquetFormat(decoder, caches.parquet) }
  const catalogs = { catalogs: options.catalogs ?? {}, stores, io }
  const engine: Engine = {
    io,
    formats,
    catalogs,
    memory: ledger,
    offload: pool?.offload ?? createLocalOffload({ decoder, wasm }),
    caches: options.cache !== false,
    columnUses: caches.columnUses,
    openScratch: platform.openScratch,
  }

  let sqlHost: SqlHost | undefined

  async function* runHere({ output, sql, ...request }: HostRequest, hooks: RunHooks): Run<unknown> {
    async function* start(own: RunRequest): Run<unknown> {
      if (!sql) return yield* run(engine, own, hooks)
      const { SqlHost } = await import('./sql-host.ts')
      sqlHost ??= new SqlHost(engine)
      yield* sqlHost.run(sql, own, output?.format, hooks)
    }
    if (output) {
      const { encodedRun, encoderAsConsumer } = await import('./encoded-run.ts')
      const consumer = encoderAsConsumer(output, engine.memory.total)
      const rows = start({ ...request, operation: 'rows', consumer }) as Run<Rows>
      const sortSpace = { memory: ledger, openScratch: platform.openScratch, signal: hooks.signal }
      const workers = { offload: engine.offload, signal: hooks.signal }
      yield* encodedRun(rows, output, { wasm, sortSpace, workers, cursor: request.options.cursor })
    } else {
      yield* start(request as RunRequest)
    }
    // A page may be reloaded the moment it has its answer, and unfinished writes would be lost.
    await caches.flush()
  }

  return {
    run: runHere as Host['run'],
    async openFile(source, signal) {
      const session = io.session({ signal })
      return session.seekable(await session.open(source))
    },
    ready: () => decoder.ready(),
    async clearCache() {
      engine.keptColumns?.shrinkTo(0)
      await caches.clear()
    },
    async close() {
      engine.keptColumns?.shrinkTo(0)
      caches.release()
      await caches.flush()
    },
  }
}
