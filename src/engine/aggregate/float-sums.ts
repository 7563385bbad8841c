import { toDoubles } from '../../arrow/doubles.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import {
  type Accumulator,
  allGroups,
  doublesOfState,
  type GroupedRows,
  type State,
  stateOfDoubles,
  withNulls,
} from './accumulator.ts'

/** Every finite double is a whole multiple of 2 to the minus this. */
export const FRACTION_BITS = 1074

/** What two doubles could not hold of a sum: a third one, the rest as a fixed-point number, and the infinities and NaNs. */
interface Spill {
  third: number
  rest: bigint
  infinite: number
}

/**
 * Sums of floats that lose no bit, and so do not depend on the order of the rows. A group has its count of rows, and
 * two doubles for each of its `lanes`: the sum, and what the additions rounded away. Those two nearly always suffice.
 */
export abstract class FloatSums implements Accumulator {
  readonly #account: Account
  readonly #stride: number
  /** By the place of the sum. */
  readonly #spills = new Map<number, Spill>()
  #places = new Float64Array(0)

  constructor(lanes: number, account: Account) {
    this.#account = account
    this.#stride = 1 + 2 * lanes
  }

  abstract update(rows: GroupedRows, args: Column[]): void
  abstract finish(size: number): Column

  state(size: number): State {
    const stride = this.#stride
    const places = this.#grow(size)
    if (this.#spills.size === 0) return stateOfDoubles(allGroups(size), places, stride)
    // A spill becomes further rows of its group, each with one double.
    const spilt = [...this.#spills].flatMap(([at, spill]) => splitIntoDoubles(spill).map((value) => ({ at, value })))
    const groups = allGroups(size + spilt.length)
    const all = new Float64Array(groups.length * stride)
    all.set(places.subarray(0, size * stride))
    for (const [row, { at, value }] of spilt.entries()) {
      groups[size + row] = Math.floor(at / stride)
      all[(size + row) * stride + (at % stride)] = value
    }
    return stateOfDoubles(groups, all, stride)
  }

  merge({ groups, size }: GroupedRows, columns: Column[]): void {
    const stride = this.#stride
    const places = this.#grow(size)
    const others = doublesOfState(columns)
    for (let row = 0; row < groups.length; row++) {
      const first = groups[row] * stride
      places[first] += others[row * stride]
      for (let at = 1; at < stride; at++) this.#addAt(places, first + ((at - 1) | 1), others[row * stride + at])
    }
  }

  /** Adds a value of each row to a lane, and counts the rows if it is the first. */
  protected add({ groups, size }: GroupedRows, lane: number, values: Float64Array): void {
    const stride = this.#stride
    const places = this.#grow(size)
    const step = Number(lane === 0)
    const offset = 1 + 2 * lane
    for (let row = 0; row < groups.length; row++) {
      const first = Math.imul(groups[row], stride)
      places[first] += step
      this.#addAt(places, (first + offset) | 0, values[row])
    }
  }

  protected count(group: number): number {
    return this.#places[group * this.#stride] ?? 0
  }

  /** The double that is nearest to the sum. */
  protected total(group: number, lane: number): number {
    const at = group * this.#stride + 1 + 2 * lane
    if (this.#spills.size === 0 || !this.#spills.has(at)) return this.#places[at] + this.#places[at + 1]
    const exact = this.exactTotal(group, lane)
    return exact === undefined ? (this.#spills.get(at) as Spill).infinite : fromFixedPoint(exact, FRACTION_BITS)
  }

  /** The sum times 2 to the FRACTION_BITS. Undefined if it is not finite. */
  protected exactTotal(group: number, lane: number): bigint | undefined {
    const at = group * this.#stride + 1 + 2 * lane
    const { third = 0, rest = 0n, infinite = 0 } = this.#spills.get(at) ?? {}
    return infinite === 0
      ? rest + toFixedPoint(third) + toFixedPoint(this.#places[at]) + toFixedPoint(this.#places[at + 1])
      : undefined
  }

  #addAt(places: Float64Array, at: number, value: number): void {
    const sum = places[at] + value
    const error = roundingError(places[at], value, sum)
    const errors = places[at + 1] + error
    const lost = roundingError(places[at + 1], error, errors)
    if (lost !== 0 && !this.#spill(at, value, lost)) return
    places[at] = sum
    places[at + 1] = errors
  }

  /** Keeps what was lost. After an overflow or an infinity that is the whole value, and the result is false. */
  #spill(at: number, value: number, lost: number): boolean {
    let spill = this.#spills.get(at)
    if (!spill) {
      this.#account.charge(FRACTION_BITS / 2)
      spill = { third: 0, rest: 0n, infinite: 0 }
      this.#spills.set(at, spill)
    }
    const third = spill.third + lost
    if (!Number.isFinite(value)) spill.infinite += value
    else if (!Number.isFinite(lost)) spill.rest += toFixedPoint(value)
    else if (roundingError(spill.third, lost, third) === 0) spill.third = third
    else spill.rest += toFixedPoint(lost)
    return Number.isFinite(lost)
  }

  #grow(size: number): Float64Array {
    this.#places = this.#account.grow(this.#places, size * this.#stride)
    return this.#places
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
    const values = toDoubles(this.#type, column)
    this.add(rows, 0, values)
    freeArrays([values], [column])
  }

  finish(size: number): Column {
    const values = new Float64Array(size)
    for (let group = 0; group < size; group++) {
      if (this.count(group) > 0) values[group] = this.total(group, 0) / (this.#isAverage ? this.count(group) : 1)
    }
    return withNulls({ length: size, values }, (group) => this.count(group) > 0)
  }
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
