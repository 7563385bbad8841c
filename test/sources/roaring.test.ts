import fc from 'fast-check'
import { expect, test } from 'vitest'
import { RowSelection } from '../../src/base/row-selection.ts'
import { parseFramedVector } from '../../src/sources/tables/deletion-vector.ts'
import { readRoaring32, readRoaring64 } from '../../src/sources/tables/roaring.ts'
import { framed, roaring32, roaring64, vectorOf } from './roaring-writer.ts'

const URL = 'memory://t/vector.bin'
const rangesOf = (rows: RowSelection) => [...rows.ranges()].map(({ start, end }) => `${start}-${end}`).join()

const stretch = fc.record({
  start: fc.constantFrom(0, 31, 65_000, 65_535, 200_000, 300_000, 400_000, 2 ** 32 - 20_000),
  count: fc.constantFrom(1, 2, 33, 4096, 4097, 6000),
  step: fc.constantFrom(1, 2, 3),
})
const rowSets = fc.array(stretch, { maxLength: 5 }).map((stretches) => {
  const rows = stretches.flatMap(({ start, count, step }) => Array.from({ length: count }, (_, i) => start + i * step))
  return [...new Set(rows)].sort((a, b) => a - b)
})

test('array, bitset and run containers give their rows, in 32 and 64 bits', () => {
  fc.assert(
    fc.property(rowSets, fc.boolean(), (rows, withRuns) => {
      expect(rangesOf(readRoaring32(roaring32(rows, withRuns), URL))).toBe(rangesOf(RowSelection.ofRows(rows)))
      const wide = [...rows, 2 ** 32, 2 ** 40 + 7]
      expect(rangesOf(readRoaring64(roaring64(wide, withRuns), URL))).toBe(rangesOf(RowSelection.ofRows(wide)))
    }),
    { seed: 1, numRuns: 30 },
  )
})

test('a vector is checked against its checksum, its length and its stated size', () => {
  for (const bits of [32, 64] as const) {
    const bytes = framed(vectorOf([3, 4, 9], bits))
    expect(rangesOf(parseFramedVector(bytes, URL, 3))).toBe('3-5,9-10')
    expect(() => parseFramedVector(bytes, URL, 4)).toThrow(/holds 3 rows, where the metadata says 4/)
    expect(() => parseFramedVector(bytes.subarray(0, -1), URL)).toThrow(/not as long/)
    bytes[bytes.length - 6] ^= 1
    expect(() => parseFramedVector(bytes, URL)).toThrow(/checksum/)
  }
})

test.each([
  ['is out of order', roaring64([9, 3])],
  ['is cut short', Buffer.from('ffffffffffffff7f', 'hex')],
  ['has bytes after its end', Buffer.concat([roaring64([1]), Buffer.of(0)])],
  ['has a row that no file can have', roaring64([2 ** 53])],
])('refuses a bitmap that %s', (cause, bytes) => {
  expect(() => readRoaring64(bytes, URL)).toThrow(cause)
})
