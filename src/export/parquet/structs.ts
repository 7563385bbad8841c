// The structs of parquet.thrift that we write, with their fields' names and ids from the specification.

import type { ThriftStruct, ThriftValue } from '../../formats/parquet/thrift/writer.ts'

/** Gives the function that makes such a struct from its named fields. */
function defineStruct<Name extends string>(
  ids: Record<Name, number>,
): (fields: Partial<Record<Name, ThriftValue | undefined>>) => ThriftStruct {
  return (fields) => {
    const struct: ThriftStruct = {}
    for (const name in fields) struct[ids[name]] = encodeText(fields[name])
    return struct
  }
}

const encoder = /* @__PURE__ */ new TextEncoder()

function encodeText<T extends ThriftValue | undefined>(value: T): T | ThriftValue {
  if (typeof value === 'string') return encoder.encode(value)
  return Array.isArray(value) && typeof value[0] === 'string' ? value.map(encodeText) : value
}

export const fileMetaData = defineStruct({
  version: 1,
  schema: 2,
  num_rows: 3,
  row_groups: 4,
  key_value_metadata: 5,
  created_by: 6,
  column_orders: 7,
})
export const keyValue = defineStruct({ key: 1, value: 2 })
export const columnOrder = defineStruct({ TYPE_ORDER: 1 })

export const schemaElement = defineStruct({
  type: 1,
  type_length: 2,
  repetition_type: 3,
  name: 4,
  num_children: 5,
  converted_type: 6,
  scale: 7,
  precision: 8,
  field_id: 9,
  logicalType: 10,
})
export const logicalType = defineStruct({
  STRING: 1,
  MAP: 2,
  LIST: 3,
  DECIMAL: 5,
  DATE: 6,
  TIME: 7,
  TIMESTAMP: 8,
  INTEGER: 10,
  UNKNOWN: 11,
  JSON: 12,
  UUID: 14,
  FLOAT16: 15,
  VARIANT: 16,
  GEOMETRY: 17,
  GEOGRAPHY: 18,
})
export const decimalType = defineStruct({ scale: 1, precision: 2 })
/** TimeType and TimestampType. */
export const temporalType = defineStruct({ isAdjustedToUTC: 1, unit: 2 })
export const timeUnit = defineStruct({ MILLIS: 1, MICROS: 2, NANOS: 3 })
export const intType = defineStruct({ bitWidth: 1, isSigned: 2 })
export const variantType = defineStruct({ specification_version: 1 })
/** GeometryType and GeographyType. */
export const geoType = defineStruct({ crs: 1, algorithm: 2 })

/** The annotations that older readers know. */
export const CONVERTED_TYPES = {
  UTF8: 0,
  MAP: 1,
  LIST: 3,
  DECIMAL: 5,
  DATE: 6,
  TIME_MILLIS: 7,
  TIME_MICROS: 8,
  TIMESTAMP_MILLIS: 9,
  TIMESTAMP_MICROS: 10,
  UINT_8: 11,
  UINT_16: 12,
  UINT_32: 13,
  UINT_64: 14,
  INT_8: 15,
  INT_16: 16,
  JSON: 19,
  INTERVAL: 21,
}

export const rowGroup = defineStruct({
  columns: 1,
  total_byte_size: 2,
  num_rows: 3,
  sorting_columns: 4,
  file_offset: 5,
  total_compressed_size: 6,
})
export const sortingColumn = defineStruct({ column_idx: 1, descending: 2, nulls_first: 3 })
export const columnChunk = defineStruct({
  file_offset: 2,
  meta_data: 3,
  offset_index_offset: 4,
  offset_index_length: 5,
  column_index_offset: 6,
  column_index_length: 7,
})
export const columnMetaData = defineStruct({
  type: 1,
  encodings: 2,
  path_in_schema: 3,
  codec: 4,
  num_values: 5,
  total_uncompressed_size: 6,
  total_compressed_size: 7,
  data_page_offset: 9,
  dictionary_page_offset: 11,
  statistics: 12,
  encoding_stats: 13,
  bloom_filter_offset: 14,
  bloom_filter_length: 15,
  size_statistics: 16,
  geospatial_statistics: 17,
})
export const statistics = defineStruct({
  null_count: 3,
  max_value: 5,
  min_value: 6,
  is_max_value_exact: 7,
  is_min_value_exact: 8,
  nan_count: 9,
})
export const pageEncodingStats = defineStruct({ page_type: 1, encoding: 2, count: 3 })
export const sizeStatistics = defineStruct({ unencoded_byte_array_data_bytes: 1 })
export const geospatialStatistics = defineStruct({ bbox: 1, geospatial_types: 2 })
export const boundingBox = defineStruct({ xmin: 1, xmax: 2, ymin: 3, ymax: 4 })

export const pageHeader = defineStruct({
  type: 1,
  uncompressed_page_size: 2,
  compressed_page_size: 3,
  data_page_header: 5,
  dictionary_page_header: 7,
})
export const dataPageHeader = defineStruct({
  num_values: 1,
  encoding: 2,
  definition_level_encoding: 3,
  repetition_level_encoding: 4,
})
export const dictionaryPageHeader = defineStruct({ num_values: 1, encoding: 2 })

export const columnIndex = defineStruct({
  null_pages: 1,
  min_values: 2,
  max_values: 3,
  boundary_order: 4,
  null_counts: 5,
  nan_counts: 8,
})
export const offsetIndex = defineStruct({ page_locations: 1 })
export const pageLocation = defineStruct({ offset: 1, compressed_page_size: 2, first_row_index: 3 })

export const bloomFilterHeader = defineStruct({ numBytes: 1, algorithm: 2, hash: 3, compression: 4 })
/** The three unions in a bloom filter's header. */
export const bloomFilterKind = defineStruct({ BLOCK: 1, XXHASH: 1, UNCOMPRESSED: 1 })
