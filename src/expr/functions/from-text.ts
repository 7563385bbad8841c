// Text to values for SQL's casts. They take more spellings than a file's parser (arrow/parse.ts), and they round.

import { SECONDS_PER_DAY } from '../../arrow/calendar.ts'
import { parseDecimal } from '../../arrow/decimal.ts'
import { chain, decimalFitter, nanosFitter, nanosPer, parseUuid, type Temporal, textParser } from '../../arrow/parse.ts'
import { bytesOf } from '../../arrow/storage.ts'
import { daysOf, NANOS_PER_DAY, NANOS_PER_UNIT, parseTime } from '../../arrow/temporal.ts'
import type { DataType, Scalar, Values } from '../../arrow/types.ts'
import { findTimeZone, type TimeZone } from '../time-zone.ts'
import { fitsInterval, fromIntervalParts, MICROS_PER_DAY, UNITS, unitName } from './interval-parts.ts'
import { divideRounded } from './kernels.ts'
import { decimalScale } from './types.ts'

type Parser = (text: string) => Scalar | undefined

const INSTANT = /^(-?\d{1,6})([-/ ])(\d\d?)\2(\d\d?)(?:[T ] *(\d[\d:.]*) ?(Z|[+-][\d:]+|[a-z][\w/+-]*)?)?$/i
/** A time of day passes over its offset, which may only follow the seconds. */
const CLOCK_OFFSET = /^(\d+:\d+:[\d.]+) ?(?:Z|UTC|[+-][\d:]+)$/i

/** Undefined for a type that text cannot be cast to. */
export function sqlParser(type: DataType): Parser | undefined {
  const parse = untrimmedParser(type)
  return parse && ((text) => parse(text.trim()))
}

function untrimmedParser(type: DataType): Parser | undefined {
  switch (type.kind) {
    case 'int':
    case 'decimal':
      return exactParser(type)
    case 'date':
    case 'timestamp':
      return instantParser(type)
    case 'time':
      return chain(
        (text: string) => parseClock(INSTANT.exec(text)?.[5] ?? text.replace(CLOCK_OFFSET, '$1')),
        roundingFitter(type),
      )
    case 'interval':
      return (text) => parseIntervalWords(text) ?? textParser(type)?.(text)
    case 'fixedBinary':
      return (text) => {
        const bytes = (type.size === 16 && parseUuid(text)) || new TextEncoder().encode(text)
        return bytes.length === type.size ? bytes : undefined
      }
    default:
      return textParser(type)
  }
}

function exactParser(type: DataType & { kind: 'int' | 'decimal' }): Parser {
  const fit = decimalFitter(type)
  const scale = decimalScale(type)
  return (text) => {
    const value = /^0(x[\da-f]{1,32}|b[01]{1,128})$/i.test(text)
      ? { unscaled: BigInt(text), scale: 0 }
      : parseDecimal(text.replace(/(\d)_(?=\d)/g, '$1'))
    if (!value || value.scale <= scale) return value && fit(value)
    return fit({ unscaled: divideRounded(value.unscaled, 10n ** BigInt(value.scale - scale)), scale })
  }
}

/** Only a timestamp with a time zone heeds the text's offset. */
function instantParser(type: Temporal): Parser {
  const fit = roundingFitter(type)
  const zones = new Map<string, TimeZone | undefined>()
  return (text) => {
    const [, year, , month, day, clock = '00:00', zoneName] = INSTANT.exec(text) ?? []
    const days = year ? daysOf(Number(year), Number(month), Number(day)) : undefined
    const time = parseClock(clock)
    if (days === undefined || time === undefined) return undefined
    const local = BigInt(days) * NANOS_PER_DAY + (type.kind === 'date' ? 0n : time)
    if (!zoneName || /^(z|utc)$/i.test(zoneName)) return fit(local)
    if (!zones.has(zoneName)) zones.set(zoneName, lookUpZone(zoneName))
    const zone = zones.get(zoneName)
    if (!zone || !('zone' in type && type.zone)) return zone && fit(local)
    const seconds = Number(local / NANOS_PER_UNIT.s)
    return fit(local - BigInt(localOffset(zone, seconds)) * NANOS_PER_UNIT.s)
  }
}

function lookUpZone(name: string): TimeZone | undefined {
  try {
    return findTimeZone(name)
  } catch {
    return undefined
  }
}

/** The offset of a local time. One that is shown twice is the later, and one that is skipped keeps the old offset. */
export function localOffset(zone: TimeZone, local: number): number {
  const after = zone.offsetAt(local + SECONDS_PER_DAY)
  return zone.offsetAt(local - after) === after ? after : zone.offsetAt(local - SECONDS_PER_DAY)
}

/** It also takes `3:4:5`, and a fraction beyond nanoseconds. */
function parseClock(text: string): bigint | undefined {
  return parseTime(text) ?? parseTime(text.replace(/(^|:)(?=\d(?!\d))/g, '$10').replace(/(\.\d{9})\d+$/, '$1'))
}

/** Rounds down to the type's unit. For seconds and milliseconds, DuckDB rounds the microseconds to the nearest. */
function roundingFitter(type: Temporal): (nanos: bigint) => Scalar | undefined {
  const [unit, fit] = [nanosPer(type), nanosFitter(type)]
  const step = type.kind === 'timestamp' && unit > NANOS_PER_UNIT.us ? NANOS_PER_UNIT.us : unit
  return (nanos) => fit(divideRounded(nanos - (((nanos % step) + step) % step), unit) * unit)
}

/** Reads such text as `1 year 2 months`, `1.5h`, `3 days 04:05:06` and `2 weeks ago`. */
function parseIntervalWords(given: string): Uint8Array | undefined {
  const text = given.replace(/^@ */, '').replace(/ ago$/i, '')
  const sum = { months: 0, days: 0, micros: 0 }
  const term = /\s*([+-]?)(?:(\d+):([0-5]?\d)(?::([0-5]?\d(?:\.\d*)?))?|(\d+(?:\.\d*)?|\.\d+)\s*([a-z]+|$))/iy
  do {
    const match = term.exec(text)
    if (!match) return undefined
    const [, signText, hours, minutes, seconds = '0', count, unit] = match
    const sign = (signText === '-' ? -1 : 1) * (/ ago$/i.test(given) ? -1 : 1)
    const name = unitName(unit || 'second')
    if (!Object.hasOwn(UNITS, name)) return undefined
    const [part, size] = UNITS[name]
    const amount = sign * size * (hours ? Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds) : Number(count))
    // A fraction of a month is whole days, and one of a day is a time. One of a year is whole months.
    const whole = part === 'micros' ? Math.round(amount) : Math.trunc(amount)
    sum[part] += whole
    if (part === 'months' && size <= 3) sum.days += Math.trunc((amount - whole) * 30)
    if (part === 'days') sum.micros += Math.round((amount - whole) * MICROS_PER_DAY)
  } while (term.lastIndex < text.length)
  if (!fitsInterval(sum.months, sum.days, sum.micros)) return undefined
  const [months, days, micros] = [sum.months, sum.days, sum.micros].map((value) => Float64Array.of(value))
  return bytesOf(fromIntervalParts({ months, days, micros }, undefined).values as Values)
}
