import { ParquetFetchError } from '../base/errors.ts'
import { free } from '../base/free.ts'
import { hashText } from '../base/hash.ts'
import type { Lru } from '../base/lru.ts'
import type { ByteRange, RequestPurpose } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { inBrowser } from '../base/runtime.ts'
import type { FileEnd, Requester } from '../stores/store.ts'
import type { IoBudget } from './budget.ts'
import type { Cancellation } from './cancellation.ts'
import type { Coalescer } from './coalescer.ts'
import type { Backend } from './dispatcher.ts'
import { MAX_READ_BYTES } from './limits.ts'
import { totalLength, type Wanted } from './merge.ts'
import { PendingRead } from './pending-read.ts'
import type { TransferSource } from './transfer.ts'
import type { ByteFile, CachePlace, FileCache, FileRef, IoConfig, ReadHints } from './types.ts'
import type { VersionGuard } from './version.ts'

const DOWNLOAD_OVERHEAD = 1024

/** What the files of one run share. */
export interface RunContext extends Pick<IoConfig, 'downloads' | 'cache' | 'maxAge'> {
  /** When each version was last confirmed, by any run of the client. */
  confirmations: Lru<string, number>
  /** The version checks of files whose cached bytes have been served, unless they have passed. */
  checks: Set<Promise<void>>
  cancellation: Cancellation
  budget: IoBudget
  coalescer: Coalescer
  requester: Requester
}

export class StoredFile implements ByteFile, TransferSource {
  readonly url: string
  readonly size: number
  readonly place: CachePlace
  readonly isLocal: boolean
  readonly backend: Backend
  readonly guard: VersionGuard
  whole: Promise<Uint8Array | undefined> | undefined
  readonly #run: RunContext
  /** Reads whose responses can confirm the version. */
  readonly #underWay = new Set<Promise<unknown>>()
  /** What has been read, and is in no cache and no store. */
  readonly #own = new WeakSet<ArrayBufferLike>()
  readonly #immutable: boolean
  readonly #confirmedAt: number
  #confirming: Promise<void> | undefined
  #cache: FileCache | undefined

  constructor(
    ref: FileRef,
    place: CachePlace,
    backend: Backend,
    guard: VersionGuard,
    run: RunContext,
    confirmedAt = 0,
  ) {
    this.url = ref.url
    this.place = place
    this.#immutable = ref.immutable === true && !backend.store.namesNoBucket
    this.#confirmedAt = confirmedAt
    this.size = guard.size
    this.isLocal = backend.queue.local
    this.backend = backend
    this.guard = guard
    this.#run = run
  }

  get version(): string | undefined {
    return this.guard.version
  }

  get cacheableVersion(): string | undefined {
    return this.guard.cacheableVersion
  }

  get cacheKey(): string | undefined {
    const isCached = this.isLocal || this.#run.cache !== undefined
    return isCached && this.cacheableVersion !== undefined ? this.#versionKey : undefined
  }

  get confirmedAt(): number {
    if (this.guard.confirmed) return Date.now()
    return Math.max(this.#confirmedAt, this.#run.confirmations.get(this.#versionKey) ?? 0)
  }

  get #versionKey(): string {
    return `${this.place.key} ${this.size} ${hashText(this.version ?? '')}`
  }

  read(offset: number, length: number, purpose: RequestPurpose, hints?: ReadHints): Promise<Uint8Array> {
    const { cancellation, budget, downloads } = this.#run
    const read = new PendingRead(offset, length, purpose, hints)
    try {
      cancellation.signal.throwIfAborted()
      this.#checkRange(offset, length)
      if (length === 0) return Promise.resolve(new Uint8Array(0))
      budget.want(length)
      const withdraw = cancellation.add((reason) => read.fail(reason))
      read.result.then(withdraw, withdraw)
      const download = this.whole === undefined ? downloads?.get(this.place.key) : undefined
      const cache = this.#openCache()
      if (download?.size === this.size && download.version === this.version)
        this.#serve(read, download.bytes, 0, length)
      else if (!cache?.read(read)) {
        // Node's responses come in views of buffers that its sockets share.
        if (this.isLocal ? this.backend.store.readsCopies : inBrowser())
          quiet(read.result.then(({ buffer }) => this.#own.add(buffer)))
        this.#fetch(read)
      }
    } catch (error) {
      read.fail(error)
    }
    return read.result
  }

  recycle(bytes: Uint8Array): void {
    if (this.#own.has(bytes.buffer) && !this.whole) free([bytes.buffer])
  }

  predictRequests(ranges: readonly Wanted[]): ByteRange[] {
    if (this.whole !== undefined) return []
    const cache = this.#openCache()
    const missing = cache
      ? ranges.flatMap((range) => cache.findMissing(range).map((piece) => ({ ...range, ...piece })))
      : ranges
    return this.#run.coalescer.predict(this, missing).map(({ offset, length }) => ({ offset, length }))
  }

  expect(gap: ByteRange): PendingRead[] {
    return this.#openCache()?.expect(gap) ?? []
  }

  holdsMost(range: ByteRange): boolean {
    return totalLength(this.#openCache()?.findMissing(range) ?? [range]) < range.length / 2
  }

  keep(offset: number, bytes: Uint8Array): void {
    this.#openCache()?.keep(offset, bytes)
  }

  async sent(): Promise<void> {
    if (this.#cache?.ready) await this.#cache.ready
    return this.#run.coalescer.end()
  }

  confirm(): Promise<void> {
    this.#confirming ??= quiet(this.#confirm())
    return this.#confirming
  }

  roundTripBytes(): number {
    const { queue } = this.backend
    return queue.local ? 0 : (this.backend.options().mergeGap ?? queue.network.roundTripBytes())
  }

  mergeGap(requests: number): number {
    const { queue } = this.backend
    return queue.local ? 0 : (this.backend.options().mergeGap ?? queue.network.mergeGap(requests))
  }

  /** Takes in what the store found when it was asked about the file. */
  found(end: FileEnd): void {
    this.guard.observe(end)
    if (!end.whole || end.tail === undefined) return
    this.whole = Promise.resolve(end.tail)
    this.downloaded(end.tail)
  }

  downloaded(bytes: Uint8Array): void {
    const { size, cacheableVersion: version, place } = this
    if (version !== undefined) this.#run.downloads?.set(place.key, { size, version, bytes }, size + DOWNLOAD_OVERHEAD)
  }

  #fetch(read: PendingRead): void {
    this.#run.coalescer.add(this, read)
    if (this.guard.confirmed) return
    const ended = (): unknown => this.#underWay.delete(read.result)
    this.#underWay.add(read.result)
    read.result.then(ended, ended)
  }

  #serve(read: PendingRead, bytes: Uint8Array, offset: number, saved: number): void {
    const { checks, budget } = this.#run
    const check = this.confirm()
    const passed = (): void => {
      checks.delete(check)
      budget.counters.bytesFromCache += saved
    }
    checks.add(check)
    quiet(check.then(passed))
    // Decoding takes place during the check. Another user's bytes wait for it, since even an error might quote them.
    const ready = this.place.shared ? check : Promise.resolve()
    ready.then(
      () => read.fill(bytes, offset),
      (error) => read.fail(error),
    )
  }

  /** Asked for each read, since the first response may be what shows the version. */
  #openCache(): FileCache | undefined {
    const { cache, budget } = this.#run
    if (cache === undefined || this.isLocal || this.whole !== undefined) return undefined
    if (this.#cache !== undefined) return this.#cache
    const version = this.guard.cacheableVersion
    if (version === undefined) return undefined
    this.#noteConfirmation()
    this.#cache = cache({
      key: this.#versionKey,
      persists: this.place.persists,
      size: this.size,
      version,
      counters: budget.counters,
      fetch: (read) => this.#fetch(read),
      serve: (...served) => this.#serve(...served),
    })
    return this.#cache
  }

  async #confirm(): Promise<void> {
    const { guard, url } = this
    const { store } = this.backend
    guard.throwIfChanged()
    const age = Date.now() - this.confirmedAt
    const isFresh = !guard.confirmed && age >= 0 && age < (this.#run.maxAge ?? 0)
    if (!this.place.shared && (this.#immutable || isFresh)) return
    if (!guard.confirmed && guard.hasEtag) {
      await this.sent()
      if (this.#underWay.size > 0) await Promise.race(this.#underWay)
    }
    if (!guard.confirmed) {
      const { requester } = this.#run
      this.found(await (store.check?.(url, requester, this) ?? store.stat(url, requester)))
    }
    guard.throwIfChanged()
    if (!guard.confirmed) throw guard.changed('the host no longer shows the version that was read before')
    this.#noteConfirmation()
  }

  #noteConfirmation(): void {
    if (this.#run.maxAge) this.#run.confirmations.set(this.#versionKey, this.confirmedAt, 1)
  }

  #checkRange(offset: number, length: number): void {
    const { url, size } = this
    const whole = Number.isSafeInteger(offset) && Number.isSafeInteger(length)
    if (!whole || offset < 0 || length < 0 || offset + length > size) {
      const message = `${length} bytes at offset ${offset} lie outside the file's ${size}. It is truncated or damaged.`
      throw new ParquetFetchError('INVALID_FILE', message, { url })
    }
    if (length > MAX_READ_BYTES) {
      const message = `one read may be ${MAX_READ_BYTES} bytes at most, not ${length}. Read it in parts.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', message, { url })
    }
  }
}
