import type { AtomicWriter, ByteRange, IoOptions } from '../options.ts'

export interface FileIdentity {
  size: number
  /** Changes whenever the content does; an ETag comes without its quotes. Undefined where the store has no validator. */
  version: string | undefined
}

export interface ListedFile extends FileIdentity {
  url: string
}

/** One try of one request. */
export interface Attempt {
  signal: AbortSignal
}

/** Runs a store's requests under the caller's limits, retries, time-outs and metrics. */
export interface Requester {
  send<T>(url: string, purpose: 'list' | 'open' | 'write', attempt: (attempt: Attempt) => Promise<T>): Promise<T>
}

/** Thrown by an attempt that is worth trying again. Once retries run out it becomes NETWORK. */
export class TransientError extends Error {
  readonly retryAfter: number | undefined

  /** `retryAfter` is in milliseconds. */
  constructor(message: string, options: { retryAfter?: number; cause?: unknown } = {}) {
    super(message, { cause: options.cause })
    this.retryAfter = options.retryAfter
  }
}

export interface RangeResponse {
  /** As much as the response tells of the file it came from. */
  identity: Partial<FileIdentity>
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>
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
  /** URLs with the same link share a connection limit and a speed estimate. Undefined: local, and never merged. */
  link(url: string): string | undefined
  /** The store's own options, with those that its current credentials bring laid over them. */
  io?(): IoOptions | undefined
  stat(url: string, requester: Requester): Promise<FileIdentity>
  /** One try: the I/O layer retries, resumes, and checks the identity and the length. */
  read(url: string, range: ByteRange, attempt: Attempt): Promise<RangeResponse>
  /** Every file whose URL starts with `prefix`, at any depth and in any order. */
  list?(prefix: string, requester: Requester): AsyncIterable<ListedFile>
  create?(url: string, options: CreateOptions, requester: Requester): Promise<AtomicWriter>
  delete?(url: string, requester: Requester): Promise<void>
  mkdirs?(url: string): Promise<void>
}

/** Finds the store of a URL, or throws UNSUPPORTED. */
export type StoreResolver = (url: string) => ByteStore
