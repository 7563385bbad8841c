// What the planner and the pruner pass between them.

import { sum } from '../../../base/sum.ts'
import type { Leaf } from '../types.ts'
import { type PrunedGroup, planRanges } from './group-plan.ts'
import { type ChunkLayout, createLayout } from './layout.ts'
import { countBytes } from './plan-reads.ts'

/** A row group between two stages. */
export interface Draft extends PrunedGroup {
  /** Of the chunks whose offset index has been read. */
  readonly layouts: ReadonlyMap<Leaf, ChunkLayout>
}

/** Whether all of its candidate rows are known to pass the filter. */
export function isSettled({ candidates }: Draft): boolean {
  return candidates.matched.size === candidates.rows.size
}

export function getLayout({ layouts, group }: Draft, leaf: Leaf): ChunkLayout {
  return layouts.get(leaf) ?? createLayout(group, leaf)
}

/** Of the whole pages that hold its rows. */
export function countPageBytes(draft: Draft, leaves: Iterable<Leaf>): number {
  const rows = draft.candidates.rows.intersect(draft.requested)
  return sum(leaves, (leaf) => countBytes(planRanges(getLayout(draft, leaf), rows, false)))
}

/** Starts all reads at once, so that they merge. Leaves out those that give nothing. */
export async function readEach<From, To>(
  items: Map<Leaf, From>,
  read: (leaf: Leaf, item: From) => Promise<To | undefined>,
): Promise<Map<Leaf, To>> {
  const results = await Promise.all([...items].map(async ([leaf, item]) => [leaf, await read(leaf, item)] as const))
  return new Map(results.filter((entry): entry is [Leaf, Awaited<To>] => entry[1] !== undefined))
}
