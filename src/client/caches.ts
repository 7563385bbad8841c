import type { Lru } from '../base/lru.ts'
import { inBrowser, inWorkerd } from '../base/runtime.ts'
import { CachedFile } from '../cache/data-cache.ts'
import { ExtentCache } from '../cache/extents.ts'
import { createFooterCache } from '../cache/footer-cache.ts'
import { findCachePlace } from '../cache/key.ts'
import { DEFAULT_CACHE_SIZE } from '../cache/limits.ts'
import { StorageGuard } from '../cache/storage-guard.ts'
import type { CachedFooter, FooterCache, ListableStorage, PersistentStorage } from '../cache/types.ts'
import { Downloads } from '../io/downloads.ts'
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
  footers?: FooterCache
  io: Pick<IoConfig, 'cache' | 'downloads' | 'maxAge' | 'findCachePlace'>
  /** Resolves when the writes under way have reached persistent storage. */
  flush(): Promise<unknown>
  /** Lets go of the file bytes in memory. */
  release(): void
  clear(): Promise<unknown>
}

/** The bytes that the data cache may hold; 0 where there is none. */
export function dataCacheSize({ cache }: ClientOptions): number {
  const data = cache === false ? false : (cache?.data ?? inBrowser())
  const { maxSize = DEFAULT_CACHE_SIZE } = typeof data === 'object' ? data : {}
  return data ? maxSize : 0
}

export function createCaches(options: ClientOptions, storage: CacheStorage = {}): Caches {
  const { maxAge = 0, maxSize, data, persist } = options.cache || {}
  const persistsPrivate = persist ?? (data ? data.persist : false)
  const enabled = options.cache !== false
  const footers = enabled
    ? createFooterCache({ maxSize, persistent: storage.footers, memory: storage.footerMemory })
    : undefined
  // A Cloudflare Worker has no memory to spare.
  const downloads = enabled && data !== false && !inWorkerd() ? new Downloads() : undefined
  const dataSize = dataCacheSize(options)
  const memory = dataSize > 0 ? (storage.memory ?? new ExtentCache(dataSize)) : undefined
  const records = memory && data !== false && data?.persist ? storage.data?.open(dataSize) : undefined
  const persistent =
    records &&
    import('../cache/persistent-data.ts').then(
      ({ PersistentData }) => new PersistentData(records, dataSize),
      () => undefined,
    )

  function release(): void {
    memory?.clear()
    downloads?.clear()
  }

  async function clearStoredData(): Promise<void> {
    const opened = await persistent
    if (opened) await opened.clear()
    // An earlier visit may have set `persist`.
    else await new StorageGuard().attempt(async () => storage.data?.remove())
  }

  return {
    footers,
    io: {
      downloads,
      maxAge,
      cache: memory && ((file) => new CachedFile(file, { memory, persistent })),
      findCachePlace: (url, access) =>
        findCachePlace(url, access, { scope: endpointsOf(url, options.stores ?? {}), persistsPrivate }),
    },
    flush: () => Promise.all([footers?.flush(), persistent?.then((opened) => opened?.flush())]),
    release,
    clear() {
      release()
      return Promise.all([footers?.clear(), clearStoredData()])
    },
  }
}

/** Two clients may give one s3:// URL different meanings, and still share persistent storage. */
function endpointsOf(url: string, stores: Record<string, object>): string {
  return Object.entries(stores)
    .flatMap(([prefix, store]) => ('endpoint' in store && matchesPrefix(url, prefix) ? [store.endpoint] : []))
    .join(' ')
}
