import { expect, test } from 'vitest'
import { TailSize } from '../../../src/formats/parquet/read/tail-size.ts'

const KIB = 1024
const LARGE = 1e9

test.each([
  ['a large file', 1, undefined, LARGE, undefined, 280_000],
  ['a large file under a limit', 1, 100, LARGE, undefined, 192 * KIB],
  ['a large file under a limit, on a link that has proved fast', 1, 100, LARGE, 1e6, 280_000],
  ['a large file on a link that has proved slow', 1, undefined, LARGE, 4 * KIB, 64 * KIB],
  ['a file of unknown size', 1, undefined, undefined, undefined, 64 * KIB],
  ['a small file among many', 64, undefined, 500 * KIB, undefined, 12 * KIB],
])('the first read of %s', (_, files, limit, size, cheap, expected) => {
  expect(new TailSize(files, { limit }).wish(size, cheap)).toBe(expected)
})
