// The parts of dates, times and intervals, and the differences between them.

import {
  civilFromDays,
  SECONDS_PER_DAY as DAY,
  daysFromCivil,
  monthsFromDays,
  startOfWeek,
} from '../../arrow/calendar.ts'
import { fromDoubles } from '../../arrow/doubles.ts'
import type { DataType } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { subsecondTicks, ticksPerSecond, toDays, toSeconds } from '../clock.ts'
import { constant, type Expr, FLOAT64, INT32, INT64, textConstant } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { computeByRange } from '../ranges.ts'
import { castTo } from './cast.ts'
import { coerce, coerceAll } from './coercion.ts'
import { toIntervalParts, UNITS, unitName } from './interval-parts.ts'
import { mapDoubles } from './kernels.ts'
import { DATE, INTERVAL, isInstant, TIMESTAMP } from './types.ts'

interface Part {
  names?: string
  /** For a part of the date. */
  ofDay?(day: number): number
  /** For a part of the time: from the seconds since 1970, and the microseconds past them. */
  ofClock?(seconds: number, micros: number): number
  /** For a part of the time that counts units of so many seconds, and starts again after so many. */
  cycle?: [size: number, count: number]
  ofInterval?(months: number, days: number, micros: number): number
  ascends?: boolean
}

export const PARTS: Record<string, Part> = {
  millennium: { ofDay: (day) => countFromOne(day, 1000), ofInterval: (months) => months / 12_000, ascends: true },
  century: { ofDay: (day) => countFromOne(day, 100), ofInterval: (months) => months / 1200, ascends: true },
  decade: {
    ofDay: (day) => Math.trunc(civilFromDays(day).year / 10),
    ofInterval: (months) => months / 120,
    ascends: true,
  },
  year: { ofDay: (day) => civilFromDays(day).year, ofInterval: (months) => months / 12, ascends: true },
  isoyear: { ofDay: isoYear, ascends: true },
  quarter: {
    ofDay: (day) => Math.ceil(civilFromDays(day).month / 3),
    ofInterval: (months) => Math.trunc((months % 12) / 3) + 1,
  },
  month: { ofDay: (day) => civilFromDays(day).month, ofInterval: (months) => months % 12 },
  week: { names: 'week weekofyear', ofDay: isoWeek },
  yearweek: { ofDay: (day) => isoYear(day) * 100 + isoWeek(day) * (isoYear(day) > 0 ? 1 : -1) },
  day: { names: 'day dayofmonth', ofDay: (day) => civilFromDays(day).day, ofInterval: (_, days) => days },
  dayofweek: { names: 'dayofweek weekday', ofDay: (day) => (day - startOfWeek(day) + 1) % 7 },
  isodow: { ofDay: (day) => day - startOfWeek(day) + 1 },
  dayofyear: { ofDay: (day) => day - daysFromCivil(civilFromDays(day).year, 1, 1) + 1 },
  hour: { cycle: [3600, 24], ofInterval: (_, __, micros) => micros / 3600e6 },
  minute: { cycle: [60, 60], ofInterval: (_, __, micros) => (micros % 3600e6) / 60e6 },
  second: { cycle: [1, 60], ofInterval: (_, __, micros) => (micros % 60e6) / 1e6 },
  millisecond: {
    ofClock: (seconds, micros) => within(seconds, 60) * 1000 + micros / 1000,
    ofInterval: (_, __, micros) => (micros % 60e6) / 1000,
  },
  microsecond: {
    ofClock: (seconds, micros) => within(seconds, 60) * 1e6 + micros,
    ofInterval: (_, __, micros) => micros % 60e6,
  },
  epoch: {
    ofClock: (seconds, micros) => (seconds * 1e6 + micros) / 1e6,
    ofInterval: (months, days, micros) =>
      (Math.trunc(months / 12) * 365.25 + (months % 12) * 30 + days) * DAY + micros / 1e6,
    ascends: true,
  },
}

export const FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(
    Object.entries(PARTS).map(([name, part]) => [name, partFunction(part, name === 'epoch' ? FLOAT64 : INT64)]),
  ),
  date_part: {
    names: 'date_part datepart',
    bind: ([part, ...args], call) => call(knownUnit(part, PARTS), ...args),
  },
  /** Counts the starts of a unit that lie between two times. Weeks are counted whole. */
  date_diff: {
    names: 'date_diff datediff',
    bind([given, ...args], call) {
      const unit = knownUnit(given, UNITS)
      const [first, last] = args.map((arg) =>
        isInstant(arg.type) || arg.type.kind === 'time' ? arg : coerce(arg, TIMESTAMP),
      )
      if (!first || !last || args.length > 2) return undefined
      const index = (value: Expr): Expr => ({
        kind: 'call',
        name: 'unit_index',
        args: [value, textConstant(unit)],
        type: INT64,
      })
      if (unit === 'microsecond') return call('-', call('epoch_us', last), call('epoch_us', first))
      const difference = call('-', index(last), index(first))
      return unit === 'week' ? call('//', difference, constant(7, INT32)) : difference
    },
  },
  /** Counts the whole units that pass between two times. */
  date_sub: {
    names: 'date_sub datesub',
    bind([given, ...times], call) {
      const [part, size] = UNITS[knownUnit(given, UNITS)]
      const [first, last] = coerceAll(times, [TIMESTAMP, TIMESTAMP]) ?? []
      if (!last) return undefined
      const divide = (count: Expr, by: number): Expr => call('//', count, constant(BigInt(by), INT64))
      if (part !== 'months')
        return divide(call('date_diff', textConstant('us'), first, last), part === 'days' ? size * DAY * 1e6 : size)
      const countMonths = (from: Expr, to: Expr): Expr => {
        const starts = call('date_diff', textConstant('month'), from, to)
        return call('-', starts, castTo(call('>', call('+', from, call('to_months', starts)), to), INT64))
      }
      return divide(
        call('if', call('<=', first, last), countMonths(first, last), call('-', countMonths(last, first))),
        size,
      )
    },
  },
  /** The units since some fixed time. For weeks, it is the days. */
  unit_index: {
    kernel(call) {
      const [part, size] = UNITS[constantText(call.args[1]) as string]
      const ofDay = (day: number): number =>
        part === 'days' ? day : Math.floor((monthsFromDays(day) + 1970 * 12) / size)
      const ofClock = (seconds: number, micros: number): number =>
        Math.floor((seconds * 1000 + Math.floor(micros / 1000)) / (size / 1000))
      return partFunction(part === 'micros' ? { ofClock } : { ofDay }, INT64).kernel?.(call) as never
    },
    isMonotone: ({ args }) => constantText(args[1]) !== 'millisecond',
  },
}

/** The unit that a constant names. */
export function knownUnit(given: Expr | undefined, known: object): string {
  const name = unitName(constantText(given) ?? '')
  if (Object.hasOwn(known, name)) return name
  throw invalidQuery(`The first argument must be constant text, and one of ${Object.keys(known).join(', ')}.`)
}

function partFunction({ names, ofDay, ofClock, cycle, ofInterval, ascends }: Part, type: DataType): ScalarFunction {
  return {
    names,
    bind([given, extra]) {
      if (!given || extra) return undefined
      const { kind } = given.type
      if (isInstant(given.type) || (kind === 'time' && (ofClock || cycle))) return { args: [given], type }
      if (kind === 'null') return { args: [castTo(given, DATE)], type }
      return ofInterval && (kind === 'interval' || kind === 'duration')
        ? { args: [castTo(given, INTERVAL)], type }
        : undefined
    },
    kernel: ({ args: [{ type: from }] }) => {
      const whole = (numbers: Float64Array): Float64Array =>
        type.kind === 'float' ? numbers : mapDoubles(numbers, Math.trunc)
      return ([values]) => {
        if (from.kind === 'interval' && ofInterval) {
          const { months, days, micros } = toIntervalParts(values)
          return fromDoubles(type, whole(mapDoubles(months, (count, row) => ofInterval(count, days[row], micros[row]))))
        }
        const seconds = toSeconds(from, values)
        if (ofDay)
          return computeByRange(toDays(seconds), values.validity, (days) => fromDoubles(type, mapDoubles(days, ofDay)))
        if (cycle) {
          // A time of day may be 24:00.
          const [size, count] = [cycle[0], from.kind === 'time' && cycle[0] === 3600 ? 25 : cycle[1]]
          for (let row = 0; row < seconds.length; row++) seconds[row] = within(Math.floor(seconds[row] / size), count)
          return computeByRange(seconds, values.validity, (counts) => fromDoubles(type, counts))
        }
        const ticks = subsecondTicks(from, values, seconds)
        const perSecond = ticksPerSecond(from)
        for (let row = 0; ofClock && row < seconds.length; row++) {
          const value = ofClock(seconds[row], Math.min(999_999, Math.round((ticks[row] * 1e6) / perSecond)))
          seconds[row] = type.kind === 'float' ? value : Math.floor(value)
        }
        return fromDoubles(type, seconds)
      }
    },
    isMonotone: ({ args }) => ascends === true && isInstant(args[0].type),
  }
}

function within(value: number, period: number): number {
  return value - Math.floor(value / period) * period
}

/** The first century starts with the year 1, and the one before it is -1. */
function countFromOne(day: number, years: number): number {
  const { year } = civilFromDays(day)
  return year > 0 ? Math.ceil(year / years) : Math.trunc(year / years) - 1
}

/** A week belongs to the year of its Thursday. */
function isoYear(day: number): number {
  return civilFromDays(startOfWeek(day) + 3).year
}

function isoWeek(day: number): number {
  return Math.floor((startOfWeek(day) + 3 - daysFromCivil(isoYear(day), 1, 1)) / 7) + 1
}
