// The text of values that need no escaping, written straight into bytes. It is the text of the 'json' preset, which
// also writes the rare values that the quick ways here do not cover.

import { getBit } from '../arrow/bitmap.ts'
import { fromFloat16 } from '../arrow/float16.ts'
import { formatFloat, shortenFloat32 } from '../arrow/number-text.ts'
import { byteWidth, viewOf } from '../arrow/storage.ts'
import { formatDate, UNIT_DIGITS } from '../arrow/temporal-text.ts'
import type { Column, DataType, Field, TimeUnit, Values } from '../arrow/types.ts'
import { valueReader } from '../arrow/values.ts'
import type { ByteSink } from './byte-sink.ts'
import type { CellWriter } from './text-cells.ts'

const MINUS = 45
const POINT = 46
const ZERO = 48
const COLON = 58
const LETTER_Z = 90
/** `ByteSink.digits` writes no more. */
const MAX_DIGITS = 9
const REMEMBERED_DATES = 4096

/** For every flat type but strings. The text is ASCII, and has no quote, comma or backslash. */
export function asciiWriter(sink: ByteSink, field: Field, column: Column): CellWriter {
  const { type } = field
  const read = valueReader(field, column, 'json')
  const general: CellWriter = (row) => sink.ascii(read(row) as string)
  switch (type.kind) {
    case 'bool':
      return (row) => sink.ascii(getBit(column.values as Uint8Array, row) ? 'true' : 'false')
    case 'float': {
      const readFloat = floatReader(column, type.bits)
      if (type.bits === 32) return (row) => writeFloat(sink, shortenFloat32(readFloat(row)))
      return (row) => writeFloat(sink, readFloat(row))
    }
    case 'int':
      if (type.bits === 64) return scaledWriter(sink, type, column, general)
      return (row) => sink.integer((column.values as Int32Array)[row])
    case 'decimal':
      return type.scale >= 0 && type.scale <= MAX_DIGITS ? scaledWriter(sink, type, column, general) : general
    case 'date':
      return dateWriter(sink, column.values as Int32Array)
    case 'timestamp':
      return timestampWriter(sink, column, type.unit, Boolean(type.zone), general)
    default:
      return general
  }
}

export function floatReader(column: Column, bits: number): (row: number) => number {
  const values = column.values as Float64Array
  return bits === 16 ? (row) => fromFloat16(values[row]) : (row) => values[row]
}

/** Where a decimal of at most 15 digits reads back as the value, no shorter one does but itself without its last zeros. */
function writeFloat(sink: ByteSink, value: number): void {
  const size = Math.abs(value)
  const millionths = Math.round(size * 1e6)
  if (!(size < 1e9) || millionths / 1e6 !== size || Object.is(value, -0)) {
    sink.ascii(formatFloat(value))
    return
  }
  if (value < 0) sink.byte(MINUS)
  const whole = size | 0
  sink.digits(whole, 1)
  if (whole === size) return
  sink.byte(POINT)
  sink.digits(millionths - whole * 1e6, 6)
  while (sink.bytes[sink.length - 1] === ZERO) sink.length--
}

/** For 64-bit integers, and for decimals. */
function scaledWriter(sink: ByteSink, type: DataType, column: Column, general: CellWriter): CellWriter {
  const view = viewOf(column.values as Values)
  const width = byteWidth(type)
  const scale = type.kind === 'decimal' ? type.scale : 0
  const unit = 10 ** scale
  const isUnsigned = type.kind === 'int' && !type.signed
  return (row) => {
    const value = readNearestInt64(view, row * width)
    let fits = Math.abs(value) < 2 ** 52 && !(isUnsigned && value < 0)
    for (let at = 8; at < width; at += 4) fits &&= view.getInt32(row * width + at, true) === (value < 0 ? -1 : 0)
    if (!fits) return general(row)
    if (scale === 0) return sink.integer(value)
    if (value < 0) sink.byte(MINUS)
    const whole = Math.floor(Math.abs(value) / unit)
    sink.integer(whole)
    sink.byte(POINT)
    sink.digits(Math.abs(value) - whole * unit, scale)
  }
}

function readNearestInt64(view: DataView, at: number): number {
  return view.getInt32(at + 4, true) * 2 ** 32 + view.getUint32(at, true)
}

function dateWriter(sink: ByteSink, days: Int32Array): CellWriter {
  const texts = new Map<number, string>()
  return (row) => {
    const known = texts.get(days[row])
    const text = known ?? formatDate(days[row])
    if (!known && texts.size < REMEMBERED_DATES) texts.set(days[row], text)
    sink.ascii(text)
  }
}

/** Neighbouring rows mostly share their day, so the date's text and the day's first tick are kept. */
function timestampWriter(
  sink: ByteSink,
  column: Column,
  unit: TimeUnit,
  zoned: boolean,
  general: CellWriter,
): CellWriter {
  const view = viewOf(column.values as Values)
  const digits = UNIT_DIGITS[unit]
  const perSecond = 10 ** digits
  const perDay = 86_400 * perSecond
  let day = Number.NaN
  let date = ''
  let high = 0
  let low = 0
  return (row) => {
    const guess = Math.floor(readNearestInt64(view, row * 8) / perDay)
    if (guess !== day) {
      const start = BigInt(guess) * BigInt(perDay)
      day = guess
      date = `${formatDate(day)}T`
      high = Number(start >> 32n)
      low = Number(start & 0xffffffffn)
    }
    const ticks = (view.getInt32(row * 8 + 4, true) - high) * 2 ** 32 + (view.getUint32(row * 8, true) - low)
    // Past 2^53, rounding can put the guess on the wrong side of midnight.
    if (ticks < 0 || ticks >= perDay) return general(row)
    const seconds = (ticks / perSecond) | 0
    const minutes = (seconds / 60) | 0
    sink.ascii(date)
    sink.digits(minutes / 60, 2)
    sink.byte(COLON)
    sink.digits(minutes % 60, 2)
    sink.byte(COLON)
    sink.digits(seconds % 60, 2)
    if (digits > 0) {
      sink.byte(POINT)
      sink.digits(ticks - seconds * perSecond, digits)
    }
    if (zoned) sink.byte(LETTER_Z)
  }
}
