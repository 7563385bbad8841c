import { ParquetFetchError } from '../base/errors.ts'

const MIB = 2 ** 20
const MIN_PART_SIZE = 5 * MIB
const MAX_PART_SIZE = 1024 * MIB

export function checkPartSize(size: number | undefined): void {
  if (size === undefined || (Number.isInteger(size) && size >= MIN_PART_SIZE && size <= MAX_PART_SIZE)) return
  throw new ParquetFetchError('INVALID_QUERY', '`partSize` must be a whole number of bytes, from 5 MiB to 1 GiB.')
}
