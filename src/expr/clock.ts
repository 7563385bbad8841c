// Dates, times and timestamps as whole seconds, and the calendar's units.

import { getBit } from '../arrow/bitmap.ts'
import { SECONDS_PER_DAY as DAY, daysFromMonths, monthsFromDays, startOfWeek } from '../arrow/calendar.ts'
import { floorDivide, fromDoubles, fromProducts, isWide, MAX_DIVISOR, toDoubles } from '../arrow/doubles.ts'
import { expandColumn } from '../arrow/expand.ts'
import { UNIT_DIGITS } from '../arrow/temporal-text.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { toWords } from '../arrow/words.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { Kernel } from './function.ts'
import { computeByRange } from './ranges.ts'
import { remembered, type TimeZone } from './time-zone.ts'

export const SECONDS_IN: Record<string, number | undefined> = { second: 1, minute: 60, hour: 3600 }
const MONTHS_IN: Record<string, number | undefined> = {
  month: 1,
  quarter: 3,
  year: 12,
  decade: 120,
  century: 1200,
  millennium: 12_000,
}

export function ticksPerSecond(type: DataType): number {
  return 'unit' in type ? 10 ** UNIT_DIGITS[type.unit] : 1
}

/** Rounded down. The caller owns the result. */
export function toSeconds(type: DataType, values: Column): Float64Array {
  if (type.kind !== 'date') return floorDivide(type, values, ticksPerSecond(type))
  const seconds = toDoubles(type, values)
  for (let row = 0; row < seconds.length; row++) seconds[row] *= DAY
  return seconds
}

/** Overwrites the seconds. */
export function toDays(seconds: Float64Array): Float64Array {
  for (let row = 0; row < seconds.length; row++) seconds[row] = Math.floor(seconds[row] / DAY)
  return seconds
}

/** The other way round. It may overwrite the seconds, and fails for a row that is not null and that the type cannot hold. */
export function fromSeconds(type: DataType, seconds: Float64Array, validity: Uint8Array | undefined): Column {
  const limit = type.kind === 'date' ? 2 ** 31 * DAY : 2 ** (isWide(type) ? 63 : 31) / ticksPerSecond(type)
  for (let row = 0; row < seconds.length; row++) {
    if ((seconds[row] >= -limit && seconds[row] < limit) || (validity && !getBit(validity, row))) continue
    const cause = `A result is before the earliest time that ${typeName(type)} holds, or after the latest.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Leave such rows out in \`where\`.`)
  }
  if (type.kind !== 'date') return fromProducts(type, seconds, ticksPerSecond(type))
  return fromDoubles(type, toDays(seconds))
}

/** Moves each time back to where its unit starts on the zone's clock. */
export function bucketKernel(from: DataType, to: DataType, unit: string, zone: TimeZone): Kernel {
  const size = SECONDS_IN[unit] ?? DAY
  const months = MONTHS_IN[unit] ?? 0
  const firstDay = (day: number): number => {
    if (months === 0) return unit === 'week' ? startOfWeek(day) : day
    const sinceYearZero = monthsFromDays(day) + 1970 * 12
    return daysFromMonths(Math.floor(sinceYearZero / months) * months - 1970 * 12)
  }
  const { fixedOffset } = zone
  const startOfDay = remembered((day) => zone.firstInstantOf(firstDay(day) * DAY))
  const startOf = size === DAY ? startOfDay : (count: number) => count * size - (fixedOffset ?? 0)
  const ticks = from.kind === 'date' ? Infinity : ticksPerSecond(from) * size
  // Going back by the instant's own offset keeps apart the two hours that a clock shows twice.
  const keepsOffset = size < DAY && fixedOffset === undefined

  /** The units since 1970 on the zone's clock, or with `keepsOffset` the starts themselves. */
  function countUnits(values: Column, validity: Uint8Array | undefined): Float64Array {
    if (fixedOffset === 0 && ticks < MAX_DIVISOR) return floorDivide(from, values, ticks)
    const numbers = toSeconds(from, values)
    for (let row = 0; row < numbers.length; row++) {
      const offset = fixedOffset ?? (!validity || getBit(validity, row) ? zone.offsetAt(numbers[row]) : 0)
      const count = Math.floor((numbers[row] + offset) / size)
      numbers[row] = keepsOffset ? count * size - offset : count
    }
    return numbers
  }

  return ([values], _, validity) => {
    const numbers = countUnits(values, validity)
    if (keepsOffset) return fromSeconds(to, numbers, validity)
    return computeByRange(numbers, validity, (counts, valid) => {
      for (let at = 0; at < counts.length; at++) if (!valid || getBit(valid, at)) counts[at] = startOf(counts[at])
      return fromSeconds(to, counts, valid)
    })
  }
}

/** What `toSeconds` left over, in the type's own unit. */
export function subsecondTicks(type: DataType, values: Column, seconds: Float64Array): Int32Array {
  const ticks = new Int32Array(seconds.length)
  if (type.kind === 'date') return ticks
  const { words, stride } = toWords(type, expandColumn(type, values))
  const perSecond = ticksPerSecond(type)
  // The difference is small, so the low words suffice.
  for (let row = 0; row < ticks.length; row++) ticks[row] = words[row * stride] - Math.imul(seconds[row], perSecond)
  return ticks
}
