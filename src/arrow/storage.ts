import { allocate } from '../base/free.ts'
import { newBitmap } from './bitmap.ts'
import type { Column, DataType, Field, Keys, Values } from './types.ts'

export function childFields(type: DataType): Field[] {
  if (type.kind === 'struct') return type.fields
  if (type.kind === 'map') return [type.entries]
  return type.kind === 'list' || type.kind === 'fixedList' ? [type.item] : []
}

/** The inverse of `childFields`. */
export function withChildren(type: DataType, fields: Field[]): DataType {
  if (type.kind === 'struct') return { ...type, fields }
  if (type.kind === 'map') return { ...type, entries: fields[0] }
  return type.kind === 'list' || type.kind === 'fixedList' ? { ...type, item: fields[0] } : type
}

export function isNested({ kind }: DataType): boolean {
  return kind === 'struct' || kind === 'map' || kind === 'list' || kind === 'fixedList'
}

export function isVariable({ kind }: DataType): boolean {
  return kind === 'string' || kind === 'binary'
}

export function isBytes({ kind }: DataType): boolean {
  return kind === 'string' || kind === 'binary' || kind === 'fixedBinary'
}

export function isUuid({ type, metadata }: Field): boolean {
  return type.kind === 'fixedBinary' && type.size === 16 && metadata?.get('ARROW:extension:name') === 'arrow.uuid'
}

export function isVariant({ type, metadata }: Field): boolean {
  const hasMetadata = childFields(type).some((field) => field.name === 'metadata' && field.type.kind === 'binary')
  return type.kind === 'struct' && hasMetadata && metadata?.get('ARROW:extension:name') === 'arrow.parquet.variant'
}

/** The field without a dictionary at any depth. */
export function plainField(field: Field): Field {
  return { ...field, type: withChildren(field.type, childFields(field.type).map(plainField)), dictionary: undefined }
}

export function offsetsOf(column: Column): Int32Array {
  return column.offsets as Int32Array
}

/** The offsets of so many values of one size. */
export function evenOffsets(length: number, step: number): Int32Array {
  const offsets = new Int32Array(length + 1)
  for (let row = 1; row <= length; row++) offsets[row] = row * step
  return offsets
}

export function dictionaryKeys(column: Column): Keys {
  return column.values as Keys
}

/** Zeroed keys of the narrowest width that can name so many entries. */
export function newKeys(entries: number, length: number): Keys {
  return new (keyArray(entries))(length)
}

export function keyArray(entries: number): typeof Uint8Array | typeof Uint16Array | typeof Int32Array {
  return entries <= 2 ** 8 ? Uint8Array : entries <= 2 ** 16 ? Uint16Array : Int32Array
}

export function childOf(column: Column, index = 0): Column {
  return (column.children as Column[])[index]
}

/** Bytes a value; 0 for bool and for types of no fixed width. */
export function byteWidth(type: DataType): number {
  switch (type.kind) {
    case 'int':
    case 'float':
    case 'decimal':
      return type.bits / 8
    case 'date':
      return 4
    case 'time':
      return type.unit === 's' || type.unit === 'ms' ? 4 : 8
    case 'timestamp':
    case 'duration':
      return 8
    case 'interval':
      return 16
    case 'fixedBinary':
      return type.size
    default:
      return 0
  }
}

/** Zeroed `values` for a flat type; empty for strings and binaries. */
export function newValues(type: DataType, length: number): Values {
  return type.kind === 'bool'
    ? newBitmap(length)
    : valuesOver(type, allocate(Uint8Array, byteWidth(type) * length).buffer)
}

/** A buffer as the `values` of a flat type other than bool. */
export function valuesOver(type: DataType, buffer: ArrayBuffer): Values {
  const width = byteWidth(type)
  switch (type.kind) {
    case 'string':
    case 'binary':
    case 'fixedBinary':
      return new Uint8Array(buffer)
    case 'decimal':
      return new Uint32Array(buffer)
    case 'float':
      return width === 8 ? new Float64Array(buffer) : width === 4 ? new Float32Array(buffer) : new Uint16Array(buffer)
    case 'int':
      if (width === 1) return type.signed ? new Int8Array(buffer) : new Uint8Array(buffer)
      if (width === 2) return type.signed ? new Int16Array(buffer) : new Uint16Array(buffer)
      if (!type.signed) return width === 4 ? new Uint32Array(buffer) : new BigUint64Array(buffer)
  }
  return width === 8 ? new BigInt64Array(buffer) : new Int32Array(buffer)
}

export function bytesOf(values: Values): Uint8Array {
  return new Uint8Array(values.buffer, values.byteOffset, values.byteLength)
}

/** `values` must start at a multiple of four bytes. */
export function wordsOf(values: Values): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, values.byteLength >>> 2)
}

export function viewOf(values: Values): DataView {
  return new DataView(values.buffer, values.byteOffset, values.byteLength)
}

/** Whether the user gets this field as an Arrow dictionary. */
export function isEncodedField({ type, dictionary }: Field): boolean {
  return dictionary !== undefined && type.kind !== 'null' && !isNested(type)
}

/** The bytes that a row takes even when it is null. */
export function fixedRowBytes(type: DataType): number {
  if (type.kind === 'fixedList') return type.size * fixedRowBytes(type.item.type)
  if (type.kind === 'struct') return type.fields.reduce((bytes, field) => bytes + fixedRowBytes(field.type), 0)
  if (type.kind === 'null' || type.kind === 'bool') return 1 / 8
  return isNested(type) || isVariable(type) ? 4 : byteWidth(type)
}
