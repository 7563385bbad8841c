import type { AtomicWriter, ByteRange, IoOptions, RequestPurpose } from '../base/options.ts'
import type { Access } from './access.ts'

export interface FileIdentity {
  size: number
  /** Changes whenever the content does; an ETag comes without its quotes. Undefined where the store has no validator. */
  version: string | undefined
}

export interface ListedFile extends FileIdentity {
  url: string
  /** In milliseconds since the epoch, where the store tells. */
  modified?: number
}

/** Starts a version that is a modification time. It is never compared with an ETag. */
export const DATE_VERSION = 'modified:'

/** As much as a response tells of the file it came from. */
export interface ObservedIdentity extends Partial<FileIdentity> {
  /** The modification time as a version, where the response shows an ETag as well. */
  dateVersion?: string
  /** When the host answered, by its own clock, in milliseconds since the epoch. */
  servedAt?: number
}

/** What a store reports about a request whose body it reads itself. Each call may throw to end the request. */
export interface Meter {
  /** The same object for all requests of one run, to key what must not outlive it. */
  readonly scope: object
  /** Before sending. A negative offset counts from the end of the file. */
  asking(range: ByteRange): void
  /** Before every further request of the same try, such as a redirect's. */
  resending(): void
  /** Before `responded`, for a request that another thread sent and timed. */
  sentEarly(timing: RequestTiming): void
  responded(fileSize?: number): void
  received(bytes: number): void
}

/** Milliseconds until a response's headers, and from there to the last of its `bytes`. */
export interface RequestTiming {
  latency: number
  bytes: number
  duration: number
}

/** One try of one request. */
export interface Attempt {
  signal: AbortSignal
  meter?: Meter
  /** The size that the reader takes the file to have. */
  fileSize?: number
  /** The largest file to download whole, if the host serves no ranges. */
  downloadBytes: number
}

/** Runs a store's requests under the caller's limits, retries, time-outs and metrics. */
export interface Requester {
  send<T>(url: string, purpose: RequestPurpose, attempt: (attempt: Attempt) => Promise<T>): Promise<T>
}

/** Thrown by an attempt that is worth trying again. Once retries run out it becomes NETWORK. */
export class TransientError extends Error {
  readonly retryAfter: number | undefined
  /** The host has never answered, so the fault is likely to last and gets fewer tries. */
  readonly unanswered: boolean

  /** `retryAfter` is in milliseconds. */
  constructor(message: string, options: { retryAfter?: number; unanswered?: boolean; cause?: unknown } = {}) {
    super(message, { cause: options.cause })
    this.retryAfter = options.retryAfter
    this.unanswered = options.unanswered ?? false
  }
}

export interface RangeResponse {
  identity: ObservedIdentity
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>
  /** A chunk is valid only until the next is asked for. */
  lent?: boolean
  /** The host ignored the range: `body` is the whole file. */
  whole?: boolean
  /** Lets go of a body that will not be read. */
  discard?(): void
}

export interface FileEnd extends ObservedIdentity {
  size: number
  /** The last bytes, where they came with the size. */
  tail?: Uint8Array
  /** The host serves no ranges of this file, and `tail` is all of it. */
  whole?: boolean
  /** The body broke off, so there is no `tail`. */
  cut?: boolean
}

export interface CreateOptions {
  overwrite: boolean
  contentType?: string
}

/**
 * The bytes behind URLs. Outside http(s), what follows `scheme://` is the literal key, with no percent-encoding;
 * `file://` alone is decoded, as `pathToFileURL` encodes it.
 */
export interface ByteStore {
  /** URLs with the same host share a connection limit and a speed estimate. Undefined: local, and never merged. */
  host(url: string): string | undefined
  /** Whose rights requests for this URL carry. Without it, a remote store's are taken to be `CHANGING`. */
  access?(url: string): Access
  /** Another client may give the same URLs to another bucket, so even a table's cached files are checked. */
  namesNoBucket?: boolean
  /** Nothing else has the bytes that a read gives, so they may be freed. */
  readsCopies?: boolean
  /** The store's own options, with those that its current credentials bring laid over them. */
  io?(): IoOptions | undefined
  stat(url: string, requester: Requester): Promise<FileIdentity>
  /** `stat`, with the last `tailLength(size)` bytes in the same request where possible. Without it, none are needed. */
  open?(url: string, requester: Requester, tailLength?: (size: number | undefined) => number): Promise<FileEnd>
  /** `stat` in one request, for a file that is likely to be as expected. */
  check?(url: string, requester: Requester, expected: FileIdentity): Promise<FileEnd>
  /** Whether requests to this URL are known to take a connection each, as on HTTP/1.1. */
  usesHttp1?(url: string): boolean
  /** One try: the I/O layer retries, resumes, and checks the identity and the length. */
  read(url: string, range: ByteRange, attempt: Attempt): Promise<RangeResponse>
  /** All of a file in one request. Undefined if it has more than `maxBytes`. */
  readWhole?(url: string, requester: Requester, maxBytes: number): Promise<Uint8Array | undefined>
  /**
   * Every file whose URL starts with `prefix`, in any order. It may omit those over `depth` folders further down, and
   * those that sort no later than `prefix + after`.
   */
  list?(prefix: string, requester: Requester, depth?: number, after?: string): AsyncIterable<ListedFile>
  create?(url: string, options: CreateOptions, requester: Requester): Promise<AtomicWriter>
  delete?(url: string, requester: Requester): Promise<void>
  mkdirs?(url: string): Promise<void>
}

/** A store that serves a URL in place of the client's own, if there is one. */
export type StoreOverride = (url: string) => ByteStore | undefined

/** Finds the store of a URL, or throws UNSUPPORTED. */
export type StoreResolver = (url: string) => ByteStore
