import { ParquetFetchError } from '../../../base/errors.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { Box } from '../../../geo/types.ts'
import { damaged } from '../damaged.ts'
import { checkLimit, MAX_CHUNK_ENCODINGS } from '../limits.ts'
import {
  CODECS,
  DATA_PAGE,
  DATA_PAGE_V2,
  ENCODINGS,
  isDictionaryEncoding,
  nameOf,
  PHYSICAL_TYPES,
} from '../thrift/enums.ts'
import type { ThriftReader } from '../thrift/reader.ts'
import { writeThrift } from '../thrift/writer.ts'
import type { Chunk, Leaf } from '../types.ts'
import { believedStatistics, readGeospatialBox, readStatistics, type StatedStatistics } from './statistics.ts'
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

interface PageCount {
  isData: boolean
  encoding: string
  count: number
}

/** A ColumnChunk and its ColumnMetaData, as the file states them. */
interface StatedChunk {
  hasMetadata: boolean
  type: number
  encodings: string[]
  codec: number
  numValues: number
  uncompressedBytes: number
  compressedBytes: number
  byteArrayBytes?: number
  dataOffset: number
  dictionaryOffset: number
  statistics: StatedStatistics
  box: Box | undefined
  pageCounts: PageCount[]
  bloomFilter: Partial<ByteRange>
  offsetIndex: Partial<ByteRange>
  columnIndex: Partial<ByteRange>
}

export function readChunk(reader: ThriftReader, leaf: Leaf, numRows: number, file: FileFacts): Chunk {
  const column = `column "${leaf.path.join('.')}"`
  const stated = readColumnChunk(reader, column)
  const { encodings, numValues } = stated
  if (!stated.hasMetadata) throw damaged(`${column} has no metadata`)
  if (PHYSICAL_TYPES[stated.type] !== leaf.physicalType) {
    throw damaged(`${column} has another type than the schema says`)
  }
  if (numValues < numRows || !Number.isSafeInteger(numValues)) {
    throw damaged(`${column} has ${numValues} values for ${numRows} rows`)
  }
  const range = numValues === 0 ? { offset: FIRST_PAGE_OFFSET, length: 0 } : pageRange(stated, file)
  if (range === undefined) throw damaged(`the pages of ${column} lie outside the file, so it may be truncated`)

  const dataPages = stated.pageCounts.filter((pages) => pages.isData && pages.count > 0)
  const dataPageCount = countPages(dataPages, () => true)
  const offsetIndex = rangeIn(file, stated.offsetIndex)
  const trust = decideTrust(file.writer, leaf, {
    usesDictionary: encodings.some(isDictionaryEncoding),
    isSinglePage: () => dataPageCount === 1 || listsOnePage(offsetIndex, range),
  })
  // Counts of values answer for rows only where there is one value to a row.
  if (numValues !== numRows) trust.tested = false
  const { summary, nullCount } = believedStatistics(stated.statistics, leaf, numValues, trust)
  if (stated.box && !leaf.repeated) summary.box = stated.box
  // A bloom filter and a dictionary hold the stored values, which must then be the ones that are read.
  const readAsStored = leaf.legacyBelow === undefined || summary.min !== undefined
  const { offset = 0, length } = stated.bloomFilter
  return {
    range,
    dataOffset: dataOffsetIn(range, stated.dataOffset, encodings),
    codec: nameOf(CODECS, stated.codec),
    encodings,
    numValues,
    uncompressedBytes: Math.max(0, stated.uncompressedBytes),
    byteArrayBytes: stated.byteArrayBytes,
    dataPageCount,
    dictionaryPageCount: countPages(dataPages, isDictionaryEncoding),
    whollyDictionary: readAsStored && isWhollyDictionary(dataPages, encodings),
    summary,
    tested: trust.tested,
    nullCount,
    offsetIndex,
    columnIndex: rangeIn(file, stated.columnIndex),
    bloomFilter: readAsStored && rangeIn(file, { offset, length: length ?? 1 }) ? { offset, length } : undefined,
  }
}

function readColumnChunk(reader: ThriftReader, column: string): StatedChunk {
  const chunk: StatedChunk = {
    hasMetadata: false,
    type: -1,
    encodings: [],
    codec: -1,
    numValues: -1,
    uncompressedBytes: 0,
    compressedBytes: 0,
    dataOffset: 0,
    dictionaryOffset: 0,
    statistics: {},
    box: undefined,
    pageCounts: [],
    bloomFilter: {},
    offsetIndex: {},
    columnIndex: {},
  }
  reader.struct((id) => {
    if (id === 1 && reader.string() !== '') {
      throw new ParquetFetchError(
        'UNSUPPORTED',
        `The data of ${column} is in another file. Read the data files instead.`,
      )
    }
    if (id === 3) readColumnMetadata(reader, chunk)
    else if (id === 4) chunk.offsetIndex.offset = reader.int()
    else if (id === 5) chunk.offsetIndex.length = reader.int()
    else if (id === 6) chunk.columnIndex.offset = reader.int()
    else if (id === 7) chunk.columnIndex.length = reader.int()
    else if (id === 8 || id === 9) throw encrypted(`The data of ${column}`)
  })
  return chunk
}

function readColumnMetadata(reader: ThriftReader, chunk: StatedChunk): void {
  chunk.hasMetadata = true
  reader.struct((id) => {
    if (id === 1) chunk.type = reader.int()
    else if (id === 2) chunk.encodings = reader.list(() => nameOf(ENCODINGS, reader.int()), checkListLength)
    else if (id === 4) chunk.codec = reader.int()
    else if (id === 5) chunk.numValues = reader.int()
    else if (id === 6) chunk.uncompressedBytes = reader.int()
    else if (id === 7) chunk.compressedBytes = reader.int()
    else if (id === 9) chunk.dataOffset = reader.int()
    else if (id === 11) chunk.dictionaryOffset = reader.int()
    else if (id === 12) chunk.statistics = readStatistics(reader)
    else if (id === 13) chunk.pageCounts = reader.list(() => readPageCount(reader), checkListLength)
    // Dremio put fields of its own here before the format gave these ids away.
    else if (id === 14 && reader.isInt()) chunk.bloomFilter.offset = reader.int()
    else if (id === 15 && reader.isInt()) chunk.bloomFilter.length = reader.int()
    else if (id === 16) chunk.byteArrayBytes = readByteArrayBytes(reader)
    else if (id === 17) chunk.box = readGeospatialBox(reader)
  })
}

/** Of SizeStatistics. */
function readByteArrayBytes(reader: ThriftReader): number | undefined {
  let bytes: number | undefined
  reader.struct((id) => {
    if (id === 1) bytes = reader.int()
  })
  return bytes
}

function checkListLength(length: number): void {
  checkLimit("The length of a chunk's list of encodings", length, MAX_CHUNK_ENCODINGS, 'Write the file again.')
}

function readPageCount(reader: ThriftReader): PageCount {
  const pages: PageCount = { isData: true, encoding: '', count: 0 }
  reader.struct((id) => {
    if (id === 1) pages.isData = [DATA_PAGE, DATA_PAGE_V2].includes(reader.int())
    else if (id === 2) pages.encoding = nameOf(ENCODINGS, reader.int())
    else if (id === 3) pages.count = reader.int()
  })
  return pages
}

function pageRange(
  { compressedBytes, dataOffset, dictionaryOffset }: StatedChunk,
  file: FileFacts,
): ByteRange | undefined {
  const dictionaryFirst = dictionaryOffset >= FIRST_PAGE_OFFSET && (dictionaryOffset < dataOffset || dataOffset === 0)
  const range = rangeIn(file, { offset: dictionaryFirst ? dictionaryOffset : dataOffset, length: compressedBytes })
  if (range === undefined || !omitsDictionaryHeader(file.writer)) return range
  return { offset: range.offset, length: Math.min(range.length + DICTIONARY_HEADER_ROOM, file.dataEnd - range.offset) }
}

/** Whether the offset index is too short to list two pages. */
function listsOnePage(offsetIndex: ByteRange | undefined, { offset }: ByteRange): boolean {
  const shortestOfTwo = [0n, 1n].map((firstRow) => ({ 1: BigInt(offset), 2: 1, 3: firstRow }))
  return offsetIndex !== undefined && offsetIndex.length < writeThrift({ 1: shortestOfTwo }).length
}

function dataOffsetIn(range: ByteRange, stated: number, encodings: string[]): number | undefined {
  if (stated > range.offset) return stated < range.offset + range.length ? stated : undefined
  // Some writers point it at the dictionary page.
  return stated === range.offset && !encodings.some(isDictionaryEncoding) ? stated : undefined
}

function countPages(dataPages: PageCount[], counts: (encoding: string) => boolean): number | undefined {
  if (dataPages.length === 0) return undefined
  return dataPages.reduce((sum, pages) => (counts(pages.encoding) ? sum + pages.count : sum), 0)
}

function isWhollyDictionary(dataPages: PageCount[], encodings: string[]): boolean {
  if (dataPages.length > 0) return dataPages.every((pages) => isDictionaryEncoding(pages.encoding))
  const ofValues = encodings.filter((encoding) => encoding !== 'RLE' && encoding !== 'BIT_PACKED')
  return ofValues.length > 0 && ofValues.every(isDictionaryEncoding)
}

function rangeIn(file: FileFacts, { offset = 0, length = 0 }: Partial<ByteRange>): ByteRange | undefined {
  return offset >= FIRST_PAGE_OFFSET && length > 0 && offset + length <= file.dataEnd ? { offset, length } : undefined
}
