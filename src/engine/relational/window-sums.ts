// Counts, sums and means over a window's frames, as differences of running totals.

import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import type { Column } from '../../arrow/types.ts'
import { isPresent, type Validity } from '../../expr/functions/kernels.ts'
import { withNulls } from '../aggregate/accumulator.ts'
import { roundingError } from '../aggregate/float-sums.ts'
import type { FrameWork, Spans } from './window-layout.ts'

/** Before each place: the rows that count, their sum, and what rounding took from that. */
type Prefixes = Record<'counts' | 'totals' | 'errors', Float64Array>

/** Undefined for any other function, and unless the running totals are exact. */
export function sumByPrefixes({ call, args: [values], passes }: FrameWork, frames: Spans[]): Column | undefined {
  const type = call.args[0]?.type
  const isCount = call.function === 'count' && call.args.length < 2 && type?.kind !== 'null'
  const isSum = /^(sum|avg)$/.test(call.function) && /int$|decimal|float/.test(type.kind)
  const isFloat = isSum && type.kind === 'float'
  // The sums of a frame's parts would each be rounded.
  if (call.distinct || !(isCount || isSum) || (isFloat && frames.length > 1)) return undefined
  const { length } = frames[0].starts
  const [counts, totals, errors] = [0, 1, 2].map(() => new Float64Array(length + 1))
  const numbers = isSum ? toDoubles(type, values) : undefined
  const magnitude = addUpPrefixes(numbers, values?.validity, passes, { counts, totals, errors })
  if (!(magnitude <= (isFloat ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER))) return undefined
  const [rows, sums] = subtractPrefixes({ counts, totals, errors }, frames)
  if (isCount) return fromDoubles(call.type, rows)
  const one = type.kind === 'decimal' ? 10 ** type.scale : 1
  if (call.function === 'avg') for (let place = 0; place < length; place++) sums[place] /= rows[place] * one
  const column = fromDoubles(call.type, sums)
  return rows.includes(0) ? withNulls(column, (place) => rows[place] > 0) : column
}

/** Gives the sum of the numbers' magnitudes, which no total passes, or infinity if two doubles did not hold a total. */
function addUpPrefixes(
  numbers: Float64Array | undefined,
  validity: Validity,
  passes: Uint8Array | undefined,
  { counts, totals, errors }: Prefixes,
): number {
  let magnitude = 0
  for (let place = 0; place < counts.length - 1; place++) {
    const isCounted = isPresent(validity, place) && passes?.[place] !== 0
    const value = isCounted && numbers ? numbers[place] : 0
    counts[place + 1] = counts[place] + Number(isCounted)
    totals[place + 1] = totals[place] + value
    const error = roundingError(totals[place], value, totals[place + 1])
    errors[place + 1] = errors[place] + error
    if (roundingError(errors[place], error, errors[place + 1]) !== 0) return Number.POSITIVE_INFINITY
    magnitude += Math.abs(value)
  }
  return magnitude
}

function subtractPrefixes(
  { counts, totals, errors }: Prefixes,
  frames: Spans[],
): [rows: Float64Array, sums: Float64Array] {
  const [rows, sums] = [0, 1].map(() => new Float64Array(counts.length - 1))
  for (const { starts, ends } of frames) {
    for (let place = 0; place < sums.length; place++) {
      const start = starts[place]
      const end = ends[place]
      if (end <= start) continue
      rows[place] += counts[end] - counts[start]
      const high = totals[end] - totals[start]
      const low = errors[end] - errors[start]
      const rest = roundingError(totals[end], -totals[start], high) + roundingError(errors[end], -errors[start], low)
      sums[place] += high + (low + rest)
    }
  }
  return [rows, sums]
}
