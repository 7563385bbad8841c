// Numeric bins. Their edges are the decimals that a person would write, and a value is in the bin that a filter
// between those edges would find it in.

import { isValid } from '../arrow/bitmap.ts'
import { type Decimal, parseDecimal, rescale } from '../arrow/decimal.ts'
import { isWide, toDoubles } from '../arrow/doubles.ts'
import { roundFinite } from '../arrow/parse.ts'
import { scalarAt } from '../arrow/scalar.ts'
import type { Column, DataType } from '../arrow/types.ts'
import { allocate } from '../base/free.ts'
import type { Kernel } from './function.ts'
import { computeByRange } from './ranges.ts'

/** Decimals of up to 15 digits keep their order as doubles, and so do their differences from an edge. */
const SHORT_DECIMAL = 1e15
/** The largest power of ten that a double holds exactly. */
const MAX_EXACT_POWER = 22

export function binKernel(type: DataType, width: number, origin: number): Kernel {
  const edges = binEdges(width, origin)
  const bits = type.kind === 'float' ? type.bits : 64
  // A filter rounds its literal to the column's width.
  const asLiteral = (edge: number): number => (bits === 64 ? edge : (roundFinite(edge, bits) ?? edge))
  const scale = type.kind === 'decimal' ? type.scale : 0
  const one = Number(`1e${scale}`)
  const isInexact = (stored: number): boolean =>
    Math.abs(stored) >= (scale === 0 ? 2 ** 53 : SHORT_DECIMAL) || scale < 0 || scale > MAX_EXACT_POWER
  const wide = isWide(type)

  function binSlowly(values: Column, row: number, near: number): number {
    if (!Number.isFinite(near)) return near
    if (!wide) return edges.search(near, (edge) => asLiteral(edge) <= near)
    const unscaled = scalarAt(type, values, row) as bigint
    return edges.search(near, (edge) => {
      if (!Number.isFinite(edge)) return edge < 0
      const literal = toDecimal(edge)
      const common = Math.max(scale, literal.scale)
      return (
        (rescale(literal.unscaled, literal.scale, common) as bigint) <= (rescale(unscaled, scale, common) as bigint)
      )
    })
  }

  const holds = (index: number, value: number): boolean =>
    value >= asLiteral(edges.at(index)) && value < asLiteral(edges.at(index + 1))
  const toEdges = (indexes: Float64Array): Column => {
    for (let at = 0; at < indexes.length; at++) indexes[at] = edges.at(indexes[at])
    return { length: indexes.length, values: indexes }
  }
  // More than the relative error of a value or an edge.
  const error = bits === 64 ? 2 ** -48 : bits === 32 ? 2 ** -21 : 1

  return ([values], length, validity) => {
    const stored = toDoubles(type, values)
    const indexes = allocate(Float64Array, length)
    const unsure: number[] = []
    for (const row of guessIndexes(stored, 1 / one / width, origin / width, error, indexes)) {
      if (!isValid(values, row)) continue
      const value = stored[row] / one
      // The guess errs by at most one bin, unless bins are narrower than the values are precise.
      if (!holds(indexes[row], value)) indexes[row] += holds(indexes[row] + 1, value) ? 1 : -1
      if (!holds(indexes[row], value) || (wide && isInexact(stored[row]))) unsure.push(row)
    }
    if (unsure.length === 0) return computeByRange(indexes, validity, toEdges)
    const out = toEdges(indexes)
    for (const row of unsure) indexes[row] = binSlowly(values, row, stored[row] / one)
    return out
  }
}

/** Fills in each value's bin, and gives the rows that lie too near an edge to be sure. */
function guessIndexes(
  stored: Float64Array,
  factor: number,
  shift: number,
  error: number,
  indexes: Float64Array,
): Uint32Array {
  const near = new Uint32Array(indexes.length)
  const leastMargin = (Math.abs(shift) + 1) * error
  let count = 0
  for (let row = 0; row < indexes.length; row++) {
    const scaled = stored[row] * factor
    const index = Math.floor(scaled - shift)
    indexes[row] = index
    if (!(Math.abs(scaled - shift - index - 0.5) < 0.5 - leastMargin - Math.abs(scaled) * error)) near[count++] = row
  }
  return near.subarray(0, count)
}

/** What a filter takes a number to mean: a whole one exactly, and a fraction as its shortest spelling. */
function toDecimal(value: number): Decimal {
  if (Number.isInteger(value) && Math.abs(value) <= 2 ** 64) return { unscaled: BigInt(value), scale: 0 }
  return parseDecimal(`${value}`) as Decimal
}

interface BinEdges {
  /** The double nearest to `origin + index * width`. NaN if the index is not exact. */
  at(index: number): number
  /** The last edge that is reached, looking from the bin of `near`. */
  search(near: number, isReached: (edge: number) => boolean): number
}

function binEdges(width: number, origin: number): BinEdges {
  const parts = [width, origin].map(toDecimal)
  const scale = Math.max(parts[0].scale, parts[1].scale)
  const [step, start] = parts.map((part) => rescale(part.unscaled, part.scale, scale) as bigint)
  const exactly = (index: bigint): number => Number(`${start + index * step}e-${scale}`)
  const [nearStep, nearStart, one] = [Number(step), Number(start), Number(`1e${scale}`)]
  const lastQuick = scale > MAX_EXACT_POWER ? -1 : (2 ** 52 - Math.abs(nearStart)) / nearStep
  const known = new Map<number, number>()

  function lookUp(index: number): number {
    if (!Number.isSafeInteger(index)) return Number.NaN
    if (known.size > 1 << 16) known.clear()
    if (!known.has(index)) known.set(index, exactly(BigInt(index)))
    return known.get(index) as number
  }

  return {
    at: (index) => (Math.abs(index) <= lastQuick ? (nearStart + index * nearStep) / one : lookUp(index)),
    search(near, isReached) {
      const value = toDecimal(near)
      const guess = ((value.unscaled * 10n ** BigInt(scale)) / 10n ** BigInt(value.scale) - start) / step
      let [low, high] = [guess, guess + 1n]
      for (let reach = 1n; !isReached(exactly(low)); reach *= 4n) [low, high] = [low - reach, low]
      for (let reach = 1n; isReached(exactly(high)); reach *= 4n) [low, high] = [high, high + reach]
      while (high - low > 1n) {
        const middle = (low + high) >> 1n
        if (isReached(exactly(middle))) low = middle
        else high = middle
      }
      return exactly(low)
    },
  }
}
