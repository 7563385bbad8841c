import { describe, expect, test } from 'vitest'
import { RowSelection } from '../../../src/base/row-selection.ts'
import { type ChunkLayout, createLayout, describeRest } from '../../../src/formats/parquet/read/layout.ts'
import { extendRead, planReads, type ReadMode } from '../../../src/formats/parquet/read/plan-reads.ts'
import type { Chunk, Leaf, RowGroup } from '../../../src/formats/parquet/types.ts'

// 40,000 int32 values in four pages of 40,000 bytes, after a dictionary of 100,000 that the first two use.
const leaf = { physicalType: 'INT32', repeated: false, maxRepetition: 0, maxDefinition: 0 } as Leaf
const chunk = {
  range: { offset: 0, length: 260_000 },
  dataOffset: 100_000,
  codec: 'UNCOMPRESSED',
  encodings: ['PLAIN'],
  numValues: 40_000,
  uncompressedBytes: 260_000,
  dataPageCount: 4,
  dictionaryPageCount: 2,
  summary: {},
} as Chunk
const group = { rows: { start: 0, end: 40_000 }, numRows: 40_000, chunk: () => chunk } as unknown as RowGroup
const locations = [0, 1, 2, 3].map((at) => ({ offset: 100_000 + 40_000 * at, length: 40_000, firstRow: 10_000 * at }))
const indexed = createLayout(group, leaf, locations)
const unwalked = createLayout(group, leaf)
const list = createLayout(group, { ...leaf, repeated: true })

const ALONE: ReadMode = { prefixes: false, decodes: 'alone' }
const PREFIXES: ReadMode = { ...ALONE, prefixes: true }

/** '5-9 20-21' */
function select(text: string): RowSelection {
  const pairs = text.split(' ').map((pair) => pair.split('-').map(Number))
  return RowSelection.ofRanges(pairs.map(([start, end]) => ({ start, end })))
}

/** In thousands of bytes, rounded up. */
function fetched(layout: ChunkLayout, rows: string, mode: ReadMode): string {
  const { ranges } = planReads(layout, select(rows), mode)
  return ranges.map(({ offset, length }) => `${offset / 1000}-${Math.ceil((offset + length) / 1000)}`).join(' ')
}

function decoded(layout: ChunkLayout, rows: string, mode: ReadMode): string[] {
  return planReads(layout, select(rows), mode).reads.map(({ isSpan, pieces }) => {
    return `${isSpan ? 'span' : 'pages'} ${pieces.map(({ start, end, at }) => `${start}-${end}@${at}`).join(' ')}`
  })
}

test.each([
  ['all rows', indexed, '0-40000', ALONE, '0-100 100-260'],
  ['a row takes its page and the dictionary', indexed, '15000-15001', ALONE, '0-100 140-180'],
  ['a plain page takes no dictionary', indexed, '25000-25001', ALONE, '180-220'],
  ['neighbours are one run', indexed, '29999-30001', ALONE, '180-260'],
  ['a page without rows parts runs', indexed, '5-6 25000-25001', ALONE, '0-100 100-140 180-220'],
  ['the first rows take two prefixes', indexed, '0-100', PREFIXES, '0-3 100-103'],
  ['only the last page of a run is cut', indexed, '29999-30100', PREFIXES, '180-223'],
  ['a page that is nearly all needed is not cut', indexed, '20000-29000', PREFIXES, '180-220'],
  ['without an index, from the start to a page past the estimate', unwalked, '9999-10000', ALONE, '0-100 100-190'],
  ['without an index, the first rows', unwalked, '0-100', PREFIXES, '0-3 100-103'],
  ['an undivided list is fetched whole', { ...list, kind: 'undivided' as const }, '0-100', ALONE, '0-100 100-260'],
  [
    'a prefix ends with what was asked for',
    indexed,
    '20000-20001',
    { ...PREFIXES, requested: { offset: 100_000, length: 90_000 } },
    '180-190',
  ],
])('bytes: %s', (_, layout, rows, mode, expected) => {
  expect(fetched(layout, rows, mode)).toBe(expected)
})

test.each([
  ['0-40000', 'alone', ['pages 0-40000@0']],
  ['100-200', 'alone', ['span 100-200@0']],
  ['100-200', 'series', ['pages 0-10000@0']],
  ['100-200', 'pages', ['pages 0-10000@0']],
  ['100-19000', 'series', ['span 100-19000@0']],
  ['0-10000', 'rows', ['span 0-10000@0']],
  ['1-200 9800-9999', 'alone', ['pages 0-10000@0']],
  ['1-2 9998-9999', 'alone', ['span 1-9999@0']],
  ['5-6 35000-35001', 'pages', ['pages 0-10000@0 30000-40000@10000']],
  ['5-6 30000-40000', 'alone', ['span 5-6@0', 'pages 30000-40000@0']],
] as const)('decoding rows %s as %s', (rows, decodes, expected) => {
  expect(decoded(indexed, rows, { prefixes: false, decodes })).toEqual(expected)
})

test('a cut page gives a span, with the rows before it that its page has', () => {
  const mode: ReadMode = { prefixes: true, decodes: 'pages', rowsBefore: 4096 }
  expect(decoded(indexed, '21000-21010', mode)).toEqual(['span 20000-21010@0'])
})

describe('a list whose rows cross pages', () => {
  // The last row of the first page fills the second, and ends in the third.
  const pages = [
    [0, 10],
    [10, 10],
    [10, 20],
  ].map(([start, end], at) => {
    return { ...locations[at], start, end, usesDictionary: false, continues: at > 0 }
  })
  const layout = { ...list, pages: [...pages, { ...describeRest(list, 220_000, pages[2]), continues: false }] }

  test('is read to the page in which the row ends, and never cut there', () => {
    expect(fetched(layout, '9-10', PREFIXES)).toBe('100-220')
    expect(decoded(layout, '9-10', { prefixes: false, decodes: 'pages' })).toEqual(['pages 0-10@0'])
  })
})

test('a read that falls short grows, faster the second time, and never past its pages', () => {
  const [read] = planReads(indexed, select('0-100'), PREFIXES).reads
  const held = read.end - 100_000
  expect(extendRead(indexed, read, { pages: 10, dictionary: 0 }, 0)).toEqual({ ...read, end: read.end + 10 })
  expect(extendRead(indexed, read, { pages: 10, dictionary: 0 }, 1)?.end).toBe(read.end + 3 * held)
  const whole = extendRead(indexed, read, { pages: 1e9, dictionary: 1e9 }, 0)
  expect(whole).toMatchObject({ end: 140_000, dictionaryBytes: 100_000 })
  expect(whole && extendRead(indexed, whole, { pages: 1, dictionary: 0 }, 1)).toBeUndefined()
})
