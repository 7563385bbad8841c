import { DateDay, Decimal, DurationMillisecond, Field, Int32, List, Utf8 } from 'apache-arrow'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnFacts } from '../../demo/src/model/column-facts.ts'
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

function factsOf(type, values) {
  const chunk = (value) => ({
    column: 'c',
    length: 1,
    numValues: 1,
    statistics: { min: value, max: value, nullCount: 0 },
  })
  const metadata = { rowGroups: values.map((value) => ({ chunks: [chunk(value)] })) }
  return columnFacts({ dataset: { schema: { fields: [new Field('c', type)] } }, files: [{ metadata }] })[0]
}

test.each([
  [new DurationMillisecond(), ['-PT1M', '-PT0.5S', 'PT0S', 'PT9S', 'PT9.25S', 'PT10S', 'PT1M40S', 'PT1H']],
  [new DateDay(), ['-000495-11-20', '-000221-09-04', '-000221-10-01', '2020-01-02', '+010183-09-21']],
  [new Decimal(2, 9), ['-10.00', '-9.00', '9.50', '10.00']],
  [new Utf8(), ['', 'a', 'ab', '\uff21', '😀']],
])('a column’s bounds follow the order of its type, not of its text: %s', (type, ascending) => {
  for (const [index, max] of ascending.slice(1).entries()) {
    const min = ascending[index]
    expect([factsOf(type, [min, max]), factsOf(type, [max, min])]).toMatchObject([
      { min, max },
      { min, max },
    ])
  }
})

test('a list that is a bare repeated leaf does not show its items’ figures as its own', () => {
  expect(Object.keys(factsOf(new List(new Field('item', new Int32())), [1]))).toEqual(['field', 'bytes'])
})

test('addresses split where the next begins, not inside a key', () => {
  expect(splitUrls(' s3://b/my file, 2.csv, https://example.org/a ./b ')).toEqual([
    's3://b/my file, 2.csv',
    'https://example.org/a',
    './b',
  ])
})
