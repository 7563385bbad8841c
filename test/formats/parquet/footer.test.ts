import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { parseFooter } from '../../../src/formats/parquet/metadata/footer.ts'
import { footerLength } from '../../../src/formats/parquet/metadata/tail.ts'
import { ThriftReader } from '../../../src/formats/parquet/thrift/reader.ts'
import { type ThriftStruct, writeThrift } from '../../../src/formats/parquet/thrift/writer.ts'
import {
  type CraftedChunk,
  craft,
  dictionaryPage,
  group,
  int32s,
  join,
  keys,
  leaf,
  oneColumn,
  page,
  utf8,
  varints,
} from './craft.ts'
import { expectFailure } from './failure.ts'
import { fixture, footerOf, readValues } from './whole-file.ts'

const column = leaf('required', 'INT32', 'a')
const plain = { pages: [page(2, int32s(1, 2))] }
const dictionary = dictionaryPage(2, int32s(10, 20))
const encoded = { pages: [dictionary, page(2, keys(1, 0), { encoding: 'RLE_DICTIONARY' })] }

function chunkOf(chunk: CraftedChunk, footer?: ThriftStruct) {
  const { rowGroups, leaves } = footerOf(oneColumn(column, 2, chunk, footer))
  return rowGroups[0].chunk(leaves[0])
}

describe('the tail', () => {
  test.each([
    [new Uint8Array(0), /empty/],
    [fixture('writers/pa_bool').subarray(0, -20), /truncated: it starts with PAR1/],
    [utf8('<!DOCTYPE html><title>Sign in</title>'), /HTML page/],
    [utf8('version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n'), /Git LFS pointer/],
    [utf8('<?xml version="1.0"?><Error/>'), /XML/],
    [utf8('{"error":"no"}'), /JSON/],
    [utf8('a,b\n1,2\n'), /format: 'csv'/],
    [gzipSync('a,b'), /gzip/],
    [join(utf8('PAR1'), int32s(0, 500), utf8('PAR1')), /footer of 500/],
  ])('says what else a file is (%#)', async (file, message) => {
    await expectFailure(() => footerLength(file, file.length), 'INVALID_FILE', message)
  })

  test('knows a long HTML page by its end', async () => {
    await expectFailure(() => footerLength(utf8('</div></body></html>\n'), 1e6), 'INVALID_FILE', /HTML page/)
  })

  test('refuses an encrypted footer by name', async () => {
    await expectFailure(() => footerLength(join(int32s(100), utf8('PARE')), 1000), 'UNSUPPORTED', /encrypted/)
  })
})

describe('limits', () => {
  test('footer size', async () => {
    await expectFailure(() => footerLength(join(int32s(2 ** 30), utf8('PAR1')), 2 ** 33), 'LIMIT_EXCEEDED', /footer/)
  })

  test.each([
    ['fields', 0x29, 200_002],
    ['row groups', 0x49, 1_000_001],
    ['metadata keys', 0x59, 100_001],
  ])('number of %s', async (what, fieldHeader, count) => {
    const thrift = join([fieldHeader, 0xfc], varints(count), new Uint8Array(count + 1))
    await expectFailure(() => parseFooter(thrift, 2 ** 30), 'LIMIT_EXCEEDED', new RegExp(what))
  })

  test('nesting', async () => {
    const nested = (depth: number): ThriftStruct[] =>
      depth === 1 ? column : group('required', 'g', {}, nested(depth - 1))
    expect(JSON.stringify(await readValues(oneColumn(nested(100), 2, plain)))).toContain('{"g":{"a":2}}')
    await expectFailure(() => footerOf(oneColumn(nested(101), 2, plain)), 'LIMIT_EXCEEDED', /depth/)
  })

  test('a list longer than its bytes, and endless structs', async () => {
    await expectFailure(() => parseFooter(join([0x29, 0xfc], varints(2 ** 40)), 99), 'INVALID_FILE', /cut off/)
    await expectFailure(() => parseFooter(new Uint8Array(1e5).fill(0xfc), 1e6), 'INVALID_FILE', /too deeply/)
  })
})

describe('chunks', () => {
  test('are parsed on first use, so a bad one spoils only itself', async () => {
    const chunks = [
      plain,
      { ...plain, metadata: { 9: 9999n } },
      { ...plain, chunk: { 8: { 1: {} } } },
      { ...plain, chunk: { 1: 'part-0' } },
    ]
    const { rowGroups, leaves } = footerOf(craft({ fields: chunks.map(() => column), groups: [{ rows: 2, chunks }] }))
    const [rowGroup] = rowGroups
    expect(rowGroup.chunk(leaves[0])).toBe(rowGroup.chunk(leaves[0]))
    expect(rowGroup.bytes).toBe(plain.pages[0].bytes.length)
    await expectFailure(() => rowGroup.chunk(leaves[1]), 'INVALID_FILE', /"a_1" lie outside the file/)
    await expectFailure(() => rowGroup.chunk(leaves[2]), 'UNSUPPORTED', /"a_2" is encrypted/)
    await expectFailure(() => rowGroup.chunk(leaves[3]), 'UNSUPPORTED', /another file/)
  })

  test('may lie past 4 GiB', () => {
    const file = oneColumn(column, 2, { ...plain, metadata: { 9: 2n ** 33n + 1n } })
    const { rowGroups, leaves } = parseFooter(file.subarray(-8 - footerLength(file, file.length), -8), 2 ** 34)
    expect(rowGroups[0].chunk(leaves[0]).range.offset).toBe(2 ** 33 + 1)
  })

  test('start at the dictionary, whether its offset is right, missing or zero', async () => {
    const dataOffset = 4 + dictionary.bytes.length
    const right = { ...encoded, metadata: { 2: [0, 8], 9: BigInt(dataOffset), 11: 4n } }
    expect(chunkOf(right)).toMatchObject({ range: { offset: 4 }, dataOffset })
    for (const stated of [undefined, 0n]) {
      const chunk = { ...encoded, metadata: { 2: [0, 8], 11: stated } }
      expect(chunkOf(chunk)).toMatchObject({ range: { offset: 4 }, dataOffset: undefined })
      expect(await readValues(oneColumn(column, 2, chunk))).toEqual([20, 10])
    }
  })

  test("of old parquet-mr reach past a length that lacks the dictionary's header", async () => {
    const length = 8 + encoded.pages[1].bytes.length
    const short = { ...encoded, metadata: { 7: BigInt(length) } }
    for (const writer of ['parquet-mr', 'parquet-mr version 1.2.8 (build x)']) {
      expect(await readValues(oneColumn(column, 2, short, { 6: writer }))).toEqual([20, 10])
    }
    expect(chunkOf(short, { 6: 'parquet-mr version 1.12.0' }).range.length).toBe(length)
  })

  test('are wholly dictionary only where the footer proves it', () => {
    const counts = (...pages: [number, number, number][]) => ({ 13: pages.map(([a, b, c]) => ({ 1: a, 2: b, 3: c })) })
    expect(chunkOf({ ...encoded, metadata: counts([2, 0, 1], [0, 8, 3]) })).toMatchObject({
      whollyDictionary: true,
      dataPageCount: 3,
    })
    expect(chunkOf({ ...encoded, metadata: counts([2, 0, 1], [0, 8, 3], [3, 0, 2]) })).toMatchObject({
      whollyDictionary: false,
      dataPageCount: 5,
      dictionaryPageCount: 3,
    })
    expect(chunkOf({ ...encoded, metadata: { 2: [2, 3, 4] } }).whollyDictionary).toBe(true)
    expect(chunkOf({ ...encoded, metadata: { 2: [0, 3, 8] } }).whollyDictionary).toBe(false)
  })

  test('ignore indexes outside the file, and a foreign field 15', () => {
    const chunk = chunkOf({
      ...plain,
      chunk: { 4: 9999n, 5: 10, 6: 4n, 7: 9999 },
      metadata: { 14: 4n, 15: [{ 1: 1 }] },
    })
    expect(chunk).toMatchObject({
      offsetIndex: undefined,
      columnIndex: undefined,
      bloomFilter: { offset: 4, length: undefined },
    })
  })
})

test("rows are counted from the row groups, empty ones included, and not from the footer's total", async () => {
  const empty = { rows: 0, chunks: [{ pages: [], metadata: { 9: 0n } }] }
  const groups = [empty, { rows: 2, chunks: [plain] }, { rows: 0, chunks: [] }]
  const file = craft({ fields: [column], groups, footer: { 3: 0n } })
  const { rowGroups, leaves, numRows } = footerOf(file)
  expect([numRows, rowGroups[0].chunk(leaves[0]).range.length]).toEqual([2, 0])
  expect(await readValues(file)).toEqual([1, 2])
})

describe("a sibling's schema", () => {
  const sibling = footerOf(oneColumn(column, 2, plain))

  test('is shared by a file that states the same, whose rows and writer stay its own', () => {
    const footer = footerOf(oneColumn(column, 3, { pages: [page(3, int32s(7, 8, 9))] }, { 6: 'other' }), sibling)
    expect(footer.schema).toBe(sibling.schema)
    expect([footer.numRows, footer.createdBy]).toEqual([3, 'other'])
    expect(footer.rowGroups[0].chunk(footer.leaves[0]).range.length).toBe(page(3, int32s(7, 8, 9)).bytes.length)
  })

  test.each([
    ['name', oneColumn(leaf('required', 'INT32', 'b'), 2, plain)],
    ['type', oneColumn(leaf('required', 'FLOAT', 'a'), 2, plain)],
    ['metadata', oneColumn(column, 2, plain, { 5: [{ 1: 'org.apache.spark.version', 2: '2.4.0' }] })],
    ['column order', oneColumn(column, 2, plain, { 7: [{ 9: {} }] })],
  ])('is not taken for one that differs in its %s', (_, file) => {
    const partsOf = ({ schema, leaves, keyValues }: typeof sibling) => ({ schema, leaves, keyValues })
    expect(partsOf(footerOf(file, sibling))).toEqual(partsOf(footerOf(file)))
    expect(partsOf(footerOf(file))).not.toEqual(partsOf(sibling))
  })
})

test('Thrift that is written reads back, and unknown fields of every type are passed over', () => {
  const many = Array.from({ length: 20 }, (_, i) => i - 10)
  const known = writeThrift({ 1: -7, 2: [true, false], 3: { 1: 'x', 2: [{}] }, 40: 2n ** 40n, 41: false, 42: many })
  const double = [0x17, 0, 0, 0, 0, 0, 0, 0, 0]
  const map = [0x1b, 1, 0x81, 1, 65, 1]
  const set = [0x1a, 0x23, 1, 2]
  const reader = new ThriftReader(join(known.subarray(0, -1), double, map, set, [0x13, 0xff, 0]), 0, 'it')
  const seen: unknown[] = []
  reader.struct((id) => {
    if (id === 1 || id === 40 || id === 46) seen.push(reader.int())
    else if (id === 41) seen.push(reader.bool())
    else if (id === 42) seen.push(reader.list(() => reader.int()))
  })
  expect(seen).toEqual([-7, 2 ** 40, false, many, -1])
})
