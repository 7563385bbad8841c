import type { ByteRange } from '../base/options.ts'

export interface Counts {
  read: number
  skipped: number
}

export type SkipReason =
  | 'partition'
  | 'empty'
  | 'statistics'
  | 'bloom-filter'
  | 'page-index'
  | 'dictionary'
  | 'offset'
  | 'limit'
  | 'shard'
  | 'not-selected'
  | 'unused-dictionary'
  | 'prefix'

export interface ColumnPlan {
  /** The leaf's path, joined by dots. */
  column: string
  read: ByteRange[]
  skipped: (ByteRange & { reason: SkipReason })[]
  /** Read only where a row survives the filter or the order. */
  late: boolean
  /** How much of it will probably be wanted. */
  likelyBytes: number
}

/** With the gaps that merging adds, and without what the cache holds. */
export interface Cost {
  bytes: number
  requests: number
}

export interface RowGroupPlan {
  index: number
  firstRow: number
  numRows: number
  skipped?: SkipReason
  /** In an aggregate: its rows count, and this tells all that they add. */
  answeredBy?: 'partition' | 'statistics'
  /** The most data that a scan can want of it. */
  bytes: number
  /** What it will probably cost, and how many of its rows match. */
  likely: Cost & { rows: number }
  /** Empty when the row group is skipped. */
  columns: ColumnPlan[]
}

export interface ChunkMetadata extends ByteRange {
  /** The leaf's path, joined by dots. */
  column: string
  physicalType: string
  codec: string
  encodings: string[]
  numValues: number
  uncompressedBytes: number
  /** Bounds are given as `values: 'exact'` gives values, and only where they can be trusted. They may be truncated. */
  statistics: { min?: unknown; max?: unknown; nullCount?: number }
  hasPageIndex: boolean
  hasBloomFilter: boolean
}

export interface FileMetadata {
  createdBy?: string
  /** Absent, as the row groups are, where the format has no footer. */
  footer?: ByteRange
  keyValues: Record<string, string>
  rowGroups: { firstRow: number; numRows: number; bytes: number; chunks: ChunkMetadata[] }[]
}
