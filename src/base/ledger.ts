import { ParquetFetchError } from './errors.ts'
import { free } from './free.ts'
import { Lru } from './lru.ts'

/**
 * Where a runtime's memory has a hard limit, waits until there is room for so many more bytes, or refuses. Gives the
 * function to call, once, when they are let go of; the end of the run does so too.
 */
export type Admit = (bytes: number) => Promise<() => void>

export const admitAll: Admit = async () => () => {}

/** What a ledger needs of a cache. */
export interface Evictable {
  /** Its real size, with the objects around its buffers. */
  readonly bytes: number
  shrinkTo(bytes: number): void
}

/** Small enough that the many tables of one query leave the limit to what they cannot do without. */
const LEEWAY_SHARE = 1 / 64

export interface LedgerLimits {
  /** What the caches keep even while scans use all of their share. */
  cacheBytes?: number
  /** The most that all accounts together may hold. A larger `memory` raises it. */
  stateBytes?: number
  /** Told what the accounts are about to hold, where other ledgers compete for the memory. It may refuse by throwing. */
  admitState?(bytes: number): void
}

/**
 * The one owner of a client's memory. Bytes are held in three ways:
 * - a reservation, for what is fetched and decoded ahead. Its holder waits until there is room;
 * - an account, for what a query cannot do without, such as its groups. Past the limit it is refused;
 * - a cache, which fills the room that the others leave, and gives way to them.
 */
export class Ledger {
  /** The `memory` option. */
  readonly total: number
  /** The most that all accounts together may hold. */
  readonly stateLimit: number
  /** Decoded pages and table metadata. Keys start with the name of what they hold, so that kinds cannot collide. */
  readonly cache: Lru<string, unknown>
  readonly #cacheBytes: number
  readonly #admitState: LedgerLimits['admitState']
  readonly #caches: { cache: Evictable; worth: number }[] = []
  readonly #listeners = new Set<() => void>()
  #reserved = 0
  #charged = 0

  constructor(total: number, { cacheBytes = 0, stateBytes = total, admitState }: LedgerLimits = {}) {
    this.total = total
    this.stateLimit = Math.max(total, stateBytes)
    this.#cacheBytes = cacheBytes
    this.#admitState = admitState
    this.cache = this.addLru(total / 2, 1)
  }

  /** The room for reservations; negative once it is overdrawn. Accounts take at most half, or no scan could feed them. */
  get available(): number {
    return this.total - this.#reserved - Math.min(this.#charged, this.total / 2)
  }

  /** The most that the caches can hold. */
  get capacity(): number {
    return this.total + this.#cacheBytes
  }

  /** What nothing holds. */
  get unused(): number {
    return Math.max(0, Math.min(this.available, this.#room()))
  }

  /** Never refuses, so that every scan can make progress: ask `available` first. Returns the function that releases. */
  reserve(bytes: number): () => void {
    let held = bytes
    this.#reserved += held
    this.evict()
    return () => {
      this.#reserved -= held
      held = 0
      this.#announceRelease()
    }
  }

  /** `what` names the contents in a refusal, such as "The groups of this aggregate". `signal` closes the account. */
  openAccount(what: string, remedy: string, signal?: AbortSignal): Account {
    const account = new Account((bytes) => {
      if (bytes > 0 && this.#charged + bytes > this.stateLimit) {
        const message = `${what} would take more than the limit of ${this.stateLimit} bytes. ${remedy}`
        throw new ParquetFetchError('LIMIT_EXCEEDED', message)
      }
      if (bytes > 0) this.#admitState?.(this.#charged + bytes)
      this.#charged += bytes
      if (bytes > 0) this.evict()
      else this.#announceRelease()
    }, this.stateLimit * LEEWAY_SHARE)
    signal?.addEventListener('abort', () => account.close())
    return account
  }

  /** Counts a cache, which must call `evict` whenever it has grown. Those of least `worth` give way first. */
  addCache(cache: Evictable, worth: number): void {
    this.#caches.push({ cache, worth })
    this.#caches.sort((a, b) => a.worth - b.worth)
  }

  /** Makes a cache that is counted. */
  addLru<Key, Value>(maxBytes: number, worth: number): Lru<Key, Value> {
    const lru = new Lru<Key, Value>(maxBytes, undefined, () => this.evict())
    this.addCache(lru, worth)
    return lru
  }

  /** Shrinks the caches until everything fits. */
  evict(): void {
    for (const { cache } of this.#caches) {
      const room = this.#room()
      if (room >= 0) return
      cache.shrinkTo(Math.max(0, cache.bytes + room))
    }
  }

  /** Calls `listener` whenever memory is released. Returns the function that stops that. */
  onRelease(listener: () => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  #room(): number {
    const cached = this.#caches.reduce((bytes, { cache }) => bytes + cache.bytes, 0)
    // Emptying the caches would make little room for accounts that are larger than `total`.
    return this.capacity - Math.max(this.#reserved, Math.min(this.total, this.#reserved + this.#charged)) - cached
  }

  #announceRelease(): void {
    for (const listener of this.#listeners) listener()
  }
}

/** Each copy costs fresh memory, so arrays grow fast until the room to spare begins to matter. */
const SMALL_BYTES = { least: 2 << 20, most: 16 << 20 }

type Growable = Uint8Array | Int32Array | Uint32Array | Float64Array

/** What one operator or table plan holds. It is charged before the memory is taken. */
export class Account {
  /** What one table may take only to be quicker. */
  readonly leeway: number
  #book: ((bytes: number) => void) | undefined
  #bytes = 0
  readonly #grown = new Set<ArrayBufferLike>()
  readonly #owners: (() => void)[] = []

  /** Without `book` nothing limits it, which suits what is no larger than its input. */
  constructor(book?: (bytes: number) => void, leeway = Number.POSITIVE_INFINITY) {
    this.leeway = leeway
    this.#book = book
  }

  get bytes(): number {
    return this.#bytes
  }

  /** A negative number gives bytes back. */
  charge(bytes: number): void {
    this.#book?.(bytes)
    this.#bytes += bytes
  }

  /** How many bytes to take in place of `bytes`, which must grow to `needed`. */
  growCapacity(bytes: number, needed: number): number {
    const isSmall = bytes < Math.max(SMALL_BYTES.least, Math.min(SMALL_BYTES.most, this.leeway / 2))
    return Math.max(needed, Math.ceil(bytes * (isSmall ? 4 : 1.5)))
  }

  /** Gives `array` if it has room for `length` items. Otherwise it frees it, and gives a longer copy, filled up with zeros. */
  grow<T extends Growable>(array: T, length: number): T {
    if (length <= array.length) return array
    const capacity = Math.ceil(
      this.growCapacity(array.byteLength, length * array.BYTES_PER_ELEMENT) / array.BYTES_PER_ELEMENT,
    )
    this.charge((capacity - array.length) * array.BYTES_PER_ELEMENT)
    const longer = new (array.constructor as new (length: number) => T)(capacity)
    longer.set(array)
    free([array.buffer])
    this.#grown.delete(array.buffer)
    this.#grown.add(longer.buffer)
    return longer
  }

  /** Has `free` call back, for memory that did not come from `grow`. */
  onFree(callback: () => void): void {
    this.#owners.push(callback)
  }

  /** Frees what it holds, of which nothing may be in use, and closes. */
  free(): void {
    free([...this.#grown])
    for (const callback of this.#owners) callback()
    this.close()
  }

  /** Gives everything back. Work that is still winding down is no longer charged. */
  close(): void {
    this.charge(-this.#bytes)
    this.#book = undefined
    this.#grown.clear()
    this.#owners.length = 0
  }
}
