import { ParquetFetchError } from '../../../base/errors.ts'
import type { ByteRange } from '../../../base/options.ts'
import { damaged } from '../damaged.ts'
import { CODECS, DATA_PAGE, DATA_PAGE_V2, isDictionaryEncoding, nameOf, PHYSICAL_TYPES } from '../thrift/enums.ts'
import type { ThriftReader } from '../thrift/reader.ts'
import { ColumnChunk, type ColumnMetaData, type PageEncodingStats } from '../thrift/structs.ts'
import type { Chunk, Leaf } from '../types.ts'
import { believedBox, believedStatistics } from './statistics.ts'
import { encrypted } from './tail.ts'
import { decideTrust, omitsDictionaryHeader, type Writer } from './writers.ts'

const FIRST_PAGE_OFFSET = 4
/** More than any dictionary page's header takes. */
const DICTIONARY_HEADER_ROOM = 100

export interface FileFacts {
  /** Where the footer starts. */
  dataEnd: number
  writer: Writer
}

type PageCount = ReturnType<typeof PageEncodingStats>

export function readChunk(reader: ThriftReader, leaf: Leaf, numRows: number, file: FileFacts): Chunk {
  const column = `column "${leaf.path.join('.')}"`
  const chunk = ColumnChunk(reader)
  const stated = chunk.meta_data
  if (chunk.file_path) {
    throw new ParquetFetchError('UNSUPPORTED', `The data of ${column} is in another file. Read the data files instead.`)
  }
  if (chunk.crypto_metadata || chunk.encrypted_column_metadata) throw encrypted(`The data of ${column}`)
  if (!stated) throw damaged(`${column} has no metadata`)
  const { type = -1, codec = -1, encodings = [], num_values: numValues = -1 } = stated
  if (PHYSICAL_TYPES[type] !== leaf.physicalType) throw damaged(`${column} has another type than the schema says`)
  if (numValues < numRows || !Number.isSafeInteger(numValues)) {
    throw damaged(`${column} has ${numValues} values for ${numRows} rows`)
  }
  const range = numValues === 0 ? { offset: FIRST_PAGE_OFFSET, length: 0 } : locatePages(stated, file)
  if (range === undefined) throw damaged(`the pages of ${column} lie outside the file, so it may be truncated`)

  const dataPages = (stated.encoding_stats ?? []).filter(({ page_type: type = DATA_PAGE, count = 0 }) => {
    return (type === DATA_PAGE || type === DATA_PAGE_V2) && count > 0
  })
  const dataPageCount = countPages(dataPages, () => true)
  const dictionaryPageCount = countPages(dataPages, isDictionaryEncoding)
  const offsetIndex = checkRange(file, chunk.offset_index_offset, chunk.offset_index_length)
  const trust = decideTrust(file.writer, leaf, {
    usesDictionary: encodings.some(isDictionaryEncoding),
    isSinglePage: () => dataPageCount === 1 || listsOnePage(offsetIndex, range),
  })
  // Counts of values answer for rows only where there is one value to a row.
  if (numValues !== numRows) trust.tested = false
  const { summary, nullCount } = believedStatistics(stated.statistics ?? {}, leaf, numValues, trust)
  const box = believedBox(stated.geospatial_statistics?.bbox ?? {})
  if (box && !leaf.repeated) summary.box = box
  // A bloom filter and a dictionary hold the stored values, which must then be the ones that are read.
  const readAsStored = leaf.legacyBelow === undefined || summary.min !== undefined
  const { bloom_filter_offset: offset = 0, bloom_filter_length: length } = stated
  return {
    range,
    dataOffset: checkDataOffset(range, stated.data_page_offset ?? 0, encodings),
    codec: nameOf(CODECS, codec),
    encodings,
    numValues,
    uncompressedBytes: Math.max(0, stated.total_uncompressed_size ?? 0),
    byteArrayBytes: stated.size_statistics?.unencoded_byte_array_data_bytes,
    dataPageCount,
    dictionaryPageCount,
    whollyDictionary:
      readAsStored && (dataPageCount ? dictionaryPageCount === dataPageCount : usesOnlyDictionary(encodings)),
    summary,
    tested: trust.tested,
    nullCount,
    offsetIndex,
    columnIndex: checkRange(file, chunk.column_index_offset, chunk.column_index_length),
    bloomFilter: readAsStored && checkRange(file, offset, length ?? 1) ? { offset, length } : undefined,
  }
}

function locatePages(stated: ReturnType<typeof ColumnMetaData>, file: FileFacts): ByteRange | undefined {
  const { data_page_offset: dataOffset = 0, dictionary_page_offset: dictionaryOffset = 0 } = stated
  const dictionaryFirst = dictionaryOffset >= FIRST_PAGE_OFFSET && (dictionaryOffset < dataOffset || dataOffset === 0)
  const range = checkRange(file, dictionaryFirst ? dictionaryOffset : dataOffset, stated.total_compressed_size)
  if (range === undefined || !omitsDictionaryHeader(file.writer)) return range
  return { offset: range.offset, length: Math.min(range.length + DICTIONARY_HEADER_ROOM, file.dataEnd - range.offset) }
}

/** Whether the offset index is too short to list two pages. */
function listsOnePage(offsetIndex: ByteRange | undefined, { offset }: ByteRange): boolean {
  // The list takes 3 bytes, and a location at least 6 beside its offset, which has a sign bit and 7 bits to a byte.
  const shortestOfTwo = 3 + 2 * (6 + Math.ceil((offset.toString(2).length + 1) / 7))
  return offsetIndex !== undefined && offsetIndex.length < shortestOfTwo
}

function checkDataOffset(range: ByteRange, stated: number, encodings: string[]): number | undefined {
  if (stated > range.offset) return stated < range.offset + range.length ? stated : undefined
  // Some writers point it at the dictionary page.
  return stated === range.offset && !encodings.some(isDictionaryEncoding) ? stated : undefined
}

function countPages(dataPages: PageCount[], counts: (encoding: string) => boolean): number | undefined {
  if (dataPages.length === 0) return undefined
  return dataPages.reduce((sum, { encoding = '', count = 0 }) => (counts(encoding) ? sum + count : sum), 0)
}

function usesOnlyDictionary(encodings: string[]): boolean {
  const ofValues = encodings.filter((encoding) => encoding !== 'RLE' && encoding !== 'BIT_PACKED')
  return ofValues.length > 0 && ofValues.every(isDictionaryEncoding)
}

function checkRange(file: FileFacts, offset = 0, length = 0): ByteRange | undefined {
  return offset >= FIRST_PAGE_OFFSET && length > 0 && offset + length <= file.dataEnd ? { offset, length } : undefined
}
