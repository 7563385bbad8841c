import { ParquetFetchError } from '../base/errors.ts'

/** Arrow's offsets are int32: the most bytes of text, or list items, in one column of one batch. */
export const MAX_OFFSET = 2 ** 31 - 1
/** The most that one hash table takes, with its keys. */
export const MAX_TABLE_BYTES = 2 ** 31 - 2 ** 20
/** The kernel's addresses have 32 bits. */
const MAX_SORTED_ROWS = 250_000_000
/** The most characters in a type's name, which also bounds how deeply it can nest. */
export const MAX_TYPE_NAME_LENGTH = 4096
/** The largest size that a type's name may give to a fixed binary or a fixed list. */
export const MAX_FIXED_SIZE = 65_536
/** The most digits, and the largest exponent, in a number that is read exactly. Every float64 is within both. */
export const MAX_DECIMAL_DIGITS = 1100

export function checkOffset(total: number): void {
  if (total <= MAX_OFFSET) return
  throw new ParquetFetchError(
    'LIMIT_EXCEEDED',
    `One column of a batch would hold ${total} bytes or items, over Arrow's limit of ${MAX_OFFSET}. ` +
      'Ask for fewer rows at a time with `batchRows`, `batchBytes` or `limit`.',
  )
}

export function checkSortedRows(rows: number): void {
  if (rows <= MAX_SORTED_ROWS) return
  const message = `${rows} rows would be sorted at once, over the limit of ${MAX_SORTED_ROWS}. Lower \`memory\`, or narrow the filter.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', message)
}
