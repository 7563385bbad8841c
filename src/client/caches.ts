import type { Ledger } from '../base/ledger.ts'
import type { Limits } from '../base/limits.ts'
import type { Lru } from '../base/lru.ts'
import { CachedFile } from '../cache/data-cache.ts'
import { ExtentCache } from '../cache/extents.ts'
import { createFooterCache } from '../cache/footer-cache.ts'
import { findCachePlace } from '../cache/key.ts'
import { COLUMN_USES_SIZE, DEFAULT_CACHE_SIZE, MAX_DOWNLOADS_SIZE } from '../cache/limits.ts'
import { StorageGuard } from '../cache/storage-guard.ts'
import type { CachedFooter, ListableStorage, PersistentStorage } from '../cache/types.ts'
import type { Engine } from '../engine/types.ts'
import type { FooterCaches } from '../formats/parquet/footer-source.ts'
import type { IoConfig } from '../io/types.ts'
import { matchesPrefix } from '../stores/prefix.ts'
import type { ClientOptions } from './types.ts'

/** Where a runtime keeps what outlives a client. */
export interface CacheStorage {
  footers?: PersistentStorage
  /** Footers in memory that several clients share. */
  footerMemory?: Lru<string, CachedFooter>
  data?: { open(maxSize: number): ListableStorage; remove(): Promise<void> }
  /** File bytes in memory that several clients share. */
  memory?: ExtentCache
}

export interface Caches {
  parquet: FooterCaches
  io: Pick<IoConfig, 'cache' | 'downloads' | 'maxAge' | 'findCachePlace'>
  columnUses: Engine['columnUses']
  /** Resolves when the writes under way have reached persistent storage. */
  flush(): Promise<unknown>
  /** Lets go of all in memory but the footers' bytes. */
  release(): void
  clear(): Promise<unknown>
}

/** The bytes that the data cache may hold; 0 where there is none. */
export function dataCacheSize({ cache }: ClientOptions, { cachesData }: Limits): number {
  const data = cache === false ? false : (cache?.data ?? cachesData)
  const { maxSize = DEFAULT_CACHE_SIZE } = typeof data === 'object' ? data : {}
  return data ? maxSize : 0
}

/** The room that the caches have beside `memory`. They share it, unless the user has given them sizes. */
export function measureCacheRoom({ cache }: ClientOptions): number {
  const { maxSize = 0, data } = cache || {}
  return Math.max(DEFAULT_CACHE_SIZE, maxSize + (data ? (data.maxSize ?? 0) : 0))
}

export function createCaches(
  options: ClientOptions,
  ledger: Ledger,
  limits: Limits,
  storage: CacheStorage = {},
): Caches {
  const { maxAge = 0, maxSize = DEFAULT_CACHE_SIZE, data, persist } = options.cache || {}
  const { sharesRequests } = limits
  const persistsPrivate = persist ?? (data ? data.persist : false)
  const enabled = options.cache !== false
  const footerMemory = storage.footerMemory ?? ledger.addLru(maxSize, 3)
  const footers = enabled
    ? createFooterCache({ maxSize, persistent: storage.footers, memory: footerMemory })
    : undefined
  const parsed: FooterCaches['parsed'] = enabled ? ledger.addLru(maxSize / 4, 1) : undefined
  const keepsData = enabled && data !== false
  const downloads: IoConfig['downloads'] = keepsData ? ledger.addLru(MAX_DOWNLOADS_SIZE, 0) : undefined
  const columnUses: Caches['columnUses'] = keepsData ? ledger.addLru(COLUMN_USES_SIZE, 3) : undefined
  const dataSize = dataCacheSize(options, limits)
  const memory = dataSize > 0 ? (storage.memory ?? new ExtentCache(dataSize, ledger)) : undefined
  const records = memory && data !== false && data?.persist ? storage.data?.open(dataSize) : undefined
  const persistent =
    records &&
    import('../cache/persistent-data.ts').then(
      ({ PersistentData }) => new PersistentData(records, dataSize),
      () => undefined,
    )

  function release(): void {
    for (const cache of [memory, downloads, parsed, columnUses, ledger.cache]) cache?.clear()
  }

  async function clearStoredData(): Promise<void> {
    const opened = await persistent
    if (opened) await opened.clear()
    // An earlier visit may have set `persist`.
    else await new StorageGuard().attempt(async () => storage.data?.remove())
  }

  return {
    parquet: { footers, parsed, maxAge },
    io: {
      downloads,
      maxAge,
      cache: memory && ((file) => new CachedFile(file, { memory, persistent, sharesRequests })),
      findCachePlace: (url, access) =>
        findCachePlace(url, access, {
          scope: listEndpoints(url, (options.stores ?? {}) as Record<string, object>),
          persistsPrivate,
        }),
    },
    columnUses,
    flush: () => Promise.all([footers?.flush(), persistent?.then((opened) => opened?.flush())]),
    release,
    clear() {
      release()
      return Promise.all([footers?.clear(), clearStoredData()])
    },
  }
}

/** Two clients may give one s3:// or az:// URL different meanings, and still share persistent storage. */
function listEndpoints(url: string, stores: Record<string, { endpoint?: string; account?: string }>): string {
  return Object.entries(stores)
    .flatMap(([prefix, { endpoint, account }]) => (matchesPrefix(url, prefix) && (endpoint ?? account)) || [])
    .join(' ')
}
