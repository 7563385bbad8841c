// Writes Avro container files for tests, with no code of the reader's.
import { crc32, deflateRawSync } from 'node:zlib'

const SYNC = Buffer.from('0123456789abcdef')

export function long(value) {
  const bytes = []
  let bits = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt(value) >> 63n))
  for (; bits >= 128n; bits >>= 7n) bytes.push(Number(bits & 127n) | 128)
  return Buffer.from([...bytes, Number(bits)])
}

const sized = (value) => Buffer.concat([long(Buffer.from(value).length), Buffer.from(value)])
const counted = (items) => Buffer.concat([...(items.length > 0 ? [long(items.length), ...items] : []), long(0)])

/** A union takes its null branch, or else the first other one. */
export function encode(type, value) {
  if (Array.isArray(type)) {
    const branch = type.findIndex((one) => (one === 'null') === (value == null))
    return Buffer.concat([long(branch), encode(type[branch], value)])
  }
  switch (type.type ?? type) {
    case 'null':
      return Buffer.alloc(0)
    case 'boolean':
      return Buffer.of(Number(value))
    case 'int':
    case 'long':
      return long(value)
    case 'float':
      return Buffer.from(Float32Array.of(value).buffer)
    case 'double':
      return Buffer.from(Float64Array.of(value).buffer)
    case 'string':
    case 'bytes':
      return sized(value)
    case 'fixed':
      return Buffer.from(value)
    case 'enum':
      return long(type.symbols.indexOf(value))
    case 'array':
      return counted(value.map((item) => encode(type.items, item)))
    case 'map':
      return counted([...value].map(([key, item]) => Buffer.concat([sized(key), encode(type.values, item)])))
    default:
      return Buffer.concat(type.fields.map((field) => encode(field.type, value[field.name])))
  }
}

const littleEndian = (value, length) => Buffer.from(Uint32Array.of(value).buffer, 0, length)

/** Snappy and zstd as one stretch of literals. Their compression is tested with Parquet's pages. */
const CODECS = {
  null: (bytes) => bytes,
  deflate: deflateRawSync,
  snappy: (bytes) =>
    Buffer.concat([
      long(bytes.length % 2 ? -(bytes.length + 1) / 2 : bytes.length / 2),
      Buffer.of(63 << 2),
      littleEndian(bytes.length - 1, 4),
      bytes,
      littleEndian(crc32(bytes), 4).reverse(),
    ]),
  zstandard: (bytes) =>
    Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), littleEndian((bytes.length << 3) | 1, 3), bytes]),
}

/** `blocks` are `[count, stored bytes]`. */
export function container(schema, blocks, { codec = 'null', metadata = {} } = {}) {
  const header = Object.entries({ 'avro.schema': JSON.stringify(schema), 'avro.codec': codec, ...metadata })
  return Buffer.concat([
    Buffer.from('Obj\x01'),
    encode({ type: 'map', values: 'bytes' }, header),
    SYNC,
    ...blocks.flatMap(([count, bytes]) => [long(count), sized(bytes), SYNC]),
  ])
}

export function avroFile(schema, records, { blockRecords = 100, ...options } = {}) {
  const blocks = []
  for (let at = 0; at < records.length; at += blockRecords) {
    const encoded = records.slice(at, at + blockRecords).map((record) => encode(schema, record))
    blocks.push([encoded.length, CODECS[options.codec ?? 'null'](Buffer.concat(encoded))])
  }
  return container(schema, blocks, options)
}

/** `fields` maps names to types. */
export function record(name, fields) {
  return { type: 'record', name, fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })) }
}
