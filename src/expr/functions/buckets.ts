// The keys of `aggregate()`: numeric bins and time buckets. They load without the functions of SQL.

import { SECONDS_PER_DAY as DAY } from '../../arrow/calendar.ts'
import type { Column } from '../../arrow/types.ts'
import { binKernel } from '../bins.ts'
import { bucketKernel, SECONDS_IN, toSeconds } from '../clock.ts'
import { type Call, type Constant, constant, type Expr, FLOAT64, textConstant } from '../expr.ts'
import { constantText, type FunctionTable } from '../function.ts'
import { findTimeZone, type TimeZone } from '../time-zone.ts'
import { isCall } from '../walk.ts'

export const TIME_UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year']

export const FUNCTIONS: FunctionTable = {
  bin: {
    kernel({ args: [input, ...sizes] }) {
      const [width, origin] = sizes.map((size) => (size as Constant).value as number)
      return binKernel(input.type, width, origin)
    },
    isMonotone: () => true,
  },
  bucket: {
    kernel: (call) =>
      bucketKernel(call.args[0].type, call.type, constantText(call.args[1]) as string, bucketZone(call)),
    isMonotone: (call) => bucketZone(call).fixedOffset !== undefined,
  },
}

/** The lower edge of a number's bin, as float64. Undefined unless the input is a number. */
export function binExpr(input: Expr, { width, origin = 0 }: { width: number; origin?: number }): Expr | undefined {
  if (!['int', 'float', 'decimal', 'null'].includes(input.type.kind)) return undefined
  return {
    kind: 'call',
    name: 'bin',
    args: [input, constant(width, FLOAT64), constant(origin, FLOAT64)],
    type: FLOAT64,
  }
}

/** The start of a time's bucket, in the input's type. Undefined if the type has no such unit. */
export function bucketExpr(
  input: Expr,
  { unit, timeZone = 'UTC' }: { unit: string; timeZone?: string },
): Expr | undefined {
  const { type } = input
  if (type.kind === 'null') return input
  if (type.kind !== 'timestamp' && type.kind !== 'date' && !(type.kind === 'time' && SECONDS_IN[unit])) return undefined
  // This refuses an unknown zone before any row is read.
  findTimeZone(timeZone)
  // A date and a time of day are local already.
  const zone = textConstant(type.kind === 'timestamp' ? timeZone : 'UTC')
  return { kind: 'call', name: 'bucket', args: [input, textConstant(unit), zone], type }
}

/**
 * Inputs between two with the same key have that key too, except near a bound for which this is true: clocks that go
 * back at 00:01, as Newfoundland's did, return to a day that had ended.
 */
export function hasIrregularBound(key: Expr, bounds: Column): boolean {
  if (!isCall(key, 'bucket')) return false
  const zone = bucketZone(key)
  return toSeconds(key.type, bounds).some((instant) => zone.offsetAt(instant - DAY) > zone.offsetAt(instant + DAY))
}

function bucketZone({ args }: Call): TimeZone {
  return findTimeZone(constantText(args[2]) as string)
}
