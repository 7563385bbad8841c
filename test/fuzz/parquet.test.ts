import { toRows } from '../../src/arrow/rows.ts'
import type { ByteRange } from '../../src/base/options.ts'
import { bloomFilterLength, parseBloomFilter } from '../../src/formats/parquet/metadata/bloom.ts'
import { parseFooter } from '../../src/formats/parquet/metadata/footer.ts'
import { parsePageHeader } from '../../src/formats/parquet/metadata/page-header.ts'
import { parseColumnIndex, parseOffsetIndex } from '../../src/formats/parquet/metadata/page-index.ts'
import { footerLength } from '../../src/formats/parquet/metadata/tail.ts'
import { readArrowHints } from '../../src/formats/parquet/schema/arrow-hints.ts'
import type { Footer } from '../../src/formats/parquet/types.ts'
import { craft } from '../formats/parquet/craft.ts'
import { bytesAt, decoder, footerOf, runOf, signal } from '../formats/parquet/whole-file.ts'
import { fuzz, parsed, type Random } from './fuzz.ts'
import { mutate, overwrite } from './mutate.ts'
import { indexed, samples, withBloomFilters } from './samples.ts'

const withRows = samples.filter((file) => footerOf(file).numRows > 0 && footerOf(file).leaves.length > 0)
const thriftOf = (file: Uint8Array) => file.subarray(-8 - footerLength(file, file.length), -8)

function pickChunk(random: Random, file: Uint8Array) {
  const { leaves, rowGroups } = footerOf(file)
  const leaf = random.pick(leaves)
  const chunk = rowGroups[0].chunk(leaf)
  return { leaf, chunk, rows: rowGroups[0].numRows, run: runOf(file, leaf, chunk) }
}

function useAll(footer: Footer): void {
  for (const { name } of footer.schema.fields) {
    for (const leaf of footer.project([name]).leaves) for (const group of footer.rowGroups) group.chunk(leaf)
  }
}

fuzz('footers', 5000, (random) => {
  const file = random.pick(samples)
  useAll(parseFooter(mutate(random, thriftOf(file)), file.length))
})

const arrowSchemas = samples.flatMap((file) => {
  const base64 = footerOf(file).keyValues.get('ARROW:schema')
  return base64 ? [{ file, base64 }] : []
})

fuzz('embedded Arrow schemas', 2000, (random) => {
  const { file, base64 } = random.pick(arrowSchemas)
  const changed = Buffer.from(file)
  const schema = Buffer.from(overwrite(random, Buffer.from(base64, 'base64'))).toString('base64')
  changed.write(schema, changed.indexOf(base64))
  useAll(footerOf(changed))
  parsed(readArrowHints(schema))
})

fuzz('tails', 500, (random) => {
  const file = mutate(random, craft({ fields: [] }))
  footerLength(file, file.length)
})

fuzz('page headers', 3000, (random) => {
  const { run } = pickChunk(random, random.pick(withRows))
  const page = run.dictionary && random.below(2) ? run.dictionary : run.pages[0]
  parsed(parsePageHeader(mutate(random, page.subarray(0, 48)), 0))
})

fuzz('offset indexes', 3000, (random) => {
  const { chunk, rows } = pickChunk(random, indexed)
  parsed(parseOffsetIndex(mutate(random, bytesAt(indexed, chunk.offsetIndex as ByteRange)), chunk, rows))
})

fuzz('column indexes', 3000, (random) => {
  const { leaf, chunk, rows } = pickChunk(random, indexed)
  const [offsets, bounds] = [chunk.offsetIndex, chunk.columnIndex].map((range) => bytesAt(indexed, range as ByteRange))
  const pages = parseOffsetIndex(offsets, chunk, rows) ?? []
  const pageRows = pages.map(({ firstRow }, i) => (pages[i + 1]?.firstRow ?? rows) - firstRow)
  parsed(parseColumnIndex(mutate(random, bounds), leaf, pageRows))
})

fuzz('bloom filters', 2000, (random) => {
  const { leaves, rowGroups } = footerOf(withBloomFilters)
  const leaf = leaves[random.below(2)]
  const bytes = mutate(random, bytesAt(withBloomFilters, rowGroups[0].chunk(leaf).bloomFilter as ByteRange))
  bloomFilterLength(bytes)
  parsed(parseBloomFilter(bytes, leaf)).mayContain(random.pick([1, -1n, 0.5, Uint8Array.of(1)]))
})

fuzz('pages', 1500, async (random) => {
  const { leaf, rows, run } = pickChunk(random, random.pick(withRows))
  const change = (page: Uint8Array) => overwrite(random, page, 0, Math.min(page.length, random.pick([64, Infinity])))
  run.verifyChecksums = false
  if (run.dictionary && random.below(4) === 0) {
    run.dictionary = change(run.dictionary)
    await decoder.decodeDictionary(run, signal)
  } else run.pages[0] = change(run.pages[0])
  if (random.below(4) === 0) await decoder.countRows(run, signal)
  const schema = { fields: [{ name: 'c', type: leaf.decodedType, nullable: true }], metadata: new Map() }
  for (const column of await decoder.decode(run, rows, signal))
    toRows(schema, { length: column.length, columns: [column] }, 'exact')
})
