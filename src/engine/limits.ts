export const DEFAULT_MEMORY = 96 << 20
export const DEFAULT_BATCH_ROWS = 131_072
/** Files that are opened or asked for their size at once. */
export const MAX_FILES_AHEAD = 64

export const MAX_CURSOR_LENGTH = 512
/** Bytes that one row of the types in `types` may take; or `memory`, if that is more. */
export const MAX_TYPED_ROW_BYTES = 2 << 20
/** Positions in one `take`. */
export const MAX_TAKEN_ROWS = 1_000_000
