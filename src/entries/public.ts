// What every runtime's entry exports, beside the functions that it builds itself.

export { type ErrorCode, ParquetFetchError } from '../base/errors.ts'
export type {
  ByteRange,
  CatalogOptions,
  Credentials,
  IoOptions,
  OutputFormat,
  OutputOptions,
  RequestEvent,
  RequestPurpose,
  SeekableFile,
  StoreOptions,
} from '../base/options.ts'
export type {
  Aggregate,
  AggregateOptions,
  AggregateOptionsOf,
  CacheOptions,
  CatalogSource,
  Client,
  ClientOptions,
  Connection,
  ConnectOptions,
  Dataset,
  DatasetOptions,
  FileSource,
  RowOptions,
  Scan,
  ScanOptions,
  ScanOptionsOf,
  Source,
  SqlOptions,
  SqlTable,
  StatementOptions,
} from '../client/types.ts'
export type { AggregateFunction, Bin, Order, TimeBucket } from '../engine/query.ts'
export type {
  ChunkMetadata,
  ColumnPlan,
  Cost,
  Counts,
  FileInfo,
  FileMetadata,
  FilePlan,
  Metrics,
  Plan,
  Progress,
  RowGroupPlan,
  SkipReason,
  TableVersion,
} from '../engine/reports.ts'
export { parseWhere } from '../filter/parse.ts'
export type { ColumnName, WhereOf } from '../filter/typed-where.ts'
export type { Literal, Operators, Where } from '../filter/types.ts'
export type { CsvOptions } from '../formats/text/csv/options.ts'
export type { LogOptions } from '../formats/text/httpd-log/options.ts'
export type { NdjsonOptions } from '../formats/text/ndjson/options.ts'
export type { Geometry } from '../geo/types.ts'
