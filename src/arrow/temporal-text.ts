// Storage to ISO 8601 text, by arithmetic alone: Date ends at the year 275760 and at milliseconds.

import { civilFromDays } from './calendar.ts'
import type { TimeUnit } from './types.ts'

export const UNIT_DIGITS = { s: 0, ms: 3, us: 6, ns: 9 }
const PER_SECOND = { s: 1n, ms: 1000n, us: 1_000_000n, ns: 1_000_000_000n }
const PER_DAY = { s: 86_400n, ms: 86_400_000n, us: 86_400_000_000n, ns: 86_400_000_000_000n }

/** A year outside 0 to 9999 has a sign and at least six digits, as in JavaScript. */
export function formatDate(days: number): string {
  const { year, month, day } = civilFromDays(days)
  const yearText = year >= 0 && year <= 9999 ? pad(year, 4) : (year < 0 ? '-' : '+') + pad(Math.abs(year), 6)
  return `${yearText}-${two(month)}-${two(day)}`
}

/** The fraction always has the unit's digits, so that text sorts as the values do. */
export function formatTime(value: number | bigint, unit: TimeUnit): string {
  if (value < 0) return `-${formatTime(-value, unit)}`
  const digits = UNIT_DIGITS[unit]
  const perSecond = Number(PER_SECOND[unit])
  const ticks = Number(value)
  const seconds = Math.floor(ticks / perSecond)
  const clock = `${two(Math.floor(seconds / 3600))}:${two(Math.floor(seconds / 60) % 60)}:${two(seconds % 60)}`
  return digits === 0 ? clock : `${clock}.${pad(ticks - seconds * perSecond, digits)}`
}

/** With a zone, the instant in UTC and a `Z`. */
export function formatTimestamp(value: bigint, unit: TimeUnit, zoned: boolean): string {
  const perDay = PER_DAY[unit]
  const rest = value % perDay
  const date = formatDate(Number(value / perDay) - (rest < 0n ? 1 : 0))
  return `${date}T${formatTime(Number(rest < 0n ? rest + perDay : rest), unit)}${zoned ? 'Z' : ''}`
}

/** Such as `PT26H3M4.5S` or `-PT1S`. */
export function formatDuration(value: bigint, unit: TimeUnit): string {
  return `${value < 0n ? '-' : ''}PT${clockParts(value < 0n ? -value : value, unit, '') || '0S'}`
}

/** Such as `P1Y2M3DT4H`. Each part has its own sign, since months, days and time are independent. */
export function formatInterval(months: number, days: number, nanos: bigint): string {
  const date = part(Math.trunc(months / 12), 'Y') + part(months % 12, 'M') + part(days, 'D')
  const clock = nanos < 0n ? clockParts(-nanos, 'ns', '-') : clockParts(nanos, 'ns', '')
  return date && !clock ? `P${date}` : `P${date}T${clock || '0S'}`
}

function clockParts(size: bigint, unit: TimeUnit, sign: string): string {
  const seconds = size / PER_SECOND[unit]
  const fraction = `.${pad(size % PER_SECOND[unit], UNIT_DIGITS[unit])}`.replace(/\.?0+$/, '')
  const last = fraction ? `${sign}${seconds % 60n}${fraction}S` : part(seconds % 60n, 'S', sign)
  return part(seconds / 3600n, 'H', sign) + part((seconds / 60n) % 60n, 'M', sign) + last
}

function part(count: number | bigint, letter: string, sign = ''): string {
  return count ? `${sign}${count}${letter}` : ''
}

function pad(value: number | bigint, digits: number): string {
  return `${value}`.padStart(digits, '0')
}

function two(value: number): string {
  return value < 10 ? `0${value}` : `${value}`
}
