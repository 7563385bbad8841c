// An interval is months, days and a time, which do not convert into each other. SQL counts the time in microseconds.

import { columnOf } from '../../arrow/build.ts'
import { civilFromDays, daysFromMonths, monthsFromDays } from '../../arrow/calendar.ts'
import { floorDivide, fromProducts, toDoubles } from '../../arrow/doubles.ts'
import { wordsOf } from '../../arrow/storage.ts'
import type { Column, Values } from '../../arrow/types.ts'
import { type Expr, FLOAT64, INT64 } from '../expr.ts'
import { isPresent, overflow, type Validity } from './kernels.ts'
import { INTERVAL } from './types.ts'

export const MICROS_PER_DAY = 86_400e6

export interface IntervalParts<T = Float64Array> {
  months: T
  days: T
  micros: T
}

/** What one of each unit adds, by the unit's name. */
export const UNITS: Record<string, [part: keyof IntervalParts, count: number]> = {
  millennium: ['months', 12_000],
  century: ['months', 1200],
  decade: ['months', 120],
  year: ['months', 12],
  quarter: ['months', 3],
  month: ['months', 1],
  week: ['days', 7],
  day: ['days', 1],
  hour: ['micros', 3600e6],
  minute: ['micros', 60e6],
  second: ['micros', 1e6],
  millisecond: ['micros', 1000],
  microsecond: ['micros', 1],
}

const OTHER_SPELLINGS = {
  millennium: 'millennia millenium mil',
  century: 'centuries cent c',
  decade: 'dec',
  year: 'yr y',
  month: 'mon',
  week: 'w weekofyear',
  day: 'd dayofmonth',
  hour: 'hr h',
  minute: 'min m',
  second: 'sec s',
  millisecond: 'msecond msec ms',
  microsecond: 'usecond usec us',
  dayofweek: 'dow weekday',
  dayofyear: 'doy',
}

/** The usual name of a unit or a part of a date, which may be given short or in the plural. */
export function unitName(given: string): string {
  const name = given.toLowerCase()
  for (const spelling of [name, name.replace(/s$/, '')]) {
    const found = Object.entries(OTHER_SPELLINGS).find(([, others]) => others.split(' ').includes(spelling))
    if (found) return found[0]
  }
  return name.replace(/s$/, '')
}

export function eachPart(compute: (part: keyof IntervalParts) => Float64Array): IntervalParts {
  return { months: compute('months'), days: compute('days'), micros: compute('micros') }
}

export function toIntervalParts(column: Column): IntervalParts {
  const { length, values, dictionary } = column
  if (dictionary) {
    const entries = toIntervalParts(dictionary)
    return eachPart((part) =>
      toDoubles(FLOAT64, { length, values, dictionary: { length: dictionary.length, values: entries[part] } }),
    )
  }
  const words = wordsOf(values as Values)
  const [months, days] = [new Float64Array(length), new Float64Array(length)]
  const nanos = new Int32Array(length * 2)
  for (let row = 0; row < length; row++) {
    months[row] = words[row * 4]
    days[row] = words[row * 4 + 1]
    nanos[row * 2] = words[row * 4 + 2]
    nanos[row * 2 + 1] = words[row * 4 + 3]
  }
  return { months, days, micros: floorDivide(INT64, { length, values: nanos }, 1000) }
}

export function fitsInterval(months: number, days: number, micros: number): boolean {
  return (months | 0) === months && (days | 0) === days && Number.isSafeInteger(micros)
}

export function fromIntervalParts({ months, days, micros }: IntervalParts, validity: Validity): Column {
  const { length } = months
  const nanos = wordsOf(fromProducts(INT64, micros, 1000).values as Values)
  const values = new Int32Array(length * 4)
  for (let row = 0; row < length; row++) {
    if (!fitsInterval(months[row], days[row], micros[row]) && isPresent(validity, row)) overflow(INTERVAL)
    values[row * 4] = months[row]
    values[row * 4 + 1] = days[row]
    values[row * 4 + 2] = nanos[row * 2]
    values[row * 4 + 3] = nanos[row * 2 + 1]
  }
  return { length, values }
}

/** Undefined unless it is a constant interval. */
export function constantInterval(expr: Expr): IntervalParts<number> | undefined {
  if (expr.kind !== 'constant' || expr.value === null) return undefined
  const { months, days, micros } = toIntervalParts(columnOf(INTERVAL, [expr.value]))
  return { months: months[0], days: days[0], micros: micros[0] }
}

/** The days up to the same day some months later, or up to that month's last. */
export function daysToSameDay(day: number, months: number): number {
  const month = monthsFromDays(day) + months
  return Math.min(daysFromMonths(month) + civilFromDays(day).day, daysFromMonths(month + 1)) - 1 - day
}
