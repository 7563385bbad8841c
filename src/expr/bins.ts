// Numeric bins. Their edges are the decimals that a person would write, and a value is in the bin that a filter
// between those edges would find it in.

import { isValid } from '../arrow/bitmap.ts'
import { type Decimal, parseDecimal, rescale } from '../arrow/decimal.ts'
import { isWide, toDoubles } from '../arrow/doubles.ts'
import { roundFinite } from '../arrow/parse.ts'
import { scalarAt } from '../arrow/scalar.ts'
import type { Column, DataType } from '../arrow/types.ts'
import type { Kernel } from './function.ts'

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

  return ([values], length) => {
    const stored = toDoubles(type, values)
    const out = new Float64Array(length)
    for (let row = 0; row < length; row++) {
      const value = one === 1 ? stored[row] : stored[row] / one
      const index = Math.floor((value - origin) / width)
      let low = edges.at(index)
      let high = edges.at(index + 1)
      // The division errs by at most one bin, unless bins are narrower than the values are precise.
      if (value < asLiteral(low)) [low, high] = [edges.at(index - 1), low]
      else if (value >= asLiteral(high)) [low, high] = [high, edges.at(index + 2)]
      const isSure = value >= asLiteral(low) && value < asLiteral(high) && !(wide && isInexact(stored[row]))
      out[row] = isSure ? low : isValid(values, row) ? binSlowly(values, row, value) : 0
    }
    return { length, values: out }
  }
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
