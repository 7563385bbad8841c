// Aggregates that are formulas over several exact sums: variances, regressions and the mean of intervals.

import { columnOf } from '../../arrow/build.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { wordsOf } from '../../arrow/storage.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import type { Account } from '../../base/ledger.ts'
import { FLOAT64 } from '../../expr/expr.ts'
import type { GroupedRows } from './accumulator.ts'
import { FloatSums, FRACTION_BITS, fromFixedPoint, type Totals } from './float-sums.ts'
import { withNullsWhereEmpty } from './records.ts'

/** Of one group's rows: their number, their means, and their sums of squares and products about the means. */
export interface Moments {
  n: number
  x: number
  y: number
  xx: number
  yy: number
  xy: number
}

/** A product takes two lanes: the rounded one, and what rounding took. In one, most rows would spill. */
const [Y, YY, X, XX, XY, LANES] = [0, 1, 3, 4, 6, 8]
const DAY_MICROSECONDS = 86_400_000_000

/** Takes `y`, or `y` and `x`. The sums are exact, so subtracting the means' share from them cancels no digit. */
export class MomentSums extends FloatSums {
  readonly #types: DataType[]
  readonly #formula: (moments: Moments) => number | null

  constructor(types: DataType[], formula: (moments: Moments) => number | null, account: Account) {
    super(types.length === 1 ? X : LANES, account)
    this.#types = types
    this.#formula = formula
  }

  update(rows: GroupedRows, args: Column[]): void {
    const [y, x] = args.map((column, at) => toNumbers(this.#types[at], column))
    const step = 8 * (x ? LANES : X)
    this.add(rows, {
      values: y,
      step,
      derived: { others: x, compute: ({ routines }, count) => routines.listMoments(count, step, x !== undefined) },
    })
    freeArrays(x ? [y, x] : [y], args)
  }

  protected conclude(counts: Float64Array, { findExact, findNearest }: Totals): Column {
    const values = Array.from(counts, (n, group) => {
      if (n === 0) return null
      const centred = (products: number, a: number, b: number): number => {
        const [sum, rest, sumA, sumB] = [products, products + 1, a, b].map((lane) => findExact(group, lane))
        if (sumA === undefined || sumB === undefined) return Number.NaN
        if (sum === undefined || rest === undefined)
          throw invalidQuery('The squares of these numbers do not fit a float. Divide them by a constant first.')
        return (
          fromFixedPoint(((BigInt(n) * (sum + rest)) << BigInt(FRACTION_BITS)) - sumA * sumB, 2 * FRACTION_BITS) / n
        )
      }
      const ofY = { n, y: findNearest(group, Y) / n, yy: centred(YY, Y, Y), x: 0, xx: 0, xy: 0 }
      if (this.#types.length === 1) return this.#formula(ofY)
      return this.#formula({ ...ofY, x: findNearest(group, X) / n, xx: centred(XX, X, X), xy: centred(XY, X, Y) })
    })
    return columnOf(FLOAT64, values)
  }
}

/** Months, days and microseconds are averaged apart, and a fraction of one goes to the next. */
export class IntervalAverage extends FloatSums {
  constructor(account: Account) {
    super(3, account)
  }

  update(rows: GroupedRows, [column]: Column[]): void {
    const words = wordsOf(expandColumn({ kind: 'interval' }, column).values as Values)
    const values = new Float64Array(3 * column.length)
    for (let row = 0, at = 0; row < column.length; row++, at += 4) {
      const nanoseconds = words[at + 3] * 2 ** 32 + (words[at + 2] >>> 0)
      values.set([words[at], words[at + 1], Math.round(nanoseconds / 1000)], 3 * row)
    }
    this.add(rows, { values, step: 3 * 8 })
  }

  protected conclude(counts: Float64Array, { findNearest }: Totals): Column {
    const values = new Int32Array(counts.length * 4)
    const nanoseconds = new BigInt64Array(values.buffer)
    for (const [group, n] of counts.entries()) {
      if (n === 0) continue
      const [months, days, micros] = [0, 1, 2].map((lane) => findNearest(group, lane))
      const spareDays = (months % n) * 30
      values.set([months / n, Math.trunc(days / n) + Math.trunc(spareDays / n)], group * 4)
      const parts = [micros, (days % n) * DAY_MICROSECONDS, (spareDays % n) * DAY_MICROSECONDS]
      nanoseconds[group * 2 + 1] = parts.reduce((sum, part) => sum + BigInt(part) / BigInt(n), 0n) * 1000n
    }
    return withNullsWhereEmpty({ length: counts.length, values }, counts)
  }
}

/** The values of a column of numbers, decimals with their scale. */
export function toNumbers(type: DataType, column: Column): Float64Array {
  const stored = toDoubles(type, column)
  const one = type.kind === 'decimal' ? 10 ** type.scale : 1
  return one === 1 ? stored : divideAll(stored, one)
}

function divideAll(numbers: Float64Array, divisor: number): Float64Array {
  for (let row = 0; row < numbers.length; row++) numbers[row] /= divisor
  return numbers
}
