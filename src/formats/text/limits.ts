/** Bytes of UTF-8 in one record: a line of a log, a JSON object, or a CSV row with its quoted line breaks. */
export const MAX_RECORD_BYTES = 8 * 1024 * 1024
export const MAX_CSV_COLUMNS = 100_000
/** The fields of a JSON file at all depths together. */
export const MAX_JSON_FIELDS = 10_000
export const MAX_JSON_DEPTH = 64
/** The values of one JSON record, with a null for each key that it lacks. */
export const MAX_JSON_VALUES = 4_000_000
export const MAX_SAMPLE_BYTES = 32 * 1024 * 1024
