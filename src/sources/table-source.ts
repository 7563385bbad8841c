// All that the engine knows of where files come from: a listing, or a lakehouse table. registry.ts lists the sources.

import type { Batch, Column, DataType, Field, TableSchema } from '../arrow/types.ts'
import type { Ledger } from '../base/ledger.ts'
import type { Lru } from '../base/lru.ts'
import type { CatalogOptions } from '../base/options.ts'
import type { RowSelection } from '../base/row-selection.ts'
import type { LeafPredicate, Predicate } from '../expr/predicate.ts'
import type { FilterField, Where } from '../filter/types.ts'
import type { Io, IoSession } from '../io/types.ts'
import type { ResolverConfig } from '../stores/resolve.ts'
import type { ListedFile, StoreOverride } from '../stores/store.ts'
import type { RecordedRef } from './recorded-file.ts'

/** One entry of a source as the user gave it. `url` is absolute, or a Blob's name. */
export interface SourceEntry {
  url: string
  /** Given as `{ url }`, so never a glob or a folder. */
  literal?: boolean
  size?: number
  etag?: string
  blob?: Blob
  blobId?: number
  /** A catalog's table. Then `url` only names it in errors and cursors. */
  table?: TableName
}

export interface TableName {
  catalog: string
  /** The levels of its namespace, and then its own name. */
  name: string[]
}

/** What a client knows of catalogs. */
export interface CatalogConfig {
  catalogs: Record<string, CatalogOptions>
  /** What a catalog vends is laid over these. */
  stores: NonNullable<ResolverConfig['stores']>
  /** For requests that belong to no scan. */
  io: Io
  /** By catalog, what its requests are authorised with. The first request makes it. */
  logins?: Map<string, unknown>
}

/** The user's options that choose a source and its version. */
export interface SourceOptions {
  format?: string
  version?: string | number | bigint
  asOf?: Date | string
  /** Not the user's: a cursor gives it beside `version`, since a table's schema can be newer than its last snapshot. */
  schemaId?: number
  /** Not the user's: the newest version, where a catalog has said which that is. */
  latest?: string
}

/**
 * One version of a set of files. A Dataset keeps it for all its scans, and so each call gets the context of the scan
 * that makes it. Keep finished values between calls, never a promise: that scan may be cancelled.
 */
export interface TableSource {
  /** Undefined: it is taken from the files. */
  readonly schema: TableSchema | undefined
  /** Without a schema, the columns that folder names give. A file's own column of such a name wins. */
  readonly partitionFields: FilterField[]
  readonly snapshot?: Snapshot
  /** For its files, where a catalog has vended credentials or options. */
  readonly stores?: StoreOverride
  /**
   * In the order of their rows, which is the same in every call with the same filter, since cursors count files.
   * A file that cannot match is marked as skipped or, in a table, may be left out.
   */
  files(filter: SourceFilter | undefined, context: SourceContext): Promise<DataFile[]>
}

/**
 * Opens the version that `options` choose of the table in the folder `url`, or of Iceberg's metadata file `url`.
 * `listed` is every file in the folder, where it has just been listed.
 */
export type OpenTable = (
  url: string,
  options: SourceOptions,
  context: SourceContext,
  listed?: ListedFile[],
) => Promise<TableSource>

export interface Snapshot {
  readonly format: string
  /** Given as `version`, it opens this very snapshot. Cursors hold it, so it has only digits and a sign. */
  readonly version: string
  /** Tells this table from another that once stood in its place and had a version of the same number. */
  readonly identity?: string
  /** Where the version alone does not fix the schema. */
  readonly schemaId?: number
  /** Newest first. */
  history(context: SourceContext): Promise<{ version: string; time: Date }[]>
}

export interface SourceFilter {
  readonly predicate: Predicate
  /** The path in the source's schema of the column that a leaf tests. Undefined if it is cast: then nothing is known. */
  pathOf(leaf: LeafPredicate): string[] | undefined
}

export interface DataFile {
  readonly ref: RecordedRef
  /** A name in the registry of formats. */
  readonly format: string
  /** As text, and as `Dataset.files` shows them. Without `locate`, they stand for columns that the file lacks. */
  readonly partition: ReadonlyMap<string, string | null>
  /** Why it need not be opened. */
  readonly skipped?: 'partition' | 'statistics' | 'empty'
  /** Every row is proved to pass the filter that `files` was given. */
  readonly fullyMatched?: boolean
  /** Without its deleted rows. Absent unless it is exact. */
  readonly numRows?: number
  /** Called once for each scan that reads the file, while its footer is on its way. */
  deletedRows?(context: SourceContext): Promise<RowSelection>
  /** Finds a column of the source's schema, or a field within its structs, in the file's. Default: by name. */
  locate?(path: string[], fileSchema: TableSchema): ColumnOrigin
}

export type ColumnOrigin =
  /** One row, of the source's type for the column; undefined: null. */
  | { constant: Column | undefined }
  | {
      path: string[]
      /** A type that the reader should decode into if it can, such as the unit of an INT96. */
      wanted?: DataType
      /**
       * Turns what the file holds, of type `stored`, into the source's type. The file's statistics then go unused, so
       * leave it out where the stored type is the source's, or only widens to it.
       */
      convert?(column: Column, stored: DataType): Column
    }

/** What a source may use of the scan that calls it. Its requests count among that scan's, and end with it. */
export interface SourceContext {
  readonly session: IoSession
  readonly signal: AbortSignal
  readonly ledger: Ledger
  /** What the files of this scan have in common, such as a delete file that is being read. See `perScan`. */
  readonly shared: Map<unknown, unknown>
  /** The client's, for what never changes, such as a manifest's bytes. Undefined with `cache: false`. */
  readonly cache: Lru<string, unknown> | undefined
  /** Passes once the metadata that is read through this context has been parsed. Only then may other scans use it. */
  readonly trial?: { passed: boolean }
  /**
   * Reads a Parquet file that is not itself part of the result: a checkpoint, a delete file, or the keys of a data file.
   * `choose` sees the file's schema. Its names may be dotted paths. Batches come in file order, and hold no encoded column.
   */
  readParquet(
    ref: RecordedRef,
    choose: (schema: TableSchema) => {
      columns: string[]
      where?: Where
      types?: Record<string, string>
      rowColumn?: string
    },
  ): AsyncIterable<{ fields: Field[]; batch: Batch }>
}
