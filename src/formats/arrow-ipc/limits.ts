import { ParquetFetchError } from '../../base/errors.ts'

/** The bytes of a file's footer, or of the header of one message. */
export const MAX_METADATA_BYTES = 16 * 2 ** 20
export const MAX_DEPTH = 64
export const MAX_BATCH_ROWS = 2 ** 31 - 1

/** The most bytes that are held as one piece: a compressed buffer once decoded, a dictionary's, or a message of a stream. */
export function findPieceLimit(memory: number): number {
  return Math.min(2 ** 30, Math.max(32 * 2 ** 20, 4 * memory))
}

export function checkSize(what: string, size: number, limit: number): void {
  if (size <= limit) return
  const remedy = limit === MAX_METADATA_BYTES ? 'Split the file' : 'Write smaller record batches, or raise `memory`'
  throw new ParquetFetchError('LIMIT_EXCEEDED', `${what} takes ${size} bytes, over the limit of ${limit}. ${remedy}.`)
}

export function damaged(cause: string): ParquetFetchError {
  return new ParquetFetchError(
    'INVALID_FILE',
    `The Arrow data is damaged: ${cause}. Write or upload the file again, or check the format.`,
  )
}
