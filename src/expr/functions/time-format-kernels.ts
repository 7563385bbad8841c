// Writing and reading times by a format. This loads with the first function that does.

import { civilFromDays, SECONDS_PER_DAY as DAY, daysFromCivil } from '../../arrow/calendar.ts'
import { daysOf } from '../../arrow/temporal.ts'
import type { Column } from '../../arrow/types.ts'
import { subsecondTicks, ticksPerSecond, toDays, toSeconds } from '../clock.ts'
import { type Call, STRING } from '../expr.ts'
import { constantText, type Kernel } from '../function.ts'
import { computeByRange } from '../ranges.ts'
import { PARTS } from './date-parts.ts'
import { splitFormat } from './format-pieces.ts'
import { mapRows, misfit, rowKernel } from './kernels.ts'

const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const WEEKDAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ')

interface Moment {
  days: number
  /** Since midnight. */
  seconds: number
  nanos: number
}

/** What a letter after `%` stands for: a number, written in some digits or as one of some words. */
type Specifier = [read: (moment: Moment) => number, form: number | string[]]

const ofDay =
  (part: string, less = 0) =>
  ({ days }: Moment): number =>
    (PARTS[part].ofDay?.(days) as number) - less
const weekNumber = (first: string, less: number) => (moment: Moment) =>
  Math.floor((ofDay('dayofyear')(moment) + 6 - ofDay(first, less)(moment)) / 7)
const shortened = (words: string[]): string[] => words.map((word) => word.slice(0, 3))

const OF_DAY: Record<string, Specifier> = {
  Y: [ofDay('year'), 4],
  G: [ofDay('isoyear'), 4],
  y: [({ days }) => Math.abs(civilFromDays(days).year) % 100, 2],
  m: [ofDay('month'), 2],
  B: [ofDay('month', 1), MONTHS],
  b: [ofDay('month', 1), shortened(MONTHS)],
  h: [ofDay('month', 1), shortened(MONTHS)],
  d: [ofDay('day'), 2],
  j: [ofDay('dayofyear'), 3],
  A: [ofDay('dayofweek'), WEEKDAYS],
  a: [ofDay('dayofweek'), shortened(WEEKDAYS)],
  w: [ofDay('dayofweek'), 1],
  u: [ofDay('isodow'), 1],
  V: [ofDay('week'), 2],
  U: [weekNumber('dayofweek', 0), 2],
  W: [weekNumber('isodow', 1), 2],
}

const OF_CLOCK: Record<string, Specifier> = {
  H: [({ seconds }) => Math.floor(seconds / 3600), 2],
  I: [({ seconds }) => Math.floor(seconds / 3600) % 12 || 12, 2],
  p: [({ seconds }) => Math.floor(seconds / 43_200), ['AM', 'PM']],
  M: [({ seconds }) => Math.floor(seconds / 60) % 60, 2],
  S: [({ seconds }) => seconds % 60, 2],
  g: [({ nanos }) => Math.floor(nanos / 1e6), 3],
  f: [({ nanos }) => Math.floor(nanos / 1000), 6],
  n: [({ nanos }) => nanos, 9],
}

const SPECIFIERS: Record<string, Specifier | undefined> = { ...OF_DAY, ...OF_CLOCK, z: [() => 0, ['+00']] }

export function createKernel(call: Call): Kernel {
  return call.name === 'strftime' ? createWriter(call) : createReader(call)
}

function createWriter({ args: [{ type }, format] }: Call): Kernel {
  const pieces = splitFormat(constantText(format))
  const writers = pieces.map(({ text, letter, isBare }) => {
    const [read, form] = SPECIFIERS[letter] ?? [() => 0, [text]]
    return (moment: Moment) =>
      typeof form === 'number' ? padNumber(read(moment), isBare || read(moment) < 0 ? 0 : form) : form[read(moment)]
  })
  const writeMoment = (moment: Moment): string => writers.reduce((text, write) => text + write(moment), '')
  const writeDays = (days: Float64Array, validity?: Uint8Array): Column =>
    mapRows(STRING, [], days.length, validity, (row) => writeMoment({ days: days[row], seconds: 0, nanos: 0 }))
  return (columns, length, validity) => {
    const seconds = toSeconds(type, columns[0])
    if (!pieces.some(({ letter }) => OF_CLOCK[letter])) return computeByRange(toDays(seconds), validity, writeDays)
    const ticks = subsecondTicks(type, columns[0], seconds)
    const nanosPerTick = 1e9 / ticksPerSecond(type)
    return mapRows(STRING, columns, length, validity, (row) => {
      const days = Math.floor(seconds[row] / DAY)
      return writeMoment({ days, seconds: seconds[row] - days * DAY, nanos: ticks[row] * nanosPerTick })
    })
  }
}

function padNumber(value: number, digits: number): string {
  return `${value}`.padStart(digits, '0')
}

function createReader(call: Call): Kernel {
  const tries = call.name === 'try_strptime'
  const format = constantText(call.args[1])
  const parse = formatParser(format)
  return rowKernel(
    call,
    (text: string) =>
      parse(text.trim()) ?? (tries ? null : misfit(text, `'${format}'`, 'try_strptime gives null for such values.')),
  )
}

/** The function gives microseconds. It takes each piece of the format in turn, and never goes back. */
function formatParser(format: string | undefined): (text: string) => bigint | undefined {
  const pieces = splitFormat(format?.trim()).map(({ text, letter }) => {
    const form = SPECIFIERS[letter]?.[1] ?? [text.trim() ? text.replace(/\W/g, '\\$&') : '\\s+']
    const source =
      letter === 'z' ? 'Z|[+-]\\d\\d(?::?\\d\\d)?' : typeof form === 'number' ? `\\d{1,${form}}` : form.join('|')
    return { letter, form, pattern: new RegExp(source, letter ? 'iy' : 'y') }
  })
  return (text) => {
    const read: Record<string, number> = {}
    let at = 0
    for (const { letter, form, pattern } of pieces) {
      pattern.lastIndex = at
      const [found] = pattern.exec(text) ?? []
      if (found === undefined) return undefined
      at += found.length
      if (letter === 'z')
        read.z =
          Number(`${found[0]}1`) * (Number(found.slice(1, 3)) * 60 + Number(found.slice(3).replace(':', ''))) || 0
      else if (/[gfn]/.test(letter)) read.f = Math.round(Number(`.${found}`) * 1e6)
      else
        read[letter] =
          typeof form === 'number'
            ? Number(found)
            : form.findIndex((word) => word.toLowerCase() === found.toLowerCase())
    }
    const { Y, y, m, B, b, h, d = 1, j, H = 0, I, p, M = 0, S = 0, f = 0, z = 0 } = read
    const year = Y ?? (y === undefined ? 1900 : y + (y < 69 ? 2000 : 1900))
    const days = j ? daysFromCivil(year, 1, j) : daysOf(year, m ?? (B ?? b ?? h ?? 0) + 1, d)
    const hour = p === undefined ? (I ?? H) : ((I ?? H) % 12) + p * 12
    if (at < text.length || days === undefined || hour > 23 || I > 12 || M > 59 || S > 59) return undefined
    return BigInt(days * DAY + hour * 3600 + (M - z) * 60 + S) * 1_000_000n + BigInt(f)
  }
}
