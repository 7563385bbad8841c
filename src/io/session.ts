import { ParquetFetchError } from '../base/errors.ts'
import type { Limits } from '../base/limits.ts'
import type { RequestPurpose, SeekableFile } from '../base/options.ts'
import { CHANGING, PUBLIC } from '../stores/access.ts'
import { bareEtag } from '../stores/http/headers.ts'
import type { Attempt, ByteStore, FileEnd, FileIdentity, ListedFile, StoreOverride } from '../stores/store.ts'
import { IoBudget } from './budget.ts'
import { Cancellation } from './cancellation.ts'
import { Coalescer } from './coalescer.ts'
import { type Backend, Dispatcher } from './dispatcher.ts'
import { type RunContext, StoredFile } from './file.ts'
import { DEFAULT_PREAD_MAX_SIZE } from './limits.ts'
import { createSeekable } from './seekable.ts'
import type {
  ByteFile,
  CachePlace,
  FileRef,
  IoConfig,
  IoCounters,
  IoSession,
  OpenedFile,
  SessionOptions,
  TailLength,
} from './types.ts'
import { VersionGuard } from './version.ts'

const LEAST_TAIL = 8

export class Session implements IoSession {
  readonly counters: IoCounters
  readonly limits: Limits
  readonly #backendOf: (ref: FileRef) => Backend
  readonly #dispatcher: Dispatcher
  readonly #run: RunContext
  readonly #line: SessionOptions['line']
  readonly #findPlace: IoConfig['findCachePlace']
  #stores: StoreOverride | undefined

  constructor(
    options: SessionOptions,
    backendOf: (ref: FileRef, override: ByteStore | undefined) => Backend,
    {
      downloads,
      cache,
      maxAge,
      confirmations,
      findCachePlace,
      limits,
    }: IoConfig & { limits: Limits } & Pick<RunContext, 'confirmations'>,
  ) {
    const budget = options.beside instanceof Session ? options.beside.#run.budget : new IoBudget(options)
    const cancellation = new Cancellation(options.signal)
    this.#line = options.beside instanceof Session ? options.beside.#line : options.line
    this.counters = budget.counters
    this.#backendOf = (ref) => backendOf(ref, this.#stores?.(ref.url))
    this.limits = limits
    this.#findPlace = findCachePlace
    this.#dispatcher = new Dispatcher(budget, this.#line)
    this.#run = {
      cancellation,
      budget,
      coalescer: new Coalescer(budget, this.#dispatcher),
      requester: this,
      downloads,
      cache,
      maxAge,
      confirmations,
      checks: new Set(),
    }
  }

  async send<T>(url: string, purpose: RequestPurpose, attempt: (attempt: Attempt) => Promise<T>): Promise<T> {
    const { cancellation } = this.#run
    return this.#dispatcher.run({
      backend: this.#backendOf({ url }),
      cancellation,
      describe: () => ({ url, purpose }),
      attempt,
    })
  }

  async *list(prefix: string, depth?: number, after?: string): AsyncIterable<ListedFile> {
    const { store } = this.#backendOf({ url: prefix })
    if (store.list === undefined) {
      throw new ParquetFetchError('UNSUPPORTED', 'this store cannot list files. Name each file.', { url: prefix })
    }
    for await (const file of store.list(prefix, this, depth, after)) {
      this.#run.cancellation.signal.throwIfAborted()
      yield file
    }
  }

  async open(ref: FileRef): Promise<ByteFile> {
    return (await this.#open(ref)).file
  }

  async openTail(ref: FileRef, tailLength: TailLength): Promise<OpenedFile> {
    const { budget } = this.#run
    const { network } = this.#backendOf(ref).queue
    const affordable = (size: number | undefined): number =>
      Math.max(LEAST_TAIL, Math.floor(Math.min(tailLength(size, network.tailBytes()), budget.bytesLeft() / 2)))
    const { file, end } = await this.#open(ref, affordable)
    const length = Math.min(file.size, affordable(file.size))
    let tail = end?.tail
    if (tail === undefined || end?.whole || tail.length < Math.min(file.size, LEAST_TAIL)) {
      if (end?.cut) budget.counters.retries++
      tail = await file.read(file.size - length, length, 'footer')
    } else budget.want(tail.length)
    // A later scan has the footer but not this tail, which may hold its last pages.
    file.keep(file.size - tail.length, tail)
    return { file, tail }
  }

  async readWhole(url: string, maxBytes: number): Promise<Uint8Array> {
    const { store } = this.#backendOf({ url })
    let bytes: Uint8Array | undefined
    if (store.readWhole) {
      bytes = await store.readWhole(url, this, maxBytes)
      if (bytes) this.#run.budget.want(bytes.length)
    } else {
      const file = await this.open({ url })
      if (file.size <= maxBytes) bytes = await file.read(0, file.size, 'index')
    }
    if (bytes) return bytes
    const message = `the file is over the limit of ${maxBytes} bytes for a table's metadata. Compact the table.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', message, { url })
  }

  useStores(stores: StoreOverride | undefined): void {
    this.#stores = stores
  }

  assume(ref: FileRef, identity: FileIdentity & { confirmedAt?: number }): ByteFile {
    const guard = new VersionGuard(ref.url, identity, false)
    const stated = { size: ref.size, version: versionOf(ref) }
    const place = this.findCachePlace(ref)
    if (guard.conflict(stated) === undefined && ref.listed && !place.shared) guard.observe(stated)
    return new StoredFile(ref, place, this.#backendOf(ref), guard, this.#run, identity.confirmedAt)
  }

  async confirmServed(): Promise<void> {
    await Promise.all(this.#run.checks)
  }

  findCachePlace(ref: FileRef): CachePlace {
    const { store, queue } = this.#backendOf(ref)
    const access = queue.local ? PUBLIC : (store.access?.(ref.url) ?? CHANGING)
    return this.#findPlace?.(ref.url, access) ?? { key: ref.url, shared: access === CHANGING, persists: false }
  }

  seekable(file: ByteFile): SeekableFile {
    const backend = file instanceof StoredFile ? file.backend : undefined
    return createSeekable(file, {
      preadMaxSize: () => backend?.options().preadMaxSize ?? DEFAULT_PREAD_MAX_SIZE,
      bytesLeft: () => this.#run.budget.bytesLeft(),
    })
  }

  async #open(
    ref: FileRef,
    tailLength?: (size: number | undefined) => number,
  ): Promise<{ file: StoredFile; end?: FileEnd }> {
    this.#run.cancellation.signal.throwIfAborted()
    const { url } = ref
    const backend = this.#backendOf(ref)
    const place = this.findCachePlace(ref)
    const end = ref.size === undefined ? await this.#ask(backend, url, place, tailLength) : undefined
    const size = end?.size ?? ref.size ?? 0
    if (!Number.isSafeInteger(size) || size < 0) {
      throw new ParquetFetchError('INVALID_QUERY', `\`size\` must be a whole number of bytes, not ${size}.`, { url })
    }
    // Some listings give no version, and then the first response does.
    const listed = ref.listed === true && ref.etag !== undefined
    const guard = new VersionGuard(url, { size, version: versionOf(ref) }, !listed)
    // A user who may list a file may still be refused its bytes.
    guard.confirmed = listed && !place.shared
    const file = new StoredFile(ref, place, backend, guard, this.#run)
    if (end !== undefined) file.found(end)
    return { file, end }
  }

  #ask(
    { store }: Backend,
    url: string,
    place: CachePlace,
    tailLength?: (size: number | undefined) => number,
  ): Promise<FileEnd> {
    const downloaded = this.#run.downloads?.get(place.key)
    const checked = downloaded && store.check?.(url, this, downloaded)
    return checked ?? store.open?.(url, this, tailLength) ?? store.stat(url, this)
  }
}

function versionOf({ etag, listed }: FileRef): string | undefined {
  return etag === undefined || listed ? etag : bareEtag(etag)
}
