import type { Batch, TableSchema } from '../arrow/types.ts'
import type { Admit, Ledger } from '../base/ledger.ts'
import type { Lru } from '../base/lru.ts'
import type { RequestEvent } from '../base/options.ts'
import type { OpenScratch } from '../base/scratch.ts'
import type { BuiltInFormats } from '../formats/registry.ts'
import type { Offload } from '../formats/tasks.ts'
import type { Io, SessionOptions } from '../io/types.ts'
import type { CatalogConfig, SourceEntry } from '../sources/table-source.ts'
import type { KeptColumns } from './execute/kept-columns.ts'
import type { Execution } from './execution.ts'
import type { FragmentResult } from './fragments.ts'
import type { Operation as Task } from './operations/output.ts'
import type { AggregateNode, LimitNode } from './plan/nodes.ts'
import type { Aggregation, QueryOptions, ReadOptions } from './query.ts'
import type { FileInfo, FileMetadata, Metrics, Plan, Progress, TableVersion } from './reports.ts'

/** What all runs of one client share. */
export interface Engine {
  readonly io: Io
  readonly formats: BuiltInFormats
  readonly catalogs: CatalogConfig
  readonly memory: Ledger
  readonly offload: Offload
  /** False: sources keep nothing between runs. */
  readonly caches: boolean
  /** By file and column. Absent where only a Dataset keeps columns. */
  readonly columnUses?: Lru<string, ColumnUses>
  /** Made when a query first keeps a column. */
  keptColumns?: KeptColumns
  /** Where a sort may spill. */
  readonly openScratch?: OpenScratch
}

/** When a column was first computed on, when the latest query that did so began, and how many came before that one. */
export type ColumnUses = Record<'since' | 'latest' | 'earlier', number>

/** What a run gives, by its operation. All but `rows` give one value. */
export interface Results {
  rows: Rows
  schema: TableSchema
  count: number
  explain: Plan
  snapshot: string
  open: DatasetInfo
  metadata: FileMetadata
  history: TableVersion[]
}

/**
 * The first item has the schema, and any may lack a batch. A batch has the schema's layout exactly (encoded only where
 * a field says `dictionary`), and the engine keeps none of its buffers.
 */
export interface Rows {
  schema?: TableSchema
  batch?: Batch
  /** Only if `rowCursors` is asked for, and the rows have cursors. */
  places?: RowPlaces
}

/** Where the rows of a batch lie in their file. */
export interface RowPlaces {
  /** Goes on with the first of them. */
  cursor: string
  /** How far each lies past the first. */
  distances: Uint32Array
}

/** The result of `open`. This very object stands for the dataset in later requests. */
export interface DatasetInfo {
  schema: TableSchema
  numRows: number | undefined
  files: FileInfo[]
  table: { format: string; version: string } | undefined
}

/** The engine checks every option's value, so hosts pass them on as they come. */
export interface RunRequest<Operation = keyof Results> {
  operation: Operation
  from: SourceEntry[] | DatasetInfo
  options: QueryOptions & ReadOptions
  aggregation?: Aggregation
  /** For `metadata`: an index into the dataset's files. */
  file?: number
  consumer?: Consumer
  /** For `rows`: the user may stop within a batch, and then needs the cursor of that place. */
  rowCursors?: boolean
  /** Done in place of the operation. It cannot cross to another thread. */
  task?: Task<unknown>
}

/** How a consumer differs from one that keeps its batches and takes them as fast as they come. */
export interface Consumer {
  /** The most memory worth holding ahead of it. */
  readAheadBytes: number
  /** The most memory that one segment should take, where that is less than usual. */
  segmentBytes?: number
  /** The size of batch that suits it, for rows of so many columns. */
  batchBytes(columns: number): number
  /** It is through with each batch when it asks for the next, so the memory behind that batch can be freed at once. */
  borrowsBatches: boolean
  /** It takes any column encoded, with keys of any width and a dictionary that it must not change. */
  keepsDictionaries?: boolean
  /** Throws for a file whose rows cannot go out under the scan's schema. */
  checkFile?(output: TableSchema, file: TableSchema): void
}

export interface RunHooks {
  /** Ends the run: cancels its requests and frees its memory. Abort it once the run is no longer read. */
  signal: AbortSignal
  /** Called on every change, so throttle it before it crosses a thread. */
  onUpdate(update: RunUpdate): void
  onRequest?(event: RequestEvent): void
  /** Asked before each footer and each segment is read. */
  admit?: Admit
  scatter?: Scatter
  line?: SessionOptions['line']
}

/**
 * Is offered each aggregate and each top-k before it reads a row. It may have the parts of its table run elsewhere, and
 * then gives their results in the order of the rows. Undefined: it runs here.
 */
export type Scatter = (
  execution: Execution,
  plan: AggregateNode | LimitNode,
) => Promise<AsyncIterable<FragmentResult> | undefined>

export interface RunUpdate {
  metrics: Metrics
  progress: Progress
}

export interface RunItem<T> {
  value: T
  /** Goes on after this item's rows. Undefined once the data has ended, and with `orderBy`. */
  cursor: string | undefined
  metrics: Metrics
}

/** Nothing is thrown or sent before its first `next`. */
export type Run<T> = AsyncGenerator<RunItem<T>, void>
