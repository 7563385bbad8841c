export const DEFAULT_MEMORY = 96 << 20
export const DEFAULT_BATCH_ROWS = 131_072
/** An encoder copies each batch, and small copies are collected sooner. */
export const EXPORT_BATCH_BYTES = 2 << 20
/** But each column of a batch costs time, so a wide table gets this much for each. */
export const EXPORT_COLUMN_BYTES = 8 << 10
/** An export holds only a part of `memory` ahead, but this much of it at least. */
export const MIN_EXPORT_AHEAD = 16 << 20

/** Files that one source may name or match. */
export const MAX_FILES = 1_000_000
/** Rows that `orderBy` holds at once: `offset + limit`, or all matching rows if they are fewer. */
export const MAX_ORDERED_ROWS = 5_000_000
export const MAX_CURSOR_LENGTH = 512
