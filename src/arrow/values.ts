import { ParquetFetchError } from '../base/errors.ts'
import { getBit } from './bitmap.ts'
import { formatBase64, formatUuid, utf8Decoder } from './bytes-text.ts'
import { fromFloat16 } from './float16.ts'
import { formatDecimal } from './number-text.ts'
import { decimalAt, scalarAt } from './scalar.ts'
import { childFields, childOf, dictionaryKeys, isUuid, offsetsOf, viewOf, wordsOf } from './storage.ts'
import {
  formatDate,
  formatDuration,
  formatInterval,
  formatTime,
  formatTimestamp,
  UNIT_DIGITS,
} from './temporal-text.ts'
import { convertOffsets } from './text-offsets.ts'
import type { Column, DataType, Field, Values } from './types.ts'

export type ValuePreset = 'exact' | 'json' | 'js'
export type ValueReader = (row: number) => unknown
/** Reads the rows that are not null of some fields in a way of its own, and gives undefined for the other fields. */
export type ValueDecoder = (field: Field, column: Column) => ValueReader | undefined

/** Up to this many bytes, a column's text is decoded in one call. */
const WHOLE_TEXT = 1 << 26
const REPEAT_SLOTS = 4096

/** The JavaScript type of a value depends on the field and the preset, never on the value. */
export function valueReader(field: Field, column: Column, preset: ValuePreset, decoder?: ValueDecoder): ValueReader {
  const { validity } = column
  const read = decoder?.(field, column) ?? presentReader(field, column, preset, decoder)
  return validity ? (row) => (getBit(validity, row) ? read(row) : null) : read
}

/** Reads plain objects. A field named `__proto__` is an own property like any other. */
export function objectReader(
  fields: readonly Field[],
  columns: readonly Column[],
  preset: ValuePreset,
  decoder?: ValueDecoder,
): (row: number) => Record<string, unknown> {
  const readers = fields.map((field, i) => valueReader(field, columns[i], preset, decoder))
  const names = fields.map((field) => field.name)
  // V8 keeps all properties of a parsed object, and so of its copies, in one allocation.
  const template: object = JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`)}}`)
  return (row) => {
    const object: Record<string, unknown> = { ...template }
    for (let i = 0; i < names.length; i++) object[names[i]] = readers[i](row)
    return object
  }
}

function presentReader(field: Field, column: Column, preset: ValuePreset, decoder?: ValueDecoder): ValueReader {
  const { type } = field
  const numbers = column.values as Float64Array
  const longs = column.values as BigInt64Array
  if (column.dictionary) {
    const keys = dictionaryKeys(column)
    const entry = presentReader(field, column.dictionary, preset)
    return (row) => entry(keys[row])
  }
  switch (type.kind) {
    case 'null':
      return () => null
    case 'bool':
      return (row) => getBit(column.values as Uint8Array, row)
    case 'int':
      if (type.bits < 64) return (row) => numbers[row]
      if (preset !== 'js') return shareRepeats(column, 2, (row) => longValue(field, longs[row], preset))
      if (!type.signed) return (row) => longValue(field, longs[row], preset)
      return withSafeIntegers(column, 2, Number, (row) => longValue(field, longs[row], preset))
    case 'float':
      if (type.bits > 16 && preset !== 'json') return (row) => numbers[row]
      return (row) => {
        const value = type.bits === 16 ? fromFloat16(numbers[row]) : numbers[row]
        return preset === 'json' && !Number.isFinite(value) ? `${value}` : value
      }
    case 'decimal': {
      const stride = type.bits / 32
      const readText = (row: number): string =>
        formatDecimal(decimalAt(column.values as Uint32Array, stride, row), type.scale)
      if (preset !== 'js') return shareRepeats(column, stride, readText)
      const readNumber = (row: number): number => Number(readText(row))
      // Up to 10^22 both sides of the division are exact, so it rounds as reading the text would.
      const unit = Number(`1e${type.scale}`)
      if (type.scale < 0 || type.scale > 22) return readNumber
      return withSafeIntegers(column, stride, (unscaled) => unscaled / unit, readNumber)
    }
    case 'date':
      if (preset === 'js') return (row) => toDate(field, numbers[row] * 86_400_000)
      return shareRepeats(column, 1, (row) => formatDate(numbers[row]))
    case 'timestamp':
      return timestampReader(field, type, column, preset)
    case 'time':
      return (row) => formatTime(numbers[row], type.unit)
    case 'duration':
      return (row) => formatDuration(longs[row], type.unit)
    case 'interval': {
      const view = viewOf(column.values as Values)
      return (row) => formatInterval(numbers[row * 4], numbers[row * 4 + 1], view.getBigInt64(row * 16 + 8, true))
    }
    case 'string':
      return stringReader(column)
    case 'binary':
    case 'fixedBinary': {
      const convert = isUuid(field) ? formatUuid : preset === 'json' ? formatBase64 : (b: Uint8Array) => b.slice()
      return (row) => convert(scalarAt(type, column, row) as Uint8Array)
    }
    case 'struct':
      return objectReader(type.fields, column.children ?? [], preset, decoder)
    case 'map': {
      const entries = childOf(column)
      const parts = childFields(type.entries.type).map((part, i) =>
        valueReader(part, childOf(entries, i), preset, decoder),
      )
      return listReader(column, 0, (item) => [parts[0](item), parts[1](item)])
    }
    default:
      return listReader(
        column,
        'size' in type ? type.size : 0,
        valueReader(type.item, childOf(column), preset, decoder),
      )
  }
}

function timestampReader(
  field: Field,
  { unit, zone }: DataType & { kind: 'timestamp' },
  column: Column,
  preset: ValuePreset,
): ValueReader {
  const longs = column.values as BigInt64Array
  const perSecond = 10 ** UNIT_DIGITS[unit]
  if (preset === 'js') {
    const toMilliseconds = (ticks: number): number =>
      unit === 's' ? ticks * 1000 : Math.floor(ticks / (perSecond / 1000))
    return withSafeIntegers(
      column,
      2,
      (ticks) => toDate(field, toMilliseconds(ticks)),
      (row) => {
        const scaled = longs[row] * 1000n
        return toDate(field, Number(scaled / BigInt(perSecond)) - (scaled % BigInt(perSecond) < 0n ? 1 : 0))
      },
    )
  }
  const perDay = 86_400 * perSecond
  let lastDay = Number.NaN
  let dayText = ''
  function format(ticks: number): string {
    const day = Math.floor(ticks / perDay)
    if (day !== lastDay) dayText = `${formatDate(day)}T`
    lastDay = day
    // `join` gives one flat string, where `+` would keep each piece alive.
    return [dayText, formatTime(ticks - day * perDay, unit), zone ? 'Z' : ''].join('')
  }
  return withSafeIntegers(column, 2, format, (row) => formatTimestamp(longs[row], unit, Boolean(zone)))
}

/** Reads signed integers of `stride` words as numbers where they are below 2^52, which spares a bigint for each. */
function withSafeIntegers(
  column: Column,
  stride: number,
  convert: (value: number) => unknown,
  readLarge: ValueReader,
): ValueReader {
  const words = wordsOf(column.values as Values)
  return (row) => {
    const at = row * stride
    const high = words[at + 1]
    const sign = high >> 31
    for (let word = 2; word < stride; word++) if (words[at + word] !== sign) return readLarge(row)
    return high >> 20 === sign ? convert(high * 2 ** 32 + (words[at] >>> 0)) : readLarge(row)
  }
}

/** Gives a value that came a little earlier again, since most of a row's cost is the collector's work on new values. */
function shareRepeats(column: Column, stride: number, read: ValueReader): ValueReader {
  if (column.length < REPEAT_SLOTS) return read
  const words = wordsOf(column.values as Values)
  const rows = new Int32Array(REPEAT_SLOTS).fill(-1)
  const values: unknown[] = new Array(REPEAT_SLOTS).fill(null)
  return (row) => {
    const slot = words[row * stride] & (REPEAT_SLOTS - 1)
    const earlier = rows[slot]
    let same = 0
    if (earlier >= 0) while (same < stride && words[earlier * stride + same] === words[row * stride + same]) same++
    if (same < stride) {
      values[slot] = read(row)
      rows[slot] = row
    }
    return values[slot]
  }
}

function listReader({ offsets }: Column, size: number, readItem: ValueReader): ValueReader {
  return (row) => {
    const items: unknown[] = []
    const end = offsets ? offsets[row + 1] : (row + 1) * size
    for (let item = offsets ? offsets[row] : row * size; item < end; item++) items.push(readItem(item))
    return items
  }
}

function stringReader(column: Column): ValueReader {
  const offsets = offsetsOf(column)
  const bytes = (column.values as Uint8Array).subarray(0, offsets[column.length])
  const decoder = utf8Decoder()
  const decodeRow: ValueReader = (row) => decoder.decode(bytes.subarray(offsets[row], offsets[row + 1]))
  if (bytes.length > WHOLE_TEXT) return decodeRow
  const text = decoder.decode(bytes)
  // Bytes that are no UTF-8 would shift the rows after them.
  if (text.includes('\ufffd')) return decodeRow
  const ends =
    text.length === bytes.length ? offsets : convertOffsets(bytes, offsets.slice(0, column.length + 1), 'units')
  return ends[column.length] === text.length ? (row) => text.slice(ends[row], ends[row + 1]) : decodeRow
}

/** What stands for a 64-bit integer. */
export function longValue(field: Pick<Field, 'name'>, value: bigint, preset: ValuePreset): bigint | string | number {
  if (preset !== 'js') return preset === 'json' ? `${value}` : value
  return value > 2 ** 53 || value < -(2 ** 53) ? refuse(field, `${value}, which no number`) : Number(value)
}

function toDate(field: Field, milliseconds: number): Date {
  return Math.abs(milliseconds) > 8.64e15 ? refuse(field, 'a year that no Date') : new Date(milliseconds)
}

function refuse(field: Pick<Field, 'name'>, what: string): never {
  throw new ParquetFetchError(
    'LIMIT_EXCEEDED',
    `Column '${field.name}' has ${what} can hold exactly. Use \`values: 'exact'\` or \`values: 'json'\`.`,
  )
}
