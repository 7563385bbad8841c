// The public options and reports that more than one layer reads.

import type { OptionNames } from './known-options.ts'

export interface IoOptions {
  /** Ranges closer than this many bytes become one request; 0: never. Default: from measured latency and bandwidth. */
  mergeGap?: number
  /** The largest request; a larger range is split into parallel ones. */
  maxRequestBytes?: number
  concurrency?: number
  /** SeekableFile: the largest read that may skip read-ahead. Default 4 MiB; 0: always read ahead. */
  preadMaxSize?: number
  retries?: number
  /** Milliseconds without a byte before a request counts as failed. */
  idleTimeout?: number
}

export const IO_OPTIONS: OptionNames<IoOptions> = {
  mergeGap: true,
  maxRequestBytes: true,
  concurrency: true,
  preadMaxSize: true,
  retries: true,
  idleTimeout: true,
}

export interface Credentials {
  accessKeyId: string
  secretAccessKey: string
  sessionToken?: string
  expiresAt?: Date
  io?: IoOptions
}

const CREDENTIALS: OptionNames<Credentials> = {
  accessKeyId: true,
  secretAccessKey: true,
  sessionToken: true,
  expiresAt: true,
  io: IO_OPTIONS,
}

export interface StoreOptions {
  headers?: Record<string, string>
  /** Called before every request, and once more, with `refused`, when the host answers 401. */
  authorize?(request: {
    url: string
    method: string
    refused?: true
  }): Promise<{ url?: string; headers?: Record<string, string> }>
  /** Sends cookies across origins. */
  withCredentials?: boolean
  /** Every user may read these files, so they are cached as public ones, even from a page's own origin. */
  public?: boolean
  /**
   * What tells one version of a file from the next. Default: the ETag, else Last-Modified. 'last-modified' suits a host
   * that sends a new ETag with every response; with 'none' only the size is checked, and no footer is cached.
   */
  validator?: 'etag' | 'last-modified' | 'none'
  /** An S3-compatible service, addressed path-style; a mirror of Hugging Face; or Azure's Blob service, with its account. */
  endpoint?: string
  region?: string
  /** Azure: the storage account, for URLs that name none. */
  account?: string
  /** Azure: the query of a shared access signature. */
  sas?: string
  credentials?: Credentials | (() => Promise<Credentials>)
  /** The bytes in each part of an upload, from 5 MiB to 1 GiB. Default: 8 MiB, growing where the service allows. */
  partSize?: number
  io?: IoOptions
}

export const STORE_OPTIONS: OptionNames<StoreOptions> = {
  headers: true,
  authorize: true,
  withCredentials: true,
  public: true,
  validator: true,
  endpoint: true,
  account: true,
  sas: true,
  region: true,
  credentials: CREDENTIALS,
  partSize: true,
  io: IO_OPTIONS,
}

/** OAuth client credentials. The token that they buy is renewed before it expires. */
export interface OAuthOptions {
  /** Snowflake's access tokens need none. */
  clientId?: string
  clientSecret: string
  /** Default: 'catalog'. */
  scope?: string
  /** Where tokens are issued. Default: the catalog's `/v1/oauth/tokens`. */
  url?: string
}

/** A REST catalog of tables. `credentials` sign its requests with SigV4. */
export interface CatalogOptions
  extends Pick<StoreOptions, 'headers' | 'authorize' | 'withCredentials' | 'credentials' | 'region' | 'io'> {
  type: 'iceberg' | 'paimon'
  /** What comes before `/v1/`. */
  url: string
  warehouse?: string
  /** What comes after `/v1/`, for a server that does not say. */
  prefix?: string
  /** The service's name in a signature. Default: from an Amazon `url` or `warehouse`, else 'execute-api'. */
  service?: string
  oauth?: OAuthOptions
}

export const CATALOG_OPTIONS: OptionNames<CatalogOptions> = {
  type: true,
  url: true,
  warehouse: true,
  prefix: true,
  service: true,
  oauth: { clientId: true, clientSecret: true, scope: true, url: true },
  headers: true,
  authorize: true,
  withCredentials: true,
  credentials: CREDENTIALS,
  region: true,
  io: IO_OPTIONS,
}

export type OutputFormat = 'arrow' | 'ndjson' | 'csv' | 'parquet' | 'geojson'

export interface OutputOptions {
  /** CSV: leaves alone text that a spreadsheet would run as a formula. */
  raw?: boolean
  /** Parquet. Default 'snappy'. */
  compression?: 'snappy' | 'zstd' | 'gzip' | 'none'
  /** Parquet: the most rows in a row group. */
  rowGroupRows?: number
  /** Parquet: the size at which a page ends, before compression. */
  pageBytes?: number
  /** Parquet: the columns that get a bloom filter. */
  bloomFilters?: string[]
  /** Sorts the rows first. Nulls come last. */
  sortBy?: (string | { column: string; direction?: 'asc' | 'desc' })[]
  /** Arrow: keeps dictionary columns encoded, with a new dictionary in each batch. Not every reader follows that. */
  dictionaries?: boolean
}

export const OUTPUT_OPTIONS: OptionNames<OutputOptions> = {
  raw: true,
  compression: true,
  rowGroupRows: true,
  pageBytes: true,
  bloomFilters: true,
  sortBy: { column: true, direction: true },
  dictionaries: true,
}

export type RequestPurpose = 'list' | 'open' | 'footer' | 'index' | 'data' | 'write'

export interface ByteRange {
  offset: number
  length: number
}

/** Sent when a request starts and again when it ends; both have the same `id`. */
export interface RequestEvent {
  id: number
  /** Without its query, which may hold a signature. */
  url: string
  /** Tells apart addresses that differ only in their query. Absent without one. */
  queryHash?: string
  purpose: RequestPurpose
  state: 'started' | 'done' | 'failed' | 'cancelled'
  /** What was asked of the store. Absent for listings and size checks. */
  range?: ByteRange
  /** The parts of `range` that the query needs; the rest are gaps that merging filled. */
  wanted: ByteRange[]
  bytesFetched: number
  /** Milliseconds since the run began. */
  startedAt: number
  respondedAt?: number
  endedAt?: number
}

export interface SeekableFile {
  readonly size: number
  readonly position: number
  seek(offset: number, from?: 'start' | 'current' | 'end'): number
  /** Clamped to the file's size. */
  read(length: number): Promise<Uint8Array>
  /** Leaves `position` alone. */
  readAt(offset: number, length: number): Promise<Uint8Array>
  close(): Promise<void>
}

export interface AtomicWriter {
  write(bytes: Uint8Array): Promise<void>
  commit(): Promise<void>
  abort(): Promise<void>
}
