/** Bytes of footers, and again of data, kept in memory and in persistent storage unless a `maxSize` says otherwise. */
export const DEFAULT_CACHE_SIZE = 64 * 2 ** 20

/** Bytes of files that had to be downloaded whole. */
export const MAX_DOWNLOADS_SIZE = 128 * 2 ** 20

/** Bytes of notes on which columns have been computed on. */
export const COLUMN_USES_SIZE = 2 ** 20

/** Entries in IndexedDB. Its list of entries is rewritten with every change, so it has to stay short. */
export const MAX_STORED_ENTRIES = 4096

/** Milliseconds after which persistent storage counts as stalled. Once it has answered, it is more likely just busy. */
export const FIRST_STORAGE_TIMEOUT = 1500
export const STORAGE_TIMEOUT = 5000

/** Milliseconds for which nothing waits for stalled storage, unless it answers sooner. */
export const STALL_PAUSE = 60_000

/** The share of the data cache that bytes in steady use keep, however much else passes through it. */
export const PROTECTED_SHARE = 0.8
