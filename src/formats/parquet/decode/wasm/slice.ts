import type { DataType } from '../../../../arrow/types.ts'
import type { FullPageHeader } from '../../metadata/page-header.ts'
import { ARROW_SCHEMA_KEY } from '../../schema/arrow-hints.ts'
import {
  CODECS,
  DATA_PAGE,
  DATA_PAGE_V2,
  DICTIONARY_PAGE,
  ENCODINGS,
  OPTIONAL,
  PHYSICAL_TYPES,
  REPEATED,
  REQUIRED,
} from '../../thrift/enums.ts'
import * as structs from '../../thrift/structs.ts'
import { defineStruct, type ThriftStruct, writeThrift } from '../../thrift/writer.ts'
import type { Leaf } from '../../types.ts'
import { allPages, countValues, type Pages } from '../pages.ts'
import { dictionarySchema } from './dictionary-schema.ts'

export const MAGIC = [0x50, 0x41, 0x52, 0x31]
const NAME = 'c'
const CONVERTED_UTF8 = 0
const CONVERTED_LIST = 3
const element = defineStruct(structs.SchemaElement)

export type SliceColumn = Pick<Leaf, 'physicalType' | 'typeLength' | 'decodedType' | 'nullable'>

/**
 * A Parquet file of one column around the pages, in parts to lay end to end. Its schema keeps only the levels and
 * the physical type, so the decoder has no annotation to get wrong. It claims a row for each value, the most possible.
 */
export function writeSlice(column: SliceColumn, pages: Pages, keepEncoded: boolean): Uint8Array[] {
  const parts: Uint8Array[] = [new Uint8Array(MAGIC)]
  let pageBytes = 0
  for (const page of allPages(pages)) {
    // Written anew, so that the decoder sees exactly the sizes that were checked.
    const header = writePageHeader(page, page.body.length)
    parts.push(header, page.body)
    pageBytes += header.length + page.body.length
  }
  const start = BigInt(MAGIC.length)
  const size = BigInt(pageBytes)
  const values = BigInt(countValues(pages.data))
  const chunk = defineStruct(structs.ColumnMetaData)({
    type: physicalTypeId(column),
    encodings: [0],
    path_in_schema: [NAME],
    codec: CODECS.indexOf(pages.codec),
    num_values: values,
    total_uncompressed_size: size,
    total_compressed_size: size,
    data_page_offset: start,
  })
  const columns = [defineStruct(structs.ColumnChunk)({ file_offset: start, meta_data: chunk })]
  const hint = keepEncoded && dictionarySchema(NAME, column.decodedType, column.nullable)
  const footer = writeThrift(
    defineStruct(structs.FileMetaData)({
      version: 1,
      schema: [
        element({ name: 'slice', num_children: 1 }),
        ...schemaElements(column, column.decodedType, column.nullable),
      ],
      num_rows: values,
      row_groups: [defineStruct(structs.RowGroup)({ columns, total_byte_size: size, num_rows: values })],
      key_value_metadata: hint ? [defineStruct(structs.KeyValue)({ key: ARROW_SCHEMA_KEY, value: hint })] : undefined,
    }),
  )
  const end = new Uint8Array([0, 0, 0, 0, ...MAGIC])
  new DataView(end.buffer).setUint32(0, footer.length, true)
  parts.push(footer, end)
  return parts
}

/** The inverse of `parsePageHeader`, for a body of `bodyBytes`. It has no checksum and no statistics. */
function writePageHeader(header: FullPageHeader, bodyBytes: number): Uint8Array {
  const { type, numValues, levelBytes, repetitionBytes } = header
  const common = { num_values: numValues, encoding: ENCODINGS.indexOf(header.encoding) }
  const v1 = defineStruct(structs.DataPageHeader)({
    ...common,
    definition_level_encoding: ENCODINGS.indexOf(header.definitionEncoding),
    repetition_level_encoding: ENCODINGS.indexOf(header.repetitionEncoding),
  })
  const v2 = defineStruct(structs.DataPageHeaderV2)({
    ...common,
    num_nulls: header.numNulls,
    num_rows: header.numRows ?? numValues,
    definition_levels_byte_length: levelBytes - repetitionBytes,
    repetition_levels_byte_length: repetitionBytes,
    is_compressed: header.compressed,
  })
  return writeThrift(
    defineStruct(structs.PageHeader)({
      type,
      uncompressed_page_size: header.uncompressedBytes,
      compressed_page_size: bodyBytes,
      data_page_header: type === DATA_PAGE ? v1 : undefined,
      dictionary_page_header: type === DICTIONARY_PAGE ? defineStruct(structs.DictionaryPageHeader)(common) : undefined,
      data_page_header_v2: type === DATA_PAGE_V2 ? v2 : undefined,
    }),
  )
}

function schemaElements(column: SliceColumn, type: DataType, nullable: boolean): ThriftStruct[] {
  const own = { repetition_type: nullable ? OPTIONAL : REQUIRED, name: NAME }
  if (type.kind === 'struct') {
    return [
      element({ ...own, num_children: 1 }),
      ...schemaElements(column, type.fields[0].type, type.fields[0].nullable),
    ]
  }
  if (type.kind === 'list') {
    const list = element({ ...own, num_children: 1, converted_type: CONVERTED_LIST })
    const repeated = element({ repetition_type: REPEATED, name: 'list', num_children: 1 })
    return [list, repeated, ...schemaElements(column, type.item.type, type.item.nullable)]
  }
  // With this the decoder checks that the text is UTF-8, as Arrow demands.
  const converted_type = type.kind === 'string' ? CONVERTED_UTF8 : undefined
  return [
    element({ ...own, type: physicalTypeId(column), type_length: column.typeLength || undefined, converted_type }),
  ]
}

/** The decoder would overflow an INT96, so it gets twelve plain bytes. */
function physicalTypeId({ physicalType }: SliceColumn): number {
  return PHYSICAL_TYPES.indexOf(physicalType === 'INT96' ? 'FIXED_LEN_BYTE_ARRAY' : physicalType)
}
