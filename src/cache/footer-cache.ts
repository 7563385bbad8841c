import { cacheKey } from './key.ts'
import { DEFAULT_CACHE_SIZE, FIRST_STORAGE_TIMEOUT, STALL_PAUSE, STORAGE_TIMEOUT } from './limits.ts'
import { packFooter, unpackFooter } from './record.ts'
import type { CachedFooter, FooterCache, LastingFooters } from './types.ts'

export interface FooterCacheOptions {
  /** Bytes. The least recently used entries go first. */
  maxSize?: number
  lasting?: LastingFooters
  /** What else decides which file a URL names, such as an S3 endpoint. Only its hash is kept. */
  scopeOf?(url: string): string | undefined
}

/** Local files gain nothing from lasting storage, and the versions of memory:// start again with every page load. */
const REMOTE = /^(https?|s3|r2):/i
const ENTRY_OVERHEAD = 256

export function createFooterCache(options: FooterCacheOptions = {}): FooterCache {
  const { maxSize = DEFAULT_CACHE_SIZE, lasting } = options
  const entries = new Map<string, { entry: CachedFooter; bytes: number }>()
  const writes = new Set<Promise<unknown>>()
  let held = 0
  /** Counts removals, so that a read which began before one does not bring the entry back. */
  let removals = 0
  let patience = FIRST_STORAGE_TIMEOUT
  let stalledUntil = 0
  /** Bytes on their way to storage, which would pile up behind a stall. */
  let unwritten = 0

  const keyOf = (url: string): string => cacheKey(url, options.scopeOf?.(url))
  const storageOf = (url: string): LastingFooters | undefined => (REMOTE.test(url) ? lasting : undefined)

  function forget(key: string): void {
    held -= entries.get(key)?.bytes ?? 0
    entries.delete(key)
  }

  function remember(key: string, entry: CachedFooter): boolean {
    forget(key)
    const bytes = entry.regions.reduce((sum, region) => sum + region.bytes.length, ENTRY_OVERHEAD)
    if (bytes > maxSize) return false
    entries.set(key, { entry, bytes })
    held += bytes
    for (const oldest of entries.keys()) {
      if (held <= maxSize) break
      forget(oldest)
    }
    return true
  }

  /** Gives undefined where storage fails or stalls. */
  function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        stalledUntil = Date.now() + STALL_PAUSE
        resolve(undefined)
      }, patience)
      const finish = (value?: T): void => {
        clearTimeout(timer)
        patience = STORAGE_TIMEOUT
        stalledUntil = 0
        resolve(value)
      }
      new Promise<T>((start) => start(work())).then(finish, () => finish())
    })
  }

  function write(work: () => Promise<void>): void {
    const done: Promise<unknown> = attempt(work).then(() => writes.delete(done))
    writes.add(done)
  }

  async function store(storage: LastingFooters, key: string, entry: CachedFooter): Promise<void> {
    const record = packFooter(key, entry)
    unwritten += record.length
    try {
      await storage.put(key, record)
    } finally {
      unwritten -= record.length
    }
  }

  const stalled = (): boolean => Date.now() < stalledUntil

  return {
    async get(url) {
      const key = keyOf(url)
      const storage = storageOf(url)
      const known = entries.get(key)?.entry
      if (known) {
        remember(key, known)
        storage?.touch?.(key)
        return known
      }
      if (!storage || stalled()) return undefined
      const removalsBefore = removals
      const stored = await attempt(async () => unpackFooter(key, await storage.get(key)))
      if (stored && !entries.has(key) && removals === removalsBefore) remember(key, stored)
      return entries.get(key)?.entry
    },
    put(url, entry) {
      const key = keyOf(url)
      const storage = storageOf(url)
      const fits = remember(key, entry)
      if (storage) write(() => (fits && unwritten < maxSize ? store(storage, key, entry) : storage.delete(key)))
    },
    delete(url) {
      const key = keyOf(url)
      const storage = storageOf(url)
      removals++
      forget(key)
      if (storage) write(() => storage.delete(key))
    },
    async flush() {
      const pending = [...writes]
      // On Cloudflare a write dies with the request that began it, timer and all, so this wait has its own.
      if (pending.length > 0 && !stalled()) await attempt(() => Promise.all(pending))
      for (const done of pending) writes.delete(done)
    },
    async clear() {
      removals++
      entries.clear()
      held = 0
      if (lasting) await attempt(() => lasting.clear())
    },
  }
}
