import { deepStrictEqual } from 'node:assert'
import { readdirSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { canDecodePrefix } from '../../../src/formats/parquet/decode/choice.ts'
import { createDecoder } from '../../../src/formats/parquet/decode/decoder.ts'
import type { PageRun } from '../../../src/formats/parquet/types.ts'
import {
  byteArrays,
  dictionaryPage,
  int32s,
  keys,
  leaf,
  list,
  oneColumn,
  page,
  runs,
  STRING,
  utf8,
  varints,
} from './craft.ts'
import { writtenByDuckDb } from './duckdb.ts'
import { expectFailure } from './failure.ts'
import { chunks, valuesOf } from './random-chunks.ts'
import {
  firstRun,
  fixture,
  footerOf,
  lightDecoder,
  runOf,
  scriptDecoder,
  signal,
  wasmDecoder,
  wasmModule,
} from './whole-file.ts'

const BY_KEY = { encoding: 'RLE_DICTIONARY' }
const strings = leaf('required', 'BYTE_ARRAY', 'a', STRING)

const withoutWasm = await scriptDecoder()

async function expectSame(run: PageRun, rows: number, label: string): Promise<void> {
  const both = async (job: (decoder: typeof wasmDecoder) => Promise<unknown>) => {
    const expected = await job(wasmDecoder)
    for (const light of [lightDecoder, withoutWasm]) deepStrictEqual(await job(light), expected, label)
  }
  await both(async (decoder) => valuesOf(run, await decoder.decode(run, rows, signal)))
  await both(async (decoder) => valuesOf(run, await decoder.decode({ ...run, encoded: true }, rows, signal)))
  await both((decoder) => decoder.countRows(run, signal))
  const entries = { leaf: { ...run.leaf, decodedType: run.leaf.valueType } }
  if (run.dictionary) await both(async (decoder) => valuesOf(entries, [await decoder.decodeDictionary(run, signal)]))
}

async function expectSameFile(file: Uint8Array, name: string): Promise<number> {
  const { leaves, rowGroups } = footerOf(file)
  let compared = 0
  for (const group of rowGroups.filter(({ numRows }) => numRows > 0)) {
    for (const leaf of leaves.filter((leaf) => canDecodePrefix(group.chunk(leaf)))) {
      await expectSame(runOf(file, leaf, group.chunk(leaf)), group.numRows, `${name} ${leaf.path}`)
      compared++
    }
  }
  return compared
}

describe('gives what parquet-wasm gives', () => {
  test("for each writer's files", async () => {
    let compared = 0
    for (const name of readdirSync(new URL('../../fixtures/writers/', import.meta.url))) {
      compared += await expectSameFile(fixture(`writers/${name.replace('.parquet', '')}`), name)
    }
    expect(compared).toBeGreaterThan(100)
  })

  test.each([
    [60, 400],
    [12_000, 15],
  ])('for any type, encoding, codec and nesting, up to %i rows', async (maxRows, numRuns) => {
    const codecs = chunks(maxRows, ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD'])
    await fc.assert(
      fc.asyncProperty(codecs, ({ run, rows, label }) => expectSame(run, rows, label)),
      { seed: 1, numRuns },
    )
  })

  test.each(['snappy', 'zstd, COMPRESSION_LEVEL -5', 'zstd, COMPRESSION_LEVEL 14'])(
    'for pages of many blocks, in %s',
    async (codec) => {
      const select = `SELECT repeat(chr(228 + i::INTEGER % 5), i % 90) || md5((i % 3000)::TEXT) AS text, hash(i) AS noise,
        repeat('=', 60 + i // 5000) AS run, i * i % 1001 AS small FROM range(12000) t(i)`
      const file = await writtenByDuckDb(select, `, DICTIONARY_SIZE_LIMIT 1, COMPRESSION ${codec}`)
      expect(await expectSameFile(file, codec)).toBe(4)
    },
  )
})

test('a dictionary is decoded once for all the runs of its chunk', async () => {
  const pages = [dictionaryPage(2, byteArrays('x', 'y')), page(1, keys(1), BY_KEY), page(1, keys(0), BY_KEY)]
  const run = firstRun(oneColumn(strings, 2, { pages }))
  const [[first], [second]] = await Promise.all(
    run.pages.map((bytes) => lightDecoder.decode({ ...run, pages: [bytes] }, 1, signal)),
  )
  expect(valuesOf(run, [first, second])).toEqual(['y', 'x'])
  expect(second.dictionary).toBe(first.dictionary)
})

test.each([
  [256, Uint8Array],
  [257, Uint16Array],
])('numbers from a dictionary of %i stay narrow keys where that is asked for', async (entries, Keys) => {
  const numbers = int32s(...Array.from({ length: entries }, (_, i) => 1000 + i))
  const pages = [dictionaryPage(entries, numbers), page(1, keys(255), BY_KEY), page(1, keys(0), BY_KEY)]
  const run = { ...firstRun(oneColumn(leaf('required', 'INT32', 'a'), 2, { pages })), encoded: true }
  const [first] = await lightDecoder.decode({ ...run, pages: [run.pages[0]] }, 1, signal)
  const { column } = await lightDecoder.decodeSpan(run, { start: 1, end: 2, endsRow: true }, signal)
  expect([first.values, column?.values]).toEqual([Keys.of(255), Keys.of(0)])
  expect(column?.dictionary).toBe(first.dictionary)
  expect(valuesOf(run, [first])).toEqual([1255])
})

test('long strings stay keys, even where plain pages follow them', async () => {
  const pages = [
    dictionaryPage(1, byteArrays('x'.repeat(1e4))),
    page(1e5, [0, ...varints(2e5)], BY_KEY),
    page(1, byteArrays('z')),
  ]
  const [column] = await lightDecoder.decode(firstRun(oneColumn(strings, 1e5 + 1, { pages })), 1e5 + 1, signal)
  expect([column.values?.at(-2), column.values?.at(-1), column.dictionary?.offsets]).toEqual([
    0,
    1,
    Int32Array.of(0, 1e4, 1e4 + 1),
  ])
})

describe('UTF-8', () => {
  const decode = (...values: Uint8Array[]) =>
    lightDecoder.decode(
      firstRun(oneColumn(strings, 0, { pages: [page(values.length, byteArrays(...values))] })),
      values.length,
      signal,
    )

  // Long text is checked in stretches of 32 KiB.
  test.each([0, 32765, 32766, 32767, 32768])('is checked in a character after %i bytes', async (length) => {
    const text = utf8(`${'a'.repeat(length)}😀bcd`)
    expect((await decode(text))[0].values).toEqual(text)
    await expectFailure(() => decode(text.subarray(0, length + 2), text.subarray(length + 2)), 'INVALID_FILE', /UTF-8/)
    for (let at = length; at < length + 4; at++)
      await expectFailure(() => decode(text.with(at, 97)), 'INVALID_FILE', /UTF-8/)
  })
})

test.each([
  ['a level above the highest', leaf('optional', 'INT32', 'a'), page(1, int32s(1), { definition: runs([2]) }), 1],
  [
    'an item in a null list',
    list('a', leaf('required', 'INT32', 'element')),
    page(2, int32s(1), { repetition: runs([0, 1]), definition: runs([0, 2]) }),
    1,
  ],
  [
    'a null that has a value',
    leaf('optional', 'INT32', 'a'),
    page(1, int32s(1), { definition: runs([1]), v2: { rows: 1, nulls: 1 } }),
    1,
  ],
  ['a string longer than its page', strings, page(2, [...int32s(5), 97, ...int32s(0)]), 2],
  [
    'an encoding of another type',
    leaf('required', 'DOUBLE', 'a'),
    page(1, [8, 1, 1, 0], { encoding: 'DELTA_BINARY_PACKED' }),
    1,
  ],
])('%s is refused, with the name of the column', async (_, field, crafted, rows) => {
  const run = firstRun(oneColumn(field, rows, { pages: [crafted] }))
  await expectFailure(() => lightDecoder.decode(run, rows, signal), 'INVALID_FILE', /column "a.*cannot be decoded/)
})

describe('parquet-wasm is loaded', () => {
  const counting = () => {
    const state = { loaded: false }
    const decoder = createDecoder(() => {
      state.loaded = true
      return wasmModule
    })
    return { state, decoder }
  }

  test.each([
    ['snappy', false],
    ['zstd', false],
    ['gzip', false],
    ['brotli', true],
    ['lz4', true],
  ])('for a page in %s: %s', async (codec, loaded) => {
    const { state, decoder } = counting()
    const file = fixture(`writers/pa_codec_${codec}_v1`)
    const [run, rows] = [firstRun(file), footerOf(file).rowGroups[0].numRows]
    expect(valuesOf(run, await decoder.decode(run, rows, signal))).toHaveLength(rows)
    expect(state.loaded).toBe(loaded)
  })

  test.each([
    ['BROTLI', 0, true],
    ['GZIP', 1e6, false],
    ['GZIP', 1e9, false],
    ['SNAPPY', 1e9, false],
    ['ZSTD', 1e9, false],
  ])('ahead of %s pages of %i bytes: %s', (codec, bytes, loaded) => {
    const { state, decoder } = counting()
    decoder.prepare({ codec, bytes })
    expect(state.loaded).toBe(loaded)
  })

  test('by `ready`, and a failure there leaves the light decoder working', async () => {
    const decoder = createDecoder(() => Promise.reject(new Error('offline')))
    const file = fixture('writers/pa_codec_gzip_v1')
    const [run, rows] = [firstRun(file), footerOf(file).rowGroups[0].numRows]
    decoder.prepare({ codec: 'GZIP', bytes: 1e9 })
    await expectFailure(decoder.ready, 'INTERNAL', /offline/)
    expect(valuesOf(run, await decoder.decode(run, rows, signal))).toHaveLength(rows)
  })
})
