export const DEFAULT_MEMORY = 96 << 20
export const DEFAULT_BATCH_ROWS = 131_072

/** Files that one source may name or match. */
export const MAX_FILES = 1_000_000
/** Rows that `orderBy` holds at once: `offset + limit`, or all matching rows if they are fewer. */
export const MAX_ORDERED_ROWS = 5_000_000
export const MAX_CURSOR_LENGTH = 512
