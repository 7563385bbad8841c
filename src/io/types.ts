import type { Limits } from '../base/limits.ts'
import type { Lru } from '../base/lru.ts'
import type { ByteRange, IoOptions, RequestEvent, RequestPurpose, SeekableFile } from '../base/options.ts'
import type { Access } from '../stores/access.ts'
import type { FileIdentity, ListedFile, Requester, StoreOverride, StoreResolver } from '../stores/store.ts'
import type { Line } from './dispatcher.ts'
import type { PendingRead } from './pending-read.ts'

/** A file to open. With a `blob`, `url` is only its name. */
export interface FileRef {
  url: string
  size?: number
  etag?: string
  blob?: Blob
  /** The same whenever the user gives that Blob. */
  blobId?: number
  /** `size` and `etag` come from a listing made just now, so they confirm a cached footer. */
  listed?: boolean
  /** A table's metadata names it and gives its `size`. Such a file is never rewritten, so its version needs no check. */
  immutable?: boolean
}

export interface IoCounters {
  ranges: number
  requests: number
  bytesWanted: number
  bytesFetched: number
  /** Of `bytesWanted`, those that another scan had fetched, or was already fetching. */
  bytesFromCache: number
  ioMilliseconds: number
  retries: number
}

export interface ReadHints {
  /** One request however long the read is, unless the user set `maxRequestBytes`. */
  unsplit?: boolean
  /** The bytes around it will be asked for later, so no gap beside it is bridged, unless `maxRequests` leaves no choice. */
  exact?: boolean
}

/** Where a file stands in the caches. */
export interface CachePlace {
  /** It holds no secret. */
  key: string
  /** Other users may have filled it, so nothing from it is served until the host has let this user read the file. */
  shared: boolean
  /** It may go into storage that outlives the client. */
  persists: boolean
}

/** One version of one file. A response from any other version is FILE_CHANGED. */
export interface ByteFile extends FileIdentity {
  readonly url: string
  readonly place: CachePlace
  readonly isLocal: boolean
  /** The version, if it is sure to stand for one content. Otherwise nothing of the file may be cached. */
  readonly cacheableVersion: string | undefined
  /** Names this version, for this user. Undefined where data of the file may not be cached. */
  readonly cacheKey: string | undefined
  /** When the store last showed this version, in milliseconds since the epoch; 0 if that is not known. */
  readonly confirmedAt: number
  /**
   * Reads asked for before the next turn of the event loop are merged, and sent in the order asked. Each resolves as
   * soon as its own bytes are in. The result may be a view of a buffer that other reads and scans share:
   * never change or transfer it.
   */
  read(offset: number, length: number, purpose: RequestPurpose, hints?: ReadHints): Promise<Uint8Array>
  /** Frees what `read` gave, unless a cache or the store has it too. Nothing may use it again. */
  recycle(bytes: Uint8Array): void
  /** The requests that reading these ranges now would take, after the cache and merging. Sends nothing. */
  predictRequests(ranges: readonly (ByteRange & ReadHints)[]): ByteRange[]
  /** Resolves once the reads asked for so far are on their way: later ones will not merge with them. */
  sent(): Promise<void>
  /**
   * The one check behind every cache. It resolves once a response or a listing has shown this version to this user, and
   * sends a request only if none is under way. A table's file and one within `maxAge` pass, unless their place is shared.
   */
  confirm(): Promise<void>
  /** The bytes that could arrive in the time of one round trip. A `mergeGap` that the user set stands for it. */
  roundTripBytes(): number
  /** The gap that costs as much as one more request, with this many to send. */
  mergeGap(requests: number): number
}

export interface OpenedFile {
  file: ByteFile
  /** The file's last bytes: about as many as were asked for, and at least 8 unless the file is shorter. */
  tail: Uint8Array
}

/**
 * How many of a file's last bytes to read. `size` is undefined when the request goes out before it is known, and
 * `cheap` is how many the link brings in a small part of a round trip, once that is measured.
 */
export type TailLength = (size: number | undefined, cheap?: number) => number

export interface SessionOptions {
  /** Aborting it cancels this session's requests and no other's; reads reject with its reason. */
  signal: AbortSignal
  maxFetchBytes?: number
  maxRequests?: number
  onRequest?(event: RequestEvent): void
  /** Called whenever `counters` change. */
  onCount?(): void
  /** A session of the same run. Its budgets, counters and callbacks then serve for both. */
  beside?: IoSession
  line?: Line
}

/** The I/O of one run of one query. */
export interface IoSession extends Requester {
  readonly counters: IoCounters
  readonly limits: Limits
  /** Every file below a prefix, unsorted. A store may leave out those deeper than `depth`, or up to `prefix + after`. */
  list(prefix: string, depth?: number, after?: string): AsyncIterable<ListedFile>
  /** Learns size and version. Sends nothing for a listed file. */
  open(ref: FileRef): Promise<ByteFile>
  /** Learns size and version and reads the file's end, in as few round trips as the host allows. */
  openTail(ref: FileRef, tailLength: TailLength): Promise<OpenedFile>
  /** All of a small file whose size is not known, such as a table's metadata. A web host gets one request. */
  readWhole(url: string, maxBytes: number): Promise<Uint8Array>
  /** From now on, asks these before the client's stores. They hold what a catalog has vended for one table. */
  useStores(stores: StoreOverride | undefined): void
  /** Sends nothing: takes the identity on trust, and checks every response against it. */
  assume(ref: FileRef, identity: FileIdentity & { confirmedAt?: number }): ByteFile
  /** Cached bytes are served while their version is still being checked. The engine awaits this before each result. */
  confirmServed(): Promise<void>
  findCachePlace(ref: FileRef): CachePlace
  seekable(file: ByteFile): SeekableFile
}

/** One version of a file, as one run reads it from its store. */
export interface UncachedFile {
  /** Names the file, the version and the credentials. */
  key: string
  persists: boolean
  size: number
  version: string
  /** The run's counters. */
  counters: IoCounters
  fetch(read: PendingRead): void
  /** Fills a read with cached bytes that lie at `offset`, under the file's version check. It counts `saved` of them. */
  serve(read: PendingRead, bytes: Uint8Array, offset: number, saved: number): void
}

export interface FileCache {
  /** Fills the read from the cache, and fetches what that lacks. It leaves alone one that it neither has nor wants: false. */
  read(read: PendingRead): boolean
  /** The parts of a range that are neither in memory nor on their way there. */
  findMissing(range: ByteRange): ByteRange[]
  /** For bytes that came without a read. */
  keep(offset: number, bytes: Uint8Array): void
  /** For a gap that a request bridges: reads of its missing parts, which the caller fills or fails. */
  expect(gap: ByteRange): PendingRead[]
  /** Until it resolves, reads wait before they are fetched. */
  readonly ready: Promise<unknown> | undefined
}

export interface IoConfig {
  stores: StoreResolver
  /** Default: Node's. */
  limits?: Limits
  options?: IoOptions
  findCachePlace?(url: string, access: Access): CachePlace
  /** Milliseconds for which a version needs no new check. */
  maxAge?: number
  /** Keeps, for later runs, the files that had to be downloaded whole, by their cache keys. */
  downloads?: Lru<string, FileIdentity & { bytes: Uint8Array }>
  /** Puts a cache in front of a remote file whose version is known. */
  cache?(file: UncachedFile): FileCache
}

/** One client's I/O: its hosts' limits and speed estimates. */
export interface Io {
  session(options: SessionOptions): IoSession
}
