// The schema of an Arrow file, and how each field is laid out in a record batch. Slots are those of Schema.fbs.

import { byteWidth, isNested } from '../../arrow/storage.ts'
import type { DataType, Field, TableSchema } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { readMetadata, readUnit, timestampType } from '../parquet/schema/arrow-hints.ts'
import type { FlatTable } from '../parquet/schema/flatbuffer.ts'
import { uniqueNames } from '../text/names.ts'
import { damaged, MAX_DEPTH } from './limits.ts'

/** The members of the `Type` union, in its order. */
const TYPES = [
  ...['NONE', 'Null', 'Int', 'FloatingPoint', 'Binary', 'Utf8', 'Bool', 'Decimal', 'Date', 'Time', 'Timestamp'],
  ...['Interval', 'List', 'Struct', 'Union', 'FixedSizeBinary', 'FixedSizeList', 'Map', 'Duration', 'LargeBinary'],
  ...['LargeUtf8', 'LargeList', 'RunEndEncoded', 'BinaryView', 'Utf8View', 'ListView', 'LargeListView'],
]

/** A field as it is stored. */
export interface StoredField {
  field: Field
  /** The bytes of each value, offset or view. */
  width: number
  /** Its buffers in a batch, without a view's data buffers. */
  bufferCount: number
  isView: boolean
  /** The name of a type that is not read. The other columns of its file still are. */
  unsupported?: string
  children: StoredField[]
  /** A batch then holds only indices, of this type. */
  dictionary?: { id: number; indexType: DataType; entries: StoredField }
}

export interface StoredSchema {
  schema: TableSchema
  columns: StoredField[]
}

/** Schema: 0 endianness, 1 fields, 2 custom_metadata. */
export function readSchema(table: FlatTable | undefined): StoredSchema {
  if (!table) throw damaged('it has no schema')
  if (table.int16(0, 0) !== 0)
    throw new ParquetFetchError('UNSUPPORTED', 'The file is big-endian. Write it on another machine.')
  const columns = readFields(table.tables(1), 0)
  // Another file of the same scan may lack any column.
  const fields = columns.map(({ field }) => ({ ...field, nullable: true }))
  return { schema: { fields, metadata: new Map(readMetadata(table, 2)) }, columns }
}

function readFields(tables: FlatTable[], depth: number): StoredField[] {
  if (depth > MAX_DEPTH)
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `The schema is nested more than ${MAX_DEPTH} levels deep. Flatten it.`,
    )
  const names = uniqueNames(tables.map((table) => table.string(0) ?? ''))
  return tables.map((table, at) => readField(table, names[at], depth))
}

/** Field: 0 name, 1 nullable, 2 and 3 type, 4 dictionary, 5 children, 6 custom_metadata. */
function readField(table: FlatTable, name: string, depth: number): StoredField {
  const [typeName, details, encoding] = [TYPES[table.uint8(2)], table.table(3), table.table(4)]
  if (!details) throw damaged(`the field "${name}" has no type`)
  const children = readFields(table.tables(5), depth + 1)
  const { type, ...layout } = readType(
    typeName,
    details,
    children.map(({ field }) => field),
  )
  const metadata = new Map(readMetadata(table, 6))
  const field: Field = { name, type, nullable: table.uint8(1) !== 0, ...(metadata.size > 0 && { metadata }) }
  const plain = { field, width: byteWidth(type), bufferCount: 2, isView: false, children, ...layout }
  if (!encoding) return plain

  // DictionaryEncoding: 0 id, 1 indexType, 2 isOrdered.
  const index = encoding.table(1)
  const indexType: DataType = index ? readInt(index) : { kind: 'int', bits: 32, signed: true }
  const staysEncoded = !isNested(type) && type.kind !== 'null'
  return {
    field: staysEncoded ? { ...field, dictionary: { ordered: encoding.uint8(2) !== 0 } } : field,
    width: byteWidth(indexType),
    bufferCount: 2,
    isView: false,
    children: [],
    dictionary: { id: encoding.int64(0), indexType, entries: plain },
  }
}

type Layout = { type: DataType } & Partial<Pick<StoredField, 'width' | 'bufferCount' | 'isView' | 'unsupported'>>

function readType(name: string | undefined, details: FlatTable, children: Field[]): Layout {
  const offsetWidth = name?.startsWith('Large') ? 8 : 4
  const bytesType: DataType = { kind: name?.includes('Utf8') ? 'string' : 'binary' }
  switch (name) {
    case 'Null':
      return { type: { kind: 'null' }, bufferCount: 0 }
    case 'Bool':
      return { type: { kind: 'bool' } }
    case 'Int':
      return { type: readInt(details) }
    case 'FloatingPoint':
      return { type: { kind: 'float', bits: checkAmong(16 << details.int16(0, 0), [16, 32, 64]) } }
    case 'Decimal': {
      const [precision, scale, bits] = [
        details.int32(0),
        details.int32(1),
        checkAmong(details.int32(2) || 128, [32, 64, 128, 256]),
      ]
      if (precision < 1 || precision > 76 || Math.abs(scale) > 76) throw damaged('a decimal has too many digits')
      return { type: { kind: 'decimal', bits: bits === 256 ? 256 : 128, precision, scale }, width: bits / 8 }
    }
    case 'Date':
      return { type: { kind: 'date' }, width: details.int16(0, 1) === 0 ? 4 : 8 }
    case 'Time':
      return { type: { kind: 'time', unit: readUnit(details, 1) } }
    case 'Duration':
      return { type: { kind: 'duration', unit: readUnit(details, 1) } }
    case 'Timestamp':
      return { type: timestampType(readUnit(details, 0), details.string(1)) }
    case 'Interval':
      return { type: { kind: 'interval' }, width: checkAmong(4 << details.int16(0, 0), [4, 8, 16]) }
    case 'FixedSizeBinary':
      return { type: { kind: 'fixedBinary', size: readSize(details) } }
    case 'Binary':
    case 'Utf8':
    case 'LargeBinary':
    case 'LargeUtf8':
      return { type: bytesType, width: offsetWidth, bufferCount: 3 }
    case 'BinaryView':
    case 'Utf8View':
      return { type: bytesType, width: 16, isView: true }
    case 'List':
    case 'LargeList':
      return { type: { kind: 'list', item: takeOnly(children) }, width: offsetWidth }
    case 'FixedSizeList':
      return { type: { kind: 'fixedList', size: readSize(details), item: takeOnly(children) }, bufferCount: 1 }
    case 'Map': {
      const entries = takeOnly(children)
      if (entries.type.kind !== 'struct' || entries.type.fields.length !== 2) throw damaged('a map has no pairs')
      return { type: { kind: 'map', entries }, width: 4 }
    }
    case 'Struct':
      return { type: { kind: 'struct', fields: children }, bufferCount: 1 }
    case 'Union':
      return { type: bytesType, unsupported: name, bufferCount: details.int16(0, 0) === 0 ? 1 : 2 }
    case 'RunEndEncoded':
      return { type: bytesType, unsupported: name, bufferCount: 0 }
    case 'ListView':
    case 'LargeListView':
      return { type: bytesType, unsupported: name, bufferCount: 3 }
    default:
      throw new ParquetFetchError(
        'UNSUPPORTED',
        'The file has a type that is newer than this library. Cast that column when you write it.',
      )
  }
}

/** Polars has 128-bit integers, which Arrow lacks. */
function readInt(details: FlatTable): DataType {
  const [bits, signed] = [details.int32(0), details.uint8(1) !== 0]
  if (bits === 128 && signed) return { kind: 'decimal', bits: 128, precision: 38, scale: 0 }
  return { kind: 'int', bits: checkAmong(bits, [8, 16, 32, 64]), signed }
}

function readSize(details: FlatTable): number {
  if (details.int32(0) < 0) throw damaged('a fixed size is negative')
  return details.int32(0)
}

function checkAmong<const Allowed extends number>(value: number, allowed: Allowed[]): Allowed {
  if (!allowed.includes(value as Allowed)) throw damaged('a type has a width that does not exist')
  return value as Allowed
}

function takeOnly(children: Field[]): Field {
  if (children.length !== 1) throw damaged('a list has not one kind of item')
  return children[0]
}
