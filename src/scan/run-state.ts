import type { PageCache } from '../formats/parquet/read/page-cache.ts'
import type { Decoder } from '../formats/parquet/types.ts'
import type { Io } from '../io/types.ts'
import type { Catalog, SourceFile } from './catalog.ts'
import type { RunHooks } from './engine-types.ts'
import type { FooterSource } from './footer-source.ts'
import type { PinnedFile } from './opener.ts'
import type { QueryOptions, ReadOptions, SourceEntry } from './query.ts'
import type { MemoryBudget } from './run-ahead.ts'
import type { ResolvedSchema } from './schema-resolution.ts'
import type { Tally } from './tally.ts'

/** What all runs of one client share. */
export interface Shared {
  io: Io
  decoder: Decoder
  footers: FooterSource
  budget: MemoryBudget
  /** For the scans of datasets. */
  pageCache: PageCache
  /** Ends each run that is under way. */
  runs: Set<(reason: unknown) => void>
}

/** What `open` learned. */
export interface PinnedDataset {
  catalog: Catalog
  schema: ResolvedSchema
  files: PinnedFile[]
}

/** The part of a run that outlasts a pass. */
export interface RunState {
  shared: Shared
  source: SourceEntry[]
  options: QueryOptions & ReadOptions
  hooks: RunHooks
  dataset: PinnedDataset | undefined
  pageCache: PageCache
  tally: Tally
  /** The batches go to an encoder. */
  exporting?: boolean
  /** Listed once, so that every pass sees the same files. */
  catalog: Catalog | undefined
  /** The versions of the files on which something that the user has seen rests. */
  shown: Map<SourceFile, string>
}
