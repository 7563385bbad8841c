import { brotliCompressSync, crc32, gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { buffersOf } from '../../../src/arrow/transfer.ts'
import { crc32 as ourCrc32 } from '../../../src/formats/parquet/decode/crc32.ts'
import { openPages } from '../../../src/formats/parquet/decode/pages.ts'
import { decodeRun } from '../../../src/formats/parquet/decode/wasm/decode-run.ts'
import { MIN_HEAP_LIMIT } from '../../../src/formats/parquet/decode/wasm/heap-limit.ts'
import { instantiate } from '../../../src/formats/parquet/decode/wasm/instance.ts'
import { parsePageHeader } from '../../../src/formats/parquet/metadata/page-header.ts'
import type { ThriftStruct } from '../../../src/formats/parquet/thrift/writer.ts'
import type { PageRun } from '../../../src/formats/parquet/types.ts'
import {
  byteArrays,
  type CraftedPage,
  dictionaryPage,
  group,
  int32s,
  join,
  keys,
  leaf,
  list,
  oneColumn,
  packed,
  page,
  runs,
  STRING,
  utf8,
  varints,
} from './craft.ts'
import { expectFailure } from './failure.ts'
import { valuesOf } from './random-chunks.ts'
import { firstRun, lightDecoder, readValues, signal, wasmDecoder, wasmModule, wasmOnly } from './whole-file.ts'

const ints = leaf('required', 'INT32', 'a')
const strings = leaf('required', 'BYTE_ARRAY', 'a', STRING)
const BY_KEY = { encoding: 'RLE_DICTIONARY' }
const runFor = (field: ThriftStruct[], pages: CraftedPage[], codec?: string) =>
  firstRun(oneColumn(field, 0, { pages, codec }))

/** Its last member has the stated size, so nothing but unpacking it shows the lie. */
function hiddenGigabyte(): PageRun {
  const members = [...Array(1024).fill(gzipSync(new Uint8Array(2 ** 20))), gzipSync(int32s(1))]
  return runFor(ints, [page(1, int32s(1), { compress: () => Buffer.concat(members) })], 'GZIP')
}

const DECODERS = [
  { name: 'light', decoder: lightDecoder },
  { name: 'wasm', decoder: wasmDecoder },
]

describe.each(DECODERS)('dictionaries, $name', ({ decoder }) => {
  const dictionary = dictionaryPage(2, byteArrays('x', 'y'))

  test('strings stay encoded, and a fall back to plain pages starts a new piece', async () => {
    const run = runFor(strings, [
      dictionary,
      page(2, keys(1, 0), BY_KEY),
      page(1, keys(1), BY_KEY),
      page(1, byteArrays('z')),
    ])
    const pieces = await wasmDecoder.decode(run, 4, signal)
    expect(valuesOf(run, await decoder.decode(run, 4, signal))).toEqual(['y', 'x', 'y', 'z'])
    expect(pieces.map((piece) => [piece.length, piece.dictionary?.length])).toEqual([
      [3, 2],
      [1, undefined],
    ])
    expect(valuesOf(run, pieces)).toEqual(['y', 'x', 'y', 'z'])
    expect(valuesOf(run, [await decoder.decodeDictionary(run, signal)])).toEqual(['x', 'y'])
  })

  test('a million copies of a long string take only their keys', async () => {
    const run = runFor(strings, [
      dictionaryPage(1, byteArrays('x'.repeat(1e5))),
      page(1e6, [0, ...varints(2e6)], BY_KEY),
    ])
    const [column] = await decoder.decode(run, 1e6, signal)
    expect([column.values?.byteLength, column.dictionary?.values?.byteLength]).toEqual([4e6, 1e5])
  })

  test('a page of nulls needs no entries, but any other does', async () => {
    const field = leaf('optional', 'BYTE_ARRAY', 'a', STRING)
    const nulls = page(2, [0], { ...BY_KEY, definition: runs([0, 0]) })
    const empty = dictionaryPage(0, [])
    for (const entries of [empty, dictionary]) {
      expect(await readValues(oneColumn(field, 2, { pages: [entries, nulls] }))).toEqual([null, null])
    }
    expect(await decoder.decodeDictionary(runFor(field, [empty, nulls]), signal)).toMatchObject({ length: 0 })
    for (const start of [[empty], [dictionary], []]) {
      await expectFailure(
        () => decoder.decode(runFor(strings, [...start, page(1, keys(2), BY_KEY)]), 1, signal),
        'INVALID_FILE',
        /damaged/,
      )
    }
  })

  test.each([47, 48, 49, 99])('strings decode %i structs deep', async (depth) => {
    let field = strings
    for (let i = 0; i < depth; i++) field = group('required', 'g', {}, field)
    const values = await readValues(oneColumn(field, 1, { pages: [dictionary, page(1, keys(1), BY_KEY)] }))
    expect(JSON.stringify(values)).toContain('{"a":"y"}')
  })
})

test.each(DECODERS)(
  'any run of pages gives the rows that start in it, wherever pages break, $name',
  async ({ decoder }) => {
    const words = ['a', 'b', 'c']
    const item = fc.option(fc.constantFrom(...words))
    const rowsArbitrary = fc.array(
      fc.option(fc.array(fc.option(fc.array(item, { maxLength: 12 })), { maxLength: 3 })),
      {
        minLength: 1,
      },
    )
    const layout = fc.record({
      size: fc.integer({ min: 1, max: 20 }),
      encodedPages: fc.nat(5),
      bitPacked: fc.boolean(),
      v2: fc.boolean(),
    })
    const field = list('a', list('element', leaf('optional', 'BYTE_ARRAY', 'element', STRING)))

    const property = fc.asyncProperty(
      rowsArbitrary,
      layout,
      fc.nat(),
      async (rows, { size, encodedPages, bitPacked, v2 }, from) => {
        const slots = rows.flatMap((row) => {
          if (!row?.length) return [{ rep: 0, def: row ? 1 : 0, value: null }]
          return row.flatMap((inner, i) => {
            const rep = i > 0 ? 1 : 0
            if (!inner?.length) return [{ rep, def: inner ? 3 : 2, value: null }]
            return inner.map((value, j) => ({ rep: j > 0 ? 2 : rep, def: value ? 5 : 4, value }))
          })
        })
        const parts = Array.from({ length: Math.ceil(slots.length / size) }, (_, i) =>
          slots.slice(i * size, (i + 1) * size),
        )
        const counts = parts.map((part) => ({
          rows: part.filter(({ rep }) => rep === 0).length,
          continues: part[0].rep > 0,
        }))
        const pages = parts.map((part, i) => {
          const values = part.flatMap(({ value }) => value ?? [])
          const repetition = part.map(({ rep }) => rep)
          return page(
            part.length,
            i < encodedPages ? keys(...values.map((word) => words.indexOf(word))) : byteArrays(...values),
            {
              repetition: bitPacked ? packed(repetition, 2) : runs(repetition),
              definition: runs(part.map(({ def }) => def)),
              compress: gzipSync,
              ...(i < encodedPages && BY_KEY),
              ...(v2 && { v2: { rows: counts[i].rows, nulls: part.length - values.length } }),
            },
          )
        })
        const run = runFor(field, [dictionaryPage(3, byteArrays(...words), { compress: gzipSync }), ...pages], 'GZIP')
        expect(await decoder.countRows(run, signal)).toEqual(counts)

        const first = from % pages.length
        const skipped = counts.slice(0, first).reduce((sum, count) => sum + count.rows, 0)
        const pieces = await decoder.decode({ ...run, pages: run.pages.slice(first) }, rows.length - skipped, signal)
        expect(valuesOf(run, pieces)).toEqual(rows.slice(skipped))
      },
    )
    await fc.assert(property, { seed: 1, numRuns: 200 })
  },
)

describe.each(DECODERS)('pages, $name', ({ decoder }) => {
  test('empty ones, index pages and gzip in several members are read', async () => {
    const members = (body: Uint8Array) => join(gzipSync(body.subarray(0, 5)), gzipSync(body.subarray(5)))
    const pages = [
      page(0, []),
      page(0, [1, 2, 3], { header: { 1: 1, 5: undefined, 6: {} } }),
      page(2, [], { definition: runs([0, 0]), v2: { rows: 2, nulls: 2 } }),
      page(2, int32s(1, 2), { definition: runs([1, 1]), compress: members }),
    ]
    expect(await readValues(oneColumn(leaf('optional', 'INT32', 'a'), 4, { pages, codec: 'GZIP' }))).toEqual([
      null,
      null,
      1,
      2,
    ])
  })

  test("Hadoop's framing of LZ4 is read", async () => {
    const framed = (body: Uint8Array) => join([0, 0, 0, 8, 0, 0, 0, 9, 0x80], body)
    const pages = [page(2, int32s(1, 2), { compress: framed })]
    expect(await readValues(oneColumn(ints, 2, { pages, codec: 'LZ4' }))).toEqual([1, 2])
  })

  test('a header that is cut off asks for more bytes', () => {
    const { bytes } = page(2, int32s(1, 2))
    const headerLength = bytes.length - 8
    for (let end = 0; end < headerLength; end++) expect(parsePageHeader(bytes.subarray(0, end), 0)).toBeUndefined()
    expect(parsePageHeader(bytes.subarray(0, headerLength), 0)).toMatchObject({
      kind: 'data',
      length: bytes.length,
      numValues: 2,
    })
  })

  test('the input is left alone, and the result owns its buffers', async () => {
    const run = runFor(leaf('repeated', 'INT32', 'a'), [
      page(2, int32s(1, 2), { repetition: runs([1, 0]), definition: runs([1, 1]) }),
    ])
    const before = run.pages[0].slice()
    const pieces = await decoder.decode(run, 1, signal)
    expect(valuesOf(run, structuredClone(pieces, { transfer: buffersOf(pieces) }))).toEqual([[2]])
    expect(run.pages[0]).toEqual(before)
  })

  test.each([
    ['another row count', runFor(ints, [page(2, int32s(1, 2))]), 3, /2 rows where 3/],
    ['missing values', runFor(ints, [page(3, int32s(1, 2))]), 3, /cannot be decoded/],
    ['text that is not UTF-8', runFor(strings, [page(1, byteArrays([0xff]))]), 1, /utf-?8/i],
    [
      'a short Snappy stream',
      runFor(ints, [page(2, int32s(1, 2), { compress: () => join([4, 12], int32s(1)) })], 'SNAPPY'),
      2,
      /size/,
    ],
  ])('%s is refused', async (_, run, rows, message) => {
    await expectFailure(() => decoder.decode(run, rows, signal), 'INVALID_FILE', message)
  })

  test('LZO and unknown encodings are unsupported', async () => {
    await expectFailure(() => decoder.decode(runFor(ints, [page(1, [0])], 'LZO'), 1, signal), 'UNSUPPORTED', /LZO/)
    const future = page(1, [0], { header: { 5: { 1: 1, 2: 77, 3: 3, 4: 3 } } })
    await expectFailure(() => decoder.decode(runFor(ints, [future]), 1, signal), 'UNSUPPORTED', /77/)
  })
})

describe.each(DECODERS)('checksums, $name', ({ decoder }) => {
  test('are the CRC-32 of zlib, at every length and alignment', () => {
    const bytes = utf8('A checksum covers the body of a page as it is stored, compressed or not: ünïcödé.')
    for (let start = 0; start < bytes.length; start++)
      expect(ourCrc32(bytes.subarray(start))).toBe(crc32(bytes.subarray(start)) | 0)
  })

  test.each(['data', 'dictionary'])('catch a flipped bit in a %s page, unless told not to', async (kind) => {
    const header = { 4: crc32(int32s(7)) | 0 }
    const runWith = (value: number) =>
      runFor(
        ints,
        kind === 'data'
          ? [page(1, int32s(value), { header })]
          : [dictionaryPage(1, int32s(value), { header }), page(1, keys(0), BY_KEY)],
      )
    const bad = runWith(6)
    expect(valuesOf(bad, await decoder.decode(runWith(7), 1, signal))).toEqual([7])
    await expectFailure(() => decoder.decode(bad, 1, signal), 'INVALID_FILE', /`verifyChecksums: false`/)
    expect(valuesOf(bad, await decoder.decode({ ...bad, verifyChecksums: false }, 1, signal))).toEqual([6])
  })
})

describe.each(DECODERS)('limits, $name', ({ decoder }) => {
  const refused = (run: () => PageRun, rows: number, message: RegExp) =>
    expectFailure(() => decoder.decode(run(), rows, signal), 'LIMIT_EXCEEDED', message)
  const nulls = (count: number) => page(count, [], { definition: [...varints(2 * count), 0] })

  test('values in a page', () =>
    refused(() => runFor(leaf('optional', 'INT32', 'a'), [nulls(2e9)]), 2e9, /number of values/))

  test('bytes in a page', () =>
    refused(() => runFor(ints, [page(1, [0], { header: { 2: 2 ** 30 } })], 'ZSTD'), 1, /page's size/))

  test('many pages of nulls', () =>
    refused(() => runFor(leaf('optional', 'INT64', 'a'), [nulls(1e8), nulls(1e8)]), 2e8, /decoded size/))

  test('wide nulls', () =>
    refused(() => runFor(leaf('optional', 'FIXED_LEN_BYTE_ARRAY', 'a', { 2: 1e6 }), [nulls(1e4)]), 1e4, /decoded size/))

  test('strings that each repeat the one before', async () => {
    // Lengths that start at `first` and change by `step`, in one block of zero-width deltas.
    const lengths = (count: number, first: number, step: number) => [
      ...varints(2 ** 20, 1, count, 2 * first, 2 * step),
      0,
    ]
    const growing = (count: number) =>
      runFor(strings, [
        page(count, join(lengths(count, 0, 1), lengths(count, 1, 0), new Uint8Array(count).fill(97)), {
          encoding: 'DELTA_BYTE_ARRAY',
        }),
      ])
    expect(valuesOf(growing(3), await decoder.decode(growing(3), 3, signal))).toEqual(['a', 'aa', 'aaa'])
    await refused(() => growing(1e5), 1e5, /decoded size/)
  })

  test('more delta lengths than the page has values', async () => {
    const run = runFor(strings, [
      page(1, [...varints(2 ** 30, 1, 5e8, 0, 0), 0], { encoding: 'DELTA_LENGTH_BYTE_ARRAY' }),
    ])
    await expectFailure(() => decoder.decode(run, 1, signal), 'INVALID_FILE', /impossible sizes/)
  })

  test('a gzip stream that hides a gigabyte', async () => {
    await expectFailure(() => decoder.decode(hiddenGigabyte(), 1, signal), 'INVALID_FILE', /size that it states|memory/)
  })
})

describe("parquet-wasm's limits", () => {
  const decoder = wasmDecoder

  test('a dictionary that has to be expanded', () => {
    const field = leaf('required', 'BYTE_ARRAY', 'a', { 6: 5, 8: 9 })
    const pages = [dictionaryPage(1, byteArrays(new Uint8Array(1e5))), page(1e6, [0, ...varints(2e6)], BY_KEY)]
    return expectFailure(() => decoder.decode(runFor(field, pages), 1e6, signal), 'LIMIT_EXCEEDED', /decoded size/)
  })

  test.each([
    ['GZIP', gzipSync],
    ['BROTLI', brotliCompressSync],
  ])('a %s stream larger than its header says', async (codec, compress) => {
    const run = runFor(ints, [page(1, int32s(1), { compress: () => compress(new Uint8Array(1e6)) })], codec)
    await expectFailure(() => decoder.decode(run, 1, signal), 'INVALID_FILE', /size that it states/)
  })

  test('a gzip stream that hides a gigabyte stops at the maximum of the memory', async () => {
    const run = hiddenGigabyte()
    const wasm = await instantiate(await wasmModule, MIN_HEAP_LIMIT)
    expect(() => decodeRun(wasm, openPages(run), run.leaf, 1)).toThrow()
    expect(wasm.wasmMemory().buffer.byteLength).toBeLessThanOrEqual(MIN_HEAP_LIMIT)
    await expectFailure(() => decoder.decode(run, 1, signal), 'INVALID_FILE', /out of memory/)
  })

  test('jobs that are honestly larger get the heap that they need, side by side', async () => {
    const small = wasmOnly(() => wasmModule, { maxHeap: 1 })
    const counts = [2e7, 1, 3e7]
    const sevens = (count: number) =>
      runFor(ints, [dictionaryPage(1, int32s(7)), page(count, [0, ...varints(2 * count)], BY_KEY)])
    const results = await Promise.all(counts.map((count) => small.decode(sevens(count), count, signal)))
    expect(results.map(([column]) => [column.length, column.values?.at(-1)])).toEqual(counts.map((count) => [count, 7]))
  })
})

describe('instances', () => {
  const good = runFor(ints, [page(1, int32s(7))])
  const counting = (maxHeap?: number) => {
    const state = { starts: 0, decoder: wasmDecoder }
    const load = () => {
      state.starts++
      return wasmModule
    }
    state.decoder = wasmOnly(load, { maxHeap })
    return state
  }

  test('one that traps is replaced, and the jobs beside it go on', async () => {
    const state = counting()
    const trap = runFor(ints, [page(4, int32s(1), { encoding: 'BYTE_STREAM_SPLIT' })])
    const jobs = Array.from({ length: 3 }, () => [
      state.decoder.decode(trap, 4, signal),
      state.decoder.decode(good, 1, signal),
    ])
    for (const [failed, done] of await Promise.all(jobs.map((pair) => Promise.allSettled(pair)))) {
      expect(failed).toMatchObject({ reason: { code: 'INVALID_FILE', cause: expect.any(WebAssembly.RuntimeError) } })
      expect(done).toMatchObject({ value: [{ values: Int32Array.of(7) }] })
    }
    expect(state.starts).toBe(4)
  })

  test('one is kept through many jobs, and replaced once it is bloated', async () => {
    const state = counting(16 * 2 ** 20)
    const sevens = (count: number) =>
      runFor(ints, [dictionaryPage(1, int32s(7)), page(count, [0, ...varints(2 * count)], BY_KEY)])
    for (let i = 0; i < 100; i++) await state.decoder.decode(sevens(2e5), 2e5, signal)
    expect(state.starts).toBe(1)
    const [column] = await state.decoder.decode(sevens(5e6), 5e6, signal)
    await state.decoder.decode(good, 1, signal)
    // One start gave the large job its heap, and one replaced that instance.
    expect([column.values?.at(-1), state.starts]).toEqual([7, 3])
  })

  test('a failed start is coded, and tried again by the next job', async () => {
    const loads = [Promise.resolve(wasmModule), undefined]
    const flaky = wasmOnly(() => loads.pop() ?? Promise.reject(new Error('offline')))
    await expectFailure(() => flaky.ready(), 'INTERNAL', /offline/)
    expect(await flaky.decode(good, 1, signal)).toHaveLength(1)
  })

  test('an aborted job rejects with the reason, and loads nothing', async () => {
    const state = counting()
    await expect(state.decoder.decode(good, 1, AbortSignal.abort('stop'))).rejects.toBe('stop')
    expect(state.starts).toBe(0)
  })
})
