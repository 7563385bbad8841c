import { joinBytes } from '../base/bytes.ts'
import { sum } from '../base/sum.ts'
import { newBitmap, setBit } from './bitmap.ts'
import { toFloat16 } from './float16.ts'
import { checkOffset } from './limits.ts'
import { bytesOf, byteWidth, childFields, isNested, isVariable, newValues } from './storage.ts'
import { takeValues } from './take.ts'
import { convertOffsets } from './text-offsets.ts'
import type { Column, DataType, Scalar, Values } from './types.ts'

/** Far below the longest string that any engine makes. */
const MOST_JOINED = 1 << 26

export function nullColumn(type: DataType, length: number): Column {
  const out = blankColumn(type, length)
  if (length > 0) out.validity = newBitmap(length)
  return out
}

/** Zeros and empty values. Arrow forbids nulls in a required field, even below a null parent. */
function blankColumn(type: DataType, length: number): Column {
  const out: Column = { length }
  if (isVariable(type) || type.kind === 'list' || type.kind === 'map') out.offsets = new Int32Array(length + 1)
  if (isNested(type)) {
    const items = out.offsets ? 0 : type.kind === 'fixedList' ? length * type.size : length
    checkOffset(items)
    out.children = childFields(type).map((field) => (field.nullable ? nullColumn : blankColumn)(field.type, items))
  } else if (type.kind !== 'null') {
    out.values = newValues(type, length)
  }
  return out
}

/** Strings and binaries come encoded, so a long one is held once. */
export function constantColumn(type: DataType, value: Scalar | null, length: number): Column {
  if (value === null) return nullColumn(type, length)
  const single = columnOf(type, [value])
  if (isVariable(type)) return { length, values: new Int32Array(length), dictionary: single }
  return takeValues(type, single, new Uint32Array(length))
}

/** For flat types. Values are in the type's storage unit and must fit it; a string stands for its UTF-8 bytes. */
export function columnOf(type: DataType, values: readonly (Scalar | string | null)[]): Column {
  const { length } = values
  if (type.kind === 'null') return nullColumn(type, length)
  const out = isVariable(type) ? variableColumn(values) : fixedColumn(type, values)
  if (values.includes(null)) {
    out.validity = newBitmap(length)
    for (let row = 0; row < length; row++) if (values[row] !== null) setBit(out.validity, row)
  }
  return out
}

function variableColumn(values: readonly (Scalar | string | null)[]): Column {
  const { length } = values
  const offsets = new Int32Array(length + 1)
  let [size, isText] = [0, true]
  for (let row = 0; row < length; row++) {
    const value = (values[row] ?? '') as string | Uint8Array
    // Joined to the next value, half of a surrogate pair could find its other half.
    isText &&= typeof value === 'string' && (value.charCodeAt(value.length - 1) & 0xfc00) !== 0xd800
    size += value.length
    offsets[row + 1] = size
  }
  checkOffset(size)
  const encoder = new TextEncoder()
  if (isText && size <= MOST_JOINED) {
    const bytes = encoder.encode(values.join(''))
    return { length, offsets: bytes.length === size ? offsets : convertOffsets(bytes, offsets, 'bytes'), values: bytes }
  }
  const parts = values.map((value) => (typeof value === 'object' && value ? value : encoder.encode(`${value ?? ''}`)))
  checkOffset(sum(parts, (part) => part.length))
  for (const [row, part] of parts.entries()) offsets[row + 1] = offsets[row] + part.length
  // A single part would not be copied.
  return { length, offsets, values: joinBytes([...parts, new Uint8Array(0)]) }
}

function fixedColumn(type: DataType, values: readonly (Scalar | string | null)[]): Column {
  const out = newValues(type, values.length)
  const store = valueStorer(type, out)
  for (let row = 0; row < values.length; row++) {
    const value = values[row]
    if (value !== null) store(row, value)
  }
  return { length: values.length, values: out }
}

/** Gives the function that stores one value of a flat type other than text in `out`. */
export function valueStorer(type: DataType, out: Values): (row: number, value: Scalar | string) => void {
  if (type.kind === 'bool') {
    return (row, value) => {
      if (value) setBit(out as Uint8Array, row)
    }
  }
  if (type.kind === 'fixedBinary' || type.kind === 'interval') {
    const bytes = bytesOf(out)
    return (row, value) =>
      bytes.set(
        typeof value === 'string' ? new TextEncoder().encode(value) : (value as Uint8Array),
        row * byteWidth(type),
      )
  }
  if (type.kind === 'decimal') {
    const words = new BigInt64Array(out.buffer)
    const step = type.bits / 64
    return (row, value) => {
      let rest = BigInt(value as bigint)
      for (let i = 0; i < step; i++, rest >>= 64n) words[row * step + i] = rest
    }
  }
  if (out instanceof BigInt64Array || out instanceof BigUint64Array) {
    return (row, value) => {
      out[row] = BigInt(value as bigint)
    }
  }
  const convert = type.kind === 'float' && type.bits === 16 ? toFloat16 : Number
  return (row, value) => {
    out[row] = convert(Number(value))
  }
}
