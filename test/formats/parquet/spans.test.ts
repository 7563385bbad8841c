import { deepStrictEqual, ok, rejects } from 'node:assert'
import { crc32 } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { columnBytes } from '../../../src/arrow/size.ts'
import type { PageRun } from '../../../src/formats/parquet/types.ts'
import {
  byteArrays,
  dictionaryPage,
  int32s,
  join,
  keys,
  leaf,
  oneColumn,
  page,
  runs,
  STRING,
  varints,
} from './craft.ts'
import { writtenByDuckDb } from './duckdb.ts'
import { chunks, valuesOf } from './random-chunks.ts'
import { decoder, firstRun, lightDecoder, signal, wasmDecoder } from './whole-file.ts'

const BY_KEY = { encoding: 'RLE_DICTIONARY' }
const lengthOf = (run: PageRun) => run.pages.reduce((sum, bytes) => sum + bytes.length, 0)

/** Only the first bytes of the pages, laid end to end, and of the dictionary. */
function cut(run: PageRun, pageBytes: number, dictionaryBytes = Number.POSITIVE_INFINITY): PageRun {
  let left = pageBytes
  const pages = run.pages.flatMap((bytes) => {
    const kept = left > 0 ? [bytes.slice(0, left)] : []
    left -= bytes.length
    return kept
  })
  return { ...run, pages, dictionary: run.dictionary?.slice(0, dictionaryBytes) }
}

/** Starts with `first` bytes of each, and adds what the decoder asks for. */
async function follow(run: PageRun, start: number, end: number, first: number) {
  const given = { pages: first, dictionary: run.dictionary ? first : 0 }
  for (let rounds = 1; ; rounds++) {
    const endsRow = given.pages >= lengthOf(run)
    const { column, needs } = await decoder.decodeSpan(
      cut(run, given.pages, given.dictionary),
      { start, end, endsRow },
      signal,
    )
    if (column) return { column, rounds, bytes: given.pages + given.dictionary }
    ok(needs.pages + needs.dictionary > 0 && !(endsRow && needs.pages > 0))
    given.pages += needs.pages
    given.dictionary += needs.dictionary
  }
}

async function expectEveryCut(run: PageRun, start: number, end: number, expected: unknown[], label: string) {
  const total = lengthOf(run)
  const entries = run.dictionary?.length ?? 0
  const cuts = [
    Array.from({ length: total + 1 }, (_, at) => [at, entries]),
    Array.from({ length: entries + 1 }, (_, at) => [total, at]),
  ]
  for (const series of cuts) {
    let answered = false
    for (const [pageBytes, dictionaryBytes] of series) {
      const span = { start, end, endsRow: pageBytes === total }
      const where = `${label} rows ${start}-${end} cut at ${pageBytes}, ${dictionaryBytes}`
      const { column, needs } = await decoder.decodeSpan(cut(run, pageBytes, dictionaryBytes), span, signal)
      if (column) deepStrictEqual(valuesOf(run, [column]), expected, where)
      else {
        const blamed = [needs.pages > 0, needs.dictionary > 0]
        deepStrictEqual([answered, ...blamed], [false, pageBytes < total, dictionaryBytes < entries], where)
      }
      answered = column !== undefined
    }
    ok(answered, label)
  }
}

test('at every cut point, a span is exact or says which bytes it lacks', async () => {
  const codecs = chunks(14, ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'LZ4_RAW'])
  const property = fc.asyncProperty(codecs, fc.nat(), fc.nat(), async ({ run, rows, label }, from, length) => {
    const start = from % rows
    const end = start + 1 + (length % (rows - start))
    const all = valuesOf(run, await wasmDecoder.decode(run, rows, signal))
    await expectEveryCut(run, start, end, all.slice(start, end), label)
  })
  await fc.assert(property, { seed: 1, numRuns: 120 })
})

test('a page or dictionary that is cut short is never taken for a whole one', async () => {
  const property = fc.asyncProperty(chunks(8, ['UNCOMPRESSED', 'SNAPPY']), async ({ run, rows }) => {
    const total = lengthOf(run)
    for (let at = 0; at < total; at++)
      await rejects(decoder.decode(cut(run, at), rows, signal), { code: 'INVALID_FILE' })
    for (let at = 0; at < (run.dictionary?.length ?? 0); at++) {
      await rejects(decoder.decodeDictionary(cut(run, total, at), signal), { code: 'INVALID_FILE' })
    }
  })
  await fc.assert(property, { seed: 2, numRuns: 20 })
})

test('spans of larger chunks are reached in a few rounds from a bare start', async () => {
  const codecs = chunks(6000, ['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD', 'BROTLI'])
  const property = fc.asyncProperty(codecs, fc.nat(), async ({ run, rows, label }, from) => {
    const start = from % rows
    const end = Math.min(rows, start + 100)
    const { column, rounds } = await follow(run, start, end, 64)
    const all = valuesOf(run, await wasmDecoder.decode(run, rows, signal))
    deepStrictEqual(valuesOf(run, [column]), all.slice(start, end), label)
    ok(rounds <= 6, `${rounds} rounds for ${label}`)
  })
  await fc.assert(property, { seed: 3, numRuns: 20 })
})

test('a row that goes on through several pages is given only once it has ended', async () => {
  const levels = (...repetition: number[]) => ({
    repetition: runs(repetition),
    definition: runs(repetition.map(() => 1)),
  })
  const pages = [
    page(3, int32s(0, 1, 2), levels(1, 0, 0)),
    page(1, int32s(3), levels(1)),
    page(2, int32s(4, 5), levels(1, 0)),
  ]
  const run = firstRun(oneColumn(leaf('repeated', 'INT32', 'a'), 3, { pages }))
  const rows = [[1], [2, 3, 4], [5]]
  for (let start = 0; start < 3; start++) {
    for (let end = start + 1; end <= 3; end++) await expectEveryCut(run, start, end, rows.slice(start, end), 'crossing')
  }
  for (const each of [lightDecoder, wasmDecoder]) {
    const unended = await each.decodeSpan(
      { ...run, pages: run.pages.slice(0, 2) },
      { start: 1, end: 2, endsRow: false },
      signal,
    )
    expect(unended.needs?.pages).toBeGreaterThan(0)
    expect(
      valuesOf(run, [(await each.decodeSpan(run, { start: 1, end: 2, endsRow: false }, signal)).column ?? []].flat()),
    ).toEqual([rows[1]])
  }
})

test.each([
  ['snappy', 8000],
  ['gzip', 8000],
  ['zstd', 100_000],
])('100 rows of a large %s page and dictionary need under %i bytes', async (codec, most) => {
  const select = 'SELECT md5(i::TEXT) AS plain, md5((i % 9000)::TEXT) AS keyed FROM range(50000) t(i)'
  const file = await writtenByDuckDb(select, `, COMPRESSION ${codec}, DICTIONARY_SIZE_LIMIT 10000`)
  for (const run of [firstRun(file, 0), firstRun(file, 1)]) {
    const { column, rounds, bytes } = await follow(run, 0, 100, 256)
    expect(valuesOf(run, [column])[99]).toBe('ac627ab1ccbdb62ec96e702f07f6425b')
    expect(rounds).toBeLessThanOrEqual(3)
    expect(bytes).toBeLessThan(codec === 'zstd' && run.dictionary ? 2 * most : most)
  }
})

test('a page with a checksum is needed whole, unless checksums are off', async () => {
  const values = int32s(...Array(500).keys())
  const run = firstRun(
    oneColumn(leaf('required', 'INT32', 'a'), 500, {
      pages: [page(500, values, { header: { 4: crc32(values) | 0 } })],
    }),
  )
  const span = { start: 0, end: 2, endsRow: true }
  expect(await decoder.decodeSpan(cut(run, 100), span, signal)).toEqual({
    needs: { pages: lengthOf(run) - 100, dictionary: 0 },
  })
  const { column } = await decoder.decodeSpan({ ...cut(run, 100), verifyChecksums: false }, span, signal)
  expect(column?.values).toEqual(Int32Array.of(0, 1))
})

test('the dictionary is needed up to the highest key of the span, but whole where it lists categories', async () => {
  const entries = dictionaryPage(3, byteArrays('x', 'y', 'z'))
  const run = firstRun(
    oneColumn(leaf('required', 'BYTE_ARRAY', 'a', STRING), 3, { pages: [entries, page(3, keys(2, 1, 2), BY_KEY)] }),
  )
  const short = cut(run, lengthOf(run), entries.bytes.length - 5)
  const span = { start: 1, end: 2, endsRow: true }
  expect((await decoder.decodeSpan(short, span, signal)).column?.dictionary?.length).toBe(2)
  const categories = { ...short, leaf: { ...run.leaf, categorical: true } }
  expect(await decoder.decodeSpan(categories, span, signal)).toEqual({ needs: { pages: 0, dictionary: 5 } })
})

test('strings that share a long start are measured, and a span of them takes only its own memory', async () => {
  const count = 1e6
  // A first length, then one block of deltas that are all `step`.
  const lengths = (first: number, step: number) => [...varints(2 ** 20, 1, count, 2 * first, 2 * step), 0]
  const values = join(lengths(0, 1), lengths(1, 0), new Uint8Array(count).fill(97))
  const run = firstRun(
    oneColumn(leaf('required', 'BYTE_ARRAY', 'a', STRING), count, {
      pages: [page(count, values, { encoding: 'DELTA_BYTE_ARRAY' })],
    }),
  )
  expect(await lightDecoder.countRows(run, signal)).toEqual([
    { rows: count, continues: false, sharedBytes: (count * (count - 1)) / 2 },
  ])
  const { column } = await lightDecoder.decodeSpan(run, { start: count - 1, end: count, endsRow: true }, signal)
  expect(column && [column.offsets, columnBytes(column)]).toEqual([Int32Array.of(0, count), count + 8])
})
