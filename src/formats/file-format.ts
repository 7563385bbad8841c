// All that the engine knows of a file format. registry.ts lists the formats.

import type { Column, DataType, TableSchema } from '../arrow/types.ts'
import type { Admit, Ledger } from '../base/ledger.ts'
import type { ByteRange } from '../base/options.ts'
import type { RowRange, RowSelection } from '../base/row-selection.ts'
import type { LeafPredicate, Predicate } from '../expr/predicate.ts'
import type { Outcomes, Statistics } from '../filter/types.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import type { FileIdentity } from '../stores/store.ts'
import type { FetchedColumn } from './fetched-column.ts'
import type { Counts, FileMetadata, RowGroupPlan } from './reports.ts'
import type { Offload } from './tasks.ts'

export interface FileFormat {
  /** `expected` is the schema of the scan's first file that has rows, for a format that has to guess its types. */
  open(ref: FileRef, context: OpenContext, expected: Promise<TableSchema | undefined>): Promise<FileReader>
}

/** The same object for all files of one attempt at a scan. Only `metrics` is written to. */
export interface OpenContext {
  readonly session: IoSession
  readonly signal: AbortSignal
  readonly memory: Ledger
  readonly offload: Offload
  readonly metrics: ReadMetrics
  /** The user's options. A format takes its own by their key, such as `csv`, and checks them. */
  readonly options: Readonly<Record<string, unknown>>
  /** The types that the user asked for, by column name. */
  readonly types: ReadonlyMap<string, DataType>
  /** How many files the scan may open. */
  readonly fileCount: number
  /** To be asked before a footer is read. The engine asks for segments. */
  readonly admit: Admit
  /** A cached footer has misled this scan, so each file's version is checked before its footer is used. */
  readonly revalidate: boolean
}

/** What readers count for `metrics()` and `onProgress`. */
export interface ReadMetrics {
  rowGroups: Counts
  pages: Counts
  pagePrefixes: number
  bytesPlanned: number
  footerCacheHits: number
}

/** One version of one file, opened for one attempt at a scan. Its errors need not name the file. */
export interface FileReader {
  readonly identity: FileIdentity
  /** Its bytes are on this machine. */
  readonly isLocal?: boolean
  readonly schema: TableSchema
  /** A column's path may lead through lists. Otherwise the engine reads the whole list, and picks the field. */
  readonly reachesIntoLists?: boolean
  /** The types are guesses from a sample of text. */
  readonly typesInferred: boolean
  /** Undefined where only reading it all would tell. */
  readonly numRows: number | undefined
  /** Bytes that it holds while it is open, such as its footer. */
  readonly memory: number
  /** Its footer came from a cache, and may be of another version than the store's. */
  readonly unverified: boolean
  /** Resolves once the store has shown this version. It sends a request only if no read is under way to do so. */
  confirm(): Promise<void>
  /** Tells versions apart where the store has no validator. */
  contentTag(): string
  /** The name under which its decoded columns may be kept for later queries, if they may. */
  cacheKey?(): string | undefined
  /** Undefined where the format has none. */
  rowGroups(): RowGroupSummary[] | undefined
  /** The type in which `Segment.read` gives a column that the file has. */
  typeOf(column: ColumnRequest): DataType
  /** In order, and without overlaps. They cover every requested row that may match. */
  segments(request: ReadRequest): AsyncIterable<Segment>
  /** What `segments` would read. It reads no data page. */
  explain(request: ReadRequest, outlook?: Outlook): Promise<RowGroupPlan[]>
  /** Where the file is read from its start: the requests that would fetch all that is not cached. */
  predictRequests?(): ByteRange[]
  pin(): PinnedFile
  /** Lets go of buffers and downloads that only served the opening. The reader stays usable. */
  trim(): void
  /** Counts what was never read as skipped. */
  close(): void
}

/** What a Dataset keeps of a file, so that its scans send no request to open it, and share decoded pages. */
export interface PinnedFile {
  readonly identity: FileIdentity
  readonly numRows: number | undefined
  describe(): Promise<FileMetadata>
  open(context: OpenContext): FileReader
}

export interface RowGroupSummary extends RowRange {
  /** Compressed. */
  readonly bytes: number
  statistics(column: ColumnRequest): Statistics
  /** The same for a column of floats. It may fetch a little, to learn of NaNs and of the sign of a zero. */
  completeStatistics?(column: ColumnRequest): Promise<Statistics>
  /** For `metrics()`, where its rows come from kept columns. */
  countAsRead(): void
  /** An estimate, which takes numbers to be without a dictionary. */
  decodedBytes(column: ColumnRequest): number
  /** Compressed. Undefined unless the path leads to one leaf. */
  leafBytes(column: ColumnRequest): number | undefined
}

/** Compared by identity: a scan makes one for each column of each file. */
export interface ColumnRequest {
  readonly path: string[]
  /** The type that the user asked for, which a reader may decode straight into. */
  readonly wanted?: DataType
  /** Values of any type that the file keeps in a dictionary should stay keys, in the narrowest width. It is a hint. */
  readonly encoded?: boolean
}

/** A reader that ignores all but `rows` and `maxRows` is still right: the rest are hints to read less, or sooner. */
export interface ReadRequest {
  readonly columns: ColumnRequest[]
  /** Numbered from the file's start: a window, less deleted rows, or the few rows that won an `orderBy`. */
  readonly rows: RowSelection
  readonly filter: FileFilter | undefined
  /** The most rows in one segment. The engine lowers it for columns that it adds itself. */
  readonly maxRows: number
  /** The memory that one segment should stay under. */
  readonly segmentBytes: number
  /** The most stored bytes that may be fetched ahead of the segments that read them. */
  readonly prefetchBytes: number
  /** The bytes of bloom filters and dictionaries that the first round of pruning may fetch. */
  readonly pruneBytes: number
  /** A limit may end the scan at any row. */
  readonly stopsEarly: boolean
  /** The filter is more likely to pick one of a column's usual values than to search for a rare one. */
  readonly expectsMatches: boolean
  /** The scan's whole budget of requests. Where it is small, bytes are not saved at the cost of requests. */
  readonly maxRequests: number
  /** The consumer is waiting for these rows first, so a small first segment is worth some extra work. */
  readonly first: boolean
  /** Nearby rows are likely to be asked for next, so decoded pages are worth a place in `memory.cache`. */
  readonly keepPages: boolean
}

/** How the rows of a request will be used, which bears on what it is likely to cost. */
export interface Outlook {
  /** The scan needs no more matching rows than this. */
  readonly limit: number
  /** For a top-k: `columns` are read for all rows, and the others for the winners. `key` has the first key's statistics. */
  readonly ranking?: { readonly columns: ColumnRequest[]; readonly key?: ColumnRequest; readonly descending: boolean }
}

export interface FileFilter {
  readonly predicate: Predicate
  /** The column whose statistics speak for a leaf predicate, or else all that is known of its outcome. */
  subject(leaf: LeafPredicate): ColumnRequest | Outcomes
  /** The columns that the row filter reads. */
  readonly columns: ColumnRequest[]
  /** False: the other columns are always read along with the filter's. */
  readonly allowsLateMaterialization: boolean
}

/** Takes consecutive rows. */
export type Fetcher = (rows: RowSelection) => Promise<FetchedColumn[]>

/** Consecutive rows of one file, numbered from the file's start. Nothing is fetched before `read`. */
export interface Segment extends RowRange {
  /** Every requested row in it is known to pass the filter. */
  readonly fullyMatched: boolean
  /** Waiting for the filter before reading the other columns is worth a round trip. */
  readonly lateMaterialization: boolean
  /** Bytes held from the first `read` until `release`. */
  readonly memory: number
  /** `rows` is not empty, and lies within both the segment and the request. The caller owns the result. */
  read(column: ColumnRequest, rows: RowSelection): Promise<Column>
  /** Where it can, gives a function to call in place of `read`, which leaves the decoding to the caller. */
  findFetcher?(column: ColumnRequest): Fetcher | undefined
  /** Called in order, once the segment's reads are over. */
  release(): void
  /** Lets go of what it keeps for the segments that follow, which then fetch that again. No read is under way. */
  trim?(): void
}
