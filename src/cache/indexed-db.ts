import { createStore, promisifyRequest, type UseStore } from 'idb-keyval'
import { DATABASES } from './databases.ts'
import { DEFAULT_CACHE_SIZE, MAX_STORED_ENTRIES, PROTECTED_SHARE } from './limits.ts'
import type { ListableStorage } from './types.ts'

/** A list of each entry's key and bytes, least recently used first. No entry's key is without a scheme. */
const INDEX_KEY = 'ledger'
/** The keys of the entries that have been used since they were stored. */
const REUSED_KEY = 'reused'
type Contents = keyof typeof DATABASES
type Sizes = Map<string, number>
type Change = Uint8Array | 'deleted' | 'used'

/** Milliseconds that a mere use waits for a write to ride on, so that it stays out of the way of a wave of reads. */
const USE_DELAY = 100

/**
 * Records in IndexedDB. Calls made together share a transaction, and the list of sizes changes in the same transaction as
 * the entries, so any number of tabs can use one database.
 */
export function indexedDbStorage(contents: Contents, maxSize: number = DEFAULT_CACHE_SIZE): ListableStorage {
  let connection: UseStore | undefined
  const changes = new Map<string, Change>()
  let useTimer: ReturnType<typeof setTimeout> | undefined
  let lastWrite: Promise<unknown> = Promise.resolve()
  let nextWrite: Promise<void> | undefined
  let nextRead: { keys: Set<string>; found: Promise<Map<string, Uint8Array>> } | undefined

  async function transaction<T>(mode: IDBTransactionMode, work: (store: IDBObjectStore) => T): Promise<Awaited<T>> {
    connection ??= createStore(DATABASES[contents], contents)
    try {
      return await connection(mode, (store) => {
        // An open connection would block whoever deletes the database.
        const { db } = store.transaction
        db.onversionchange = () => {
          db.close()
          connection = undefined
        }
        return work(store)
      })
    } catch (error) {
      if (error instanceof DOMException && error.name === 'InvalidStateError') connection = undefined
      throw error
    }
  }

  /** Changes gather while the write before is under way. */
  function write(): Promise<void> {
    nextWrite ??= lastWrite.then(() => {
      const batch = new Map(changes)
      changes.clear()
      nextWrite = undefined
      clearTimeout(useTimer)
      useTimer = undefined
      return transaction('readwrite', (store) => apply(store, batch, maxSize, contents))
    })
    lastWrite = nextWrite.catch(() => {})
    return nextWrite
  }

  /** Keys gather until the transaction begins. */
  function startRead(): NonNullable<typeof nextRead> {
    const keys = new Set<string>()
    const close = (): void => {
      if (nextRead?.keys === keys) nextRead = undefined
    }
    const found = transaction('readonly', (store) => {
      close()
      return readAll(store, keys)
    })
    return { keys, found: found.finally(close) }
  }

  function change(key: string, what: Change): void {
    changes.delete(key)
    changes.set(key, what)
  }

  function touch(key: string): void {
    change(key, changes.get(key) ?? 'used')
    useTimer ??= setTimeout(write, USE_DELAY)
  }

  // The first open takes longer than a request, so it overlaps the worker's start. Release 0.1 kept its list as a Map,
  // and stored private files too. A write empties such a database.
  transaction('readonly', (store) => promisifyRequest(store.get(INDEX_KEY)))
    .then((index) => (index instanceof Map ? write() : undefined))
    .catch(() => {})

  return {
    async get(key) {
      if (changes.get(key) === 'deleted') return undefined
      nextRead ??= startRead()
      nextRead.keys.add(key)
      const bytes = (await nextRead.found).get(key)
      if (bytes) touch(key)
      return bytes
    },
    put(key, bytes) {
      change(key, bytes)
      return write()
    },
    delete(key) {
      change(key, 'deleted')
      return write()
    },
    touch,
    keys: (prefix) =>
      transaction(
        'readonly',
        (store) =>
          promisifyRequest(store.getAllKeys(IDBKeyRange.bound(prefix, `${prefix}\uffff`))) as Promise<string[]>,
      ),
    async clear() {
      changes.clear()
      await lastWrite
      await transaction('readwrite', (store) => {
        store.clear()
        return promisifyRequest(store.transaction)
      })
    },
  }
}

/** Clears out what release 0.1 stored, for a client that opens no database of its own. */
export async function dropOldFooters(): Promise<void> {
  if ((await indexedDB.databases()).some(({ name }) => name === DATABASES.footers)) indexedDbStorage('footers')
}

export async function deleteDatabase(contents: Contents): Promise<void> {
  await promisifyRequest(indexedDB.deleteDatabase(DATABASES[contents]))
}

/** Each request is a trip to another process, so the neighbouring keys of one folder are read with two. */
async function readAll(store: IDBObjectStore, wanted: Set<string>): Promise<Map<string, Uint8Array>> {
  let keys = [...wanted].sort()
  let values: Promise<Uint8Array[]> | undefined
  if (keys.length > 2) {
    const range = IDBKeyRange.bound(keys[0], keys[keys.length - 1])
    const stored = (await promisifyRequest(store.getAllKeys(range))) as string[]
    keys = stored.filter((key) => wanted.has(key))
    if (keys.length > 0 && keys.length === stored.length) values = promisifyRequest(store.getAll(range))
  }
  const found = await (values ?? Promise.all(keys.map((key) => promisifyRequest<Uint8Array>(store.get(key)))))
  return new Map(keys.map((key, index) => [key, found[index]]))
}

async function apply(
  store: IDBObjectStore,
  changes: Map<string, Change>,
  maxSize: number,
  contents: Contents,
): Promise<void> {
  const stored: unknown = await promisifyRequest(store.get(INDEX_KEY))
  const sound = Array.isArray(stored) && stored.every((entry) => typeof entry?.[0] === 'string' && entry[1] >= 0)
  const sizes: Sizes = new Map(sound ? stored : [])
  // Entries that the list lacks could never be evicted.
  if (!sound) store.clear()

  for (const [key, change] of changes) {
    const size = change === 'used' ? sizes.get(key) : change === 'deleted' ? undefined : change.length
    sizes.delete(key)
    if (size !== undefined) sizes.set(key, size)
    if (change === 'deleted') store.delete(key)
    else if (change !== 'used') store.put(change, key)
  }

  let total = 0
  for (const size of sizes.values()) total += size
  const kept = contents === 'data' ? await protectedKeys(store, changes, sizes, maxSize) : new Set()
  for (const [key, size] of [...sizes].sort(([a], [b]) => Number(kept.has(a)) - Number(kept.has(b)))) {
    if (total <= maxSize && sizes.size <= MAX_STORED_ENTRIES) break
    store.delete(key)
    sizes.delete(key)
    total -= size
  }
  store.put([...sizes], INDEX_KEY)
  // Otherwise it commits only after every request has reported back, which a reload would prevent.
  store.transaction.commit()
  return promisifyRequest(store.transaction)
}

/** The entries that go last, as in memory: those most recently reused, up to a share of the whole. */
async function protectedKeys(
  store: IDBObjectStore,
  changes: Map<string, Change>,
  sizes: Sizes,
  maxSize: number,
): Promise<Set<string>> {
  const stored: unknown = await promisifyRequest(store.get(REUSED_KEY))
  const keys = new Set<string>()
  let total = 0
  for (const [key, size] of [...sizes].reverse()) {
    if (changes.get(key) !== 'used' && !(stored instanceof Set && stored.has(key))) continue
    total += size
    if (total <= maxSize * PROTECTED_SHARE) keys.add(key)
  }
  store.put(keys, REUSED_KEY)
  return keys
}
