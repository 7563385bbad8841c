import { describe, expect, test } from 'vitest'
import { columnOf } from '../../../src/arrow/build.ts'
import { parseType } from '../../../src/arrow/type-names.ts'
import { RowSelection } from '../../../src/base/row-selection.ts'
import { bindWhere } from '../../../src/filter/bind.ts'
import { parseWhere } from '../../../src/filter/parse.ts'
import { bloomFilterRanges, pruneByBloomFilters } from '../../../src/formats/parquet/prune/bloom-filter.ts'
import { dictionaryRanges, pruneByDictionaries } from '../../../src/formats/parquet/prune/dictionary.ts'
import { columnIndexRanges, pruneByPageIndex } from '../../../src/formats/parquet/prune/page-index.ts'
import { pruneByStatistics } from '../../../src/formats/parquet/prune/statistics.ts'

// One row group, rows 100 to 200. `a` lies from 0 to 99, and so does `b`, which has nulls.
const type = parseType('int32')
const leaves = { a: { valueType: type }, b: { valueType: type } }
const chunk = {
  range: { offset: 4, length: 1000 },
  dataOffset: 204,
  whollyDictionary: true,
  bloomFilter: { offset: 2000, length: 100 },
  columnIndex: { offset: 3000, length: 50 },
  offsetIndex: { offset: 4000, length: 50 },
}

function byStatistics(where, changes = {}, columnType = type) {
  const filter = bindWhere(parseWhere(where), (name) => ({ name, type: columnType, nullable: true }))
  return pruneByStatistics(RowSelection.range(100, 200), filter, ({ column }) => {
    const summary = { min: 0, max: 99, hasNulls: column === 'b' }
    return { leaf: leaves[column], chunk: { ...chunk, summary, ...changes } }
  })
}

const edges = (rows) => [...rows.ranges()].map(({ start, end }) => `${start}-${end}`).join(' ')
/** The stage that skipped it, or the rows that may match and those that must. */
const verdict = ({ skipped, rows, matched }) => skipped ?? `${edges(rows)} / ${edges(matched)}`
const OPEN = '100-200 / '
const MATCHED = '100-200 / 100-200'

test.each([
  ['a > 99', 'statistics', 0],
  ['a >= 0', MATCHED, 0],
  ['b >= 0', OPEN, 1],
  ['a IS NULL', 'statistics', 0],
  ['a = 5 AND b = 100', 'statistics', 0],
  ['a = 5 OR b = 6', OPEN, 2],
  ['a = 5 AND a < 100', OPEN, 1],
  ['NOT b < 100', 'statistics', 0],
])('statistics: %s', (where, expected, open) => {
  const candidates = byStatistics(where)
  expect([verdict(candidates), candidates.open.length]).toEqual([expected, open])
})

describe('bloom filters', () => {
  const holdsSeven = { mayContain: (value) => value === 7 }
  const filters = new Map(Object.values(leaves).map((leaf) => [leaf, holdsSeven]))

  test.each([
    ['a = 7', OPEN],
    ['a = 8', 'bloom-filter'],
    ['a IN (6, 7)', OPEN],
    ['a IN (6, 8)', 'bloom-filter'],
    ['a = 8 OR b = 7', OPEN],
    ['a != 8', MATCHED],
    ['b != 8', OPEN],
    ['a < 5', OPEN],
  ])('%s', (where, expected) => {
    expect(verdict(pruneByBloomFilters(byStatistics(where), filters))).toBe(expected)
  })

  test.each([
    ['a = 7', {}, [{ offset: 2000, length: 100 }]],
    ['a = 7', { bloomFilter: { offset: 4990 } }, [{ offset: 4990, length: 10 }]],
    ['a = 7', { bloomFilter: undefined }, []],
    ['a < 7', {}, []],
    ['a = 100', {}, []],
  ])('%s on %j asks for %j', (where, changes, ranges) => {
    expect([...bloomFilterRanges(byStatistics(where, changes), 5000).values()]).toEqual(ranges)
  })

  test('say nothing of a widened column', () => {
    const widened = byStatistics('a = 8', { summary: {} }, parseType('int64'))
    expect(verdict(pruneByBloomFilters(widened, filters))).toBe(OPEN)
  })
})

describe('the page index', () => {
  const pages = (...list) =>
    list.map(([end, min, max, hasNulls = false]) => ({ end, statistics: { min, max, hasNulls } }))
  const indexes = new Map([
    [leaves.a, pages([130, 0, 20], [160, 30, 60], [200, 10, 99])],
    [leaves.b, pages([150, 0, 9], [200, 50, 99, true])],
  ])

  test.each([
    ['a = 15', '100-130 160-200 / '],
    ['a <= 60', '100-200 / 100-160'],
    ['a >= 30 AND b < 10', '130-150 / 130-150'],
    ['a < 5 OR b > 49', '100-130 150-200 / '],
    ['a < 5 AND b > 49', 'page-index'],
    ['b IS NULL', '150-200 / '],
    ['b >= 0', '100-200 / 100-150'],
  ])('%s', (where, expected) => {
    expect(verdict(pruneByPageIndex(byStatistics(where), indexes))).toBe(expected)
  })

  test('builds on what a bloom filter has shown', () => {
    const withoutB = pruneByBloomFilters(
      byStatistics('a = 5 OR b = 70'),
      new Map([[leaves.b, { mayContain: () => false }]]),
    )
    expect(verdict(pruneByPageIndex(withoutB, indexes))).toBe('100-130 / ')
  })

  test.each([
    [{}, 1],
    [{ dataPageCount: 1 }, 0],
    [{ offsetIndex: undefined }, 0],
  ])('a chunk with %j has %i to read', (changes, count) => {
    expect(columnIndexRanges(byStatistics('a = 5', changes)).size).toBe(count)
  })
})

describe('dictionaries', () => {
  const dictionaries = new Map(Object.values(leaves).map((leaf) => [leaf, columnOf(type, [0, 7, 99])]))

  test.each([
    ['a = 7', {}, OPEN],
    ['a = 8', {}, 'dictionary'],
    ['a = 8', { whollyDictionary: false }, OPEN],
    ['a IN (0, 7, 99)', {}, MATCHED],
    ['b IN (0, 7, 99)', {}, OPEN],
    ['b = 8 OR b IS NULL', {}, OPEN],
  ])('%s on %j', (where, changes, expected) => {
    expect(verdict(pruneByDictionaries(byStatistics(where, changes), dictionaries))).toBe(expected)
  })

  test.each([
    ['a = 7', {}, [{ offset: 4, length: 200 }]],
    ['a < 7', {}, []],
    ['a = 7', { dataOffset: undefined }, []],
  ])('%s on %j asks for %j', (where, changes, ranges) => {
    expect([...dictionaryRanges(byStatistics(where, changes)).values()]).toEqual(ranges)
  })
})
