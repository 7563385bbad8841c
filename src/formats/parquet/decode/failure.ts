import { messageOf, ParquetFetchError } from '../../../base/errors.ts'
import { damaged } from '../damaged.ts'
import type { Leaf } from '../types.ts'
import { columnName } from './pages.ts'

/** Damage found by code that does not know the column. The message says what is wrong with the page. */
export class PageFault extends Error {}

/** Codes what a decoder threw. */
export function decodeFailure(error: unknown, leaf: Leaf): ParquetFetchError {
  if (error instanceof ParquetFetchError) return error
  const column = columnName({ leaf })
  if (error instanceof RangeError && /allocation failed|out of memory|Memory\.grow/i.test(error.message)) {
    const message = `There is not enough memory to decode ${column}. Lower \`memory\`, or write smaller pages.`
    return new ParquetFetchError('LIMIT_EXCEEDED', message, { cause: error })
  }
  const reason = error instanceof Error && error.name === 'RuntimeError' ? 'the decoder trapped' : messageOf(error)
  return damaged(`a page of ${column} cannot be decoded (${reason})`, error)
}
