// Aggregates that need all of a group's values at once: quantiles, modes and lists.

import { columnOf } from '../../arrow/build.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { checkOffset } from '../../arrow/limits.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { sortRows } from '../../arrow/sort.ts'
import { offsetsOf, viewOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import { NANOS_PER_DAY } from '../../arrow/temporal.ts'
import { sameType } from '../../arrow/type-names.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { Account } from '../../base/ledger.ts'
import { FLOAT64, INT32, INT64, STRING } from '../../expr/expr.ts'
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
        if (item > starts[group]) for (const byte of separator) values[to++] = byte
        for (let from = ends[item]; from < ends[item + 1]; ) values[to++] = (items.values as Uint8Array)[from++]
      }
    }
    return { length, offsets, values: values.subarray(0, offsets[length]), validity }
  }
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
    const starts = groupStarts(rows)
    const filled = Int32Array.from(starts.keys()).filter((group) => starts[group + 1] > starts[group])
    const groupAt = (at: number): number => filled[Math.floor(at / fractions.length)]
    // Each counts from its group's start. Adding that start would round its fraction.
    const places = new Float64Array(filled.length * fractions.length).map((_, at) => {
      const group = groupAt(at)
      const fraction = fractions[at % fractions.length]
      const n = starts[group + 1] - starts[group]
      const size = Math.abs(fraction)
      const place = interpolates ? (n - 1) * size : Math.max(1, n - Math.floor(n - n * size)) - 1
      return fraction < 0 ? n - 1 - place : place
    })
    const [below, above] = [Math.floor, Math.ceil].map((round) =>
      places.map((place, at) => starts[groupAt(at)] + round(place)),
    )
    const only = new Float64Array(2 * places.length).map((_, at) => (at % 2 ? above : below)[at >> 1]).sort()
    const [from, to] = [only[0] ?? 0, (only.at(-1) ?? -1) + 1]
    const order = sortRows([groupColumn(rows), { type, column }], from, to, { only })
    const valuesAt = (ranks: Float64Array): Column =>
      expandColumn(
        type,
        takeColumn(
          type,
          column,
          Uint32Array.from(ranks, (rank) => order[rank - from]),
        ),
      )
    const values = interpolates ? interpolate(type, item, valuesAt(below), valuesAt(above), places) : valuesAt(below)
    const offsets = new Int32Array(filled.length + 1).map((_, at) => at * fractions.length)
    const quantiles = item === result ? values : { length: filled.length, offsets, children: [values] }
    return spreadOverGroups(result, quantiles, { groups: filled, size: rows.size })
  }
}

function interpolate(type: DataType, result: DataType, low: Column, high: Column, places: Float64Array): Column {
  if (result.kind === 'float') {
    const [lows, highs] = [toDoubles(type, low), toDoubles(type, high)]
    const between = (place: number, at: number): number =>
      place % 1 === 0 ? lows[at] : lows[at] * (1 - (place % 1)) + highs[at] * (place % 1)
    return fromDoubles(result, places.map(between))
  }
  const between = (place: number, at: number): Scalar => {
    const ends = [low, high].map((column) => scalarAt(type, column, at) as Scalar)
    if (place % 1 === 0) return ends[0]
    const [a, b] = ends.map((end) => (end instanceof Uint8Array ? countMicroseconds(end) : BigInt(end)))
    const step = Number(b - a) * (place % 1)
    // As DuckDB does, a decimal is cut short and a time is rounded.
    const cut = a + BigInt(Math.floor(step)) < 0n ? Math.ceil : Math.floor
    const value = a + BigInt(result.kind === 'decimal' ? cut(step) : Math.round(step))
    return result.kind === 'interval' ? makeInterval(value) : value
  }
  return columnOf(result, Array.from(places, between))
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

/** Numbers the distinct values of each group, and counts the rows of each. */
function countValues(type: DataType, rows: GroupedRows, column: Column): { ids: Int32Array; counts: Int32Array } {
  const table = new DistinctRows([INT32, type], new Account())
  const ids = table.add([groupColumn(rows).column, column])
  const counts = new Int32Array(table.size)
  for (let row = 0; row < ids.length; row++) counts[ids[row]]++
  return { ids, counts }
}

export function concludeEntropy(type: DataType): Conclude {
  return (rows, [column]) => {
    const { ids, counts } = countValues(type, rows, column)
    const starts = groupStarts(rows)
    const values = new Float64Array(rows.size)
    for (const [row, group] of rows.groups.entries()) {
      const size = starts[group + 1] - starts[group]
      values[group] += Math.log2(size / counts[ids[row]]) / size
    }
    return { length: rows.size, values }
  }
}

/** The commonest value, and the earliest of those that are equally common. */
export function concludeMode(type: DataType): Conclude {
  return (rows, [column]) => {
    const { ids, counts } = countValues(type, rows, column)
    const best = new Int32Array(rows.size).fill(-1)
    for (let row = 0; row < ids.length; row++) {
      const group = rows.groups[row]
      if (best[group] < 0 || counts[ids[row]] > counts[ids[best[group]]]) best[group] = row
    }
    const winners = Uint32Array.from(best.filter((row) => row >= 0))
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
