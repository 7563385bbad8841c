import { formatBase64 } from '../../arrow/bytes-text.ts'
import type { TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { sum } from '../../base/sum.ts'
import { EncodedStruct, type ThriftStruct, writeThrift } from '../../formats/parquet/thrift/writer.ts'
import { ByteSink } from '../byte-sink.ts'
import { schemaMessage } from '../ipc.ts'
import type { EncodedChunk } from './chunk.ts'
import { MAX_HELD_BLOOM_BYTES, MAX_ROW_GROUPS } from './limits.ts'
import { describeField, listElements } from './schema.ts'
import * as thrift from './structs.ts'

export const MAGIC = [0x50, 0x41, 0x52, 0x31]

/** Readers decide by this which statistics to trust. The version counts changes to what this writer states. */
const CREATED_BY = 'parquet-fetch version 1.0.0'

/** Bytes within one of the sections that follow the row groups. */
interface Span {
  start: number
  length: number
}

interface PlacedChunk {
  /** Encoded as soon as it is complete, since a long file has very many. */
  metadata: ThriftStruct | EncodedStruct
  columnIndex: Span | undefined
  offsetIndex: Span
}

/**
 * Knows where everything lies in a file that is streamed out, and writes what follows its row groups. Bloom filters and
 * page indexes each stand together there, so that a reader gets those of many row groups in one request.
 */
export class FileLayout {
  readonly #sorting: ThriftStruct[] | undefined
  readonly #groups: { fields: ThriftStruct; chunks: PlacedChunk[] }[] = []
  readonly #bloomFilters = new ByteSink()
  readonly #columnIndexes = new ByteSink()
  readonly #offsetIndexes = new ByteSink()
  /** The chunks whose bloom filters have not gone out. */
  #unplaced: { chunk: PlacedChunk; filter: Span }[] = []
  #size: number
  #rows = 0

  /** The first row group will stand at `start`, or after the magic bytes. */
  constructor(sorting: ThriftStruct[] | undefined, start = 0) {
    this.#size = Math.max(start, MAGIC.length)
    this.#sorting = sorting
  }

  /** Takes note of a row group that has gone out, and gives any bytes that follow it. */
  *addGroup(rows: number, encoded: EncodedChunk[]): Generator<Uint8Array> {
    if (this.#groups.length === MAX_ROW_GROUPS) {
      const remedy = 'Raise `rowGroupRows`, or split the export with `shard` or `limit`.'
      throw new ParquetFetchError(
        'LIMIT_EXCEEDED',
        `A Parquet file holds at most ${MAX_ROW_GROUPS} row groups. ${remedy}`,
      )
    }
    const start = this.#size
    const chunks = encoded.map((chunk) => this.#placeChunk(chunk))
    const fields = thrift.rowGroup({
      total_byte_size: BigInt(sum(encoded, (chunk) => chunk.uncompressedLength)),
      num_rows: BigInt(rows),
      sorting_columns: this.#sorting,
      file_offset: BigInt(start),
      total_compressed_size: BigInt(this.#size - start),
    })
    this.#groups.push({ fields, chunks })
    this.#rows += rows
    if (this.#bloomFilters.length > MAX_HELD_BLOOM_BYTES) yield this.#placeBloomFilters()
  }

  /** Gives the rest of the file. */
  *finish({ fields, metadata }: TableSchema, leaves: number): Generator<Uint8Array> {
    if (this.#bloomFilters.length > 0) yield this.#placeBloomFilters()
    const offsetIndexesStart = this.#size + this.#columnIndexes.length
    for (const indexes of [this.#columnIndexes, this.#offsetIndexes]) if (indexes.length > 0) yield indexes.take()
    const describeChunk = ({ metadata, columnIndex, offsetIndex }: PlacedChunk): ThriftStruct =>
      thrift.columnChunk({
        file_offset: 0n,
        meta_data: metadata,
        offset_index_offset: BigInt(offsetIndexesStart + offsetIndex.start),
        offset_index_length: offsetIndex.length,
        column_index_offset: columnIndex && BigInt(this.#size + columnIndex.start),
        column_index_length: columnIndex?.length,
      })
    const entries = new Map(metadata)
    entries.set('ARROW:schema', formatBase64(schemaMessage({ fields: fields.map(describeField), metadata })))
    const footer = writeThrift(
      thrift.fileMetaData({
        version: 1,
        schema: listElements(fields),
        num_rows: BigInt(this.#rows),
        row_groups: this.#groups.map(
          (group) =>
            new EncodedStruct({ ...group.fields, ...thrift.rowGroup({ columns: group.chunks.map(describeChunk) }) }),
        ),
        key_value_metadata: Array.from(entries, ([key, value]) => thrift.keyValue({ key, value })),
        created_by: CREATED_BY,
        column_orders: Array(leaves).fill(thrift.columnOrder({ TYPE_ORDER: {} })),
      }),
    )
    const length = new Uint8Array(Uint32Array.of(footer.length).buffer)
    yield footer
    yield Uint8Array.of(...length, ...MAGIC)
  }

  #placeChunk({ metadata, dictionaryLength, pages, columnIndex, bloomFilter }: EncodedChunk): PlacedChunk {
    const offsets = thrift.columnMetaData({
      dictionary_page_offset: dictionaryLength > 0 ? BigInt(this.#size) : undefined,
      data_page_offset: BigInt(this.#size + dictionaryLength),
    })
    this.#size += dictionaryLength
    const page_locations = pages.map(({ length, firstRow }) => {
      const offset = BigInt(this.#size)
      this.#size += length
      return thrift.pageLocation({ offset, compressed_page_size: length, first_row_index: BigInt(firstRow) })
    })
    const chunk = {
      metadata: bloomFilter ? { ...metadata, ...offsets } : new EncodedStruct({ ...metadata, ...offsets }),
      columnIndex: columnIndex && append(this.#columnIndexes, columnIndex),
      offsetIndex: append(this.#offsetIndexes, writeThrift(thrift.offsetIndex({ page_locations }))),
    }
    if (bloomFilter) this.#unplaced.push({ chunk, filter: append(this.#bloomFilters, bloomFilter) })
    return chunk
  }

  #placeBloomFilters(): Uint8Array {
    for (const { chunk, filter } of this.#unplaced) {
      const place = { bloom_filter_offset: BigInt(this.#size + filter.start), bloom_filter_length: filter.length }
      chunk.metadata = new EncodedStruct({ ...chunk.metadata, ...thrift.columnMetaData(place) })
    }
    this.#unplaced = []
    this.#size += this.#bloomFilters.length
    return this.#bloomFilters.take()
  }
}

function append(section: ByteSink, bytes: Uint8Array): Span {
  section.long(bytes)
  return { start: section.length - bytes.length, length: bytes.length }
}
