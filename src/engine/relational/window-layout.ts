// Where a window's partitions, peers and frames lie. A place is a row's position once the rows are sorted.

import { flatKeyType, flattenKey } from '../../arrow/flat-key.ts'
import { KeyTable } from '../../arrow/key-table.ts'
import { sortRows } from '../../arrow/sort.ts'
import { Digits, type SortColumn } from '../../arrow/sort-key.ts'
import { takeParts } from '../../arrow/take-dense.ts'
import type { Column } from '../../arrow/types.ts'
import type { Account } from '../../base/ledger.ts'
import { type Expr, INT32 } from '../../expr/expr.ts'
import type { FrameEdge, SortKey, WindowCall, WindowNode } from '../plan/nodes.ts'
import { fillBuckets } from './rows.ts'

/** Computes an expression for all rows, in the order in which they came. */
export type EvaluateAll = (expr: Expr) => Promise<Column>

/** Runs of adjoining places. */
export interface Runs {
  /** For each place, the number of its run. */
  of: Int32Array
  /** Where each run starts, and where the last ends. */
  starts: Int32Array
}

export interface Layout {
  /** The row at each place. */
  order: Uint32Array
  partitions: Runs
  /** Rows of one partition that are equal in every key of the order. */
  getPeers(): Runs
}

/** For each place, the places from `starts` up to `ends`. It is empty where it does not end after it starts. */
export interface Spans {
  starts: Int32Array
  ends: Int32Array
}

/** An aggregate that is to be computed over frames. */
export interface FrameWork {
  call: WindowCall
  /** The call's arguments and then the keys of its order, by place. */
  args: Column[]
  /** For each place, 1 if it passes the call's FILTER. */
  passes: Uint8Array | undefined
  openAccount(): Account
  rest(): Promise<void>
}

export async function layOutRows(
  { partitionBy, orderBy }: WindowNode,
  length: number,
  evaluate: EvaluateAll,
  account: Account,
): Promise<Layout> {
  let ids: Int32Array = new Int32Array(length)
  let count = 1
  if (partitionBy.length > 0) {
    const table = new KeyTable(
      partitionBy.map(({ type }) => flatKeyType(type)),
      account,
    )
    ids = table.add(await Promise.all(partitionBy.map(async (expr) => flattenKey(expr.type, await evaluate(expr)))))
    count = table.size
  }
  const keys = await Promise.all(orderBy.map((key) => evaluateKey(key, key.expr, evaluate)))
  const byPartition = count > 1 ? [{ type: INT32, column: { length, values: ids } }] : []
  const ties = new Uint8Array(length)
  const order =
    keys.length > 0 ? sortRows([...byPartition, ...keys], 0, length, { ties }) : fillBuckets(ids, count).rows
  const partitions = findPartitions(ids, count)
  let peers = keys.length > 0 ? undefined : partitions
  return { order, partitions, getPeers: () => (peers ??= findRuns(ties)) }
}

async function evaluateKey(
  { descending, nullsFirst }: SortKey,
  expr: Expr,
  evaluate: EvaluateAll,
): Promise<SortColumn> {
  return { type: expr.type, column: await evaluate(expr), descending, nullsFirst }
}

/** They are in the order of their ids. */
function findPartitions(ids: Int32Array, count: number): Runs {
  const [of, starts] = [new Int32Array(ids.length), new Int32Array(count + 1)]
  for (let row = 0; row < ids.length; row++) starts[ids[row] + 1]++
  for (let id = 0; id < count; id++) {
    starts[id + 1] += starts[id]
    of.fill(id, starts[id], starts[id + 1])
  }
  return { of, starts }
}

/** For each place, where its run starts, or with `past` where it ends. */
function listRunEdges({ of, starts }: Runs, past: number): Int32Array {
  const edges = new Int32Array(of.length)
  for (let place = 0; place < of.length; place++) edges[place] = starts[of[place] + past]
  return edges
}

/** `goesOn` has a 1 at each place that is in the run of the place before it. */
function findRuns(goesOn: Uint8Array): Runs {
  const of = new Int32Array(goesOn.length)
  const starts = new Int32Array(goesOn.length + 1)
  let run = 0
  for (let place = 1; place < goesOn.length; place++) {
    if (goesOn[place] === 0) starts[++run] = place
    of[place] = run
  }
  starts[run + 1] = goesOn.length
  return { of, starts: starts.subarray(0, run + 2) }
}

/** Gives each row's frame. EXCLUDE cuts it into several spans, which are in order. */
export async function findFrames(
  { unit, start, end, exclude }: WindowCall['frame'],
  [key]: SortKey[],
  layout: Layout,
  evaluate: EvaluateAll,
): Promise<Spans[]> {
  const { order, partitions, getPeers } = layout
  function forEach(find: (place: number) => number): Int32Array {
    const edges = new Int32Array(order.length)
    for (let place = 0; place < edges.length; place++) edges[place] = find(place)
    return edges
  }

  /** `past` is 1 for the end, which lies past the frame's last row. */
  async function findEdge(edge: FrameEdge, past: 0 | 1): Promise<Int32Array> {
    const within = (place: number, target: number): number => {
      const partition = partitions.of[place]
      return Math.max(partitions.starts[partition], Math.min(partitions.starts[partition + 1], target))
    }
    if (typeof edge === 'number') {
      if (!Number.isFinite(edge)) return listRunEdges(partitions, Number(edge > 0))
      if (edge === 0 && unit !== 'rows') return listRunEdges(getPeers(), past)
      if (unit === 'rows') return forEach((place) => within(place, place + edge + past))
      const peers = getPeers()
      const last = peers.starts.length - 1
      return forEach((place) => within(place, peers.starts[Math.max(0, Math.min(last, peers.of[place] + edge + past))]))
    }
    const [values, bounds] = await Promise.all(
      [edge.key, edge.bound].map(async (expr) => {
        const { column, ...how } = await evaluateKey(key, expr, evaluate)
        return new Digits({ ...how, column: takeParts(expr.type, column, [order])[0] })
      }),
    )
    // The edge seldom moves back, and then by little, as when two days less a month are both February's last.
    let found = 0
    return forEach((place) => {
      const [first, stop] = [within(place, 0), within(place, order.length)]
      const isBefore = (other: number): boolean => Math.sign(values.compare(other, bounds, place)) < past
      found = Math.max(found, first)
      while (found > first && !isBefore(found - 1)) found--
      while (found < stop && isBefore(found)) found++
      return found
    })
  }

  const [starts, ends] = [await findEdge(start, 0), await findEdge(end, 1)]
  if (!exclude) return [{ starts, ends }]
  const peers = getPeers()
  const cut = (past: 0 | 1) => (place: number) =>
    exclude === 'row' ? place + past : peers.starts[peers.of[place] + past]
  const between = (from: (place: number) => number, to: (place: number) => number): Spans => ({
    starts: starts.map((first, place) => Math.max(first, from(place))),
    ends: ends.map((stop, place) => Math.min(stop, to(place))),
  })
  const itself =
    exclude === 'ties'
      ? [
          between(
            (place) => place,
            (place) => place + 1,
          ),
        ]
      : []
  return [between(() => 0, cut(0)), ...itself, between(cut(1), () => order.length)]
}
