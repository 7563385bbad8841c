// Makes the structs of parquet.thrift from their named fields.

import * as structs from '../../formats/parquet/thrift/structs.ts'
import { defineStruct } from '../../formats/parquet/thrift/writer.ts'

export const fileMetaData = defineStruct(structs.FileMetaData)
export const keyValue = defineStruct(structs.KeyValue)
export const schemaElement = defineStruct(structs.SchemaElement)
export const logicalType = defineStruct(structs.LogicalType)
export const decimalType = defineStruct(structs.DecimalType)
export const temporalType = defineStruct(structs.TimeType)
export const intType = defineStruct(structs.IntType)
export const geoType = defineStruct(structs.GeographyType)
export const rowGroup = defineStruct(structs.RowGroup)
export const columnChunk = defineStruct(structs.ColumnChunk)
export const columnMetaData = defineStruct(structs.ColumnMetaData)
export const statistics = defineStruct(structs.Statistics)
export const pageEncodingStats = defineStruct(structs.PageEncodingStats)
export const sizeStatistics = defineStruct(structs.SizeStatistics)
export const geospatialStatistics = defineStruct(structs.GeospatialStatistics)
export const boundingBox = defineStruct(structs.BoundingBox)
export const pageHeader = defineStruct(structs.PageHeader)
export const dataPageHeader = defineStruct(structs.DataPageHeader)
export const dictionaryPageHeader = defineStruct(structs.DictionaryPageHeader)
export const columnIndex = defineStruct(structs.ColumnIndex)
export const offsetIndex = defineStruct(structs.OffsetIndex)
export const pageLocation = defineStruct(structs.PageLocation)
export const bloomFilterHeader = defineStruct(structs.BloomFilterHeader)

// The reader has no table for these.
export const columnOrder = defineStruct({ fields: { TYPE_ORDER: [1] } })
export const timeUnit = defineStruct({ fields: { MILLIS: [1], MICROS: [2], NANOS: [3] } })
export const variantType = defineStruct({ fields: { specification_version: [1] } })
export const sortingColumn = defineStruct({ fields: { column_idx: [1], descending: [2], nulls_first: [3] } })
/** The three unions in a bloom filter's header. */
export const bloomFilterKind = defineStruct({ fields: { BLOCK: [1], XXHASH: [1], UNCOMPRESSED: [1] } })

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
