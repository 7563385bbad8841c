// Aggregates that need all of a group's values at once: quantiles, modes and lists.

import { tallyKeys } from '../../arrow/blocks.ts'
import { columnOf } from '../../arrow/build.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { checkOffset } from '../../arrow/limits.ts'
import { pickRows } from '../../arrow/row-lists.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { sortRows } from '../../arrow/sort.ts'
import { offsetsOf, viewOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import { NANOS_PER_DAY } from '../../arrow/temporal.ts'
import { sameType } from '../../arrow/type-names.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { Account } from '../../base/ledger.ts'
import { FLOAT64, INT32, INT64, STRING } from '../../expr/expr.ts'
import { exactColumn, mapDoubles } from '../../expr/functions/kernels.ts'
import { type GroupedRows, withNulls } from './accumulator.ts'
import { type Conclude, spreadOverGroups } from './collections.ts'
import { DistinctRows } from './distinct-rows.ts'
import { toNumbers } from './moments.ts'

/** Where each group's rows start once they stand together, and where the last ends. */
function groupStarts({ groups, size }: GroupedRows): Int32Array {
  const starts = new Int32Array(size + 1)
  for (let row = 0; row < groups.length; row++) starts[groups[row] + 1]++
  for (let group = 0; group < size; group++) starts[group + 1] += starts[group]
  return starts
}

function groupColumn({ groups }: GroupedRows): { type: DataType; column: Column } {
  return { type: INT32, column: { length: groups.length, values: groups } }
}

export function concludeList(type: DataType): Conclude {
  return (rows, [column]) => {
    const offsets = groupStarts(rows)
    const children = [takeColumn(type, column, sortRows([groupColumn(rows)]))]
    return withNulls({ length: rows.size, offsets, children }, (group) => offsets[group + 1] > offsets[group])
  }
}

export function concludeText(separator: Uint8Array): Conclude {
  return (rows, columns) => {
    const { length, offsets: starts = [], children = [], validity } = concludeList(STRING)(rows, columns)
    const items = expandColumn(STRING, children[0])
    const ends = offsetsOf(items)
    const most = ends[items.length] + separator.length * items.length
    checkOffset(most)
    const values = new Uint8Array(most)
    const offsets = new Int32Array(length + 1)
    for (let group = 0, to = 0; group < length; offsets[++group] = to) {
      for (let item = starts[group]; item < starts[group + 1]; item++) {
        if (item > starts[group]) to = copyBytes(separator, 0, separator.length, values, to)
        to = copyBytes(items.values as Uint8Array, ends[item], ends[item + 1], values, to)
      }
    }
    return { length, offsets, values: values.subarray(0, offsets[length]), validity }
  }
}

/** Gives where the copy ends. For a few bytes it is quicker than `set`. */
function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, to: number): number {
  for (let at = 0; at < end - start; at++) target[to + at] = source[start + at]
  return to + end - start
}

/** `result` is the type of one quantile, or a list of it. A negative fraction counts from the greatest value. */
export function concludeQuantiles(
  type: DataType,
  result: DataType,
  fractions: number[],
  interpolates: boolean,
): Conclude {
  const item = result.kind === 'list' && !sameType(type, result) ? result.item.type : result
  return (rows, [column]) => {
    const { filled, below, above, shares } = placeQuantiles(groupStarts(rows), fractions, interpolates)
    const only = mapDoubles(new Float64Array(2 * below.length), (_, at) => (at % 2 ? above : below)[at >> 1])
    if (fractions.length > 1) only.sort()
    const [from, to] = [only[0] ?? 0, (only.at(-1) ?? -1) + 1]
    const order = sortRows([groupColumn(rows), { type, column }], from, to, { only })
    const valuesAt = (places: Uint32Array): Column =>
      expandColumn(
        type,
        takeColumn(
          type,
          column,
          places.map((place) => order[place - from]),
        ),
      )
    const values = interpolates ? interpolate(type, item, valuesAt(below), valuesAt(above), shares) : valuesAt(below)
    const offsets = new Int32Array(filled.length + 1).map((_, at) => at * fractions.length)
    const quantiles = item === result ? values : { length: filled.length, offsets, children: [values] }
    return spreadOverGroups(result, quantiles, { groups: filled, size: rows.size })
  }
}

/** The quantiles of the groups that have rows. Each lies a share of the way between two places in the sorted rows. */
interface Quantiles {
  filled: Int32Array
  below: Uint32Array
  above: Uint32Array
  shares: Float64Array
}

function placeQuantiles(starts: Int32Array, fractions: number[], interpolates: boolean): Quantiles {
  const filled = new Int32Array(starts.length)
  let count = 0
  for (let group = 0; group + 1 < starts.length; group++) if (starts[group + 1] > starts[group]) filled[count++] = group
  const shares = new Float64Array(count * fractions.length)
  const [below, above] = [new Uint32Array(shares.length), new Uint32Array(shares.length)]
  for (let at = 0; at < shares.length; at++) {
    const group = filled[Math.floor(at / fractions.length)]
    const fraction = fractions[at % fractions.length]
    const n = starts[group + 1] - starts[group]
    const size = Math.abs(fraction)
    const rank = interpolates ? (n - 1) * size : Math.max(1, n - Math.floor(n - n * size)) - 1
    // It counts from the group's start, since adding that would round its fraction.
    const place = fraction < 0 ? n - 1 - rank : rank
    below[at] = starts[group] + Math.floor(place)
    above[at] = starts[group] + Math.ceil(place)
    shares[at] = place - Math.floor(place)
  }
  return { filled: filled.subarray(0, count), below, above, shares }
}

function interpolate(type: DataType, result: DataType, low: Column, high: Column, shares: Float64Array): Column {
  if (result.kind === 'interval') {
    const between = (share: number, at: number): Scalar => {
      const ends = [low, high].map((column) => scalarAt(type, column, at) as Uint8Array)
      const [a, b] = ends.map(countMicroseconds)
      return share === 0 ? ends[0] : makeInterval(a + BigInt(Math.round(Number(b - a) * share)))
    }
    return columnOf(result, Array.from(shares, between))
  }
  const [lows, highs] = [toDoubles(type, low), toDoubles(type, high)]
  if (result.kind === 'float') {
    const between = (share: number, at: number): number =>
      share === 0 ? lows[at] : lows[at] * (1 - share) + highs[at] * share
    return fromDoubles(result, mapDoubles(shares, between))
  }
  // As DuckDB does, a time is rounded, a decimal of up to 18 digits is cut short, and a longer one is rounded down.
  const round = (step: number, isNegative: boolean): number => {
    if (result.kind !== 'decimal') return Math.round(step)
    return isNegative && result.precision <= 18 ? Math.ceil(step) : Math.floor(step)
  }
  const results = mapDoubles(shares, (share, at) => {
    const step = (highs[at] - lows[at]) * share
    return lows[at] + round(step, lows[at] + Math.floor(step) < 0)
  })
  const recompute = (at: number): bigint => {
    const [a, b] = [low, high].map((column) => BigInt(scalarAt(type, column, at) as number | bigint))
    const step = Number(b - a) * shares[at]
    return a + BigInt(round(step, a + BigInt(Math.floor(step)) < 0n))
  }
  return exactColumn(result, { results, operands: [lows, highs], validity: undefined, recompute })
}

/** A month counts as 30 days. */
function countMicroseconds(interval: Uint8Array): bigint {
  const view = viewOf(interval)
  const days = view.getInt32(0, true) * 30 + view.getInt32(4, true)
  return (BigInt(days) * NANOS_PER_DAY + view.getBigInt64(8, true)) / 1000n
}

/** Of days and a time, without months. */
function makeInterval(microseconds: bigint): Uint8Array {
  const nanos = microseconds * 1000n
  return new Uint8Array(BigInt64Array.of((nanos / NANOS_PER_DAY) << 32n, nanos % NANOS_PER_DAY).buffer)
}

/** The median distance from the median, without losing a digit: of decimals, or of microseconds, which give an interval. */
export function concludeDeviation(type: DataType, result: DataType): Conclude {
  const wide: DataType = type.kind === 'decimal' ? { ...type, bits: 256 } : INT64
  const findMedians = (of: DataType, rows: GroupedRows, column: Column): (bigint | null)[] => {
    const medians = concludeQuantiles(of, of, [0.5], true)(rows, [column])
    return Array.from({ length: rows.size }, (_, group) => scalarAt(of, medians, group) as bigint | null)
  }
  const toResult = (distance: bigint | null): Scalar | null =>
    distance === null || result.kind === 'decimal' ? distance : makeInterval(distance)
  return (rows, [column]) => {
    const centres = findMedians(type, rows, column)
    const distances = Array.from(rows.groups, (group, row) => {
      const distance = (scalarAt(type, column, row) as bigint) - (centres[group] as bigint)
      return distance < 0n ? -distance : distance
    })
    return columnOf(result, findMedians(wide, rows, columnOf(wide, distances)).map(toResult))
  }
}

/** For the distinct values of each group, in order of first appearance: the first row, and how many rows. */
function countValues(type: DataType, rows: GroupedRows, column: Column): { firsts: Uint32Array; counts: Int32Array } {
  const table = new DistinctRows([INT32, type], new Account())
  const ids = table.add([groupColumn(rows).column, column])
  const counts = new Int32Array(table.size)
  return { firsts: tallyKeys(counts, ids, undefined, ids.length), counts }
}

export function concludeEntropy(type: DataType): Conclude {
  return (rows, [column]) => {
    const { firsts, counts } = countValues(type, rows, column)
    const starts = groupStarts(rows)
    const values = new Float64Array(rows.size)
    for (let id = 0; id < counts.length; id++) {
      const group = rows.groups[firsts[id]]
      const size = starts[group + 1] - starts[group]
      values[group] += (Math.log2(size / counts[id]) * counts[id]) / size
    }
    return { length: rows.size, values }
  }
}

/** The commonest value, and the earliest of those that are equally common. */
export function concludeMode(type: DataType): Conclude {
  return (rows, [column]) => {
    const { firsts, counts } = countValues(type, rows, column)
    const best = new Int32Array(rows.size).fill(-1)
    for (let id = 0; id < counts.length; id++) {
      const group = rows.groups[firsts[id]]
      if (best[group] < 0 || counts[id] > counts[best[group]]) best[group] = id
    }
    const winners = pickRows(firsts, new Uint32Array(best.filter((id) => id >= 0)))
    const groups = Int32Array.from(winners, (row) => rows.groups[row])
    return spreadOverGroups(type, takeColumn(type, column, winners), { groups, size: rows.size })
  }
}

/** For a formula over each group's numbers, which it gets in ascending order. */
export function concludeNumber(type: DataType, formula: (values: Float64Array) => number | null): Conclude {
  return (rows, [column]) => {
    const starts = groupStarts(rows)
    const values = toNumbers(type, takeColumn(type, column, sortRows([groupColumn(rows), { type, column }])))
    const ofGroup = (_: unknown, group: number): number | null =>
      starts[group + 1] > starts[group] ? formula(values.subarray(starts[group], starts[group + 1])) : null
    return columnOf(FLOAT64, Array.from({ length: rows.size }, ofGroup))
  }
}
