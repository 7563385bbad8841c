import { describe, expect, test } from 'vitest'
import { scalarAt } from '../../../src/arrow/scalar.ts'
import type { Scalar } from '../../../src/arrow/types.ts'
import { bloomFilterLength, parseBloomFilter } from '../../../src/formats/parquet/metadata/bloom.ts'
import { parseColumnIndex, parseOffsetIndex } from '../../../src/formats/parquet/metadata/page-index.ts'
import { xxHash64 } from '../../../src/formats/parquet/metadata/xxhash64.ts'
import { type ThriftStruct, writeThrift } from '../../../src/formats/parquet/thrift/writer.ts'
import {
  type Bytes,
  binary,
  doubles,
  int32s,
  int64s,
  join,
  leaf,
  list,
  oneColumn,
  page,
  STRING,
  utf8,
} from './craft.ts'
import { writtenByDuckDb } from './duckdb.ts'
import { INDEXED_ROWS, indexedFile } from './indexed-file.ts'
import { bytesAt, decoder, footerOf, runOf, signal } from './whole-file.ts'

const optional = (type: string, more?: ThriftStruct) => leaf('optional', type, 'a', more)
const modern = (min: Bytes, max: Bytes) => ({ 5: binary(max), 6: binary(min) })
const legacy = (min: Bytes, max: Bytes) => ({ 1: binary(max), 2: binary(min) })
const NO_ORDER = { 7: undefined }
const DECIMAL = { 2: 2, 6: 5, 8: 4 }

function present<T>(value: T | undefined): T {
  expect(value).toBeDefined()
  return value as T
}

function open(field: ThriftStruct[], statistics: ThriftStruct = {}, footer?: ThriftStruct) {
  const chunk = { pages: [page(10, new Uint8Array(100))], metadata: { 12: statistics } }
  const { rowGroups, leaves } = footerOf(oneColumn(field, 10, chunk, footer))
  return { leaf: leaves[0], chunk: rowGroups[0].chunk(leaves[0]) }
}

describe('bounds', () => {
  test.each([
    ['unsigned', optional('INT32', { 6: 13 }), modern(int32s(1), int32s(-1)), undefined, [1, 2 ** 32 - 1]],
    ['past 2^53', optional('INT64'), modern(int64s(-1n), int64s(2n ** 53n + 1n)), undefined, [-1n, 2n ** 53n + 1n]],
    ['decimal bytes', optional('FIXED_LEN_BYTE_ARRAY', DECIMAL), modern([255, 0], [1, 0]), undefined, [-256n, 256n]],
    ['decimal int32', optional('INT32', DECIMAL), modern(int32s(-3), int32s(3)), undefined, [-3n, 3n]],
    ['strings', optional('BYTE_ARRAY', STRING), modern([], utf8('é')), undefined, [utf8(''), utf8('é')]],
    ['deprecated, signed', optional('INT32'), legacy(int32s(-1), int32s(1)), NO_ORDER, [-1, 1]],
    ['total order', optional('DOUBLE'), modern(doubles(1), doubles(2)), { 7: [{ 2: {} }] }, [1, 2]],
  ])('are read: %s', (_, field, statistics, footer, [min, max]) => {
    expect(open(field, statistics, footer).chunk.summary).toEqual({ min, max })
  })

  test.each([
    ['NaN', optional('DOUBLE'), modern(doubles(1), doubles(Number.NaN)), undefined],
    ['no column order', optional('INT32'), modern(int32s(1), int32s(2)), NO_ORDER],
    ['an unknown column order', optional('INT32'), modern(int32s(1), int32s(2)), { 7: [{ 9: {} }] }],
    ['deprecated, strings', optional('BYTE_ARRAY', STRING), legacy(utf8('a'), utf8('b')), NO_ORDER],
    ['deprecated, unsigned', optional('INT32', { 6: 13 }), legacy(int32s(1), int32s(2)), NO_ORDER],
    ['INT96', optional('INT96'), modern(new Uint8Array(12), new Uint8Array(12)), undefined],
    ['geometry', optional('BYTE_ARRAY', { 10: { 17: {} } }), modern([1], [2]), undefined],
    ['reversed', optional('INT32'), modern(int32s(2), int32s(1)), undefined],
    ['the wrong width', optional('INT64'), modern(int32s(1), int32s(2)), undefined],
    ['outside int8', optional('INT32', { 6: 15 }), modern(int32s(1), int32s(200)), undefined],
    ['a cut decimal', optional('FIXED_LEN_BYTE_ARRAY', DECIMAL), modern([1], [2]), undefined],
    [
      "old parquet-cpp's decimals",
      optional('FIXED_LEN_BYTE_ARRAY', DECIMAL),
      modern([0, 1], [0, 2]),
      { 6: 'parquet-cpp version 1.5.1' },
    ],
  ])('are dropped: %s', (_, field, statistics, footer) => {
    expect(open(field, statistics, footer).chunk.summary).toEqual({})
  })
})

test.each([
  [optional('INT32'), {}, {}],
  [optional('INT32'), { 3: 0n }, { hasNulls: false, allNulls: false }],
  [optional('INT32'), { 3: 4n }, { hasNulls: true, allNulls: false }],
  [optional('INT32'), { 3: 10n }, { hasNulls: true, allNulls: true }],
  [optional('INT32'), { 3: -1n }, {}],
  [optional('INT32'), { 3: 10n, ...modern(int32s(1), int32s(2)) }, {}],
  [leaf('required', 'INT32', 'a'), {}, { hasNulls: false, allNulls: false }],
  [list('l', optional('INT32')), { 3: 10n }, {}],
])('null facts (%#)', (field, statistics, summary) => {
  const { hasNulls, allNulls } = open(field, statistics, { 6: 'parquet-mr version 1.15.0' }).chunk.summary
  expect({ hasNulls, allNulls }).toEqual(summary)
})

describe('the page index', () => {
  test('places and describes each page, and pages that are not adjacent decode together', async () => {
    const file = await indexedFile()
    const { rowGroups, leaves } = footerOf(file)
    const chunk = rowGroups[0].chunk(leaves[1])
    const pages = present(parseOffsetIndex(bytesAt(file, present(chunk.offsetIndex)), chunk, INDEXED_ROWS))
    expect(pages.map((page) => page.firstRow)).toEqual([0, 250, 300, 350])
    const summaries = present(parseColumnIndex(bytesAt(file, present(chunk.columnIndex)), leaves[1], [250, 50, 50, 50]))
    expect(summaries[0]).toEqual({ min: 200, max: 249, hasNulls: true, allNulls: false })
    expect(summaries[1]).toEqual({ min: 250, max: 299, hasNulls: false, allNulls: false })
    const run = { ...runOf(file, leaves[1], chunk), pages: [pages[0], pages[2]].map((page) => bytesAt(file, page)) }
    const [column] = await decoder.decode(run, 300, signal)
    expect([199, 249, 250].map((row) => scalarAt(leaves[1].valueType, column, row))).toEqual([null, 249, 300])
  })

  test.each([
    ['a late first row', [4, 10, 1], [14, 10, 5]],
    ['rows out of order', [4, 10, 0], [14, 10, 0]],
    ['rows past the end', [4, 10, 0], [14, 10, 10]],
    ['an overlap', [4, 10, 0], [13, 10, 5]],
    ['a gap', [4, 10, 0], [20, 10, 5]],
    ['a page outside the chunk', [4, 10, 0], [14, 999, 5]],
  ])('is not believed with %s', (_, ...pages) => {
    const index = writeThrift({
      1: pages.map(([offset, length, row]) => ({ 1: BigInt(offset), 2: length, 3: BigInt(row) })),
    })
    expect(parseOffsetIndex(index, open(optional('INT32')).chunk, 10)).toBeUndefined()
  })

  test('is not believed with false null pages or the wrong page count', () => {
    const { leaf } = open(optional('INT32'))
    const index = (nulls: bigint) => writeThrift({ 1: [true], 2: [''], 3: [''], 4: 0, 5: [nulls] })
    expect(parseColumnIndex(index(10n), leaf, [10])).toEqual([{ hasNulls: true, allNulls: true }])
    expect(parseColumnIndex(index(-1n), leaf, [10])).toBeUndefined()
    expect(parseColumnIndex(index(10n), leaf, [10, 10])).toBeUndefined()
  })
})

describe('bloom filters', () => {
  test('xxHash64 gives the published values', () => {
    expect(['', 'a', 'abc'].map((text) => xxHash64(utf8(text)))).toEqual([
      0xef46db3751d8e999n,
      0xd24ec4f1a98c6e5bn,
      0x44bc2cf5ad770999n,
    ])
  })

  const cases: [string, (n: number) => Scalar][] = [
    ['(n - 100)::TINYINT', (n) => n - 100],
    ['(n + 4000000000)::UINTEGER', (n) => n + 4e9],
    ['(-n)::BIGINT', (n) => BigInt(-n)],
    ['(n / 4)::FLOAT', (n) => n / 4],
    ['n / 10', (n) => n / 10],
    ['(-n)::DECIMAL(8, 2)', (n) => BigInt(-100 * n)],
    ["repeat('é', n // 2) || n", (n) => utf8(`${'é'.repeat(n >> 1)}${n}`)],
  ]
  test.each(cases)("DuckDB's filter of %s holds every value and few others", async (expression, scalar) => {
    const file = await writtenByDuckDb(`SELECT ${expression} FROM (SELECT i % 100 * 2 + 2 AS n FROM range(4000) t(i))`)
    const { rowGroups, leaves } = footerOf(file)
    const { offset, length } = present(rowGroups[0].chunk(leaves[0]).bloomFilter)
    expect(bloomFilterLength(file.subarray(offset, offset + 32))).toBe(length)
    const filter = present(parseBloomFilter(file.subarray(offset), leaves[0]))
    const hits = (first: number) =>
      Array.from({ length: 100 }, (_, i) => first + 2 * i).filter((n) => filter.mayContain(scalar(n)))
    expect(hits(2)).toHaveLength(100)
    expect(hits(1).length).toBeLessThan(10)
  })

  test('one that is cut off, or of an unknown kind, is not used', () => {
    const { leaf } = open(optional('INT32'))
    const filter = (hash: number) =>
      join(writeThrift({ 1: 32, 2: { 1: {} }, 3: { [hash]: {} }, 4: { 1: {} } }), new Uint8Array(32))
    expect(parseBloomFilter(filter(1), leaf)?.mayContain(1)).toBe(false)
    expect(parseBloomFilter(filter(2), leaf)).toBeUndefined()
    expect(parseBloomFilter(filter(1).subarray(0, -1), leaf)).toBeUndefined()
    expect(bloomFilterLength(filter(1).subarray(0, 5))).toBeUndefined()
  })
})
