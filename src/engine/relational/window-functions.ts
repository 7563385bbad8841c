// The window functions that are not aggregates: those that rank a row, and those that give another row's value.

import { isValid } from '../../arrow/bitmap.ts'
import { concatColumns } from '../../arrow/concat.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { listRows } from '../../arrow/row-lists.ts'
import type { Column } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { FLOAT64 } from '../../expr/expr.ts'
import { withNulls } from '../aggregate/accumulator.ts'
import type { WindowCall } from '../plan/nodes.ts'
import { NO_ROW, takeOrNull } from './rows.ts'
import type { Layout, Runs, Spans } from './window-layout.ts'

/** `first` and `size` are those of the place's partition. */
type Rank = (place: number, first: number, size: number, peers: Runs, argument: number) => number

export const RANKS: Record<string, Rank> = {
  row_number: (place, first) => place - first + 1,
  rank: (place, first, _, peers) => peers.starts[peers.of[place]] - first + 1,
  dense_rank: (place, first, _, peers) => peers.of[place] - peers.of[first] + 1,
  percent_rank: (place, first, size, peers) => (peers.starts[peers.of[place]] - first) / Math.max(1, size - 1),
  cume_dist: (place, first, size, peers) => (peers.starts[peers.of[place] + 1] - first) / size,
  ntile(place, first, size, _, tiles) {
    if (tiles < 1) throw invalidQuery('ntile needs at least one tile.')
    // The first tiles have one row more than the others.
    const [small, large] = [Math.floor(size / tiles), size % tiles]
    const past = place - first - large * (small + 1)
    return 1 + (past < 0 ? Math.floor((place - first) / (small + 1)) : large + Math.floor(past / small))
  },
}

/** Here and below, arguments and results are by place. */
export function rankRows(call: WindowCall, [argument]: Column[], { order, partitions, getPeers }: Layout): Column {
  const peers = getPeers()
  const rank = RANKS[call.function]
  const given = argument && toDoubles(FLOAT64, argument)
  const ranks = new Float64Array(order.length)
  for (let place = 0; place < ranks.length; place++) {
    if (argument && !isValid(argument, place)) continue
    const first = partitions.starts[partitions.of[place]]
    ranks[place] = rank(place, first, partitions.starts[partitions.of[place] + 1] - first, peers, given?.[place])
  }
  const column = fromDoubles(call.type, ranks)
  return argument ? withNulls(column, (place) => isValid(argument, place)) : column
}

/** `lag` and `lead` look within the partition, and the others within `frames`. */
export function pickValues(
  call: WindowCall,
  [values, steps, fallback]: Column[],
  { partitions }: Layout,
  frames: Spans[],
): Column {
  const { length } = values
  // The places that count, and how many of them come before each place.
  const candidates = call.ignoreNulls
    ? listRows(0, length).filter((place) => isValid(values, place))
    : listRows(0, length)
  const before = call.ignoreNulls ? countValuesBefore(values) : listRows(0, length + 1)
  const counts = steps && toDoubles(FLOAT64, steps)
  const isLast = call.function === 'last_value'
  const spans = isLast ? frames.toReversed() : frames

  function findInPartition(place: number): number {
    const ahead = call.function === 'lead' ? counts[place] : -counts[place]
    if (ahead === 0) return place
    const target = ahead < 0 ? before[place] + ahead : before[place + 1] + ahead - 1
    const partition = partitions.of[place]
    const isWithin = target >= before[partitions.starts[partition]] && target < before[partitions.starts[partition + 1]]
    return isWithin ? candidates[target] : length + place
  }

  function findInFrame(place: number): number {
    let skipped = counts ? counts[place] - 1 : 0
    for (let at = 0; at < spans.length && skipped >= 0; at++) {
      const first = before[spans[at].starts[place]]
      const size = Math.max(0, before[spans[at].ends[place]] - first)
      if (skipped < size) return candidates[isLast ? first + size - 1 : first + skipped]
      skipped -= size
    }
    return NO_ROW
  }

  const find = fallback ? findInPartition : findInFrame
  const places = new Uint32Array(length)
  for (let place = 0; place < length; place++) places[place] = steps && !isValid(steps, place) ? NO_ROW : find(place)
  return takeOrNull(call.type, fallback ? concatColumns(call.type, [values, fallback]) : values, places)
}

function countValuesBefore(column: Column): Uint32Array {
  const before = new Uint32Array(column.length + 1)
  for (let place = 0; place < column.length; place++) before[place + 1] = before[place] + Number(isValid(column, place))
  return before
}
