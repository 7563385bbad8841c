import { BINARY, BYTE, DOUBLE, FALSE, I32, I64, LIST, STRUCT, TRUE } from './reader.ts'
import type { Fields } from './structs.ts'

/**
 * A number is an i32, a bigint an i64, and a string has one character for each byte. An i8 or a double is a typed array
 * with that one value.
 */
export type ThriftValue =
  number | bigint | boolean | string | ThriftBytes | ThriftValue[] | ThriftStruct | EncodedStruct
type ThriftBytes = Uint8Array | Int8Array | Float64Array

/** Values by field id. Undefined ones are left out. */
export interface ThriftStruct {
  [id: number]: ThriftValue | undefined
}

/** A struct that is written ahead of the one around it, since its bytes take far less memory than its fields. */
export class EncodedStruct {
  readonly bytes: Uint8Array

  constructor(struct: ThriftStruct) {
    this.bytes = writeThrift(struct)
  }
}

/** Gives the function that makes a struct from its named fields, with its strings in UTF-8. */
export function defineStruct<F extends Fields>({
  fields,
}: {
  fields: F
}): (values: { [Name in keyof F]?: ThriftValue }) => ThriftStruct {
  return (values) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [fields[name][0], encodeText(value)]))
}

function encodeText<T extends ThriftValue | undefined>(value: T): T | ThriftValue {
  if (typeof value === 'string') return new TextEncoder().encode(value)
  return Array.isArray(value) && typeof value[0] === 'string' ? value.map(encodeText) : value
}

/** Writes Thrift's compact protocol. */
export function writeThrift(struct: ThriftStruct): Uint8Array {
  const out: number[] = []
  writeStruct(out, struct)
  return new Uint8Array(out)
}

export function writeVarint(out: number[], value: number): void {
  let rest = value
  for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) out.push((rest % 0x80) | 0x80)
  out.push(rest)
}

function writeStruct(out: number[], struct: ThriftStruct): void {
  let previous = 0
  // Integer keys come in ascending order.
  for (const key of Object.keys(struct)) {
    const id = Number(key)
    const value = struct[id]
    if (value === undefined) continue
    if (id - previous <= 15) out.push(((id - previous) << 4) | typeOf(value))
    else {
      out.push(typeOf(value))
      writeValue(out, id)
    }
    if (typeof value !== 'boolean') writeValue(out, value)
    previous = id
  }
  out.push(0)
}

function writeValue(out: number[], value: ThriftValue): void {
  if (typeof value === 'number' || typeof value === 'bigint') {
    writeVarint(out, value < 0 ? -2 * Number(value) - 1 : 2 * Number(value))
  } else if (typeof value === 'boolean') {
    out.push(typeOf(value))
  } else if (typeof value === 'string') {
    writeVarint(out, value.length)
    for (let i = 0; i < value.length; i++) out.push(value.charCodeAt(i))
  } else if (value instanceof EncodedStruct || ArrayBuffer.isView(value)) {
    const { buffer, byteOffset, byteLength } = value instanceof EncodedStruct ? value.bytes : value
    if (value instanceof Uint8Array) writeVarint(out, byteLength)
    for (const byte of new Uint8Array(buffer, byteOffset, byteLength)) out.push(byte)
  } else if (Array.isArray(value)) {
    out.push((Math.min(value.length, 15) << 4) | (value[0] === false ? TRUE : typeOf(value[0] ?? {})))
    if (value.length >= 15) writeVarint(out, value.length)
    for (const item of value) writeValue(out, item)
  } else {
    writeStruct(out, value)
  }
}

function typeOf(value: ThriftValue): number {
  if (typeof value === 'number') return I32
  if (typeof value === 'bigint') return I64
  if (typeof value === 'boolean') return value ? TRUE : FALSE
  if (typeof value === 'string' || value instanceof Uint8Array) return BINARY
  if (ArrayBuffer.isView(value)) return value instanceof Int8Array ? BYTE : DOUBLE
  return Array.isArray(value) ? LIST : STRUCT
}
