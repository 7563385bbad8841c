// Text to storage. The other direction is in temporal-text.ts, which the main thread loads without this file.

import { daysFromCivil, daysInMonth } from './calendar.ts'

const DATE = /^(\d{4}|[+-]\d{4,12})-(\d\d)-(\d\d)$/
const TIME = /^(\d\d):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})0*)?)?$/
const TIMESTAMP = /^([+-]?\d+-\d\d-\d\d)(?:[T ]([\d:.,]+) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i
const DURATION =
  /^(-)?P(?=.)(?:(-?\d{1,10})Y)?(?:(-?\d{1,10})M)?(?:(-?\d{1,20})D)?(?:T(?=.)(?:(-?\d{1,20})H)?(?:(-?\d{1,20})M)?(?:(-)?(\d{1,20})(?:\.(\d{1,9}))?S)?)?$/

export const NANOS_PER_DAY = 86_400_000_000_000n
export const NANOS_PER_UNIT = { s: 1_000_000_000n, ms: 1_000_000n, us: 1000n, ns: 1n }

/** Days since 1970-01-01, from `YYYY-MM-DD`. A year outside 0 to 9999 has a sign. */
export function parseDate(text: string): number | undefined {
  const match = DATE.exec(text)
  return match ? daysOf(Number(match[1]), Number(match[2]), Number(match[3])) : undefined
}

/** Days since 1970-01-01 in the Gregorian calendar; undefined if there is no such day. Months count from 1. */
export function daysOf(year: number, month: number, day: number): number | undefined {
  const exists = month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month)
  return exists ? daysFromCivil(year, month, day) : undefined
}

/** Nanoseconds since midnight, from `HH:MM`, `HH:MM:SS` or that with a fraction. `24:00` is the day's end. */
export function parseTime(text: string): bigint | undefined {
  const match = TIME.exec(text)
  if (!match) return undefined
  const minutes = Number(match[2])
  const seconds = Number(match[3] ?? 0)
  const nanos = (Number(match[1]) * 3600 + minutes * 60 + seconds) * 1e9 + fractionNanos(match[4])
  return minutes > 59 || seconds > 59 || nanos > 86_400e9 ? undefined : BigInt(nanos)
}

/** Nanoseconds since the epoch, from an ISO date with an optional time and offset. No offset means UTC. */
export function parseTimestamp(text: string): bigint | undefined {
  const match = TIMESTAMP.exec(text)
  if (!match) return undefined
  const days = parseDate(match[1])
  const time = match[2] === undefined ? 0n : parseTime(match[2])
  const offset = offsetMinutes(match[3])
  if (days === undefined || time === undefined || offset === undefined) return undefined
  return BigInt(days) * NANOS_PER_DAY + time - BigInt(offset * 60e9)
}

/** From an ISO 8601 duration such as `P1Y2M3DT4H5M6.7S`. */
export function parseInterval(text: string): { months: bigint; days: bigint; nanos: bigint } | undefined {
  const match = DURATION.exec(text)
  if (!match) return undefined
  const part = (group: number): bigint => BigInt(match[group] ?? 0) * (match[1] ? -1n : 1n)
  const fraction = BigInt(fractionNanos(match[9])) * (match[1] ? -1n : 1n)
  const seconds = (part(8) * NANOS_PER_UNIT.s + fraction) * (match[7] ? -1n : 1n)
  const nanos = (part(5) * 3600n + part(6) * 60n) * NANOS_PER_UNIT.s + seconds
  return { months: part(2) * 12n + part(3), days: part(4), nanos }
}

/** Nanoseconds, from an ISO 8601 duration without years or months. A day is 24 hours. */
export function parseDuration(text: string): bigint | undefined {
  const parts = parseInterval(text)
  return parts?.months === 0n ? parts.days * NANOS_PER_DAY + parts.nanos : undefined
}

function fractionNanos(digits: string | undefined): number {
  return digits === undefined ? 0 : Number(digits.padEnd(9, '0'))
}

function offsetMinutes(zone: string | undefined): number | undefined {
  if (zone === undefined || /^[ZU]/i.test(zone)) return 0
  const hours = Number(zone.slice(1, 3))
  const minutes = zone.length > 3 ? Number(zone.slice(-2)) : 0
  return hours > 23 || minutes > 59 ? undefined : (zone[0] === '-' ? -1 : 1) * (hours * 60 + minutes)
}
