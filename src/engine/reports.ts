import type { RequestEvent } from '../base/options.ts'
import type { Cost, Counts, RowGroupPlan, SkipReason } from '../formats/reports.ts'
import type { IoCounters } from '../io/types.ts'

export type {
  ChunkMetadata,
  ColumnPlan,
  Cost,
  Counts,
  FileMetadata,
  RowGroupPlan,
  SkipReason,
} from '../formats/reports.ts'

export interface Metrics extends IoCounters {
  footerCacheHits: number
  rows: number
  files: Counts
  rowGroups: Counts
  pages: Counts
  /** Data pages and dictionaries of which only the start was fetched. */
  pagePrefixes: number
}

export interface Progress {
  rows: number
  bytesFetched: number
  /** Grows as more files are planned. */
  bytesPlanned: number
}

export interface FilePlan extends Pick<RequestEvent, 'url' | 'queryHash'> {
  size?: number
  skipped?: SkipReason
  /** In an aggregate: no data is read, and some of its rows count. */
  answeredBy?: RowGroupPlan['answeredBy']
  bytes: number
  likely: Cost
  /** Empty when the file is skipped unopened, or its format has none. */
  rowGroups: RowGroupPlan[]
}

export interface Plan {
  /** The most data that the scan can want, before merging. */
  bytes: number
  /** What its data will probably cost. */
  likely: Cost
  /** A few lines for people: the cost, what is skipped, and the columns that cost most. */
  summary: string
  files: FilePlan[]
}

export interface FileInfo extends Pick<RequestEvent, 'url' | 'queryHash'> {
  size: number
  version: string | undefined
  numRows: number | undefined
  partition: Record<string, string | null>
}

export interface TableVersion {
  version: string
  time: Date
}
