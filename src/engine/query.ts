import type { Where } from '../filter/types.ts'
import type { FormatOptions } from '../formats/registry.ts'
import type { SourceFormat } from '../sources/registry.ts'

export interface Order {
  column: string
  direction?: 'asc' | 'desc'
}

/** How to read files. Plain data. */
export interface ReadOptions extends FormatOptions {
  /** Default: by extension, else Parquet. */
  format?: SourceFormat
  /** Overrides a column's type, or adds a column: 'string', 'int64', 'decimal(10,2)', 'timestamp(us, UTC)'. */
  types?: Record<string, string>
  unionByName?: boolean
  /** Takes a later file's `Amount` for the first one's `amount`. Without it, that is SCHEMA_MISMATCH. */
  ignoreCase?: boolean
  /** Default true: Parquet pages that carry a checksum are checked. */
  verifyChecksums?: boolean
  /** A table's snapshot id or version. Default: the current one. */
  version?: string | number | bigint
  /** Reads a table as it was at this time. */
  asOf?: Date | string
}

/** Which rows to read. Plain data. */
export interface QueryOptions {
  columns?: string[]
  where?: Where
  orderBy?: Order | Order[]
  limit?: number
  offset?: number
  /** The rows at these positions in the whole source, counted from 0, in this order. */
  take?: readonly (number | bigint)[]
  cursor?: string
  /** `snapshot` is what `Scan.snapshot()` gave. A glob, a folder and a table's latest version need one. */
  shard?: { index: number; count: number; snapshot?: string }
  batchRows?: number
  batchBytes?: number
  maxFetchBytes?: number
  maxRequests?: number
  /** Default true. False reads every page and filters row by row, for files whose statistics are wrong. */
  prune?: boolean
  /** Adds a column of this name with each row's file: its URL without a query. */
  fileColumn?: string
  /** Adds a column of this name with each row's position in its file, from 0. */
  rowColumn?: string
}

/** Groups by the start of a row's year, day, hour and so on. */
export interface TimeBucket {
  column: string
  /** A week starts on Monday. */
  unit: 'year' | 'quarter' | 'month' | 'week' | 'day' | 'hour' | 'minute' | 'second'
  /** Default: UTC. */
  timeZone?: string
  as?: string
}

/** Groups by the lower edge of a row's bin, as a histogram does. */
export interface Bin {
  column: string
  width: number
  /** One of the edges. Default 0. */
  origin?: number
  as?: string
}

/** Each names a column. `$count` also takes '*', for all rows. */
export type AggregateFunction =
  | { $count: string }
  | { $countDistinct: string }
  | { $sum: string }
  | { $avg: string }
  | { $min: string }
  | { $max: string }

/** What makes a query an aggregate. Its `offset` and `limit` then apply to the groups. Plain data, as yet unchecked. */
export interface Aggregation {
  groupBy?: unknown
  select?: unknown
  orderBy?: Order | Order[]
}
