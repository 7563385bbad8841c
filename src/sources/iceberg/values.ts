// Single values in Iceberg's three forms: bytes in bounds, Avro in partitions, and JSON in defaults.

import { columnOf, nullColumn } from '../../arrow/build.ts'
import { concatColumns } from '../../arrow/concat.ts'
import { textParser } from '../../arrow/parse.ts'
import { childFields, isNested, viewOf } from '../../arrow/storage.ts'
import { NANOS_PER_DAY, NANOS_PER_UNIT } from '../../arrow/temporal.ts'
import type { Column, DataType, Field, Scalar } from '../../arrow/types.ts'
import { bigEndianInteger, fromHex } from '../../base/bytes.ts'
import { isRecord } from '../../base/is-record.ts'
import { damaged } from '../tables/errors.ts'

const MAX_DECIMAL_BYTES = 16
const encoder = new TextEncoder()

/** A bound keeps the width of the type that its column had then. Undefined if it is not of this type. */
export function fromBytes(type: DataType, bytes: Uint8Array): Scalar | undefined {
  const { length } = bytes
  switch (type.kind) {
    case 'bool':
      return length === 1 ? bytes[0] !== 0 : undefined
    case 'float':
      if (length === 4) return viewOf(bytes).getFloat32(0, true)
      return length === 8 ? viewOf(bytes).getFloat64(0, true) : undefined
    case 'int':
    case 'date':
    case 'time':
    case 'timestamp':
      if (length === 4) return fromAvro(type, viewOf(bytes).getInt32(0, true))
      return length === 8 ? fromAvro(type, viewOf(bytes).getBigInt64(0, true)) : undefined
    case 'decimal':
      if (length === 0 || length > MAX_DECIMAL_BYTES) return undefined
      return bigEndianInteger(bytes)
    case 'string':
    case 'binary':
    case 'fixedBinary':
      return bytes
    default:
      return undefined
  }
}

/** Undefined if it is not of this type, or of one that was promoted to it. */
export function fromAvro(type: DataType, value: unknown): Scalar | undefined {
  if (value instanceof Uint8Array) {
    // A copy, so that the block behind it can be freed.
    return type.kind === 'fixedBinary' && value.length !== type.size ? undefined : fromBytes(type, value.slice())
  }
  if (typeof value === 'string') {
    return type.kind === 'string' || type.kind === 'fixedBinary' ? fromJson(type, value) : undefined
  }
  if (typeof value === 'boolean') return type.kind === 'bool' ? value : undefined
  if (type.kind === 'float') return typeof value === 'number' ? value : undefined
  if (typeof value !== 'bigint' && !Number.isInteger(value)) return undefined
  const whole = BigInt(value as number | bigint)
  if (type.kind === 'date' || (type.kind === 'int' && type.bits === 32)) return Number(whole)
  // An int in a timestamp's place is a date, from before the column was promoted.
  if (type.kind === 'timestamp' && typeof value === 'number') return (whole * NANOS_PER_DAY) / NANOS_PER_UNIT[type.unit]
  return type.kind === 'int' || type.kind === 'time' || type.kind === 'timestamp' ? whole : undefined
}

/** A field's default as one row. A struct's members take their own defaults. */
export function defaultColumn(field: Field, defaults: ReadonlyMap<number, unknown>, url: string): Column | undefined {
  const misfit = (): Error => damaged(url, `the default of "${field.name}" is not of its type`)
  const findDefault = ({ fieldId }: Field): unknown => defaults.get(fieldId as number)

  function buildRow(type: DataType, json: unknown): Column {
    if (json === undefined || json === null) return nullColumn(type, 1)
    if (!isNested(type)) {
      const value = fromJson(type, json)
      if (value === undefined) throw misfit()
      return columnOf(type, [value])
    }
    const children = childFields(type)
    if (type.kind === 'list') return buildList(buildRows(children[0].type, json))
    if (!isRecord(json)) throw misfit()
    if (type.kind === 'struct') {
      const findMember = (child: Field): unknown =>
        `${child.fieldId}` in json ? json[`${child.fieldId}`] : findDefault(child)
      return { length: 1, children: children.map((child) => buildRow(child.type, findMember(child))) }
    }
    const [key, value] = childFields(children[0].type)
    const [keys, values] = [buildRows(key.type, json.keys), buildRows(value.type, json.values)]
    if (keys.length !== values.length) throw misfit()
    return buildList({ length: keys.length, children: [keys, values] })
  }

  function buildRows(type: DataType, json: unknown): Column {
    if (!Array.isArray(json)) throw misfit()
    const rows = json.map((item) => buildRow(type, item))
    return rows.length === 0 ? nullColumn(type, 0) : concatColumns(type, rows)
  }

  return findDefault(field) === undefined ? undefined : buildRow(field.type, findDefault(field))
}

function buildList(items: Column): Column {
  return { length: 1, offsets: Int32Array.of(0, items.length), children: [items] }
}

function fromJson(type: DataType, json: unknown): Scalar | undefined {
  if (typeof json === 'object') return undefined
  const text = String(json)
  if (type.kind === 'string') return encoder.encode(text)
  if (type.kind !== 'binary' && type.kind !== 'fixedBinary') return textParser(type)?.(text)
  // Bytes are hexadecimal, and so is a UUID but for its dashes.
  const hex = text.replaceAll('-', '')
  if (/[^0-9a-f]/i.test(hex) || hex.length % 2 !== 0) return undefined
  const bytes = fromHex(hex)
  return type.kind === 'binary' || bytes.length === type.size ? bytes : undefined
}
