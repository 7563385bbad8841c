// Encodes column chunks. What goes in and what comes out is plain data, so any thread can do it.

import { concatColumns } from '../../arrow/concat.ts'
import { byteWidth } from '../../arrow/storage.ts'
import { buffersOf } from '../../arrow/transfer.ts'
import type { Column, Field } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import { CODECS, DATA_PAGE, DICTIONARY_PAGE, ENCODINGS } from '../../formats/parquet/thrift/enums.ts'
import { type ThriftStruct, writeThrift } from '../../formats/parquet/thrift/writer.ts'
import type { Task, TaskTools } from '../../formats/tasks.ts'
import { ByteSink } from '../byte-sink.ts'
import { describeExtent, type Extent, measureGeometries } from '../metadata/extent.ts'
import { encodeBloomFilter } from './bloom.ts'
import { CODEC_NAMES, type Compress, type Compression, loadCompressor } from './compress.ts'
import { writeHybrid, writePlain, writeRun } from './encodings.ts'
import { type LeafValues, type Levels, shredColumn } from './levels.ts'
import { PAGE_BYTES, PAGE_ROWS } from './limits.ts'
import { type Leaf, physicalType } from './schema.ts'
import { ChunkStatistics } from './statistics.ts'
import { type StoredValues, storeValues } from './stored.ts'
import * as thrift from './structs.ts'

const [PLAIN, RLE, RLE_DICTIONARY] = ['PLAIN', 'RLE', 'RLE_DICTIONARY'].map((name) => ENCODINGS.indexOf(name))

/** Neighbouring columns of one row group. */
export interface Stripe {
  /** Each column's rows, in `pieces` that are joined where it is encoded. */
  columns: { field: Field; leaves: Leaf[]; pieces: Column[] }[]
  /** What the pieces take, without their dictionaries. */
  bytes: number
  compression: Compression
  pageBytes: number
  /** The names of the leaves that get one. */
  bloomFilters: string[]
}

export interface EncodedStripe {
  /** The chunks, end to end. */
  bytes: Uint8Array
  chunks: EncodedChunk[]
}

export interface EncodedChunk {
  /** The fields of its ColumnMetaData that do not depend on where it lies. */
  metadata: ThriftStruct
  /** 0 without a dictionary. Lengths include the pages' headers. */
  dictionaryLength: number
  pages: { length: number; firstRow: number }[]
  uncompressedLength: number
  columnIndex: Uint8Array | undefined
  bloomFilter: Uint8Array | undefined
  extent: Extent | undefined
}

/** Where a page starts or ends, counted in each of three ways. */
interface Boundary {
  row: number
  level: number
  value: number
}

export const stripeTask: Task<Stripe, EncodedStripe> = {
  name: 'parquet-stripe',
  run: encodeStripe,
  transfer: ({ bytes }) => [bytes.buffer as ArrayBuffer],
}

/** Frees the stripe's columns. */
export async function encodeStripe(stripe: Stripe, { wasm }: Pick<TaskTools, 'wasm'>): Promise<EncodedStripe> {
  return new StripeEncoder(await loadCompressor(stripe.compression, wasm)).encode(stripe)
}

class StripeEncoder {
  readonly #compress: Compress
  readonly #body = new ByteSink()
  readonly #compressed = new ByteSink()
  readonly #out = new ByteSink()
  #uncompressedLength = 0

  constructor(compress: Compress) {
    this.#compress = compress
  }

  async encode(stripe: Stripe): Promise<EncodedStripe> {
    const chunks: EncodedChunk[] = []
    this.#out.reserve(stripe.bytes)
    for (const sink of [this.#body, this.#compressed]) sink.reserve(Math.min(this.#out.bytes.length / 2, PAGE_BYTES))
    for (const { field, leaves, pieces } of stripe.columns) {
      const column = concatColumns(field.type, pieces)
      if (pieces.length > 1) free(buffersOf(pieces))
      let at = 0
      for (const values of shredColumn(field, column)) chunks.push(await this.#writeChunk(leaves[at++], values, stripe))
      free(buffersOf([column]))
    }
    const bytes = this.#out.take()
    free([this.#out, this.#body, this.#compressed].map((sink) => sink.bytes.buffer))
    return { bytes, chunks }
  }

  async #writeChunk(leaf: Leaf, { levels, values }: LeafValues, stripe: Stripe): Promise<EncodedChunk> {
    const stored = storeValues(leaf, values)
    const { type, entries, keys } = stored
    const encoding = keys ? RLE_DICTIONARY : PLAIN
    const keyBits = countBits(Math.max(1, entries.length - 1))
    const chunkStart = this.#out.length
    const body = this.#body
    this.#uncompressedLength = 0
    let dictionaryLength = 0
    if (keys) {
      writePlain(body, type, entries, 0, entries.length)
      const header = thrift.dictionaryPageHeader({ num_values: entries.length, encoding: PLAIN })
      dictionaryLength = await this.#endPage({ type: DICTIONARY_PAGE, dictionary_page_header: header })
    }

    const statistics = new ChunkStatistics(leaf, stored)
    const pages: EncodedChunk['pages'] = []
    for (let start: Boundary = { row: 0, level: 0, value: 0 }; start.level < levels.length; ) {
      const end = findPageEnd(levels, stored, keyBits, start, stripe.pageBytes)
      writeLevels(body, levels.repetition, levels.maxRepetition, start.level, end.level)
      writeLevels(body, levels.definition, levels.maxDefinition, start.level, end.level)
      if (keys) {
        body.byte(keyBits)
        writeHybrid(body, keys, start.value, end.value, keyBits)
      } else writePlain(body, type, entries, start.value, end.value)
      const num_values = end.level - start.level
      statistics.addPage(start.value, end.value, num_values - (end.value - start.value))
      const header = thrift.dataPageHeader({
        num_values,
        encoding,
        definition_level_encoding: RLE,
        repetition_level_encoding: RLE,
      })
      pages.push({ length: await this.#endPage({ type: DATA_PAGE, data_page_header: header }), firstRow: start.row })
      start = end
    }

    const extent = leaf.edges && measureGeometries(leaf.name, entries)
    const metadata = thrift.columnMetaData({
      type: physicalType(leaf.field.type),
      encodings: keys ? [PLAIN, RLE, RLE_DICTIONARY] : [PLAIN, RLE],
      path_in_schema: leaf.path,
      codec: CODECS.indexOf(CODEC_NAMES[stripe.compression]),
      num_values: BigInt(levels.length),
      total_uncompressed_size: BigInt(this.#uncompressedLength),
      total_compressed_size: BigInt(this.#out.length - chunkStart),
      statistics: statistics.describeChunk(),
      encoding_stats: [
        ...(keys ? [thrift.pageEncodingStats({ page_type: DICTIONARY_PAGE, encoding: PLAIN, count: 1 })] : []),
        thrift.pageEncodingStats({ page_type: DATA_PAGE, encoding, count: pages.length }),
      ],
      size_statistics: entries.offsets && describeSize(entries.offsets, entries.length, keys),
      geospatial_statistics: extent && describeGeometries(extent, leaf),
    })
    const bloomFilter = stripe.bloomFilters.includes(leaf.name) ? encodeBloomFilter(stored) : undefined
    if (keys) free([keys.buffer])
    return {
      metadata,
      dictionaryLength,
      pages,
      uncompressedLength: this.#uncompressedLength,
      columnIndex: statistics.encodeIndex(),
      bloomFilter,
      extent,
    }
  }

  /** Writes the body that has gathered as a page, and gives its length. */
  async #endPage(fields: Parameters<typeof thrift.pageHeader>[0]): Promise<number> {
    const [body, compressed] = [this.#body, this.#compressed]
    await this.#compress(body.written(), compressed)
    const sizes = { uncompressed_page_size: body.length, compressed_page_size: compressed.length }
    const header = writeThrift(thrift.pageHeader({ ...fields, ...sizes }))
    this.#out.long(header)
    this.#out.long(compressed.written())
    this.#uncompressedLength += header.length + body.length
    body.length = compressed.length = 0
    return header.length + sizes.compressed_page_size
  }
}

function countBits(largest: number): number {
  return 32 - Math.clz32(largest)
}

/** A page ends between rows, once its values take `pageBytes` or it has PAGE_ROWS rows. */
function findPageEnd(
  levels: Levels,
  stored: StoredValues,
  keyBits: number,
  start: Boundary,
  pageBytes: number,
): Boundary {
  const { length, definition, repetition, maxDefinition } = levels
  const offsets = stored.keys ? undefined : stored.entries.offsets
  // For strings, this is their length's.
  const valueBytes = stored.keys ? keyBits / 8 : offsets ? 4 : byteWidth(stored.type) || 1 / 8
  const mostValues = Math.ceil(pageBytes / valueBytes)
  let { row, level, value } = start
  if (!definition && !repetition && !offsets) {
    const end = Math.min(length, level + PAGE_ROWS, level + mostValues)
    return { row: end, level: end, value: end }
  }
  for (; level < length; level++) {
    if (!repetition || repetition[level] === 0) {
      const count = value - start.value
      const isFull = offsets ? count * 4 + offsets[value] - offsets[start.value] >= pageBytes : count >= mostValues
      if (isFull || row - start.row === PAGE_ROWS) break
      row++
    }
    if (!definition || definition[level] === maxDefinition) value++
  }
  return { row, level, value }
}

/** Without `levels`, all are `max`. */
function writeLevels(sink: ByteSink, levels: Int32Array | undefined, max: number, start: number, end: number): void {
  if (max === 0) return
  sink.reserve(4)
  sink.length += 4
  const first = sink.length
  if (levels) writeHybrid(sink, levels, start, end, countBits(max))
  else writeRun(sink, max, end - start, countBits(max))
  sink.view.setInt32(first - 4, sink.length - first, true)
}

function describeSize(offsets: Int32Array, entries: number, keys: Int32Array | undefined): ThriftStruct {
  let bytes = keys ? 0 : offsets[entries]
  for (let at = 0; keys && at < keys.length; at++) bytes += offsets[keys[at] + 1] - offsets[keys[at]]
  return thrift.sizeStatistics({ unencoded_byte_array_data_bytes: BigInt(bytes) })
}

function describeGeometries(extent: Extent, { edges }: Leaf): ThriftStruct | undefined {
  const { box, codes } = describeExtent(extent, edges === 'planar')
  const sides = box && Object.entries(box).map(([side, value]) => [side, Float64Array.of(value)])
  const bbox = sides && thrift.boundingBox(Object.fromEntries(sides))
  return codes.length > 0 ? thrift.geospatialStatistics({ bbox, geospatial_types: codes }) : undefined
}
