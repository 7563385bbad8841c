// What every runtime's entry exports, beside the functions that it builds itself.

export type {
  Client,
  ClientOptions,
  Dataset,
  DatasetOptions,
  FileSource,
  RowOptions,
  Scan,
  ScanOptions,
  Source,
} from '../client/types.ts'
export { type ErrorCode, ParquetFetchError } from '../errors.ts'
export { parseWhere } from '../filter/parse.ts'
export type { Literal, Operators, Where } from '../filter/types.ts'
export type { CsvOptions } from '../formats/csv/options.ts'
export type { LogOptions } from '../formats/httpd-log/options.ts'
export type {
  ByteRange,
  Credentials,
  IoOptions,
  OutputFormat,
  OutputOptions,
  RequestEvent,
  RequestPurpose,
  SeekableFile,
  StoreOptions,
} from '../options.ts'
export type { Order } from '../scan/query.ts'
export type {
  ChunkMetadata,
  ColumnPlan,
  Counts,
  FileInfo,
  FileMetadata,
  FilePlan,
  Metrics,
  Plan,
  Progress,
  RowGroupPlan,
  SkipReason,
} from '../scan/reports.ts'
