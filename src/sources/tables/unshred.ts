// A shredded variant keeps parts of its value in `typed_value`, as ordinary Parquet, and each file may choose other
// parts. A table's column has one type, so they are put back into the binary encoding (VariantShredding.md).

import { isValid } from '../../arrow/bitmap.ts'
import { columnOf } from '../../arrow/build.ts'
import { compareBytes, scalarAt } from '../../arrow/scalar.ts'
import { byteWidth, childFields, childOf, isUuid, offsetsOf } from '../../arrow/storage.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Field } from '../../arrow/types.ts'
import { joinBytes } from '../../base/bytes.ts'
import { ParquetFetchError } from '../../base/errors.ts'

/** The encoded value of a row. Null: it is missing. `keys` are the names in the row's metadata. */
type Encoder = (row: number, keys: Uint8Array[]) => Uint8Array | null

/** An object's fields by their place in `keys`, and where each starts in `data`. */
interface Members {
  fields: { id: number; offset: number }[]
  data: Uint8Array
}

const BINARY: DataType = { kind: 'binary' }
const NULL = Uint8Array.of(0)
const OBJECT = 2
const ARRAY = 3

/** The column as a struct of `metadata` and `value`. */
export function unshred(column: Column, stored: DataType): Column {
  const { length, validity } = column
  const readMetadata = bytesReader(stored, column, 'metadata')
  const encode = groupEncoder(stored, column)
  const metadata = Array.from({ length }, (_, row) => (isValid(column, row) ? readMetadata(row) : null))
  let last: Uint8Array | undefined
  let keys: Uint8Array[] = []
  const values = metadata.map((bytes, row) => {
    if (!bytes) return null
    if (!last || compareBytes(last, bytes) !== 0) [last, keys] = [bytes, readKeys(bytes)]
    return encode(row, keys) ?? NULL
  })
  return { length, validity, children: [columnOf(BINARY, metadata), columnOf(BINARY, values)] }
}

function bytesReader(group: DataType, column: Column, name: string): (row: number) => Uint8Array | null {
  const at = childFields(group).findIndex((field) => field.name === name && field.type.kind === 'binary')
  return (row) => (at < 0 ? null : (scalarAt(BINARY, childOf(column, at), row) as Uint8Array | null))
}

/** For a group of `value` and `typed_value`. */
function groupEncoder(group: DataType, column: Column): Encoder {
  const readValue = bytesReader(group, column, 'value')
  const at = childFields(group).findIndex(({ name }) => name === 'typed_value')
  const encodeTyped = at < 0 ? undefined : typedEncoder(childFields(group)[at], childOf(column, at), readValue)
  return (row, keys) => {
    if (!isValid(column, row)) return null
    return encodeTyped && isValid(childOf(column, at), row) ? encodeTyped(row, keys) : readValue(row)
  }
}

/** `readRest` gives the fields of an object that were not shredded. */
function typedEncoder(field: Field, column: Column, readRest: (row: number) => Uint8Array | null): Encoder {
  const { type } = field
  const children = childFields(type).map((child, at) => groupEncoder(child.type, childOf(column, at)))
  if (type.kind === 'list') {
    const offsets = offsetsOf(column)
    return (row, keys) => {
      const length = offsets[row + 1] - offsets[row]
      return encodeArray(Array.from({ length }, (_, at) => children[0](offsets[row] + at, keys) ?? NULL))
    }
  }
  if (type.kind !== 'struct') return primitiveEncoder(field, column)
  const names = type.fields.map(({ name }) => new TextEncoder().encode(name))
  let known: Uint8Array[] | undefined
  let ids: number[] = []
  return (row, keys) => {
    if (keys !== known) [known, ids] = [keys, names.map((name) => keys.findIndex((key) => !compareBytes(key, name)))]
    const rest = readObject(readRest(row))
    const fields = rest.fields.filter(({ id }) => !ids.includes(id))
    const parts = [rest.data]
    let offset = rest.data.length
    for (const [at, id] of ids.entries()) {
      const value = children[at](row, keys)
      if (!value) continue
      fields.push({ id, offset })
      parts.push(value)
      offset += value.length
    }
    if (fields.some(({ id }) => !keys[id])) throw damagedVariant('a key is not in its metadata')
    fields.sort((a, b) => compareBytes(keys[a.id], keys[b.id]))
    const size = widthFor(Math.max(offset, keys.length))
    const numbers = [...fields.map(({ id }) => id), ...fields.map((member) => member.offset), offset]
    return encodeContainer(OBJECT | ((size - 1) << 4), fields.length, numbers, size, parts)
  }
}

function encodeArray(items: Uint8Array[]): Uint8Array {
  let end = 0
  const offsets = [0, ...items.map(({ length }) => (end += length))]
  return encodeContainer(ARRAY, items.length, offsets, widthFor(end), items)
}

/** A header, the count, the ids and offsets in `size` bytes each, and the values. */
function encodeContainer(
  kind: number,
  count: number,
  numbers: number[],
  size: number,
  parts: Uint8Array[],
): Uint8Array {
  const isLarge = count > 255
  const header = [kind | ((size - 1) << 2) | (isLarge ? (kind === ARRAY ? 0x10 : 0x40) : 0)]
  pushUnsigned(header, count, isLarge ? 4 : 1)
  for (const number of numbers) pushUnsigned(header, number, size)
  return joinBytes([Uint8Array.from(header), ...parts])
}

function primitiveEncoder(field: Field, column: Column): Encoder {
  const { type } = field
  const id = primitiveId(field)
  return (row) => {
    const value = scalarAt(type, column, row)
    if (type.kind === 'bool') return Uint8Array.of((value ? 1 : 2) << 2)
    const header = type.kind === 'decimal' ? [id << 2, type.scale] : [id << 2]
    if (value instanceof Uint8Array) {
      if (type.kind !== 'fixedBinary') pushUnsigned(header, value.length, 4)
      return joinBytes([Uint8Array.from(header), value])
    }
    if (type.kind === 'float') {
      const number = (type.bits === 32 ? Float32Array : Float64Array).of(value as number)
      return Uint8Array.of(...header, ...new Uint8Array(number.buffer))
    }
    let rest = BigInt(value as bigint)
    for (let left = type.kind === 'decimal' ? 2 ** (id - 6) : byteWidth(type); left > 0; left--, rest >>= 8n) {
      header.push(Number(rest & 0xffn))
    }
    return Uint8Array.from(header)
  }
}

/** From the table of primitive types in VariantEncoding.md. */
function primitiveId(field: Field): number {
  const { type } = field
  if (type.kind === 'bool') return 1
  if (type.kind === 'int' && type.signed) return Math.log2(type.bits)
  if (type.kind === 'float' && type.bits >= 32) return type.bits === 64 ? 7 : 14
  if (type.kind === 'decimal' && type.precision <= 38) return type.precision <= 9 ? 8 : type.precision <= 18 ? 9 : 10
  if (type.kind === 'date') return 11
  if (type.kind === 'timestamp' && type.unit === 'us') return type.zone ? 12 : 13
  if (type.kind === 'timestamp' && type.unit === 'ns') return type.zone ? 18 : 19
  if (type.kind === 'binary' || type.kind === 'string') return type.kind === 'binary' ? 15 : 16
  if (type.kind === 'time' && type.unit === 'us') return 17
  if (isUuid(field)) return 20
  throw damagedVariant(`it is shredded as ${typeName(type)}, which no variant holds`)
}

function readObject(bytes: Uint8Array | null): Members {
  if (!bytes) return { fields: [], data: new Uint8Array() }
  const header = readUnsigned(bytes, 0, 1)
  if ((header & 3) !== OBJECT) throw damagedVariant('it is stored twice')
  const [offsetSize, idSize, countSize] = [((header >> 2) & 3) + 1, ((header >> 4) & 3) + 1, header & 0x40 ? 4 : 1]
  const count = readUnsigned(bytes, 1, countSize)
  const offsets = 1 + countSize + count * idSize
  const start = offsets + (count + 1) * offsetSize
  const data = bytes.subarray(start, start + readUnsigned(bytes, start - offsetSize, offsetSize))
  const fields = Array.from({ length: count }, (_, at) => ({
    id: readUnsigned(bytes, 1 + countSize + at * idSize, idSize),
    offset: readUnsigned(bytes, offsets + at * offsetSize, offsetSize),
  }))
  return { fields, data }
}

function readKeys(metadata: Uint8Array): Uint8Array[] {
  const size = (readUnsigned(metadata, 0, 1) >> 6) + 1
  const count = readUnsigned(metadata, 1, size)
  const start = (at: number): number => 1 + size * (count + 2) + readUnsigned(metadata, 1 + size * (at + 1), size)
  if (count > 0 && start(count) > metadata.length) throw damagedVariant('it is cut off')
  return Array.from({ length: count }, (_, at) => metadata.subarray(start(at), start(at + 1)))
}

function readUnsigned(bytes: Uint8Array, at: number, size: number): number {
  if (at + size > bytes.length) throw damagedVariant('it is cut off')
  return bytes.subarray(at, at + size).reduceRight((value, byte) => value * 256 + byte, 0)
}

function pushUnsigned(bytes: number[], value: number, size: number): void {
  for (let at = 0; at < size; at++) bytes.push((value >>> (8 * at)) & 0xff)
}

function widthFor(largest: number): number {
  return largest < 1 << 8 ? 1 : largest < 1 << 16 ? 2 : 4
}

function damagedVariant(fault: string): ParquetFetchError {
  return new ParquetFetchError(
    'INVALID_FILE',
    `it has a damaged VARIANT: ${fault}. Leave that column out of \`columns\`.`,
  )
}
