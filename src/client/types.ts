import type { RecordBatch, Schema, Table } from 'apache-arrow'
import type {
  CatalogOptions,
  IoOptions,
  OutputFormat,
  OutputOptions,
  RequestEvent,
  SeekableFile,
  StoreOptions,
} from '../base/options.ts'
import type { QueryOptions, ReadOptions } from '../engine/query.ts'
import type { FileInfo, FileMetadata, Metrics, Plan, Progress, TableVersion } from '../engine/reports.ts'
import type { AnyRow } from '../filter/typed-where.ts'
import type { R2Bucket } from '../stores/r2-binding.ts'
import type { Store } from '../write/store.ts'
import type { AggregateQuery, AggregateRow, GroupKey, Measures, TypedAggregate, TypedQuery } from './typed-options.ts'

/** Text may be a glob or a folder in a store that can list; `{ url }` always names one file. */
export type FileSource = string | URL | Blob | Uint8Array | ArrayBuffer | { url: string; size?: number; etag?: string }
/** Dots in `table` divide the levels of its namespace and its name; an array gives them literally. */
export interface CatalogSource {
  catalog: string
  table: string | readonly string[]
}
export type Source = FileSource | readonly FileSource[] | CatalogSource

export interface CacheOptions {
  /** Milliseconds for which a cached file's version needs no new check, under fixed credentials or none. Default: 0. */
  maxAge?: number
  /** Bytes of footers. Default: 64 MiB. */
  maxSize?: number
  /** Stores the footers of private files too, where they outlast a sign-out. Default: as `data.persist`. */
  persist?: boolean
  /** File bytes, by version. Default: 64 MiB of memory in a browser, and none elsewhere. `persist` adds IndexedDB. */
  data?: false | { maxSize?: number; persist?: boolean }
}

export interface ClientOptions {
  /** How many workers decode and compute, in a browser or in Node. 0 does everything on the calling thread. */
  workers?: number
  /** Bytes fetched or decoded ahead, over all of this client's scans. */
  memory?: number
  /** Footers and file bytes that later scans reuse. */
  cache?: false | CacheOptions
  io?: IoOptions
  /** By URL prefix, such as 's3://logs/'; the longest wins. Files are served as a folder, each at the path in its name. */
  stores?: Record<string, StoreOptions | Store | R2Bucket | File[]>
  /** REST catalogs, by the names that `{ catalog, table }` sources use. */
  catalogs?: Record<string, CatalogOptions>
  /** Replaces the copy of the decoder that ships inside the package's JavaScript. */
  wasm?: string | URL | WebAssembly.Module
  /** Starts `parquet-fetch/worker`, where a Content-Security-Policy forbids workers from blob: URLs. */
  createWorker?: () => Worker
}

export interface DatasetOptions extends ReadOptions {
  signal?: AbortSignal
  /** In `open`, the requests that opening makes. A dataset's scans take their own. */
  onRequest?(event: RequestEvent): void
}

export interface ScanOptions extends QueryOptions {
  signal?: AbortSignal
  onProgress?(progress: Progress): void
  onRequest?(event: RequestEvent): void
}

/** A scan's options, with the names of columns checked against `Row`. */
export type ScanOptionsOf<Row> = Omit<ScanOptions, keyof TypedQuery<Row>> & TypedQuery<Row>

export interface AggregateOptions
  extends Omit<ScanOptions, 'columns' | 'cursor' | 'take' | 'orderBy'>,
    AggregateQuery {}

/** An aggregate's options, with the names of columns checked against `Row`. */
export type AggregateOptionsOf<Row> = string extends keyof Row ? AggregateOptions : UntypedOptions & TypedAggregate<Row>

type UntypedOptions = Omit<AggregateOptions, keyof TypedAggregate<AnyRow>>
/** `T` for a dataset whose rows have no type, and nothing for one whose rows have. */
type IfUntyped<Row, T> = string extends keyof Row ? T : never

export interface RowOptions {
  /** Which JavaScript types stand for 64-bit integers, decimals, times and bytes. Default 'exact'. */
  values?: 'exact' | 'json' | 'js'
  /** Gives geometries as GeoJSON, and VARIANT and JSON columns as their values: all of them, or the columns named. */
  decode?: boolean | readonly string[]
  /** A value that cannot be decoded comes as it is stored, and is no error. */
  keepInvalid?: boolean
}

/** A query. Nothing happens until it is read, and each way of reading it runs it anew. */
export interface Scan<Row = AnyRow> extends AsyncIterable<RecordBatch> {
  schema(): Promise<Schema>
  /** Keeps its schema when empty. */
  toTable(): Promise<Table>
  toArray<Result = Row>(options?: RowOptions): Promise<Result[]>
  /**
   * The objects that `toArray` would give, one at a time, so that memory stays bounded.
   * @example
   * for await (const row of scan(url).rows({ values: 'js' })) console.log(row.total)
   */
  rows<Result = Row>(options?: RowOptions): AsyncIterable<Result>
  toStream(format: OutputFormat, options?: OutputOptions): ReadableStream<Uint8Array>
  /** Rejects before the first byte where it can; a later error aborts the body. */
  toResponse(format: OutputFormat, options?: OutputOptions): Promise<Response>
  /** Rows that match `where`, whatever `limit` and `offset` say. */
  count(): Promise<number>
  /** What would be read, and what is skipped and why. Reads no data page. */
  explain(): Promise<Plan>
  /** Short text that pins the source's files or its table's version, for `shard.snapshot`. */
  snapshot(): Promise<string>
  /** Of the run started last, also while it runs. */
  metrics(): Metrics
  /** Goes on after the last row handed over. Undefined at the data's end, and with `orderBy`. */
  cursor(): string | undefined
}

/** An aggregate's groups, read as a scan's rows are. */
export type Aggregate<Row = AnyRow> = Omit<Scan<Row>, 'count' | 'cursor' | 'snapshot'>

/** Objects that have only `url`, `size` and `etag` name files. Any others are rows. */
export type SqlTable = Source | Dataset | Table | readonly object[]

export interface ConnectOptions {
  /** By the names that FROM uses. Where these are given, SQL can read nothing else. */
  tables?: Record<string, SqlTable>
  /** Lets SQL read addresses as well as `tables`. Not for SQL that a stranger wrote. */
  addresses?: boolean
}

export interface StatementOptions
  extends Pick<
    ScanOptions,
    'signal' | 'onProgress' | 'onRequest' | 'maxFetchBytes' | 'maxRequests' | 'batchRows' | 'batchBytes' | 'prune'
  > {
  /** An object for `$name`, or an array for `$1` and `?`. A parameter is a value, and never becomes SQL text. */
  params?: Readonly<Record<string, unknown>> | readonly unknown[]
}

export interface SqlOptions extends ConnectOptions, StatementOptions {}

/** Keeps views and small tables in memory until it is closed. Each call waits for the `exec`s before it. */
export interface Connection {
  sql<Row = AnyRow>(text: string, options?: StatementOptions): Aggregate<Row>
  /** Runs CREATE and DROP statements, with semicolons between them. */
  exec(text: string, options?: StatementOptions): Promise<void>
  close(): Promise<void>
}

/** Files whose footers are read, and whose list and versions are pinned. */
export interface Dataset<Row = AnyRow> {
  readonly schema: Schema
  /** Undefined where the format has no footer. */
  readonly numRows: number | undefined
  readonly files: FileInfo[]
  /** Undefined unless the source is a table. */
  readonly table: { format: string; version: string } | undefined
  /** A table's files open only when they are needed, so there this may send requests. */
  metadata(file: number, options?: Pick<DatasetOptions, 'signal' | 'onRequest'>): Promise<FileMetadata>
  /** A table's versions, newest first. Empty for plain files. */
  history(options?: Pick<DatasetOptions, 'signal' | 'onRequest'>): Promise<TableVersion[]>
  scan<Scanned = Row>(options?: ScanOptionsOf<NoInfer<Scanned>>): Scan<Scanned>
  scan(options?: IfUntyped<Row, ScanOptions>): Scan
  /** `Result` is a row of the result. Where the dataset's rows have a type, it follows from the options. */
  aggregate<Result = IfUntyped<Row, AnyRow>>(
    options: [Result] extends [never] ? never : AggregateOptionsOf<Row>,
  ): Aggregate<Result>
  aggregate<const Key extends GroupKey<Row> = never, const Select extends Measures<Row> = Record<never, never>>(
    options: UntypedOptions & TypedAggregate<Row, Key, Select, NoInfer<keyof AggregateRow<Row, Key, Select>>>,
  ): Aggregate<AggregateRow<Row, Key, Select>>
}

export interface Client {
  /**
   * Describes a query, which runs when it is read. It opens files only as it needs them.
   * @example
   * const rows = await scan(url, { columns: ['id', 'total'], where: { total: { $gt: 100 } }, limit: 20 }).toArray()
   */
  scan<Row = AnyRow>(source: Source, options?: ScanOptionsOf<NoInfer<Row>> & DatasetOptions): Scan<Row>
  scan(source: Source, options?: ScanOptions & DatasetOptions): Scan
  /**
   * Groups rows and sums them up, without handing them over. `Row` is a row of the result.
   * @example
   * const perCity = await aggregate(url, { groupBy: ['city'], select: { trips: { $count: '*' } } }).toArray()
   */
  aggregate<Row = AnyRow>(source: Source, options: AggregateOptions & DatasetOptions): Aggregate<Row>
  /**
   * Describes a query in DuckDB's SQL, which runs when it is read.
   * @example
   * const rows = await sql('SELECT city, median(total) FROM trips GROUP BY city', { tables: { trips: url } }).toArray()
   */
  sql<Row = AnyRow>(text: string, options?: SqlOptions): Aggregate<Row>
  /**
   * Makes a connection, in which SQL can create views and small tables.
   * @example
   * const connection = client.connect()
   * await connection.exec(`CREATE TABLE trips AS FROM 'trips.parquet'`)
   */
  connect(options?: ConnectOptions): Connection
  /**
   * Reads the footers once, for many queries over the same versions of the same files.
   * @example
   * const dataset = await open('s3://lake/events/')
   * const page = await dataset.scan({ offset: 500, limit: 100 }).toArray()
   */
  open<Row = AnyRow>(source: Source, options?: DatasetOptions): Promise<Dataset<Row>>
  /**
   * Opens any file for reading by position.
   * @example
   * const file = await openFile(url)
   * const magic = await file.readAt(0, 4)
   * await file.close()
   */
  openFile(source: FileSource): Promise<SeekableFile>
  /** An optional warm-up: resolves when the workers run and the decoder is compiled. */
  ready(): Promise<void>
  clearCache(): Promise<void>
  /** Fails the scans under way and stops the workers. The client cannot be used again. */
  close(): Promise<void>
}
