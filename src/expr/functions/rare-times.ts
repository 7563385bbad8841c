// `age` and series of times, which few statements use. This loads with the first of them.

import { civilFromDays, SECONDS_PER_DAY as DAY, daysInMonth } from '../../arrow/calendar.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import type { Column } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { subsecondTicks, toSeconds } from '../clock.ts'
import { type Call, INT32 } from '../expr.ts'
import type { Kernel } from '../function.ts'
import { daysToSameDay, eachPart, fromIntervalParts, MICROS_PER_DAY, toIntervalParts } from './interval-parts.ts'
import { checkGrowth, isPresent, overflow, type Validity } from './kernels.ts'
import { TIMESTAMP } from './types.ts'

export function createKernel({ name }: Call): Kernel {
  return name === 'age' ? computeAges : listTimes
}

/** Subtracts field by field, and borrows the days of the earlier time's month. */
function computeAges(columns: Column[], length: number, validity: Validity): Column {
  const seconds = columns.map((column) => toSeconds(TIMESTAMP, column))
  const ticks = columns.map((column, at) => subsecondTicks(TIMESTAMP, column, seconds[at]))
  const parts = eachPart(() => new Float64Array(length))
  for (let row = 0; row < length; row++) {
    const sign = Math.sign(seconds[0][row] - seconds[1][row] || ticks[0][row] - ticks[1][row])
    const [late, early] = (sign < 0 ? [1, 0] : [0, 1]).map((at) => {
      const days = Math.floor(seconds[at][row] / DAY)
      return { ...civilFromDays(days), micros: (seconds[at][row] - days * DAY) * 1e6 + ticks[at][row] }
    })
    const borrowsDay = Number(late.micros < early.micros)
    const borrowsMonth = Number(late.day - borrowsDay < early.day)
    parts.micros[row] = sign * (late.micros - early.micros + borrowsDay * MICROS_PER_DAY)
    parts.days[row] = sign * (late.day - early.day - borrowsDay + borrowsMonth * daysInMonth(early.year, early.month))
    parts.months[row] = sign * ((late.year - early.year) * 12 + late.month - early.month - borrowsMonth)
  }
  return fromIntervalParts(parts, validity)
}

/** It adds step after step, so the 31st stays a 28th once it has met February. */
function listTimes(columns: Column[], length: number, validity: Validity): Column {
  const [starts, stops] = columns.slice(0, 2).map((column) => toDoubles(TIMESTAMP, column))
  const { months, days, micros } = toIntervalParts(columns[2])
  const [beyond] = toDoubles(INT32, columns[3])
  const offsets = new Int32Array(length + 1)
  const times: number[] = []
  for (let row = 0; row < length; offsets[++row] = times.length) {
    if (!isPresent(validity, row)) continue
    const [sign, ...others] = [months[row], days[row], micros[row]].filter(Boolean).map(Math.sign)
    if (!sign || others.includes(-sign)) throw invalidQuery('The step of a series must go one way, and cannot be 0.')
    if (![starts[row], stops[row]].every(Number.isSafeInteger)) overflow(TIMESTAMP)
    for (let time = starts[row]; (time - stops[row]) * sign < beyond; ) {
      checkGrowth(times.push(time))
      const skipped = months[row] && daysToSameDay(Math.floor(time / MICROS_PER_DAY), months[row])
      time += (skipped + days[row]) * MICROS_PER_DAY + micros[row]
    }
  }
  return { length, offsets, children: [fromDoubles(TIMESTAMP, Float64Array.from(times))] }
}
