// Builds Parquet files byte by byte, for the traits that no current writer produces.
import { CODECS, ENCODINGS, PHYSICAL_TYPES } from '../../../src/formats/parquet/thrift/enums.ts'
import { type ThriftStruct, writeThrift, writeVarint } from '../../../src/formats/parquet/thrift/writer.ts'

export type Bytes = Uint8Array | number[]
export type Repetition = 'required' | 'optional' | 'repeated'

export const LIST = { 6: 3 }
export const MAP = { 6: 1 }
export const STRING = { 6: 0 }

export function join(...parts: Bytes[]): Uint8Array {
  return new Uint8Array(Buffer.concat(parts.map((part) => Uint8Array.from(part))))
}

export const int32s = (...values: number[]) => new Uint8Array(Int32Array.from(values).buffer)
export const int64s = (...values: bigint[]) => new Uint8Array(BigInt64Array.from(values).buffer)
export const doubles = (...values: number[]) => new Uint8Array(Float64Array.from(values).buffer)
export const utf8 = (text: string) => new TextEncoder().encode(text)
/** Bytes as the Thrift writer takes them. */
export const binary = (bytes: Bytes) => Buffer.from(bytes).toString('latin1')

export function byteArrays(...values: (string | Bytes)[]): Uint8Array {
  const arrays = values.map((value) => (typeof value === 'string' ? utf8(value) : value))
  return join(...arrays.flatMap((bytes) => [int32s(bytes.length), bytes]))
}

export function varints(...values: number[]): number[] {
  const out: number[] = []
  for (const value of values) writeVarint(out, value)
  return out
}

/** The hybrid encoding of small values, as runs of equal ones. */
export function runs(values: number[]): number[] {
  const out: number[] = []
  for (let start = 0, end = 0; start < values.length; start = end) {
    while (values[end] === values[start]) end++
    out.push(...varints(2 * (end - start)), values[start])
  }
  return out
}

/** The hybrid encoding, as one bit-packed run. */
export function packed(values: number[], width: number): number[] {
  const groups = Math.ceil(values.length / 8)
  const bytes = new Array(groups * width).fill(0)
  for (let bit = 0; bit < values.length * width; bit++) {
    bytes[bit >> 3] |= ((values[Math.floor(bit / width)] >> (bit % width)) & 1) << (bit & 7)
  }
  return [...varints(2 * groups + 1), ...bytes]
}

export const keys = (...values: number[]) => [8, ...runs(values)]

export function leaf(repetition: Repetition, type: string, name: string, more: ThriftStruct = {}): ThriftStruct[] {
  return [{ 1: PHYSICAL_TYPES.indexOf(type), ...element(repetition, name), ...more }]
}

export function group(repetition: Repetition, name: string, more: ThriftStruct, ...children: ThriftStruct[][]) {
  return [{ ...element(repetition, name), 5: children.length, ...more }, ...children.flat()]
}

export function list(name: string, item: ThriftStruct[]): ThriftStruct[] {
  return group('optional', name, LIST, group('repeated', 'list', {}, item))
}

function element(repetition: Repetition, name: string): ThriftStruct {
  return { 3: ['required', 'optional', 'repeated'].indexOf(repetition), 4: name }
}

export interface PageOptions {
  /** Encoded levels. */
  repetition?: Bytes
  definition?: Bytes
  encoding?: string
  compress?(body: Uint8Array): Uint8Array
  /** Makes it a version 2 page. */
  v2?: { rows: number; nulls: number }
  header?: ThriftStruct
}

export interface CraftedPage {
  bytes: Uint8Array
  count: number
}

export function page(count: number, values: Bytes, options: PageOptions = {}): CraftedPage {
  const { repetition, definition, v2, compress = (body) => body } = options
  const encoding = ENCODINGS.indexOf(options.encoding ?? 'PLAIN')
  const levels = [repetition, definition].flatMap((bytes) =>
    !bytes ? [] : v2 ? [bytes] : [int32s(bytes.length), bytes],
  )
  const plain = join(...levels, values)
  const body = v2 ? join(...levels, compress(join(values))) : compress(plain)
  const details: ThriftStruct = v2
    ? {
        1: 3,
        8: { 1: count, 2: v2.nulls, 3: v2.rows, 4: encoding, 5: definition?.length ?? 0, 6: repetition?.length ?? 0 },
      }
    : { 1: 0, 5: { 1: count, 2: encoding, 3: 3, 4: 3 } }
  return { bytes: join(writeThrift({ ...details, 2: plain.length, 3: body.length, ...options.header }), body), count }
}

export function dictionaryPage(count: number, values: Bytes, options: PageOptions = {}): CraftedPage {
  const header = { 1: 2, 5: undefined, 7: { 1: count, 2: 0 }, ...options.header }
  return { bytes: page(count, values, { ...options, header }).bytes, count: 0 }
}

export interface CraftedChunk {
  pages: CraftedPage[]
  codec?: string
  /** Laid over the ColumnMetaData, and over the ColumnChunk. */
  metadata?: ThriftStruct
  chunk?: ThriftStruct
}

export interface FileOptions {
  fields: ThriftStruct[][]
  groups?: { rows: number; chunks: CraftedChunk[] }[]
  footer?: ThriftStruct
}

export function craft({ fields, groups = [], footer }: FileOptions): Uint8Array {
  const schema = group('required', 'root', {}, ...fields)
  const types = schema.map((node) => node[1]).filter((type) => type !== undefined)
  const parts: Bytes[] = [utf8('PAR1')]
  let offset = 4
  const rowGroups = groups.map(({ rows, chunks }) => {
    const columns = chunks.map(({ pages, codec = 'UNCOMPRESSED', metadata, chunk }, i) => {
      const bytes = join(...pages.map((page) => page.bytes))
      const count = pages.reduce((sum, page) => sum + page.count, 0)
      const sizes = { 5: BigInt(count), 6: BigInt(bytes.length), 7: BigInt(bytes.length), 9: BigInt(offset) }
      parts.push(bytes)
      offset += bytes.length
      return { 2: 0n, 3: { 1: types[i], 2: [0], 3: ['c'], 4: CODECS.indexOf(codec), ...sizes, ...metadata }, ...chunk }
    })
    return { 1: columns, 2: 0n, 3: BigInt(rows) }
  })
  const rows = BigInt(groups.reduce((sum, { rows }) => sum + rows, 0))
  const thrift = writeThrift({ 1: 1, 2: schema, 3: rows, 4: rowGroups, 7: types.map(() => ({ 1: {} })), ...footer })
  return join(...parts, thrift, int32s(thrift.length), utf8('PAR1'))
}

/** A file of one leaf and one row group. */
export function oneColumn(field: ThriftStruct[], rows: number, chunk: CraftedChunk, footer?: ThriftStruct): Uint8Array {
  return craft({ fields: [field], groups: [{ rows, chunks: [chunk] }], footer })
}
