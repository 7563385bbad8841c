import { parseTimestamp } from '../../../arrow/temporal.ts'

export type DateOrder = 'dmy' | 'mdy'

const MONTHS = 'january february march april may june july august september october november december'.split(' ')
const YEAR_FIRST = /^(\d{4})([/.-])(\d\d?)\2(\d\d?)(?!\d)/
const YEAR_LAST = /^(\d\d?)([/.-])(\d\d?)\2(\d{4})(?!\d)/
const DAY_AND_NAME = /^(\d\d?)(?:st|nd|rd|th|\.)?[ /-]([a-z]{3,9})\.?,?[ /-](\d{4})(?!\d)/i
const NAME_AND_DAY = /^([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})(?!\d)/i
const CLOCK = /^(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)(?:\s?([ap])m)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i

/** Respells a date, with or without a time, as ISO 8601. The result may still name a day that does not exist. */
export function respellDate(text: string, order: DateOrder | undefined): string | undefined {
  if (/^(?:\d{4}|[+-]\d{4,})-\d\d-\d\d(?:[T ]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?$/.test(text)) return text
  const date = splitDate(text, order)
  if (!date) return undefined
  const [length, year, month, day] = date
  const iso = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`
  if (length === text.length) return iso
  const clock = CLOCK.exec(text.slice(length))
  if (!clock) return undefined
  const [, hours, rest, half, zone = ''] = clock
  if (half && Number(hours) > 12) return undefined
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hours
  return `${iso}T${String(hour).padStart(2, '0')}${rest}${/^[a-z]/i.test(zone) ? 'Z' : zone}`
}

type DateParts = [length: number, year: string, month: string, day: string]

function splitDate(text: string, order: DateOrder | undefined): DateParts | undefined {
  let parts = YEAR_FIRST.exec(text)
  if (parts) return [parts[0].length, parts[1], parts[3], parts[4]]
  parts = YEAR_LAST.exec(text)
  if (parts) {
    const [whole, first, , second, year] = parts
    const settled = order ?? (Number(first) === Number(second) ? 'dmy' : undefined)
    return settled && (settled === 'dmy' ? [whole.length, year, second, first] : [whole.length, year, first, second])
  }
  parts = DAY_AND_NAME.exec(text)
  if (parts) return [parts[0].length, parts[3], monthNumber(parts[2]), parts[1]]
  parts = NAME_AND_DAY.exec(text)
  return parts ? [parts[0].length, parts[3], monthNumber(parts[1]), parts[2]] : undefined
}

function monthNumber(name: string): string {
  return String(MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1)
}

/** Whether the values that start with a day or a month all have dots. */
export function isDotted(values: string[]): boolean {
  const separators = new Set(values.flatMap((value) => YEAR_LAST.exec(value)?.[2] ?? []))
  return separators.size === 1 && separators.has('.')
}

/** The order that these values prove: all are dates in it, and one is no date in the other. */
export function proveOrder(values: string[]): DateOrder | undefined {
  const fits = (order: DateOrder): boolean =>
    values.every((value) => parseTimestamp(respellDate(value, order) ?? '') !== undefined)
  if (!values.some((value) => YEAR_LAST.test(value))) return undefined
  const dayFirst = fits('dmy')
  return dayFirst === fits('mdy') ? undefined : dayFirst ? 'dmy' : 'mdy'
}
