import type { DataType } from '../../arrow/types.ts'
import type { PinnedFile } from '../../formats/file-format.ts'
import type { FileRef } from '../../io/types.ts'
import type { DataFile, SourceEntry, TableSource } from '../../sources/table-source.ts'
import type { QueryOptions, ReadOptions } from '../query.ts'
import type { Consumer } from '../types.ts'
import type { Cursor, ScanPosition } from './cursor.ts'
import type { ResolvedSchema } from './schema-resolution.ts'

/** Checked options over a source that is open. */
export interface ScanRequest {
  readonly entries: SourceEntry[]
  readonly source: TableSource
  readonly options: QueryOptions & ReadOptions
  /** The `types` option, parsed. */
  readonly types: ReadonlyMap<string, DataType>
  readonly dataset?: PinnedDataset
  readonly cursor?: Cursor
  readonly resume?: Resumption
  readonly consumer?: Consumer
}

/** How far the consumer had come when an attempt failed. */
export interface Resumption {
  readonly position: ScanPosition
  /** What is left of `limit`. */
  readonly limit: number
}

/** What `open` learned. */
export interface PinnedDataset {
  /** Tells what the caches keep for it from what they keep for any other. */
  readonly id: string
  readonly entries: SourceEntry[]
  readonly options: ReadOptions
  readonly source: TableSource
  readonly schema: ResolvedSchema
  readonly files: DataFile[]
  readonly pinnedFiles: ReadonlyMap<FileRef, PinnedFile>
}
