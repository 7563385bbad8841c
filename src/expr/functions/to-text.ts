// Values as DuckDB writes them when they are cast to text.

import { isValid } from '../../arrow/bitmap.ts'
import { formatUuid } from '../../arrow/bytes-text.ts'
import { civilFromDays, SECONDS_PER_DAY } from '../../arrow/calendar.ts'
import { shortestFloat } from '../../arrow/convert.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { childFields, childOf, isNested } from '../../arrow/storage.ts'
import { UNIT_DIGITS } from '../../arrow/temporal-text.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { subsecondTicks, toSeconds } from '../clock.ts'
import { STRING } from '../expr.ts'
import { toIntervalParts } from './interval-parts.ts'
import { listOffsets, mapRows, rowReader } from './kernels.ts'
import { COLON, DASH, POINT, type TextWriter, type WriteRow, writeTexts, ZERO } from './text-bytes.ts'
import { decimalPrecision, decimalScale, isInstant } from './types.ts'

type TextReader = (row: number) => string

export function castToText(type: DataType, column: Column): Column {
  const { length, validity } = column
  const write = createWriter(type, column)
  return write
    ? writeTexts([column], length, validity, write)
    : mapRows(STRING, [column], length, validity, sqlTextReader(type, column))
}

/** For rows that are not null. */
export function sqlTextReader(type: DataType, column: Column): TextReader {
  if (isNested(type)) return nestedReader(type, column)
  switch (type.kind) {
    case 'string':
      return rowReader(type, column) as TextReader
    case 'float': {
      const numbers = toDoubles(type, column)
      return (row) => formatSqlFloat(numbers[row], type.bits)
    }
    case 'binary':
    case 'fixedBinary':
      return (row) => {
        const bytes = scalarAt(type, column, row) as Uint8Array
        return 'size' in type && type.size === 16 ? formatUuid(bytes) : Array.from(bytes, formatByte).join('')
      }
    default: {
      const write = createWriter(type, column)
      if (!write) return (row) => `${scalarAt(type, column, row)}`
      return sqlTextReader(STRING, writeTexts([column], column.length, column.validity, write))
    }
  }
}

/** For the types that are written straight as bytes. */
function createWriter(type: DataType, column: Column): WriteRow | undefined {
  if (type.kind === 'int' || type.kind === 'decimal') return createExactWriter(type, column)
  if (isInstant(type) || type.kind === 'time') return createTimeWriter(type, column)
  return type.kind === 'interval' ? createIntervalWriter(column) : undefined
}

function createExactWriter(type: DataType, column: Column): WriteRow {
  const numbers = toDoubles(type, column)
  const scale = decimalScale(type)
  const least = decimalPrecision(type) === scale ? scale : scale + 1
  return (row, out) => {
    const size = Math.abs(numbers[row])
    if (numbers[row] < 0) out.addAscii('-')
    if (size < 2 ** 53) out.addDigits(size, least)
    else out.addAscii(`${scalarAt(type, column, row)}`.replace('-', '').padStart(least, '0'))
    if (scale < 0 && size > 0) out.addDigits(0, -scale)
    if (scale <= 0) return
    out.addAscii('.')
    const { bytes, size: end } = out
    for (let at = end - 1; at >= end - scale; at--) bytes[at] = bytes[at - 1]
    bytes[end - scale - 1] = POINT
  }
}

function formatSqlFloat(value: number, bits: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value < 0 ? '-inf' : 'inf'
  const text = shortestFloat(value, bits)
  const size = Math.abs(Number(text))
  if (size === 0 || (size >= 1e-4 && size < 1e16)) return text.includes('.') ? text : `${text}.0`
  return Number(text)
    .toExponential()
    .replace(/e([+-])(\d)$/, 'e$10$2')
}

function formatByte(byte: number): string {
  const character = String.fromCharCode(byte)
  return /[ -~]/.test(character) && !/["'\\]/.test(character)
    ? character
    : `\\x${byte.toString(16).toUpperCase().padStart(2, '0')}`
}

function createTimeWriter(type: DataType, column: Column): WriteRow {
  const seconds = toSeconds(type, column)
  const ticks = subsecondTicks(type, column, seconds)
  const digits = 'unit' in type ? UNIT_DIGITS[type.unit] : 0
  return (row, out) => {
    if (type.kind === 'time') return writeClock(out, seconds[row], ticks[row], digits)
    const days = Math.floor(seconds[row] / SECONDS_PER_DAY)
    const { year, month, day } = civilFromDays(days)
    out.addDigits(year > 0 ? year : 1 - year, 4)
    writePairs(out, DASH, month, day)
    if (year <= 0) out.addAscii(' (BC)')
    if (type.kind !== 'timestamp') return
    out.addAscii(' ')
    writeClock(out, seconds[row] - days * SECONDS_PER_DAY, ticks[row], digits)
    if (type.zone) out.addAscii('+00')
  }
}

function writeClock(out: TextWriter, seconds: number, ticks: number, digits: number): void {
  const hours = Math.floor(seconds / 3600)
  const rest = (seconds - hours * 3600) | 0
  out.addDigits(hours, 2)
  writePairs(out, COLON, (rest / 60) | 0, rest % 60)
  if (ticks <= 0) return
  out.addAscii('.')
  out.addDigits(ticks, digits)
  while (out.bytes[out.size - 1] === ZERO) out.size--
}

/** Two numbers of two digits, each after a sign. */
function writePairs(out: TextWriter, sign: number, first: number, second: number): void {
  out.reserve(6)
  for (let pair = 0; pair < 2; pair++, out.size += 3) {
    const value = pair === 0 ? first : second
    out.view.setInt32(out.size, sign | ((ZERO + value / 10) << 8) | ((ZERO + (value % 10)) << 16), true)
  }
}

function createIntervalWriter(column: Column): WriteRow {
  const { months, days, micros } = toIntervalParts(column)
  return (row, out) => {
    const counts = { year: Math.trunc(months[row] / 12), month: months[row] % 12, day: days[row] }
    const parts = Object.entries(counts).flatMap(([unit, count]) =>
      count === 0 ? [] : `${count} ${unit}${Math.abs(count) === 1 ? '' : 's'}`,
    )
    const size = Math.abs(micros[row])
    const hasClock = size > 0 || parts.length === 0
    if (hasClock) parts.push(micros[row] < 0 ? '-' : '')
    out.addAscii(parts.join(' '))
    if (hasClock) writeClock(out, Math.floor(size / 1e6), size % 1e6, 6)
  }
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
