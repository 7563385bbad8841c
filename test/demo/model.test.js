import fc from 'fast-check'
import { expect, test } from 'vitest'
import { intersect, subtract, union } from '../../demo/src/model/ranges.ts'
import { ScrollScale } from '../../demo/src/model/scroll-scale.ts'
import { splitUrls } from '../../demo/src/model/view.ts'

test('the byte map’s range arithmetic agrees with sets of single bytes', () => {
  const ranges = fc.array(fc.record({ offset: fc.nat(60), length: fc.nat(20) }), { maxLength: 6 })
  const bytesOf = (list) => list.flatMap(({ offset, length }) => Array.from({ length }, (_, at) => offset + at))
  const property = fc.property(ranges, ranges, (a, b) => {
    const inA = [...new Set(bytesOf(a))].sort((x, y) => x - y)
    const inB = new Set(bytesOf(b))
    expect(bytesOf(union(a))).toEqual(inA)
    expect(bytesOf(subtract(a, b))).toEqual(inA.filter((byte) => !inB.has(byte)))
    expect(bytesOf(intersect(a, b))).toEqual(inA.filter((byte) => inB.has(byte)))
  })
  fc.assert(property, { seed: 7, numRuns: 500 })
})

test('a scaled scroll reaches both ends, and leaves room for a small move anywhere', () => {
  const scale = new ScrollScale(30e9)
  expect(scale.follow(15e9, 4e6, 0)).toBe(0)
  expect(scale.follow(15e9, 4e6, scale.actual)).toBe(30e9)
  for (const top of [200, 60_000, 15e9, 30e9 - 60_000, 30e9 - 200]) {
    const from = scale.scrollTopFor(top)
    expect([scale.follow(top, from, from - 90), scale.follow(top, from, from + 90)]).toEqual([top - 90, top + 90])
  }
})

test('addresses split where the next begins, not inside a key', () => {
  expect(splitUrls(' s3://b/my file, 2.csv, https://example.org/a ./b ')).toEqual([
    's3://b/my file, 2.csv',
    'https://example.org/a',
    './b',
  ])
})
