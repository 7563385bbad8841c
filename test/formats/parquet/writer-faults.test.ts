// Files with the faults of particular writers, read as a user reads them.
import { aggregate, open, scan } from 'parquet-fetch'
import { describe, expect, test } from 'vitest'
import { parseColumnIndex } from '../../../src/formats/parquet/metadata/page-index.ts'
import { type ThriftStruct, writeThrift } from '../../../src/formats/parquet/thrift/writer.ts'
import {
  binary,
  byteArrays,
  type CraftedChunk,
  craft,
  dictionaryPage,
  doubles,
  group,
  int32s,
  int64s,
  join,
  keys,
  leaf,
  list,
  MAP,
  oneColumn,
  page,
  runs,
  STRING,
  utf8,
} from './craft.ts'
import { fixture, footerOf } from './whole-file.ts'

const blob = (file: Uint8Array) => new Blob([file as Uint8Array<ArrayBuffer>])
const values = async (file: Uint8Array, options = {}) => (await scan(blob(file), options).toArray()).map((row) => row.a)
const bounds = (min: Uint8Array, max: Uint8Array) => ({ 5: binary(max), 6: binary(min) })
const keyValues = (pairs: Record<string, string | number>) => ({
  5: Object.entries(pairs).map(([key, value]) => ({ 1: key, 2: value })),
})
const DICTIONARY = { 2: [0, 8] }

describe('statistics', () => {
  const ints = leaf('optional', 'INT32', 'a')
  const floats = leaf('optional', 'DOUBLE', 'a')
  const strings = leaf('optional', 'BYTE_ARRAY', 'a', STRING)
  const oneToTwo = { 3: 4n, ...bounds(int32s(1), int32s(2)) }

  function summaryOf(
    createdBy: string,
    field: ThriftStruct[],
    statistics: ThriftStruct,
    more: Partial<CraftedChunk> = {},
  ) {
    const chunk = { ...more, pages: [page(10, new Uint8Array(100))], metadata: { ...more.metadata, 12: statistics } }
    const { rowGroups, leaves } = footerOf(oneColumn(field, 10, chunk, { 6: createdBy }))
    return rowGroups[0].chunk(leaves[0]).summary
  }

  test('are exact only from a known writer', () => {
    expect(summaryOf('parquet.js', ints, oneToTwo)).toEqual({ min: 1, max: 2 })
    const exact = { min: 1, max: 2, hasNulls: true, allNulls: false, minExact: true, maxExact: true, nullCount: 4 }
    expect(summaryOf('parquet-mr version 1.13.1 (build db4183)', ints, oneToTwo)).toEqual(exact)
  })

  test("an untested writer's rows are tested, whatever its statistics say", async () => {
    const chunk = { pages: [page(3, int32s(1, 2, 9))], metadata: { 12: { 3: 0n, ...bounds(int32s(1), int32s(2)) } } }
    const file = oneColumn(leaf('required', 'INT32', 'a'), 3, chunk, { 6: 'parquet.js' })
    expect(await values(file, { where: { a: { $lt: 5 } } })).toEqual([1, 2])
    expect(await scan(blob(file), { where: { $not: { a: { $gt: 5 } } } }).count()).toBe(2)
    expect(await aggregate(blob(file), { select: { top: { $max: 'a' } } }).toArray()).toEqual([{ top: 9 }])
  })

  test('parquet-rs compares decimals of unequal lengths as bytes', async () => {
    const field = leaf('required', 'BYTE_ARRAY', 'a', { 6: 5, 7: 2, 8: 12 })
    const stated = { ...bounds(Uint8Array.of(2), Uint8Array.of(100)), 7: true, 8: true }
    const chunk = { pages: [page(3, byteArrays([2], [100], [0x26, 0xac]))], metadata: { 12: stated } }
    const file = oneColumn(field, 3, chunk, { 6: 'parquet-rs version 56.2.0' })
    expect(await values(file, { where: { a: { $gt: 50 } } })).toEqual(['99.00'])
  })

  test('text is exact only where the file says so, and a float bound of zero never is', () => {
    const writer = 'parquet-rs version 57.0.0'
    const text = bounds(utf8('a'), utf8('b'))
    expect(summaryOf(writer, strings, text)).toMatchObject({ minExact: false, maxExact: false })
    expect(summaryOf(writer, strings, { ...text, 7: false, 8: true })).toMatchObject({
      minExact: true,
      maxExact: false,
    })
    const numbers = { ...bounds(doubles(-0), doubles(2)), 9: 0n }
    expect(summaryOf(writer, floats, numbers)).toMatchObject({ minExact: false, maxExact: true, hasNaNs: false })
  })

  test.each(['Polars', 'Arrow2 - Native Rust implementation of Arrow'])('%s: floats need a single page', (writer) => {
    const stated = bounds(doubles(1), doubles(2))
    const offsetIndex = (pages: number) => {
      const index = writeThrift({ 1: Array.from({ length: pages }, () => ({ 1: 4n, 2: 10, 3: 0n })) })
      return { chunk: { 4: 4n, 5: index.length } }
    }
    expect(summaryOf(writer, floats, stated).min).toBeUndefined()
    expect(summaryOf(writer, floats, stated, offsetIndex(2)).min).toBeUndefined()
    expect(summaryOf(writer, floats, stated, offsetIndex(1)).min).toBe(1)
    expect(summaryOf(writer, ints, oneToTwo, offsetIndex(2)).min).toBe(1)
  })

  test.each([
    ['wide decimals', leaf('optional', 'FIXED_LEN_BYTE_ARRAY', 'a', { 2: 4, 6: 5, 8: 9 })],
    ['unsigned integers', leaf('optional', 'INT32', 'a', { 6: 13 })],
  ])("Polars joins the bounds of several pages' %s in the wrong order", (_, field) => {
    expect(summaryOf('Polars', field, oneToTwo).min).toBeUndefined()
    expect(summaryOf('parquet-rs version 57.0.0', field, oneToTwo).min).toBeDefined()
  })

  test("Polars multiplies a dictionary column's null count by its pages, so only a zero is believed", () => {
    expect(summaryOf('Polars', ints, { 3: 10n }, { metadata: DICTIONARY })).toEqual({})
    expect(summaryOf('Polars', ints, { 3: 0n }, { metadata: DICTIONARY }).nullCount).toBe(0)
  })

  test("Arrow C++ before 6 did not count a dictionary's nulls", async () => {
    const pages = [
      dictionaryPage(1, byteArrays('x')),
      page(2, keys(0), { definition: runs([1, 0]), encoding: 'RLE_DICTIONARY' }),
    ]
    const file = oneColumn(
      strings,
      2,
      { pages, metadata: { ...DICTIONARY, 12: { 3: 0n } } },
      { 6: 'parquet-cpp-arrow version 5.0.0' },
    )
    expect(await values(file, { where: { a: null } })).toEqual([null])
    expect(summaryOf('parquet-cpp-arrow version 6.0.0', strings, { 3: 0n }, { metadata: DICTIONARY }).hasNulls).toBe(
      false,
    )
  })

  test("Arrow C++ before 11 described only a dictionary's first batch", () => {
    const original = Buffer.from(fixture('writers/pa_dict'))
    const summaryBy = (version: string) => {
      original.write(version, original.indexOf('parquet-cpp-arrow version ') + 26)
      const { rowGroups, leaves } = footerOf(original)
      return rowGroups[0].chunk(leaves[0]).summary
    }
    expect(summaryBy('10')).toEqual({})
    expect(summaryBy('11').min).toBeDefined()
  })

  test("fastparquet's bounds of a category column are its first and last category", async () => {
    const pages = [dictionaryPage(3, int32s(1, 99, 50)), page(3, keys(0, 1, 2), { encoding: 'RLE_DICTIONARY' })]
    const metadata = { ...DICTIONARY, 12: { 1: binary(int32s(50)), 2: binary(int32s(1)) } }
    const footer = { 6: 'fastparquet-python version 2025.12.0 (build 0)', 7: undefined }
    const file = oneColumn(leaf('required', 'INT32', 'a'), 3, { pages, metadata }, footer)
    expect(await values(file, { where: { a: 99 } })).toEqual([99])
  })

  test('a null count that contradicts a page voids the index, or only that page of floats', () => {
    const parse = (field: ThriftStruct[], bound: Uint8Array, isNull: boolean, nulls: bigint) => {
      const both = [binary(bound), binary(bound)]
      const index = writeThrift({ 1: [isNull, false], 2: both, 3: both, 4: 0, 5: [nulls, 0n] })
      return parseColumnIndex(index, footerOf(craft({ fields: [field] })).leaves[0], [10, 10])
    }
    expect(parse(ints, int32s(1), true, 3n)).toBeUndefined()
    expect(parse(ints, int32s(1), false, 10n)).toBeUndefined()
    expect(parse(floats, doubles(1), true, 3n)).toEqual([{}, { min: 1, max: 1, hasNulls: false, allNulls: false }])
  })
})

test('parquetjs states values where a version 2 page should state rows', async () => {
  const levels = { repetition: runs([0, 1, 0]), definition: runs([2, 2, 2]) }
  const { bytes, count } = page(3, int32s(1, 2, 3), { ...levels, v2: { rows: 3, nulls: 0 } })
  const index = writeThrift({ 1: [{ 1: 4n, 2: bytes.length, 3: 0n }] })
  const chunk = {
    pages: [{ bytes: join(bytes, index), count }],
    metadata: { 7: BigInt(bytes.length) },
    chunk: { 4: BigInt(4 + bytes.length), 5: index.length },
  }
  expect(await values(oneColumn(list('a', leaf('required', 'INT32', 'e')), 2, chunk))).toEqual([[1, 2], [3]])
})

test('ALP is refused by its name', async () => {
  const pages = [page(1, doubles(1), { encoding: 'ALP' })]
  const file = oneColumn(leaf('required', 'DOUBLE', 'a'), 1, { pages })
  await expect(values(file)).rejects.toMatchObject({ code: 'UNSUPPORTED', message: expect.stringContaining('ALP') })
})

test('a footer key may hold a number', async () => {
  const file = oneColumn(leaf('required', 'INT32', 'a'), 1, { pages: [page(1, int32s(7))] }, keyValues({ k: 1 }))
  expect((await scan(blob(file)).schema()).metadata.get('k')).toBe('1')
})

describe('text that is not UTF-8', () => {
  const latin1 = [0x63, 0xe9]
  const text = leaf('required', 'BYTE_ARRAY', 'a', STRING)

  test.each([
    ['plain', [page(1, byteArrays(latin1))]],
    ['in a dictionary', [dictionaryPage(1, byteArrays(latin1)), page(1, keys(0), { encoding: 'RLE_DICTIONARY' })]],
  ])('reads as binary: %s', async (_, pages) => {
    const file = oneColumn(text, 1, { pages })
    await expect(values(file)).rejects.toMatchObject({ code: 'INVALID_FILE' })
    const bytes = Uint8Array.from(latin1)
    expect(await values(file, { types: { a: 'binary' }, where: { a: bytes } })).toEqual([bytes])
  })

  test("reads as binary in a map, whatever its parts' names", async () => {
    const pair = [leaf('required', 'BYTE_ARRAY', 'k', STRING), leaf('required', 'BYTE_ARRAY', 'v', STRING)]
    const chunks = ['k', latin1].map((value) => ({
      pages: [page(1, byteArrays(value), { repetition: runs([0]), definition: runs([1]) })],
    }))
    const fields = [group('required', 'a', MAP, group('repeated', 'map', {}, ...pair))]
    const file = craft({ fields, groups: [{ rows: 1, chunks }] })
    expect(await values(file, { types: { a: 'map<string, binary>' } })).toEqual([[['k', Uint8Array.from(latin1)]]])
  })
})

test('an encrypted last column fails only the queries that read it', async () => {
  const pages = [page(1, int32s(7))]
  const fields = ['a', 'secret'].map((name) => leaf('required', 'INT32', name))
  const file = blob(craft({ fields, groups: [{ rows: 1, chunks: [{ pages }, { pages, chunk: { 8: { 1: {} } } }] }] }))
  expect((await scan(file).schema()).names).toEqual(['a', 'secret'])
  expect(await scan(file).count()).toBe(1)
  expect(await scan(file, { columns: ['a'] }).toArray()).toEqual([{ a: 7 }])
  expect((await scan(file, { columns: ['a'] }).explain()).files).toHaveLength(1)
  expect((await (await open(file)).metadata(0)).rowGroups[0].chunks.map(({ column }) => column)).toEqual(['a'])
  await expect(scan(file).toArray()).rejects.toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringMatching(/"secret" is encrypted/),
  })
})

describe("Spark's legacy calendar", () => {
  const spark = (version: string, more: Record<string, string> = {}) =>
    keyValues(
      Object.fromEntries(
        Object.entries({ version, ...more }).map(([key, value]) => [`org.apache.spark.${key}`, value]),
      ),
    )
  const JULIAN_YEAR_ONE = -719_164

  function dates(days: number[], footer: ThriftStruct) {
    const metadata = { 12: bounds(int32s(Math.min(...days)), int32s(Math.max(...days))) }
    const chunk = { pages: [page(days.length, int32s(...days))], metadata }
    return oneColumn(leaf('required', 'INT32', 'a', { 6: 6 }), days.length, chunk, footer)
  }

  test('dates keep the names that they were written with, in filters too', async () => {
    const file = dates([JULIAN_YEAR_ONE, -354_221, -354_220, -354_219, -141_428, -141_427, 0], spark('2.4.8'))
    const written = ['0001-01-01', '1000-03-01', '1000-03-01', '1000-03-02', '1582-10-04', '1582-10-15', '1970-01-01']
    // The second is the Julian 29 February.
    expect(await values(file)).toEqual(written)
    expect(await values(dates([JULIAN_YEAR_ONE], spark('2.4.8')), { where: { a: '0001-01-01' } })).toHaveLength(1)
  })

  test.each([
    [spark('3.5.1', { legacyDateTime: '' }), '0001-01-01'],
    [spark('3.5.1', { legacyINT96: '' }), '0000-12-30'],
    [spark('3.0.0'), '0000-12-30'],
    [{}, '0000-12-30'],
    [{ 5: [{ 1: 'writer.date.proleptic', 2: 'false' }] }, '0001-01-01'],
    [{ 5: [{ 1: 'writer.date.proleptic', 2: 'true' }] }, '0000-12-30'],
  ])('is used only where the footer says so (%#)', async (footer, date) => {
    expect(await values(dates([JULIAN_YEAR_ONE], footer))).toEqual([date])
  })

  test('modern dates are still pruned', () => {
    const { rowGroups, leaves } = footerOf(dates([5, 9], spark('2.4.8')))
    expect(rowGroups[0].chunk(leaves[0]).summary).toMatchObject({ min: 5, max: 9 })
  })

  test('INT96 changed its calendar one version later', async () => {
    const chunk = { pages: [page(1, join(int64s(1000n), int32s(2_440_588 + JULIAN_YEAR_ONE)))] }
    const read = (version: string) => values(oneColumn(leaf('required', 'INT96', 'a'), 1, chunk, spark(version)))
    expect(await read('3.0.3')).toEqual(['0001-01-01T00:00:00.000001'])
    expect(await read('3.1.0')).toEqual(['0000-12-30T00:00:00.000001'])
  })

  test('before 1900, the standard time of the writer becomes local mean time', async () => {
    const midnights = [JULIAN_YEAR_ONE, -43_829, 0].map((day) => BigInt(day * 86_400 + 8 * 3600) * 1_000_000n)
    const footer = spark('3.5.1', { legacyDateTime: '', timeZone: 'America/Los_Angeles' })
    const file = oneColumn(
      leaf('required', 'INT64', 'a', { 6: 10 }),
      3,
      { pages: [page(3, int64s(...midnights))] },
      footer,
    )
    const instants = ['0001-01-01T07:52:58.000000Z', '1850-01-01T07:52:58.000000Z', '1970-01-01T08:00:00.000000Z']
    expect(await values(file)).toEqual(instants)
  })
})
