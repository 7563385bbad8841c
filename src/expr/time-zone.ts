import { SECONDS_PER_DAY as DAY } from '../arrow/calendar.ts'
import { invalidQuery } from '../base/errors.ts'

/** `Date` ends a little past this many seconds from 1970. */
const FARTHEST = 8.6e12
/** Nearly 180 years. Days that lie a multiple of this apart share a slot. */
const REMEMBERED_DAYS = 1 << 16
/** Each fragment starts anew, and most see few days. */
const FIRST_DAYS = 1 << 10
const OFFSET = /([+-])(\d\d):?(\d\d)?(?::(\d\d))?$/

/** All times are in seconds since 1970. */
export interface TimeZone {
  /** For a zone whose offset never changes. */
  fixedOffset?: number
  /** What local time is ahead of UTC at an instant. */
  offsetAt(instant: number): number
  /** The first instant at which the local clock shows this time, or a later one. */
  firstInstantOf(local: number): number
}

/** A name from the IANA database, such as `Europe/Berlin`, or an offset, such as `+05:30`. */
export function findTimeZone(name: string): TimeZone {
  if (name === 'UTC' || /^[+-]([01]\d|2[0-3])(:?[0-5]\d)?$/.test(name)) {
    const offset = offsetIn(name)
    return { fixedOffset: offset, offsetAt: () => offset, firstInstantOf: (local) => local - offset }
  }
  const format = formatIn(name)
  const lookUp = (instant: number): number =>
    offsetIn(format.format(Math.max(-FARTHEST, Math.min(FARTHEST, instant)) * 1000))

  /** The first instant up to `to` whose offset is not that at `from`. */
  function changeWithin(from: number, to: number): number {
    const before = lookUp(from)
    let [low, high] = [from, to]
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2)
      if (lookUp(middle) === before) low = middle
      else high = middle
    }
    return high
  }

  // Intl takes microseconds for each answer, and no zone has changed its offset twice in a day.
  const offsetsOnDay = remembered((day) => {
    const [start, end] = [day * DAY, (day + 1) * DAY]
    const [before, after] = [lookUp(start), lookUp(end)]
    return { before, after, change: before === after ? end : changeWithin(start, end) }
  })

  function offsetAt(instant: number): number {
    const { before, after, change } = offsetsOnDay(Math.floor(instant / DAY))
    return instant < change ? before : after
  }

  return {
    offsetAt,
    firstInstantOf(local) {
      const [before, after] = [offsetAt(local - DAY), offsetAt(local + DAY)]
      const shown = [before, after].find((offset) => offsetAt(local - offset) === offset)
      return shown === undefined ? changeWithin(local - after, local - before) : local - shown
    },
  }
}

/** For a function of a day's number. */
export function remembered<T>(compute: (day: number) => T): (day: number) => T {
  let known: ({ day: number; value: T } | undefined)[] = new Array(FIRST_DAYS)
  return (day) => {
    const entry = known[day & (known.length - 1)]
    if (entry?.day === day) return entry.value
    if (entry && known.length < REMEMBERED_DAYS) known = new Array(REMEMBERED_DAYS)
    const value = compute(day)
    known[day & (known.length - 1)] = { day, value }
    return value
  }
}

function formatIn(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  } catch {
    throw invalidQuery(`There is no time zone "${timeZone}". Give a name such as 'Europe/Berlin', or an offset.`)
  }
}

/** Text that ends without an offset, as `GMT` does, means none. */
function offsetIn(text: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(text.replace('−', '-')) ?? []
  return (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds))
}
