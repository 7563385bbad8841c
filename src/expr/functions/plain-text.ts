// The usual spellings of numbers and instants, read straight from their bytes. NaN leaves a text to from-text.ts.

import { SECONDS_PER_DAY } from '../../arrow/calendar.ts'
import { daysOf } from '../../arrow/temporal.ts'
import { UNIT_DIGITS } from '../../arrow/temporal-text.ts'
import type { DataType } from '../../arrow/types.ts'
import { ticksPerSecond } from '../clock.ts'
import { COLON, DASH, POINT, SPACE, ZERO } from './text-bytes.ts'
import { decimalScale, isInstant } from './types.ts'

const T = 0x54
const Z = 0x5a

/** Gives the value in its type's storage unit. It is rounded past 2^53, and may lie outside the type's range. */
type PlainReader = (bytes: Uint8Array, start: number, end: number) => number

/** Undefined for the other types. */
export function createPlainReader(type: DataType): PlainReader | undefined {
  // Nanoseconds since 1970 are past 2^53.
  if (isInstant(type) && ticksPerSecond(type) < 1e9) return createInstantReader(type)
  if (type.kind !== 'int' && type.kind !== 'decimal') return undefined
  const scale = decimalScale(type)
  return (bytes, start, end) =>
    bytes[start] === DASH ? -readNumber(bytes, start + 1, end, scale) : readNumber(bytes, start, end, scale)
}

/** Reads `2024-01-31`, and `2024-01-31 12:00:00` with any fraction or a `Z`. */
function createInstantReader(type: DataType): PlainReader {
  const digits = 'unit' in type ? UNIT_DIGITS[type.unit] : 0
  const perSecond = ticksPerSecond(type)
  return (bytes, start, end) => {
    if (end - start < 10 || bytes[start + 4] !== DASH || bytes[start + 7] !== DASH) return Number.NaN
    const year = readPair(bytes, start) * 100 + readPair(bytes, start + 2)
    const days = daysOf(year, readPair(bytes, start + 5), readPair(bytes, start + 8)) ?? Number.NaN
    const ticks = end - start === 10 ? 0 : readClock(bytes, start + 10, end - Number(bytes[end - 1] === Z), digits)
    if (type.kind === 'date') return Number.isNaN(ticks) ? ticks : days
    return days * SECONDS_PER_DAY * perSecond + ticks
  }
}

/** It starts at the sign that follows the date. */
function readClock(bytes: Uint8Array, at: number, end: number, digits: number): number {
  const hasSigns = (bytes[at] === SPACE || bytes[at] === T) && bytes[at + 3] === COLON && bytes[at + 6] === COLON
  if (!hasSigns || !(end === at + 9 || (end > at + 9 && bytes[at + 9] === POINT))) return Number.NaN
  const hours = readPair(bytes, at + 1)
  const minutes = readPair(bytes, at + 4)
  if (!(hours < 24 && minutes < 60 && readPair(bytes, at + 7) < 60)) return Number.NaN
  return readNumber(bytes, at + 9, end, digits, hours * 3600 + minutes * 60 + readPair(bytes, at + 7))
}

function readPair(bytes: Uint8Array, at: number): number {
  return readDigit(bytes[at]) * 10 + readDigit(bytes[at + 1])
}

function readDigit(byte: number): number {
  return byte >= ZERO && byte <= ZERO + 9 ? byte - ZERO : Number.NaN
}

/** Reads digits, of which at most `scale` follow a point, and gives them unscaled. They go on from those of `before`. */
function readNumber(bytes: Uint8Array, start: number, end: number, scale: number, before?: number): number {
  let value = before ?? (start < end ? 0 : Number.NaN)
  let places = 0
  for (let at = start; at < end; at++) {
    if (bytes[at] === POINT && places === 0 && at + 1 < end) places = end - at - 1
    else value = value * 10 + readDigit(bytes[at])
  }
  for (; places < scale; places++) value *= 10
  return places === scale ? value : Number.NaN
}
