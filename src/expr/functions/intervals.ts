// Intervals, and arithmetic on dates and times.

import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { toDays, toSeconds } from '../clock.ts'
import { constant, type Expr, FLOAT64, INT32, INT64 } from '../expr.ts'
import type { FunctionTable, ScalarFunction } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { computeByRange } from '../ranges.ts'
import { castTo } from './cast.ts'
import { coerce, coerceAll, unify } from './coercion.ts'
import {
  constantInterval,
  daysToSameDay,
  eachPart,
  fromIntervalParts,
  MICROS_PER_DAY,
  toIntervalParts,
  UNITS,
} from './interval-parts.ts'
import { exactColumn, isPresent, mapDoubles, readBigInt, roundHalfAway } from './kernels.ts'
import { signature } from './signature.ts'
import { relabel } from './time.ts'
import { DATE, INTERVAL, isInstant, isInteger, isNumber, listType, TIME, TIMESTAMP, timestampLike } from './types.ts'

const PLURALS: Record<string, string> = { century: 'centuries', millennium: 'millennia' }
const rareKernel = loadKernels(() => import('./rare-times.ts'))

export const FUNCTIONS: FunctionTable = {
  ...Object.fromEntries(Object.keys(UNITS).map((unit) => [`to_${PLURALS[unit] ?? `${unit}s`}`, intervalOfUnit(unit)])),
  add_days: {
    names: '+ - add subtract date_add',
    bind(args, call, name) {
      const [date, count] = inOrder(args, name, ({ kind }) => kind === 'date')
      if (date?.type.kind !== 'date' || !count) return undefined
      const days = relabel(date, INT32)
      if (isInteger(count.type)) return relabel(call(isSubtraction(name) ? '-' : '+', days, castTo(count, INT32)), DATE)
      if (count.type.kind === 'time' && !isSubtraction(name)) {
        return relabel(call('+', call('epoch_us', date), call('epoch_us', count)), TIMESTAMP)
      }
      const other = isSubtraction(name) ? coerce(count, DATE) : undefined
      return other && call('-', castTo(days, INT64), relabel(other, INT32))
    },
  },
  between_times: {
    names: '- subtract',
    bind(args, call) {
      const unified = args.length === 2 ? unify(args) : undefined
      if (unified?.type.kind !== 'timestamp') return undefined
      return { args: [call('-', ...unified.args.map((arg) => call('epoch_us', arg)))], type: INTERVAL }
    },
    kernel:
      () =>
      ([values], length, validity) => {
        const total = toDoubles(INT64, values)
        const parts = {
          months: new Float64Array(length),
          days: new Float64Array(length),
          micros: new Float64Array(length),
        }
        for (let row = 0; row < length; row++) {
          const isExact = Math.abs(total[row]) < 2 ** 53 || !isPresent(validity, row)
          // This is `%`, which is slow for doubles.
          parts.micros[row] = isExact
            ? total[row] - Math.trunc(total[row] / MICROS_PER_DAY) * MICROS_PER_DAY
            : Number(readBigInt(INT64, values, row) % BigInt(MICROS_PER_DAY))
          parts.days[row] = Math.round((total[row] - parts.micros[row]) / MICROS_PER_DAY)
        }
        return fromIntervalParts(parts, validity)
      },
  },
  age: {
    bind: signature('timestamp timestamp -> interval'),
    kernel: rareKernel,
  },
  add_interval: {
    names: '+ - add subtract date_add',
    bind(args, call, name) {
      const [value, given] = inOrder(args, name, (type) => isInstant(type) || type.kind === 'time')
      const interval = coerce(given, INTERVAL)
      if (!value || !interval) return undefined
      const type = isInstant(value.type) ? timestampLike(value.type) : value.type.kind === 'time' ? TIME : INTERVAL
      const start = type === TIME ? castTo(value, TIME) : coerce(value, type)
      return start && { args: [start, isSubtraction(name) ? call('-', interval) : interval], type }
    },
    kernel:
      ({ args, type }) =>
      ([values, intervals], length, validity) => {
        const added = toIntervalParts(intervals)
        if (type.kind === 'interval') {
          const own = toIntervalParts(values)
          return fromIntervalParts(
            eachPart((part) => mapDoubles(own[part], (count, row) => count + added[part][row])),
            validity,
          )
        }
        const stored = toDoubles(type, values)
        if (type.kind === 'time') {
          const move = (micros: number, row: number): number =>
            (micros + (added.micros[row] % MICROS_PER_DAY) + MICROS_PER_DAY) % MICROS_PER_DAY
          return fromDoubles(type, mapDoubles(stored, move))
        }
        const { days } = added
        if (added.months.some(Boolean)) {
          const skipped = countSkippedDays(
            toDays(toSeconds(type, values)),
            added.months,
            constantInterval(args[1])?.months,
          )
          for (let row = 0; row < length; row++) days[row] += skipped[row]
        }
        const [shifts, results] = [new Float64Array(length), new Float64Array(length)]
        for (let row = 0; row < length; row++) {
          shifts[row] = Math.abs(days[row]) < 1e5 ? days[row] * MICROS_PER_DAY + added.micros[row] : Number.NaN
          results[row] = stored[row] + shifts[row]
        }
        const recompute = (row: number): bigint =>
          readBigInt(type, values, row) + BigInt(days[row]) * BigInt(MICROS_PER_DAY) + BigInt(added.micros[row])
        return exactColumn(type, { results, operands: [stored, shifts], validity, recompute })
      },
    // A month after 30 January at noon is later than a month after the next morning.
    isMonotone: ({ args, type }) => type.kind === 'timestamp' && constantInterval(args[1])?.months === 0,
  },
  time_series: {
    names: 'range generate_series',
    bind(given, _, name) {
      const type = timestampLike(given[0]?.type ?? TIMESTAMP)
      const args = coerceAll(given, [type, type, INTERVAL])
      return args && { args: [...args, constant(name === 'range' ? 0 : 1, INT32)], type: listType(type) }
    },
    kernel: rareKernel,
  },
  scale_interval: {
    names: '* / - multiply',
    bind(args, call, name) {
      const isInterval = ({ kind }: DataType): boolean => kind === 'interval' || kind === 'duration'
      const [interval, factor] =
        name === '-' && args.length === 1
          ? [args[0], constant(-1, INT32)]
          : name === '-'
            ? []
            : inOrder(args, name, isInterval)
      if (!interval || !factor || !isInterval(interval.type) || !isNumber(factor.type)) return undefined
      const one = constant(1, FLOAT64)
      const ratio = name === '/' ? [one, call('nullif', factor, constant(0, INT32))] : [factor, one]
      const scaled = coerceAll([interval, ...ratio], [INTERVAL, FLOAT64, FLOAT64])
      return scaled && { args: scaled, type: INTERVAL }
    },
    // What is left of a month goes to the days, and what is left of a day to the time.
    kernel:
      () =>
      ([intervals, ...ratio], _, validity) => {
        const [times, over] = ratio.map((column) => toDoubles(FLOAT64, column))
        const own = toIntervalParts(intervals)
        const { months, days, micros } = eachPart((part) =>
          mapDoubles(own[part], (count, row) => (count * times[row]) / over[row]),
        )
        for (let row = 0; row < months.length; row++) {
          const fromMonths = Math.round((months[row] % 1) * 30e6) / 1e6
          const fraction = (days[row] % 1) + (fromMonths % 1)
          months[row] = Math.trunc(months[row])
          days[row] = Math.trunc(days[row]) + Math.trunc(fromMonths) + Math.trunc(fraction)
          micros[row] = roundHalfAway(micros[row] + (fraction % 1) * MICROS_PER_DAY)
        }
        return fromIntervalParts({ months, days, micros }, validity)
      },
  },
}

function isSubtraction(name: string): boolean {
  return name === '-' || name === 'subtract'
}

/** Two operands, with the one that `leads` first if the operator allows that. */
function inOrder(args: Expr[], name: string, leads: (type: DataType) => boolean): (Expr | undefined)[] {
  if (args.length !== 2) return []
  return !isSubtraction(name) && name !== '/' && !leads(args[0].type) ? [args[1], args[0]] : args
}

/** `fixed` is the months of every row, if they are a constant. The caller gives up `days`. */
function countSkippedDays(days: Float64Array, months: Float64Array, fixed: number | undefined): Float64Array {
  if (fixed === undefined) return mapDoubles(days, (day, row) => daysToSameDay(day, months[row]))
  const skip = (some: Float64Array): Column =>
    fromDoubles(
      FLOAT64,
      mapDoubles(some, (day) => daysToSameDay(day, fixed)),
    )
  return toDoubles(FLOAT64, computeByRange(days, undefined, skip))
}

function intervalOfUnit(unit: string): ScalarFunction {
  const [own, size] = UNITS[unit]
  const takesFraction = unit === 'second' || unit === 'millisecond'
  return {
    bind: signature('real -> interval'),
    kernel:
      () =>
      ([values], length, validity) => {
        const counts = mapDoubles(toDoubles(FLOAT64, values), (count) =>
          takesFraction ? roundHalfAway(count * size) : Math.trunc(count) * size,
        )
        return fromIntervalParts(
          eachPart((part) => (part === own ? counts : new Float64Array(length))),
          validity,
        )
      },
  }
}
