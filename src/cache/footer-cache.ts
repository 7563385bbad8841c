import { Lru } from '../base/lru.ts'
import { DEFAULT_CACHE_SIZE } from './limits.ts'
import { packRecord, unpackRecord } from './record.ts'
import { StorageGuard } from './storage-guard.ts'
import type { CachedFooter, FooterCache, PersistentStorage } from './types.ts'

export interface FooterCacheOptions {
  /** Bytes. The least recently used entries go first. */
  maxSize?: number
  persistent?: PersistentStorage
  /** The entries in memory, where a ledger counts them. Several clients may share them. */
  memory?: Lru<string, CachedFooter>
}

/** The objects around an entry, and around each of its buffers. */
const OVERHEAD = { entry: 448, region: 256 }

export function createFooterCache(options: FooterCacheOptions = {}): FooterCache {
  const { maxSize = DEFAULT_CACHE_SIZE, persistent } = options
  const entries = options.memory ?? new Lru<string, CachedFooter>(maxSize)
  const guard = new StorageGuard()
  /** Counts removals, so that a read which began before one does not bring the entry back. */
  let removals = 0

  const measure = (key: string, { regions }: CachedFooter): number =>
    regions.reduce((sum, { bytes }) => sum + bytes.length + OVERHEAD.region, key.length + OVERHEAD.entry)

  return {
    async get({ key, persists }) {
      const storage = persists ? persistent : undefined
      const known = entries.get(key)
      if (known) storage?.touch?.(key)
      if (known || !storage) return known
      const removalsBefore = removals
      const stored = await guard.read(async () => unpackRecord(key, await storage.get(key)))
      if (stored && !entries.get(key) && removals === removalsBefore) entries.set(key, stored, measure(key, stored))
      return entries.get(key)
    },
    put({ key, persists }, entry) {
      const storage = persists ? persistent : undefined
      const size = measure(key, entry)
      const fits = entries.set(key, entry, size) && guard.unwritten < maxSize
      if (storage) guard.write(() => (fits ? storage.put(key, packRecord(key, entry)) : storage.delete(key)), size)
    },
    delete({ key, persists }) {
      removals++
      entries.delete(key)
      if (persists && persistent) guard.write(() => persistent.delete(key))
    },
    flush: () => guard.flush(),
    async clear() {
      removals++
      entries.clear()
      if (persistent) await guard.attempt(() => persistent.clear())
    },
  }
}
