import { LANE_BYTES } from '../../arrow/blocks.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { Column, DataType, Values } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import type { Accumulator, GroupedRows, State } from './accumulator.ts'
import { type Addends, Records, splitAddends, withNullsWhereEmpty } from './records.ts'

/** Every finite double is a whole multiple of 2 to the minus this. */
export const FRACTION_BITS = 1074

/** What two doubles could not hold of a sum: a third one, the rest as a fixed-point number, and the infinities and NaNs. */
interface Spill {
  third: number
  rest: bigint
  infinite: number
}

/** The sums of each group, by lane. */
export interface Totals {
  /** The sum times 2 to the FRACTION_BITS. Undefined if it is not finite. */
  findExact(group: number, lane: number): bigint | undefined
  /** The double that is nearest to the sum. */
  findNearest(group: number, lane: number): number
}

/**
 * Sums of floats that lose no bit, and so do not depend on the order of the rows. A group has its count of rows, and
 * two doubles for each of its `lanes`: the sum, and what the additions rounded away. Those two nearly always suffice.
 */
export abstract class FloatSums implements Accumulator {
  readonly #account: Account
  readonly #records: Records
  /** By the place of the sum among all doubles. */
  readonly #spills = new Map<number, Spill>()

  constructor(lanes: number, account: Account) {
    this.#account = account
    this.#records = new Records(2 * lanes, account)
  }

  abstract update(rows: GroupedRows, args: Column[]): void
  protected abstract conclude(counts: Float64Array, totals: Totals): Column

  state(size: number): State {
    const places = this.#records.stride / 8
    // A spill becomes further rows of its group, each with one double.
    const spilt = [...this.#spills].flatMap(([at, spill]) => splitIntoDoubles(spill).map((value) => ({ at, value })))
    const state = this.#records.state(size, spilt.length)
    const doubles = viewDoubles(state.columns[0].values as Values)
    for (const [row, { at, value }] of spilt.entries()) {
      state.groups[size + row] = Math.floor(at / places)
      doubles[(size + row) * places + (at % places)] = value
    }
    return state
  }

  merge(rows: GroupedRows, columns: Column[]): void {
    this.add(rows, this.#records.describeState(columns))
  }

  finish(size: number): Column {
    const counts = this.#records.readIntegers(size, 0, 1)
    const doubles = viewDoubles(this.#records.read(size))
    const [spills, places] = [this.#spills, this.#records.stride / 8]
    const findExact = (group: number, lane: number): bigint | undefined => {
      const at = group * places + 1 + 2 * lane
      const { third = 0, rest = 0n, infinite = 0 } = spills.get(at) ?? {}
      return infinite === 0
        ? rest + toFixedPoint(third) + toFixedPoint(doubles[at]) + toFixedPoint(doubles[at + 1])
        : undefined
    }
    const findNearest = (group: number, lane: number): number => {
      const at = group * places + 1 + 2 * lane
      if (spills.size === 0 || !spills.has(at)) return doubles[at] + doubles[at + 1]
      const exact = findExact(group, lane)
      return exact === undefined ? (spills.get(at) as Spill).infinite : fromFixedPoint(exact, FRACTION_BITS)
    }
    const column = this.conclude(counts, { findExact, findNearest })
    freeArrays([counts], [column])
    return column
  }

  /** Counts the rows, each of which has a double for every lane. */
  protected add(rows: GroupedRows, addends: Addends): void {
    this.#records.add(rows, addends, ({ routines, batch, stage }, args) => {
      const lossy = routines.addFloats(...args)
      const lost = viewDoubles(stage.subarray(2 * LANE_BYTES))
      for (let at = 0; at < lossy; at++) this.#spill(batch[at] / 8, lost[at])
    })
  }

  #spill(at: number, lost: number): void {
    let spill = this.#spills.get(at)
    if (!spill) {
      this.#account.charge(FRACTION_BITS / 2)
      spill = { third: 0, rest: 0n, infinite: 0 }
      this.#spills.set(at, spill)
    }
    const third = spill.third + lost
    if (!Number.isFinite(lost)) spill.infinite += lost
    else if (roundingError(spill.third, lost, third) === 0) spill.third = third
    else spill.rest += toFixedPoint(lost)
  }
}

/** `sum` or `avg` of floats. */
export class FloatSum extends FloatSums {
  readonly #type: DataType
  readonly #isAverage: boolean

  constructor(type: DataType, isAverage: boolean, account: Account) {
    super(1, account)
    this.#type = type
    this.#isAverage = isAverage
  }

  update(rows: GroupedRows, [column]: Column[]): void {
    const { entries, keys } = splitAddends(this.#type, column)
    const values = toDoubles(this.#type, entries)
    this.add(rows, { values, step: 8, keys })
    freeArrays([values], [column])
  }

  protected conclude(counts: Float64Array, { findNearest }: Totals): Column {
    const values = new Float64Array(counts.length)
    for (let group = 0; group < values.length; group++) {
      if (counts[group] > 0) values[group] = findNearest(group, 0) / (this.#isAverage ? counts[group] : 1)
    }
    return withNullsWhereEmpty({ length: values.length, values }, counts)
  }
}

function viewDoubles({ buffer, byteOffset, byteLength }: Values): Float64Array {
  return new Float64Array(buffer, byteOffset, byteLength / 8)
}

/** What `sum` lacks of `a` plus `b`, exactly (Knuth). */
export function roundingError(a: number, b: number, sum: number): number {
  const added = sum - a
  return a - (sum - added) + (b - added)
}

function toFixedPoint(value: number): bigint {
  if (value === 0) return 0n
  // Scaled by this, it is a whole number. Two steps, since 2 ** 1074 is no double.
  const shift = Math.min(FRACTION_BITS, 54 - Math.floor(Math.log2(Math.abs(value))))
  return BigInt(value * 2 ** (shift >> 1) * 2 ** (shift - (shift >> 1))) << BigInt(FRACTION_BITS - shift)
}

/** The double that is nearest to `fixed` divided by 2 to the `fractionBits`. */
export function fromFixedPoint(fixed: bigint, fractionBits: number): number {
  if (fixed < 0n) return -fromFixedPoint(-fixed, fractionBits)
  const dropped = Math.max(0, fixed.toString(16).length * 4 - 64)
  const top = fixed >> BigInt(dropped)
  // A set lowest bit stands for whatever was dropped, so that a near tie rounds the right way.
  const sticky = top << BigInt(dropped) === fixed ? top : top | 1n
  const exponent = dropped - fractionBits
  return Number(sticky) * 2 ** (exponent >> 1) * 2 ** (exponent - (exponent >> 1))
}

function splitIntoDoubles({ third, rest, infinite }: Spill): number[] {
  if (infinite !== 0) return [infinite]
  const doubles = third === 0 ? [] : [third]
  for (let left = rest; left !== 0n; left -= toFixedPoint(doubles[doubles.length - 1])) {
    doubles.push(Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, fromFixedPoint(left, FRACTION_BITS))))
  }
  return doubles
}
