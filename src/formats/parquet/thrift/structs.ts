// The structs of parquet.thrift, with the specification's names and ids. Any field may be missing from a file. One
// that has no reader here is only written.

import { checkLimit, MAX_CHUNK_ENCODINGS, MAX_KEY_VALUES, MAX_ROW_GROUPS, MAX_SCHEMA_FIELDS } from '../limits.ts'
import { ENCODINGS, nameOf } from './enums.ts'
import type { ThriftReader } from './reader.ts'

type Read<T> = (reader: ThriftReader) => T
export type Fields = Record<string, readonly [id: number, read?: Read<unknown>]>
type Parsed<F extends Fields> = { -readonly [Name in keyof F]?: F[Name][1] extends Read<infer T> ? T : never }

/** Gives the function that reads such a struct. The writer takes the ids from its `fields`. */
function struct<const F extends Fields>(fields: F): Read<Parsed<F>> & { fields: F } {
  const byId: { name: string; read: Read<unknown> }[] = []
  for (const [name, [id, read]] of Object.entries(fields)) if (read) byId[id] = { name, read }
  function readStruct(reader: ThriftReader): Parsed<F> {
    const parsed: Record<string, unknown> = {}
    reader.struct((id) => {
      const field = byId[id]
      if (field) parsed[field.name] = field.read(reader)
    })
    return parsed as Parsed<F>
  }
  return Object.assign(readStruct, { fields })
}

function list<T>(read: Read<T>, what = '', limit = Number.POSITIVE_INFINITY, remedy = ''): Read<T[]> {
  const check = (length: number): void => checkLimit(`The number of ${what}`, length, limit, remedy)
  return (reader) => reader.list(() => read(reader), check)
}

/** Also gives the bytes that the value came from. */
function withBytes<T>(read: Read<T>): Read<{ value: T; bytes: Uint8Array }> {
  return (reader) => {
    const start = reader.at
    return { value: read(reader), bytes: reader.bytes.subarray(start, reader.at) }
  }
}

const int: Read<number> = (reader) => reader.int()
/** Dremio put fields of its own at some ids before the format gave them away. */
const intIfAny: Read<number | undefined> = (reader) => (reader.isInt() ? reader.int() : undefined)
const bool: Read<boolean> = (reader) => reader.bool()
const double: Read<number> = (reader) => reader.double()
const binary: Read<Uint8Array> = (reader) => reader.binary()
const string: Read<string> = (reader) => reader.string()
/** fastparquet once wrote whatever it was given, and not only text. */
const anyAsText: Read<string> = (reader) => (reader.isBinary() ? reader.string() : `${intIfAny(reader) ?? ''}`)
const encoding: Read<string> = (reader) => nameOf(ENCODINGS, reader.int())
/** The id of a union's member. */
const member: Read<number> = (reader) => reader.union()
const present: Read<true> = () => true
const perColumn = <T>(read: Read<T>): Read<T[]> =>
  list(read, 'columns', MAX_SCHEMA_FIELDS, 'Split the file by columns.')
const perEncoding = <T>(read: Read<T>): Read<T[]> =>
  list(read, "a chunk's encodings", MAX_CHUNK_ENCODINGS, 'Write the file again.')

export const DecimalType = struct({ scale: [1, int], precision: [2, int] })
/** TimestampType is the same. */
export const TimeType = struct({ isAdjustedToUTC: [1, bool], unit: [2, member] })
export const IntType = struct({ bitWidth: [1, int], isSigned: [2, bool] })
/** GeometryType is the same, without the algorithm. */
export const GeographyType = struct({ crs: [1, string], algorithm: [2, int] })
export const LogicalType = struct({
  STRING: [1, present],
  MAP: [2, present],
  LIST: [3, present],
  ENUM: [4, present],
  DECIMAL: [5, DecimalType],
  DATE: [6, present],
  TIME: [7, TimeType],
  TIMESTAMP: [8, TimeType],
  INTEGER: [10, IntType],
  UNKNOWN: [11, present],
  JSON: [12, present],
  BSON: [13, present],
  UUID: [14, present],
  FLOAT16: [15, present],
  VARIANT: [16, present],
  GEOMETRY: [17, GeographyType],
  GEOGRAPHY: [18, GeographyType],
})
export const SchemaElement = struct({
  type: [1, int],
  type_length: [2, int],
  repetition_type: [3, int],
  name: [4, string],
  num_children: [5, int],
  converted_type: [6, int],
  scale: [7, int],
  precision: [8, int],
  field_id: [9, int],
  logicalType: [10, LogicalType],
})

export const Statistics = struct({
  max: [1, binary],
  min: [2, binary],
  null_count: [3, int],
  max_value: [5, binary],
  min_value: [6, binary],
  is_max_value_exact: [7, bool],
  is_min_value_exact: [8, bool],
  nan_count: [9, intIfAny],
})
export const PageEncodingStats = struct({ page_type: [1, int], encoding: [2, encoding], count: [3, int] })
export const SizeStatistics = struct({ unencoded_byte_array_data_bytes: [1, int] })
export const BoundingBox = struct({ xmin: [1, double], xmax: [2, double], ymin: [3, double], ymax: [4, double] })
export const GeospatialStatistics = struct({ bbox: [1, BoundingBox], geospatial_types: [2] })
export const ColumnMetaData = struct({
  type: [1, int],
  encodings: [2, perEncoding(encoding)],
  path_in_schema: [3],
  codec: [4, int],
  num_values: [5, int],
  total_uncompressed_size: [6, int],
  total_compressed_size: [7, int],
  data_page_offset: [9, int],
  dictionary_page_offset: [11, int],
  statistics: [12, Statistics],
  encoding_stats: [13, perEncoding(PageEncodingStats)],
  bloom_filter_offset: [14, intIfAny],
  bloom_filter_length: [15, intIfAny],
  size_statistics: [16, SizeStatistics],
  geospatial_statistics: [17, GeospatialStatistics],
})
export const ColumnChunk = struct({
  file_path: [1, string],
  file_offset: [2],
  meta_data: [3, ColumnMetaData],
  offset_index_offset: [4, int],
  offset_index_length: [5, int],
  column_index_offset: [6, int],
  column_index_length: [7, int],
  crypto_metadata: [8, present],
  encrypted_column_metadata: [9, present],
})
export const RowGroup = struct({
  /** Where each chunk starts in the footer. It is parsed on first use. */
  columns: [1, perColumn((reader) => reader.skipStruct())],
  total_byte_size: [2],
  num_rows: [3, int],
  sorting_columns: [4],
  file_offset: [5],
  total_compressed_size: [6, int],
})
export const KeyValue = struct({ key: [1, anyAsText], value: [2, anyAsText] })
export const FileMetaData = struct({
  version: [1],
  // The first element is the root, which is no field.
  schema: [2, withBytes(list(SchemaElement, 'fields and their root', MAX_SCHEMA_FIELDS + 1, 'Split it by columns.'))],
  num_rows: [3],
  row_groups: [4, list(RowGroup, 'row groups', MAX_ROW_GROUPS, 'Split the file, or use larger row groups.')],
  key_value_metadata: [
    5,
    withBytes(list(KeyValue, 'metadata keys', MAX_KEY_VALUES, 'Write the file with less metadata.')),
  ],
  created_by: [6, string],
  column_orders: [7, withBytes(perColumn(member))],
})

export const DataPageHeader = struct({
  num_values: [1, int],
  encoding: [2, encoding],
  definition_level_encoding: [3, encoding],
  repetition_level_encoding: [4, encoding],
})
export const DictionaryPageHeader = struct({ num_values: [1, int], encoding: [2, encoding] })
export const DataPageHeaderV2 = struct({
  num_values: [1, int],
  num_nulls: [2, int],
  num_rows: [3, int],
  encoding: [4, encoding],
  definition_levels_byte_length: [5, int],
  repetition_levels_byte_length: [6, int],
  is_compressed: [7, bool],
})
export const PageHeader = struct({
  type: [1, int],
  uncompressed_page_size: [2, int],
  compressed_page_size: [3, int],
  crc: [4, int],
  data_page_header: [5, DataPageHeader],
  dictionary_page_header: [7, DictionaryPageHeader],
  data_page_header_v2: [8, DataPageHeaderV2],
})

export const PageLocation = struct({ offset: [1, int], compressed_page_size: [2, int], first_row_index: [3, int] })
export const OffsetIndex = struct({ page_locations: [1, list(PageLocation)] })
export const ColumnIndex = struct({
  null_pages: [1, list((reader) => reader.boolItem())],
  min_values: [2, list(binary)],
  max_values: [3, list(binary)],
  boundary_order: [4],
  null_counts: [5, list(int)],
  nan_counts: [8],
})
export const BloomFilterHeader = struct({
  numBytes: [1, int],
  algorithm: [2, member],
  hash: [3, member],
  compression: [4, member],
})
