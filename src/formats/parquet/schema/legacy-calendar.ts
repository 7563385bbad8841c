// Spark 2, and later versions in their LEGACY mode, store dates and timestamps as java.util.GregorianCalendar counts
// them: Julian before 15 October 1582, and in a zone's present standard time before 1900. Spark converts such values
// when it reads them, so that they show the day and the time that were written. So do we. Hive stores its dates
// in the same way, unless it is told otherwise.

import { isValid } from '../../../arrow/bitmap.ts'
import { NANOS_PER_UNIT } from '../../../arrow/temporal.ts'
import type { Column, DataType } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import type { Element } from './schema-elements.ts'

export interface LegacyCalendar {
  /** The writer's time zone. */
  zone: string
}

const KEY_PREFIX = 'org.apache.spark.'
const DAY_SECONDS = 86_400
/** 1582-10-15. */
const FIRST_GREGORIAN_DAY = -141_427
/** 1900-01-01. */
const FIRST_DAY_WITH_ZONE_HISTORY = -25_567
/** The first of March of the year 0, in each calendar. */
const JULIAN_ORIGIN = -719_470
const GREGORIAN_ORIGIN = -719_468

export function legacyCalendarOf(
  { physicalType }: Element,
  type: DataType,
  keyValues: Map<string, string>,
): LegacyCalendar | undefined {
  if (type.kind === 'date' && keyValues.get('writer.date.proleptic') === 'false') return { zone: 'UTC' }
  const version = keyValues.get(`${KEY_PREFIX}version`)
  const isInt96 = physicalType === 'INT96'
  // Spark never converted nanoseconds in an int64, nor timestamps without a zone.
  const converts = isInt96 || type.kind === 'date' || (type.kind === 'timestamp' && type.zone && type.unit !== 'ns')
  if (version === undefined || !converts) return undefined
  const isLegacy =
    Number.parseFloat(version) < (isInt96 ? 3.1 : 3) ||
    keyValues.has(KEY_PREFIX + (isInt96 ? 'legacyINT96' : 'legacyDateTime'))
  return isLegacy ? { zone: keyValues.get(`${KEY_PREFIX}timeZone`) ?? 'UTC' } : undefined
}

/** From this stored value on, the calendars agree. */
export function firstModernValue(type: DataType): number | bigint {
  if (type.kind !== 'timestamp') return FIRST_GREGORIAN_DAY
  return BigInt(FIRST_DAY_WITH_ZONE_HISTORY * DAY_SECONDS) * (NANOS_PER_UNIT.s / NANOS_PER_UNIT[type.unit])
}

/** Gives the column itself if no value changes, and never writes to it. */
export function fromLegacyCalendar(column: Column, type: DataType, { zone }: LegacyCalendar): Column {
  if (column.dictionary) return { ...column, dictionary: fromLegacyCalendar(column.dictionary, type, { zone }) }
  const stored = column.values as Int32Array | BigInt64Array
  const firstModern = firstModernValue(type)
  let values = stored
  let shiftOf: ((seconds: number) => number) | undefined
  for (let row = 0; row < column.length; row++) {
    const value = stored[row]
    if (value >= firstModern || !isValid(column, row)) continue
    if (values === stored) values = stored.slice()
    if (type.kind === 'timestamp') {
      const perSecond = NANOS_PER_UNIT.s / NANOS_PER_UNIT[type.unit]
      const ticks = value as bigint
      shiftOf ??= shiftIn(zone)
      const seconds = Number(ticks / perSecond) - (ticks % perSecond < 0n ? 1 : 0)
      values[row] = ticks + BigInt(shiftOf(seconds)) * perSecond
    } else values[row] = gregorianDay(value as number)
  }
  return values === stored ? column : { ...column, values }
}

/** The day of the same name. A 29 February that the Gregorian calendar lacks becomes 1 March. */
function gregorianDay(day: number): number {
  if (day >= FIRST_GREGORIAN_DAY) return day
  // With years counted from March, the calendars differ only in the leap days that are left out.
  const year = Math.floor((4 * (day - JULIAN_ORIGIN) + 3) / 1461)
  return day - JULIAN_ORIGIN + GREGORIAN_ORIGIN - Math.floor(year / 100) + Math.floor(year / 400)
}

/** The seconds to add to a stored instant so that clocks in the zone showed what the writer's did. */
function shiftIn(zone: string): (seconds: number) => number {
  const offsetAt = offsetsOf(zone)
  const year = new Date().getUTCFullYear()
  const standard = Math.min(offsetAt(Date.UTC(year, 0) / 1000), offsetAt(Date.UTC(year, 6) / 1000))
  return (seconds) => {
    const day = Math.floor((seconds + standard) / DAY_SECONDS)
    const clock = seconds + standard + (gregorianDay(day) - day) * DAY_SECONDS
    return clock - offsetAt(clock - offsetAt(clock)) - seconds
  }
}

function offsetsOf(zone: string): (seconds: number) => number {
  // Java also takes a fixed offset, such as GMT+08:00, as a zone.
  if (/^(UTC|GMT|Z)?([+-].*)?$/.test(zone)) return () => 0
  let format: Intl.DateTimeFormat
  try {
    format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' })
  } catch (cause) {
    const problem = `Timestamps before 1900 are in Spark's legacy calendar and the unknown zone "${zone.slice(0, 60)}".`
    throw new ParquetFetchError('UNSUPPORTED', `${problem} Write the file again in CORRECTED mode.`, { cause })
  }
  // No zone changed its offset before 1800.
  const earliest = Date.UTC(1800, 0)
  const offsetAt = (time: number): number => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /T(.)(\d+):(\d+)(?::(\d+))?$/.exec(format.format(time)) ?? []
    return (sign === '+' ? 1 : -1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
  }
  const localMeanTime = offsetAt(earliest)
  return (seconds) => (seconds * 1000 < earliest ? localMeanTime : offsetAt(seconds * 1000))
}
