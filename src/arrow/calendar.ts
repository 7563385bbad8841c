// The Gregorian calendar, by arithmetic alone: Date ends at the year 275760. Days count from 1970-01-01, and months
// from 1. The calendar repeats every 400 years, and years counted from March put the leap day last.

export const SECONDS_PER_DAY = 86_400
const DAYS_IN_ERA = 146_097
/** From 0000-03-01 to 1970-01-01. */
const EPOCH_DAY = 719_468

export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1)
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28
}

/** The day of the month is not checked. */
export function daysFromCivil(year: number, month: number, day: number): number {
  const years = month > 2 ? year : year - 1
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400)
  return years * 365 + leapDays + Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1 - EPOCH_DAY
}

export function civilFromDays(days: number): { year: number; month: number; day: number } {
  const era = Math.floor((days + EPOCH_DAY) / DAYS_IN_ERA)
  const ofEra = days + EPOCH_DAY - era * DAYS_IN_ERA
  const years = ((ofEra - ((ofEra / 1460) | 0) + ((ofEra / 36_524) | 0) - ((ofEra / 146_096) | 0)) / 365) | 0
  const ofYear = ofEra - (365 * years + (years >> 2) - ((years / 100) | 0))
  const months = ((5 * ofYear + 2) / 153) | 0
  return {
    year: era * 400 + years + (months >= 10 ? 1 : 0),
    month: ((months + 2) % 12) + 1,
    day: ofYear - (((153 * months + 2) / 5) | 0) + 1,
  }
}

/** Months since January 1970. */
export function monthsFromDays(days: number): number {
  const { year, month } = civilFromDays(days)
  return (year - 1970) * 12 + month - 1
}

/** The first day of a month that is counted from January 1970. */
export function daysFromMonths(months: number): number {
  const years = Math.floor(months / 12)
  return daysFromCivil(1970 + years, months - years * 12 + 1, 1)
}

/** The Monday of the day's week. 1970 began on a Thursday. */
export function startOfWeek(days: number): number {
  return Math.floor((days + 3) / 7) * 7 - 3
}
