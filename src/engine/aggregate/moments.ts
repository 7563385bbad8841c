// Aggregates that are formulas over several exact sums: variances, regressions and the mean of intervals.

import { columnOf } from '../../arrow/build.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { wordsOf } from '../../arrow/storage.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import { allocate, free } from '../../base/free.ts'
import type { Account } from '../../base/ledger.ts'
import { FLOAT64 } from '../../expr/expr.ts'
import { type GroupedRows, withNulls } from './accumulator.ts'
import { FloatSums, FRACTION_BITS, fromFixedPoint } from './float-sums.ts'

/** Of one group's rows: their number, their means, and their sums of squares and products about the means. */
export interface Moments {
  n: number
  x: number
  y: number
  xx: number
  yy: number
  xy: number
}

/** Multiplying by this splits a double into halves whose products are exact (Dekker). */
const SPLITTER = 2 ** 27 + 1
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
    this.add(rows, Y, y)
    this.#addProducts(rows, YY, y, y)
    if (!x) return
    this.add(rows, X, x)
    this.#addProducts(rows, XX, x, x)
    this.#addProducts(rows, XY, x, y)
  }

  finish(size: number): Column {
    const values = Array.from({ length: size }, (_, group) => {
      const n = this.count(group)
      if (n === 0) return null
      const centred = (products: number, a: number, b: number): number => {
        const [sum, rest, sumA, sumB] = [products, products + 1, a, b].map((lane) => this.exactTotal(group, lane))
        if (sum === undefined || rest === undefined || sumA === undefined || sumB === undefined) return Number.NaN
        return (
          fromFixedPoint(((BigInt(n) * (sum + rest)) << BigInt(FRACTION_BITS)) - sumA * sumB, 2 * FRACTION_BITS) / n
        )
      }
      const ofY = { n, y: this.total(group, Y) / n, yy: centred(YY, Y, Y), x: 0, xx: 0, xy: 0 }
      if (this.#types.length === 1) return this.#formula(ofY)
      return this.#formula({ ...ofY, x: this.total(group, X) / n, xx: centred(XX, X, X), xy: centred(XY, X, Y) })
    })
    return columnOf(FLOAT64, values)
  }

  #addProducts(rows: GroupedRows, lane: number, a: Float64Array, b: Float64Array): void {
    const parts = allocate(Float64Array, rows.groups.length)
    for (let row = 0; row < parts.length; row++) parts[row] = a[row] * b[row]
    this.add(rows, lane, parts)
    for (let row = 0; row < parts.length; row++) {
      const highA = a[row] * SPLITTER - (a[row] * SPLITTER - a[row])
      const highB = b[row] * SPLITTER - (b[row] * SPLITTER - b[row])
      const lowA = a[row] - highA
      const lowB = b[row] - highB
      parts[row] = highA * highB - parts[row] + highA * lowB + lowA * highB + lowA * lowB
    }
    this.add(rows, lane + 1, parts)
    free([parts.buffer])
  }
}

/** Months, days and microseconds are averaged apart, and a fraction of one goes to the next. */
export class IntervalAverage extends FloatSums {
  constructor(account: Account) {
    super(3, account)
  }

  update(rows: GroupedRows, [column]: Column[]): void {
    const words = wordsOf(expandColumn({ kind: 'interval' }, column).values as Values)
    const field = (read: (at: number) => number): Float64Array =>
      new Float64Array(column.length).map((_, row) => read(row * 4))
    this.add(
      rows,
      0,
      field((at) => words[at]),
    )
    this.add(
      rows,
      1,
      field((at) => words[at + 1]),
    )
    this.add(
      rows,
      2,
      field((at) => Math.round((words[at + 3] * 2 ** 32 + (words[at + 2] >>> 0)) / 1000)),
    )
  }

  finish(size: number): Column {
    const values = new Int32Array(size * 4)
    const nanoseconds = new BigInt64Array(values.buffer)
    for (let group = 0; group < size; group++) {
      const n = this.count(group)
      if (n === 0) continue
      const [months, days, micros] = [0, 1, 2].map((lane) => this.total(group, lane))
      const spareDays = (months % n) * 30
      values.set([months / n, Math.trunc(days / n) + Math.trunc(spareDays / n)], group * 4)
      const parts = [micros, (days % n) * DAY_MICROSECONDS, (spareDays % n) * DAY_MICROSECONDS]
      nanoseconds[group * 2 + 1] = parts.reduce((sum, part) => sum + BigInt(part) / BigInt(n), 0n) * 1000n
    }
    return withNulls({ length: size, values }, (group) => this.count(group) > 0)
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
