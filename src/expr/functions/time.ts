// Making, rounding and moving dates and timestamps. A timestamp with a time zone is read in UTC.

import {
  civilFromDays,
  SECONDS_PER_DAY as DAY,
  daysFromCivil,
  daysFromMonths,
  daysInMonth,
  monthsFromDays,
} from '../../arrow/calendar.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { daysOf } from '../../arrow/temporal.ts'
import type { DataType, TimeUnit } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { fromSeconds, toSeconds } from '../clock.ts'
import { type Constant, constant, type Expr, FLOAT64, INT64, textConstant } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { findTimeZone } from '../time-zone.ts'
import { castTo } from './cast.ts'
import { coerce, coerceAll } from './coercion.ts'
import { knownUnit } from './date-parts.ts'
import { localOffset } from './from-text.ts'
import { constantInterval, MICROS_PER_DAY, UNITS } from './interval-parts.ts'
import { exactColumn, isPresent, mapDoubles, misfit, readBigInt } from './kernels.ts'
import { perRow } from './signature.ts'
import { DATE, INTERVAL, isInstant, isInteger, TIME, TIMESTAMP, TIMESTAMPTZ, timestampLike } from './types.ts'

/** Where `time_bucket` counts from: 2000-01-01 for months, and otherwise the Monday after it. */
const MONTH_ORIGIN = 10_957
const WEEK_ORIGIN = 10_959

export const FUNCTIONS: FunctionTable = {
  /** The same stored numbers as another type. */
  relabel: { kernel: () => (columns) => columns[0], isMonotone: () => true },
  date_trunc: {
    names: 'date_trunc datetrunc',
    bind([given, time, extra], call) {
      const unit = knownUnit(given, UNITS)
      const value = asInstant(time)
      if (!value || extra) return undefined
      const type = timestampLike(value.type)
      if (UNITS[unit][1] > 1000 || UNITS[unit][0] !== 'micros') {
        return { kind: 'call', name: 'bucket', args: [value, textConstant(unit), textConstant('UTC')], type }
      }
      return call('time_bucket', call(`to_${unit}s`, constant(1n, INT64)), castTo(value, type))
    },
  },
  time_bucket: {
    bind([given, time, third, extra], call) {
      const [width, value] = [coerce(given, INTERVAL), asInstant(time)]
      if (!width || !value || extra) return undefined
      const type = value.type.kind === 'date' ? DATE : timestampLike(value.type)
      if (third?.type.kind === 'interval') {
        return castTo(call('+', call('time_bucket', width, call('-', value, third)), third), type)
      }
      const { months, days, micros } = constantInterval(width) ?? { months: 0, days: 0, micros: 0 }
      const size = days * MICROS_PER_DAY + micros
      if (third && type === TIMESTAMPTZ && micros === 0 && /^[a-z]/i.test(constantText(third) ?? '')) {
        return call('timezone', third, call('time_bucket', width, call('timezone', third, value)))
      }
      if (!(months > 0 ? days === 0 && micros === 0 : months === 0 && size > 0)) {
        throw invalidQuery('A bucket must be a constant interval above zero, either of months or of days and less.')
      }
      const usual = constant(BigInt((months > 0 ? MONTH_ORIGIN : WEEK_ORIGIN) * MICROS_PER_DAY), TIMESTAMP)
      const origin = third ? coerce(third, TIMESTAMP) : usual
      if (origin?.kind !== 'constant' || origin.value === null) return undefined
      const [step, start] = [size, Number(origin.value)]
      if (months > 0 || (step % 1e6 === 0 && start % 1e6 === 0)) {
        return { args: [value, ...[months, step / 1e6, start / 1e6].map((each) => constant(each, FLOAT64))], type }
      }
      const [ticks, period] = [call('epoch_us', value), constant(BigInt(step), INT64)]
      const past = call(
        '%',
        call('+', call('%', call('-', ticks, constant(origin.value, INT64)), period), period),
        period,
      )
      return castTo(relabel(call('-', ticks, past), TIMESTAMP), type)
    },
    kernel({ args: [{ type: from }, ...sizes], type }) {
      const [months, step, start] = sizes.map((size) => (size as Constant).value as number)
      const firstMonth = monthsFromDays(Math.floor(start / DAY))
      const floor = (value: number, origin: number, size: number): number =>
        Math.floor((value - origin) / size) * size + origin
      const startOf = (at: number): number =>
        months > 0
          ? daysFromMonths(floor(monthsFromDays(Math.floor(at / DAY)), firstMonth, months)) * DAY
          : floor(at, start, step)
      return ([values], _, validity) => fromSeconds(type, mapDoubles(toSeconds(from, values), startOf), validity)
    },
    isMonotone: () => true,
  },
  /** Gives an instant's local time in a zone, or the instant of a local time. */
  timezone: {
    bind([zone, time, extra]) {
      const [name, value] = [constantText(zone), asInstant(time)]
      if (name === undefined || !value || extra) return undefined
      findTimeZone(name)
      const from = timestampLike(value.type)
      return { args: [zone, castTo(value, from)], type: from === TIMESTAMP ? TIMESTAMPTZ : TIMESTAMP }
    },
    kernel({ args, type }) {
      const zone = findTimeZone(constantText(args[0]) as string)
      const shift = 'zone' in type ? (at: number) => -localOffset(zone, at) : zone.offsetAt
      return ([, values], _, validity) => {
        const shifts = mapDoubles(toSeconds(type, values), (at, row) =>
          isPresent(validity, row) ? shift(at) * 1e6 : 0,
        )
        const stored = toDoubles(type, values)
        const results = mapDoubles(stored, (micros, row) => micros + shifts[row])
        const recompute = (row: number): bigint => readBigInt(type, values, row) + BigInt(shifts[row])
        return exactColumn(type, { results, operands: [stored], validity, recompute })
      }
    },
  },
  epoch_ms: epochIn('ms'),
  epoch_us: epochIn('us'),
  epoch_ns: epochIn('ns'),
  to_timestamp: {
    bind(given, call) {
      const [seconds] = coerceAll(given, [FLOAT64]) ?? []
      return seconds && relabel(castTo(call('*', seconds, constant(1e6, FLOAT64)), INT64), TIMESTAMPTZ)
    },
  },
  make_date: perRow('int int int -> date', makeDate),
  make_time: perRow('int int real -> time', (hour: number, minute: number, seconds: number) => {
    const isValid = Math.min(hour, minute, seconds) >= 0 && hour < 24 && minute < 60 && seconds <= 60
    if (!isValid) misfit(`${hour}:${minute}:${seconds}`, 'a time', 'Leave such rows out.')
    return (hour * 60 + minute) * 60e6 + Math.round(seconds * 1e6)
  }),
  make_timestamp: {
    bind(args, call) {
      if (args.length === 6)
        return call('+', call('make_date', ...args.slice(0, 3)), call('make_time', ...args.slice(3)))
      const [micros] = coerceAll(args, [INT64]) ?? []
      return micros && relabel(micros, TIMESTAMP)
    },
  },
  last_day: {
    ...perRow('date -> date', (days: number) => {
      const { year, month } = civilFromDays(days)
      return daysFromCivil(year, month, daysInMonth(year, month))
    }),
    bind: (args) =>
      args.length === 1 && isInstant(args[0].type) ? { args: [castTo(args[0], DATE)], type: DATE } : undefined,
  },
}

export function relabel(value: Expr, type: DataType): Expr {
  return { kind: 'call', name: 'relabel', args: [value], type }
}

/** A date or a timestamp in its own type. */
export function asInstant(value: Expr | undefined): Expr | undefined {
  return value && isInstant(value.type) ? value : coerce(value, TIMESTAMP)
}

function makeDate(year: number, month: number, day: number): number {
  const days = daysOf(year, month, day) ?? Number.NaN
  return Math.abs(days) < 2 ** 31 ? days : misfit(`${year}-${month}-${day}`, 'a date', 'Leave such rows out.')
}

/** A time as the units since 1970. `epoch_ms` also turns such a count into a timestamp. */
function epochIn(unit: TimeUnit): ScalarFunction {
  const type: DataType = { kind: 'timestamp', unit }
  return {
    bind([value, extra], call) {
      if (!value || extra) return undefined
      if (isInteger(value.type))
        return unit === 'ms' ? castTo(relabel(castTo(value, INT64), type), TIMESTAMP) : undefined
      if (value.type.kind === 'interval' && unit === 'us') {
        // A year has 360 days here, and 365.25 in `epoch`.
        const excess = call('*', call('year', value), constant(5.25 * 86_400, FLOAT64))
        return castTo(call('*', call('-', call('epoch', value), excess), constant(1e6, FLOAT64)), INT64)
      }
      if (unit === 'ms') return call('//', call('epoch_us', value), constant(1000n, INT64))
      const time = value.type.kind === 'time' ? relabel(castTo(value, TIME), TIMESTAMP) : asInstant(value)
      return time && relabel(castTo(time, type), INT64)
    },
  }
}
