// Values as DuckDB writes them when they are cast to text.

import { isValid } from '../../arrow/bitmap.ts'
import { formatUuid } from '../../arrow/bytes-text.ts'
import { civilFromDays, SECONDS_PER_DAY } from '../../arrow/calendar.ts'
import { shortestFloat } from '../../arrow/convert.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { formatDecimal } from '../../arrow/number-text.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { childFields, childOf, isNested } from '../../arrow/storage.ts'
import { formatTime, UNIT_DIGITS } from '../../arrow/temporal-text.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { subsecondTicks, toSeconds } from '../clock.ts'
import { toIntervalParts } from './interval-parts.ts'
import { listOffsets, readBigInt, rowReader } from './kernels.ts'

type TextReader = (row: number) => string

/** For rows that are not null. */
export function sqlTextReader(type: DataType, column: Column): TextReader {
  if (isNested(type)) return nestedReader(type, column)
  switch (type.kind) {
    case 'string':
      return rowReader(type, column) as TextReader
    case 'int':
    case 'float': {
      const numbers = toDoubles(type, column)
      if (type.kind === 'float') return (row) => formatSqlFloat(numbers[row], type.bits)
      return (row) => `${Number.isSafeInteger(numbers[row]) ? numbers[row] : scalarAt(type, column, row)}`
    }
    case 'decimal':
      return (row) => {
        const text = formatDecimal(readBigInt(type, column, row), type.scale)
        return type.precision === type.scale ? text.replace('0.', '.') : text
      }
    case 'date':
    case 'time':
    case 'timestamp':
      return timeReader(type, column)
    case 'interval': {
      const { months, days, micros } = toIntervalParts(column)
      return (row) => formatSqlInterval(months[row], days[row], micros[row])
    }
    case 'binary':
    case 'fixedBinary':
      return (row) => {
        const bytes = scalarAt(type, column, row) as Uint8Array
        return 'size' in type && type.size === 16 ? formatUuid(bytes) : Array.from(bytes, formatByte).join('')
      }
    default:
      return (row) => `${scalarAt(type, column, row)}`
  }
}

export function formatSqlFloat(value: number, bits: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value < 0 ? '-inf' : 'inf'
  const text = shortestFloat(value, bits)
  const size = Math.abs(Number(text))
  if (size === 0 || (size >= 1e-4 && size < 1e16)) return text.includes('.') ? text : `${text}.0`
  return Number(text)
    .toExponential()
    .replace(/e([+-])(\d)$/, 'e$10$2')
}

export function padNumber(value: number, digits: number): string {
  return `${value}`.padStart(digits, '0')
}

function formatByte(byte: number): string {
  const character = String.fromCharCode(byte)
  return /[ -~]/.test(character) && !/["'\\]/.test(character)
    ? character
    : `\\x${byte.toString(16).toUpperCase().padStart(2, '0')}`
}

function timeReader(type: DataType, column: Column): TextReader {
  const seconds = toSeconds(type, column)
  const ticks = subsecondTicks(type, column, seconds)
  return (row) => {
    const days = type.kind === 'time' ? 0 : Math.floor(seconds[row] / SECONDS_PER_DAY)
    const { year, month, day } = civilFromDays(days)
    const date = `${padNumber(year > 0 ? year : 1 - year, 4)}-${padNumber(month, 2)}-${padNumber(day, 2)}${year > 0 ? '' : ' (BC)'}`
    if (!('unit' in type)) return date
    const clock = formatClock(seconds[row] - days * SECONDS_PER_DAY, ticks[row], UNIT_DIGITS[type.unit])
    return type.kind === 'timestamp' ? `${date} ${clock}${type.zone ? '+00' : ''}` : clock
  }
}

function formatClock(seconds: number, ticks: number, digits: number): string {
  return formatTime(seconds, 's') + (ticks > 0 ? `.${padNumber(ticks, digits)}`.replace(/0+$/, '') : '')
}

function formatSqlInterval(months: number, days: number, micros: number): string {
  const counts = { year: Math.trunc(months / 12), month: months % 12, day: days }
  const parts = Object.entries(counts).flatMap(([unit, count]) =>
    count === 0 ? [] : `${count} ${unit}${Math.abs(count) === 1 ? '' : 's'}`,
  )
  const size = Math.abs(micros)
  if (size > 0 || parts.length === 0)
    parts.push((micros < 0 ? '-' : '') + formatClock(Math.floor(size / 1e6), size % 1e6, 6))
  return parts.join(' ')
}

function nestedReader(type: DataType, column: Column): TextReader {
  const fields = childFields(type.kind === 'map' ? type.entries.type : type)
  const parent = type.kind === 'map' ? childOf(column) : column
  const readers = fields.map((field, at): TextReader => {
    const child = childOf(parent, at)
    const read = sqlTextReader(field.type, child)
    return (row) => {
      if (field.type.kind === 'null' || !isValid(child, row)) return 'NULL'
      const text = read(row)
      return !isNested(field.type) && /^$|^null$|^\s|\s$|["'(),:=[\]{}]/i.test(text) ? quote(text) : text
    }
  })
  if (type.kind === 'struct') {
    return (row) => `{${fields.map(({ name }, at) => `${quote(name)}: ${readers[at](row)}`).join(', ')}}`
  }
  const offsets = listOffsets(type, column)
  return (row) => {
    const items = Array.from({ length: offsets[row + 1] - offsets[row] }, (_, at) =>
      readers.map((read) => read(offsets[row] + at)).join('='),
    )
    return type.kind === 'map' ? `{${items.join(', ')}}` : `[${items.join(', ')}]`
  }
}

function quote(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`
}
