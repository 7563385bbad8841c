import * as arrow from 'apache-arrow'
import { ParquetFetchError } from '../base/errors.ts'
import { copyBits, newBitmap } from './bitmap.ts'
import { columnOf, nullColumn } from './build.ts'
import { concatColumns } from './concat.ts'
import { layOut } from './dictionary.ts'
import { applyDictionary, convertWidth } from './foreign.ts'
import { checkOffset } from './limits.ts'
import { bytesOf, byteWidth, childFields, isNested, isVariable, newValues } from './storage.ts'
import type { Batch, Column, DataType, Field, TableSchema, TimeUnit } from './types.ts'

const UNITS: readonly TimeUnit[] = ['s', 'ms', 'us', 'ns']
// Type ids of Arrow's Schema.fbs, for which apache-arrow 17 has no names.
const LARGE_LIST = 21
const BINARY_VIEW = 23
const UTF8_VIEW = 24

/** Large, view and narrow variants become the plain type that holds the same values. Unions are UNSUPPORTED. */
export function fromArrowSchema(schema: arrow.Schema): TableSchema {
  return { fields: schema.fields.map(fromField), metadata: new Map(schema.metadata) }
}

/** Copies, so the result may be transferred. It has the layout of `fromArrowSchema(batch.schema)`. */
export function fromRecordBatch(batch: arrow.RecordBatch): Batch {
  checkRepeatedNames(batch)
  const columns = batch.schema.fields.map((field, i) => fromData(fromField(field), batch.data.children[i]))
  return { length: batch.numRows, columns }
}

/** apache-arrow gives all columns of one name the last one's type, under which the others' bytes would be misread. */
function checkRepeatedNames({ schema: { fields }, data }: arrow.RecordBatch): void {
  const last = new Map(fields.map(({ name }, i) => [name, i]))
  for (const [i, { name, type }] of fields.entries()) {
    if (last.get(name) === i || String(type) === String(data.children[i].type)) continue
    throw new ParquetFetchError('INVALID_QUERY', `Columns of different types share the name '${name}'. Rename one.`)
  }
}

function fromField(field: arrow.Field): Field {
  const source: arrow.DataType = field.type
  const encoded = arrow.DataType.isDictionary(source)
  const type = fromType(encoded ? source.dictionary : source, field.name)
  // apache-arrow reads an empty name from IPC as null.
  const out: Field = { name: field.name ?? '', type, nullable: field.nullable }
  if (field.metadata.size > 0) out.metadata = new Map(field.metadata)
  if (encoded && !isNested(type) && type.kind !== 'null') out.dictionary = { ordered: source.isOrdered }
  return out
}

function fromType(type: arrow.DataType, name: string): DataType {
  const is = arrow.DataType
  const id: number = type.typeId
  if (is.isNull(type)) return { kind: 'null' }
  if (is.isBool(type)) return { kind: 'bool' }
  if (is.isInt(type)) return { kind: 'int', bits: type.bitWidth, signed: type.isSigned }
  if (is.isFloat(type)) return { kind: 'float', bits: (16 << type.precision) as 16 | 32 | 64 }
  if (is.isDecimal(type)) {
    return { kind: 'decimal', bits: type.bitWidth > 128 ? 256 : 128, precision: type.precision, scale: type.scale }
  }
  if (is.isDate(type)) return { kind: 'date' }
  if (is.isTime(type)) return { kind: 'time', unit: UNITS[type.unit] }
  if (is.isTimestamp(type)) {
    return { kind: 'timestamp', unit: UNITS[type.unit], ...(type.timezone ? { zone: type.timezone } : {}) }
  }
  if (is.isDuration(type)) return { kind: 'duration', unit: UNITS[type.unit] }
  if (is.isInterval(type)) return { kind: 'interval' }
  if (is.isUtf8(type) || is.isLargeUtf8(type) || id === UTF8_VIEW) return { kind: 'string' }
  if (is.isBinary(type) || is.isLargeBinary(type) || id === BINARY_VIEW) return { kind: 'binary' }
  if (is.isFixedSizeBinary(type)) return { kind: 'fixedBinary', size: type.byteWidth }
  if (is.isList(type) || id === LARGE_LIST) return { kind: 'list', item: fromField(type.children[0]) }
  if (is.isFixedSizeList(type)) return { kind: 'fixedList', size: type.listSize, item: fromField(type.children[0]) }
  if (is.isMap(type)) return { kind: 'map', entries: fromField(type.children[0]) }
  if (is.isStruct(type)) return { kind: 'struct', fields: type.children.map(fromField) }
  throw new ParquetFetchError('UNSUPPORTED', `Column '${name}' is of type ${type}. Convert it or leave it out.`)
}

// In a sliced Data, `offset` applies to bitmaps alone: the other buffers, and fixed-size children, are already cut.
function fromData(field: Field, data: arrow.Data): Column {
  const { type } = field
  const { length } = data
  if (type.kind === 'null' || length === 0 || data.nullCount === length) {
    return layOut(field, nullColumn(type, length))
  }
  const validity = data.nullCount > 0 ? bitsOf(data.nullBitmap, data) : undefined
  if (data.dictionary) return fromDictionary(field, data, data.dictionary, validity)
  const out = isNested(type) ? fromNested(type, data) : fromFlat(field, data, validity)
  if (validity) out.validity = validity
  return out
}

function bitsOf(bits: Uint8Array, { offset, length }: arrow.Data): Uint8Array {
  const out = newBitmap(length)
  copyBits(bits, offset, out, 0, length)
  return out
}

function offsetsFrom({ valueOffsets, length }: arrow.Data): { offsets: Int32Array; start: number; end: number } {
  const start = Number(valueOffsets[0])
  const end = Number(valueOffsets[length])
  checkOffset(end - start)
  const offsets = new Int32Array(length + 1)
  for (let i = 0; i <= length; i++) offsets[i] = Number(valueOffsets[i]) - start
  return { offsets, start, end }
}

function fromNested(type: DataType, data: arrow.Data): Column {
  const { length } = data
  const fields = childFields(type)
  if (type.kind === 'struct' || type.kind === 'fixedList') {
    const count = type.kind === 'fixedList' ? length * type.size : length
    return { length, children: fields.map((field, i) => fromData(field, data.children[i].slice(0, count))) }
  }
  const { offsets, start, end } = offsetsFrom(data)
  return { length, offsets, children: [fromData(fields[0], data.children[0].slice(start, end - start))] }
}

function fromFlat(field: Field, data: arrow.Data, validity: Uint8Array | undefined): Column {
  const { type } = field
  const { length } = data
  if (type.kind === 'bool') return { length, values: bitsOf(data.values, data) }
  if ([UTF8_VIEW, BINARY_VIEW].includes(data.typeId)) {
    return columnOf(type, viewedBytes(data))
  }
  if (isVariable(type)) {
    const { offsets, start, end } = offsetsFrom(data)
    return { length, offsets, values: bytesOf(data.values).slice(start, end) }
  }
  const values = newValues(type, length)
  const width = data.stride * data.values.BYTES_PER_ELEMENT
  if (width === byteWidth(type)) {
    bytesOf(values).set(bytesOf(data.values).subarray(0, values.byteLength))
    return { length, values }
  }
  return { length, values: convertWidth(field, data.values, width, { length, validity }) }
}

function viewedBytes(data: arrow.Data): (Uint8Array | null)[] {
  // As text, an entry would lose a leading byte order mark.
  const binaryView = Object.create(data.type, { typeId: { value: BINARY_VIEW } })
  const entries = new arrow.Vector([data.clone(binaryView)])
  return Array.from({ length: data.length }, (_, row) => entries.get(row))
}

function fromDictionary(field: Field, data: arrow.Data, vector: arrow.Vector, given: Uint8Array | undefined): Column {
  const { type } = field
  const { length } = data
  const plain = { ...field, dictionary: undefined }
  const entries = concatColumns(
    type,
    vector.data.map((chunk) => fromData(plain, chunk)),
  )
  return applyDictionary(field, entries, { length, validity: given, values: data.values }, 'INVALID_QUERY')
}
