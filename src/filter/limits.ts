/** Levels of `$and`, `$or` and `$not`, or of parentheses and NOT in text. */
export const MAX_FILTER_DEPTH = 256
/** Conditions in one filter. A whole `$in` list counts as one. */
export const MAX_FILTER_CONDITIONS = 100_000
