import { NODE_LIMITS } from '../../base/limits.ts'

/** Separate runs of deleted rows in one data file. Each takes 16 bytes, from as little as two bits of a vector. */
export function maxDeletedRuns({ metadataBytes } = NODE_LIMITS): number {
  return metadataBytes / 32
}

/** Metadata files that are fetched side by side. */
export const METADATA_AT_ONCE = 32
/** Numbered files that are tried one by one on a host that cannot list. */
export const MAX_PROBED_FILES = 100_000
/** Levels of structs, lists and maps in a table's schema. */
export const MAX_TYPE_DEPTH = 64
