// A Dataset remembers the order of the rows around a sorted page, so that the next pages need not rank them again.

import type { ScanNode, SortKey } from '../plan/nodes.ts'
import type { Window } from '../plan/policy.ts'
import { canonical } from '../plan/position.ts'
import type { Table } from '../plan/table.ts'

/** The pages before and after the first one asked for that are ranked with it. Each miss ranks this many times more. */
const NEARBY_PAGES = 16
const MAX_MARGIN = 1 << 18

interface Ranking extends Window {
  /** Of the rows in the window, which are fewer than its limit at the end of the data. */
  places: BigUint64Array
  margin: number
}

/** Gives the places of the rows in a window of an order, from memory or else by calling `rank`. */
export async function recallRanking(
  { request: { dataset, options }, attempt }: Table,
  { filter }: ScanNode,
  keys: SortKey[],
  window: Window,
  rank: (window: Window) => Promise<BigUint64Array>,
): Promise<BigUint64Array> {
  const { shard, prune, fileColumn, rowColumn } = options
  const key = `ranking/${dataset?.id}/${canonical([filter, keys, shard, prune, fileColumn, rowColumn])}`
  const { cache } = attempt.memory
  let ranking = cache.get(key) as Ranking | undefined
  const end = window.offset + window.limit
  const isLast = ranking !== undefined && ranking.places.length < ranking.limit
  if (!ranking || window.offset < ranking.offset || (end > ranking.offset + ranking.limit && !isLast)) {
    const margin = Math.min(MAX_MARGIN, NEARBY_PAGES * (ranking?.margin ?? window.limit))
    const offset = Math.max(0, window.offset - margin)
    const wider = { offset, limit: end + margin - offset }
    ranking = { ...wider, margin, places: await rank(wider) }
    cache.set(key, ranking, ranking.places.byteLength + 2 * key.length)
  }
  return ranking.places.slice(window.offset - ranking.offset, end - ranking.offset)
}
