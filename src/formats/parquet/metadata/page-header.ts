import { damaged } from '../damaged.ts'
import { checkLimit, MAX_PAGE_BYTES, MAX_PAGE_HEADER_BYTES, MAX_PAGE_VALUES, SMALLER_PAGES } from '../limits.ts'
import { DATA_PAGE, DATA_PAGE_V2, DICTIONARY_PAGE, ENCODINGS, isDictionaryEncoding, nameOf } from '../thrift/enums.ts'
import { ThriftReader } from '../thrift/reader.ts'
import { PageHeader as ThriftPageHeader } from '../thrift/structs.ts'
import type { PageHeader } from '../types.ts'

/** All that the decoder needs of a header. */
export interface FullPageHeader extends PageHeader {
  type: number
  bodyBytes: number
  checksum: number | undefined
  encoding: string
  /** Of a version 1 page's levels. Those of version 2 are always RLE. */
  repetitionEncoding: string
  definitionEncoding: string
  /** Version 2 keeps its levels in front, never compressed: the repetition levels, then the definition levels. */
  levelBytes: number
  /** The repetition levels' part of `levelBytes`. */
  repetitionBytes: number
  /** Only version 2 pages state it. */
  numNulls: number | undefined
  /** Version 2 may leave its values uncompressed too. */
  compressed: boolean
}

/** Undefined: the header goes on past the end of `bytes`. */
export function parsePageHeader(bytes: Uint8Array, at: number): FullPageHeader | undefined {
  const reader = new ThriftReader(bytes, at, 'a page header')
  let stated: ReturnType<typeof ThriftPageHeader>
  try {
    stated = ThriftPageHeader(reader)
  } catch (error) {
    if (!reader.ranOut) throw error
    checkLimit("A page header's size in bytes", bytes.length - at, MAX_PAGE_HEADER_BYTES, 'Write shorter statistics.')
    return undefined
  }
  const { type = -1, uncompressed_page_size: uncompressedBytes = -1, compressed_page_size: bodyBytes = -1 } = stated
  const kind = type === DICTIONARY_PAGE ? 'dictionary' : type === DATA_PAGE || type === DATA_PAGE_V2 ? 'data' : 'other'
  const v1 = type === DATA_PAGE ? stated.data_page_header : undefined
  const v2 = type === DATA_PAGE_V2 ? stated.data_page_header_v2 : undefined
  const own = type === DICTIONARY_PAGE ? stated.dictionary_page_header : (v1 ?? v2)
  const { num_values: numValues = kind === 'other' ? 0 : -1, encoding = nameOf(ENCODINGS, -1) } = own ?? {}
  const { definition_levels_byte_length: definitionBytes = 0, repetition_levels_byte_length: repetitionBytes = 0 } =
    v2 ?? {}
  const rows = v2 ? (v2.num_rows ?? -1) : numValues
  const levelBytes = definitionBytes + repetitionBytes
  const least = Math.min(type, numValues, rows, definitionBytes, repetitionBytes, v2?.num_nulls ?? 0)
  if (least < 0 || rows > numValues || levelBytes > Math.min(bodyBytes, uncompressedBytes)) {
    throw damaged('a page header has impossible sizes')
  }
  checkLimit("A page's size in bytes", Math.max(bodyBytes, uncompressedBytes), MAX_PAGE_BYTES, SMALLER_PAGES)
  checkLimit("A page's number of values", numValues, MAX_PAGE_VALUES, SMALLER_PAGES)
  return {
    kind,
    length: reader.at - at + bodyBytes,
    uncompressedBytes,
    numValues,
    // parquetjs stated the number of values here, so only a smaller number is known to count rows.
    numRows: rows < numValues ? rows : undefined,
    usesDictionary: kind === 'data' && isDictionaryEncoding(encoding),
    type,
    bodyBytes,
    checksum: stated.crc,
    encoding,
    repetitionEncoding: v1?.repetition_level_encoding ?? 'RLE',
    definitionEncoding: v1?.definition_level_encoding ?? 'RLE',
    levelBytes,
    repetitionBytes,
    numNulls: v2?.num_nulls,
    compressed: v2?.is_compressed ?? true,
  }
}
