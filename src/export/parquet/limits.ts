/** Decoded bytes in one row group, which is held until it is full. */
export const ROW_GROUP_BYTES = 8 * 1024 * 1024
/** Rows as wide as images get up to this much, until they are WIDE_GROUP_ROWS: a narrow column costs a request a group. */
export const WIDE_ROW_GROUP_BYTES = 32 * 1024 * 1024
export const WIDE_GROUP_ROWS = 1000
/** The bound where the user has said how many rows a row group should hold. */
export const ASKED_ROW_GROUP_BYTES = 256 * 1024 * 1024
export const ROW_GROUP_ROWS = 1024 * 1024
/** Readers number row groups with an int16. */
export const MAX_ROW_GROUPS = 32_768
/** Small columns are encoded and sent together, up to about this much. */
export const STRIPE_BYTES = 1024 * 1024

/** Measured on remote reads: larger pages cost a lookup more bytes, and smaller ones save it no time. */
export const PAGE_BYTES = 64 * 1024
/** A column that takes a few bits a row still needs pages that a filter can tell apart. */
export const PAGE_ROWS = 20_000

/** A column with a larger share of distinct values compresses better without a dictionary. Fewer values do not show it. */
export const MOST_DISTINCT_SHARE = 1 / 3
export const LEAST_JUDGED_VALUES = 1000
export const SAMPLED_VALUES = 2048
/** A read of one page needs the chunk's dictionary too. */
export const MAX_DICTIONARY_BYTES = 1024 * 1024

/** Longer strings are shortened in statistics. */
export const MAX_BOUND_BYTES = 64
/** Bloom filters wait for the end of the file until they take this much. */
export const MAX_HELD_BLOOM_BYTES = 4 * 1024 * 1024
