import type { CachePlace } from '../io/types.ts'

/** The parts of one version of a file that describe it: its footer, page indexes and bloom filters. */
export interface CachedFooter {
  size: number
  version: string
  /** When a store last showed this version, in milliseconds since the epoch. */
  confirmedAt: number
  regions: { offset: number; bytes: Uint8Array }[]
}

/** Never rejects and never hangs: broken storage is a miss. */
export interface FooterCache {
  /** While an entry stays in memory, every call gives the same object. */
  get(place: CachePlace): Promise<CachedFooter | undefined>
  /** In memory at once; persistent storage follows in the background. */
  put(place: CachePlace, entry: CachedFooter): void
  delete(place: CachePlace): void
  /** Resolves when the writes under way have reached persistent storage. */
  flush(): Promise<void>
  clear(): Promise<void>
}

/** Storage that outlives the client. It may fail, stall or return damaged bytes: the cache above it checks. */
export interface PersistentStorage {
  get(key: string): Promise<Uint8Array | undefined>
  put(key: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>
  delete(key: string): Promise<void>
  clear(): Promise<void>
  /** The entry was used from memory, so it should not be the next to go. */
  touch?(key: string): void
}

export interface ListableStorage extends PersistentStorage {
  keys(prefix: string): Promise<string[]>
}
