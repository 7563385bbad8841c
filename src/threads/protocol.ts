// What the page and its workers say to each other. Everything here survives structured cloning.

import type { ByteRange, Credentials, RequestEvent, StoreOptions } from '../base/options.ts'
import type { HostRequest } from '../client/host.ts'
import type { SqlRequest } from '../client/sql-host.ts'
import type { ClientOptions } from '../client/types.ts'
import type { RunItem, RunUpdate } from '../engine/types.ts'
import type { SourceEntry } from '../sources/table-source.ts'
import type { TakeEarly } from '../stores/http/early.ts'
import type { FileIdentity, ListedFile } from '../stores/store.ts'
import type { Outcome } from './outcome.ts'

export interface WireStore {
  prefix: string
  options: Omit<StoreOptions, 'authorize' | 'credentials'> & { credentials?: Credentials }
  /** Which options are functions, and so stay on the page. */
  callbacks: { authorize: boolean; credentials: boolean }
  /** The root of a Store object, which the worker opens again from `options`. */
  location?: string
  /** The Files of a folder, in place of all the above. */
  files?: File[]
}

export interface WireOptions extends Pick<ClientOptions, 'memory' | 'cache' | 'io'> {
  /** The size of the pool. */
  workers: number
  stores: WireStore[]
  /** Each under its name as `prefix`. The page numbers their functions after those of the stores. */
  catalogs: WireStore[]
}

export interface WireRequest extends Omit<HostRequest, 'from' | 'sql'> {
  /** A source, or the id of the run that opened a dataset. */
  from: SourceEntry[] | number
  sql?: SqlRequest<number>
}

export interface RunStart {
  request: WireRequest
  wantsRequests: boolean
  /** The URL of a file that the page has begun to open. */
  early?: string
}

export interface Answer {
  /** Undefined at the run's end. */
  outcome: Outcome<RunItem<unknown> | undefined>
  report: Report
}

/** What happened in a run since its last report. */
export interface Report {
  update?: RunUpdate
  requests: RequestEvent[]
}

export type Authorize = NonNullable<StoreOptions['authorize']>

/** One script plays both parts: a worker is told either to serve scans or to serve decoding. */
export interface WorkerApi {
  /** Gives the build's id as `protocol`, and the name of a Web Lock that the worker holds for life, if it could take one. */
  hello(): Promise<{ protocol: string; lock: string | undefined }>
  compile(packedWasm: string): Promise<Outcome<WebAssembly.Module>>
  serveDecoding(port: MessagePort): void
  serveScans(options: WireOptions): void
  scans: ScanApi
}

export interface ScanApi {
  /** `start` comes with a run's first call. */
  next(run: number, start?: RunStart): Promise<Answer>
  stop(run: number): Promise<Report>
  closeDataset(dataset: number): Promise<void>
  ready(): Promise<Outcome<void>>
  clearCache(): Promise<Outcome<void>>
  close(): Promise<Outcome<void>>
}

/** What only the page can do. */
export interface PageApi extends PageStoresApi {
  report(run: number, report: Report): void
  takeEarly: TakeEarly
  /** Spawns the decode workers, and gives a port to each. */
  startDecoders(): Promise<Outcome<MessagePort[]>>
  wasm(): Promise<Outcome<WebAssembly.Module>>
  /** The scripts behind one of the worker's lazy imports. */
  part(name: string): Promise<Outcome<string[]>>
}

export interface PageStoresApi {
  authorize(store: number, request: Parameters<Authorize>[0]): Promise<Outcome<Awaited<ReturnType<Authorize>>>>
  credentials(store: number): Promise<Outcome<Credentials>>
  statMemory(url: string): Promise<Outcome<FileIdentity>>
  readMemory(url: string, range: ByteRange): Promise<Outcome<{ identity: Partial<FileIdentity>; body: Uint8Array[] }>>
  listMemory(prefix: string): Promise<Outcome<ListedFile[]>>
}
