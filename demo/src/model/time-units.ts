const DAY = 86_400_000

/** As `date_trunc` names them. The length is in milliseconds, and only rough for a unit of months. */
export const TIME_UNITS = {
  second: { length: 1000, months: 0 },
  minute: { length: 60_000, months: 0 },
  hour: { length: 3_600_000, months: 0 },
  day: { length: DAY, months: 0 },
  week: { length: 7 * DAY, months: 0 },
  month: { length: 30 * DAY, months: 1 },
  quarter: { length: 91 * DAY, months: 3 },
  year: { length: 365 * DAY, months: 12 },
  decade: { length: 3650 * DAY, months: 120 },
  century: { length: 36_500 * DAY, months: 1200 },
}

export type TimeUnit = keyof typeof TIME_UNITS

/** The start of another unit, from the start of one. */
export function advance(time: number, unit: TimeUnit, steps = 1): number {
  const { length, months } = TIME_UNITS[unit]
  return months ? new Date(time).setUTCMonth(new Date(time).getUTCMonth() + steps * months) : time + steps * length
}

/** Of a date or a timestamp as text. One without a zone is in UTC. */
export function millisecondsOf(text: unknown): number {
  return Date.parse(String(text).replace(/(T[\d:]+(?:\.\d{3})?).*/, '$1Z'))
}
