// Sizes that the footer only hints at. Each has room to spare, and the reader asks again where one falls short.

import { bitWidth } from '../decode/pages.ts'
import type { Chunk, Leaf } from '../types.ts'
import type { ChunkLayout, DataPage } from './layout.ts'

/** The page size that most writers aim for. */
const USUAL_PAGE_BYTES = 1 << 20
/** A page header without long statistics, and the longest run of bit-packed keys that writers make. */
const SLACK_BYTES = 2304
/** A rest shorter than this is not worth the risk of leaving it out. */
const LEAST_CUT_BYTES = 4 << 10
/** A stream compresses badly until it has this much to refer back to. */
const WARM_UP_BYTES = 16 << 10
/** zstd gives nothing of a block until all of it is there. */
const ZSTD_BLOCK_BYTES = 128 << 10
/** For a dictionary's entry, where the statistics suggest less. */
const USUAL_STRING_BYTES = 32
/** New values grow rarer as a dictionary fills, so its size grows as about this power of the rows. */
const GROWTH_EXPONENT = 0.85
const LENGTH_BYTES = 4
const PHYSICAL_BYTES: Record<string, number | undefined> = { BOOLEAN: 1, INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8 }

/** How many of the first bytes of a chunk's rest hold the whole pages up to a row, if pages are of equal size. */
export function estimateWholePages({ chunk, dictionary }: ChunkLayout, rest: DataPage, row: number): number {
  const { range, dataPageCount } = chunk
  const page = dataPageCount ? ((range.length - dictionary.length) / dataPageCount) * 1.25 : USUAL_PAGE_BYTES
  const share = Math.max(0, row - rest.start) / Math.max(1, rest.end - rest.start)
  return Math.min(rest.length, Math.ceil(rest.length * share + page))
}

/** How many of the first bytes of a page hold its rows up to `row`. */
export function estimatePagePrefix(
  { leaf, chunk, rows, dictionary }: ChunkLayout,
  page: DataPage,
  row: number,
): number {
  // It stores each byte of a value in a different part of the page.
  if (chunk.encodings.includes('BYTE_STREAM_SPLIT')) return page.length
  const wanted = row - page.start
  const values = page.length * (wanted / (page.end - page.start)) * chooseMargin(wanted)
  // A large dictionary makes the chunk's ratio say little about its keys, which seldom compress.
  const ratio = dictionary.length > chunk.range.length / 10 ? 1 : compressionRatio(chunk)
  const pageShare = page.isRest
    ? Math.min(1, 2 / (chunk.dataPageCount ?? 1))
    : (page.end - page.start) / (rows.end - rows.start)
  // A page's levels all come before its first value. Without nulls, the definition levels are a single run.
  const levelBits = bitWidth(leaf.maxRepetition) + (chunk.nullCount === 0 ? 0 : bitWidth(leaf.maxDefinition))
  const levels = (1.5 * chunk.numValues * pageShare * levelBits) / 8
  const header = SLACK_BYTES + 2 * boundsBytes(chunk)
  const warmUp = Math.min(WARM_UP_BYTES, values / compressionRatio(chunk) - values)
  return cut(header + levels + values + warmUp + blockBytes(chunk, ratio), page.length)
}

/**
 * How many of the dictionary's first bytes the rows up to `row` refer to. Most writers number entries in the order in
 * which they first appear, so n values use no more than the first n entries.
 */
export function estimateDictionaryPrefix(layout: ChunkLayout, row: number): number {
  const { leaf, chunk, rows, dictionary } = layout
  // Its entries are the column's categories, used or not.
  if (leaf.categorical) return dictionary.length
  const wanted = row - rows.start
  const share = wanted / (rows.end - rows.start)
  const stringBytes = Math.max(USUAL_STRING_BYTES, boundsBytes(chunk) / 2, chunk.uncompressedBytes / chunk.numValues)
  const fixedBytes = PHYSICAL_BYTES[leaf.physicalType] ?? leaf.typeLength
  const margin = fixedBytes > 0 && !leaf.repeated ? 1 : chooseMargin(wanted)
  const plain = chunk.numValues * share * (fixedBytes || LENGTH_BYTES + stringBytes) * margin
  const ratio = compressionRatio(chunk)
  const compressed = Math.min(plain, plain * ratio * 1.25 + WARM_UP_BYTES)
  const length = Math.max(compressed + blockBytes(chunk, ratio), dictionary.length * share)
  const byGrowth = estimateGrowth(layout, row) * dictionary.length + 2 * WARM_UP_BYTES + blockBytes(chunk, ratio)
  return cut(SLACK_BYTES + Math.min(length, byGrowth), dictionary.length)
}

/**
 * The share of a dictionary that was filled by `row`, where it is known to have grown to the end: it overflowed, or it
 * has about an entry for each value. Otherwise 1.
 */
function estimateGrowth({ leaf, chunk, rows, dictionary, pages, kind }: ChunkLayout, row: number): number {
  const overflow = kind === 'indexed' ? pages.find((page) => !page.usesDictionary)?.start : undefined
  if (overflow !== undefined) return ((row - rows.start) / Math.max(1, overflow - rows.start)) ** GROWTH_EXPONENT
  // Keys seldom compress, so the rest of the uncompressed size is the dictionary's.
  const entryBytes = chunk.uncompressedBytes - (chunk.range.length - dictionary.length)
  const distinctShare = entryBytes / (chunk.numValues * (PHYSICAL_BYTES[leaf.physicalType] ?? Number.POSITIVE_INFINITY))
  const isDistinct = chunk.whollyDictionary && !leaf.repeated && distinctShare > 0.9
  return isDistinct ? ((row - rows.start) / (rows.end - rows.start)) ** GROWTH_EXPONENT : 1
}

/**
 * The memory that a row takes. Pages are let go as they are decoded, so a chunk takes the larger of its two sizes.
 * Strings from a dictionary count as keys: they are expanded batch by batch.
 */
export function estimateRowBytes(leaf: Leaf, chunk: Chunk, numRows: number, sharedBytesPerValue = 0): number {
  const { range, uncompressedBytes, numValues, byteArrayBytes = 0 } = chunk
  const strings = sharesPrefixes(chunk) ? Math.max(byteArrayBytes, numValues * sharedBytesPerValue) : 0
  return Math.max(range.length, uncompressedBytes, numValues * leaf.width + strings) / numRows
}

/** Whether its strings may decode to much more than its uncompressed size. */
export function sharesPrefixes({ encodings }: Chunk): boolean {
  return encodings.includes('DELTA_BYTE_ARRAY')
}

/** The fewer the rows, the further their size may lie from the mean. */
function chooseMargin(rows: number): number {
  return 1.1 + 2 / Math.sqrt(rows)
}

function compressionRatio({ range, uncompressedBytes }: Chunk): number {
  return range.length / Math.max(range.length, uncompressedBytes)
}

function blockBytes({ codec }: Chunk, ratio: number): number {
  return codec === 'ZSTD' ? ZSTD_BLOCK_BYTES * Math.min(1, ratio * 1.5) : 0
}

/** Of the least and the greatest string together. Page headers may carry such bounds too. */
function boundsBytes({ summary: { min, max } }: Chunk): number {
  return min instanceof Uint8Array && max instanceof Uint8Array ? min.length + max.length : 0
}

function cut(prefix: number, whole: number): number {
  return whole - prefix > LEAST_CUT_BYTES ? Math.ceil(prefix) : whole
}
