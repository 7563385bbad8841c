/** Bytes of footers kept, in memory and again in lasting storage, unless `cache.maxSize` says otherwise. */
export const DEFAULT_CACHE_SIZE = 64 * 2 ** 20

/** Entries in IndexedDB. Its list of entries is rewritten with every change, so it has to stay short. */
export const MAX_STORED_FOOTERS = 4096

/** Milliseconds after which lasting storage counts as stalled, and the network is asked instead. */
export const STORAGE_TIMEOUT = 1000
