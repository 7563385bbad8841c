/** Decoded bytes in one row group, which is held until it is full. */
export const ROW_GROUP_BYTES = 8 * 1024 * 1024
/** Small columns are given to the writer together, up to about this much, since each call costs time. */
export const STRIPE_BYTES = 512 * 1024
export const ROW_GROUP_ROWS = 1024 * 1024
/** The footer numbers row groups with an int16. */
export const MAX_ROW_GROUPS = 32_768
/** Past this many leaf columns the writer uses no dictionaries, since each takes memory even while empty. */
export const MAX_DICTIONARY_COLUMNS = 500
