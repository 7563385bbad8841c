// Dates, times and timestamps as whole seconds, and the calendar's units.

import { getBit } from '../arrow/bitmap.ts'
import { SECONDS_PER_DAY as DAY, daysFromMonths, monthsFromDays, startOfWeek } from '../arrow/calendar.ts'
import { floorDivide, fromDoubles, fromProducts, isWide, toDoubles } from '../arrow/doubles.ts'
import { expandColumn } from '../arrow/layout.ts'
import { UNIT_DIGITS } from '../arrow/temporal-text.ts'
import { typeName } from '../arrow/type-names.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { toWords } from '../arrow/words.ts'
import { ParquetFetchError } from '../base/errors.ts'
import { remembered, type TimeZone } from './time-zone.ts'

export const SECONDS_IN: Record<string, number | undefined> = { second: 1, minute: 60, hour: 3600 }
export const MONTHS_IN: Record<string, number | undefined> = {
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
  if (type.kind === 'date') return toDoubles(type, values).map((day) => day * DAY)
  return floorDivide(type, values, ticksPerSecond(type))
}

/** The other way round. It fails for a row that is not null and that the type cannot hold. */
export function fromSeconds(type: DataType, seconds: Float64Array, validity: Uint8Array | undefined): Column {
  const limit = type.kind === 'date' ? 2 ** 31 * DAY : 2 ** (isWide(type) ? 63 : 31) / ticksPerSecond(type)
  for (let row = 0; row < seconds.length; row++) {
    if ((seconds[row] >= -limit && seconds[row] < limit) || (validity && !getBit(validity, row))) continue
    const cause = `A result is before the earliest time that ${typeName(type)} holds, or after the latest.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Leave such rows out in \`where\`.`)
  }
  if (type.kind !== 'date') return fromProducts(type, seconds, ticksPerSecond(type))
  return fromDoubles(
    type,
    seconds.map((value) => Math.floor(value / DAY)),
  )
}

/** Moves each instant back to where its unit starts on the zone's clock. Null rows come out arbitrary. */
export function truncator(unit: string, zone: TimeZone): (seconds: Float64Array, validity?: Uint8Array) => void {
  const size = SECONDS_IN[unit] ?? DAY
  const months = MONTHS_IN[unit] ?? 0
  const firstDay = (day: number): number => {
    if (months === 0) return unit === 'week' ? startOfWeek(day) : day
    const sinceYearZero = monthsFromDays(day) + 1970 * 12
    return daysFromMonths(Math.floor(sinceYearZero / months) * months - 1970 * 12)
  }
  const startOfUnit = remembered((day) => zone.firstInstantOf(firstDay(day) * DAY))
  const { fixedOffset } = zone
  const isEven = size < DAY || (unit === 'day' && fixedOffset !== undefined)
  return (seconds, validity) => {
    for (let row = 0; row < seconds.length; row++) {
      if (validity && !getBit(validity, row)) continue
      const offset = fixedOffset ?? zone.offsetAt(seconds[row])
      const count = Math.floor((seconds[row] + offset) / size)
      // Going back by the instant's own offset keeps apart the two hours that a clock shows twice.
      seconds[row] = isEven ? count * size - offset : startOfUnit(count)
    }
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
