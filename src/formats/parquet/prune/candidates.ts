// What pruning knows of one row group. Each stage in this folder is a pure function from one such value to the next,
// and only removes outcomes that it proves impossible. read/pruner.ts fetches what the stages ask for.

import { RowSelection } from '../../../base/row-selection.ts'
import type { LeafPredicate, Predicate } from '../../../expr/predicate.ts'
import { outcomesOf } from '../../../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE, type Outcomes } from '../../../filter/types.ts'
import type { SkipReason } from '../../reports.ts'
import type { Chunk, Leaf } from '../types.ts'

/** A leaf predicate that the statistics left open, on a chunk that may have more to say. */
export interface OpenPredicate {
  readonly predicate: LeafPredicate
  readonly leaf: Leaf
  readonly chunk: Chunk
}

export interface Candidates {
  readonly predicate: Predicate
  /** The rows that may pass the filter. */
  readonly rows: RowSelection
  /** Those of them that are proved to. */
  readonly matched: RowSelection
  /** The stage that left no row. */
  readonly skipped?: SkipReason
  /** What each leaf predicate can be, anywhere in the row group. */
  readonly outcomes: ReadonlyMap<LeafPredicate, Outcomes>
  /** Empty once every row is settled. */
  readonly open: readonly OpenPredicate[]
}

/** What the whole filter can be where its leaf predicates are also bound by `possible`. */
export function outcomesWithin(
  { predicate, outcomes }: Candidates,
  possible: ReadonlyMap<LeafPredicate, Outcomes>,
): Outcomes {
  // Sources that contradict each other prove nothing.
  const both = (leaf: LeafPredicate): Outcomes =>
    (outcomes.get(leaf) ?? ANY_OUTCOME) & (possible.get(leaf) ?? ANY_OUTCOME) || ANY_OUTCOME
  return outcomesOf(predicate, both)
}

export function withRows(before: Candidates, rows: RowSelection, matched: RowSelection, stage: SkipReason): Candidates {
  const open = matched.size === rows.size ? [] : before.open
  return { ...before, rows, matched, open, skipped: before.skipped ?? (rows.size === 0 ? stage : undefined) }
}

/** Takes in what a stage has learnt about the whole row group. */
export function narrow(
  before: Candidates,
  possible: ReadonlyMap<LeafPredicate, Outcomes>,
  stage: SkipReason,
): Candidates {
  const whole = outcomesWithin(before, possible)
  const outcomes = new Map(before.outcomes)
  for (const [leaf, bits] of possible) outcomes.set(leaf, (outcomes.get(leaf) ?? ANY_OUTCOME) & bits)
  const rows = whole & MAY_BE_TRUE ? before.rows : RowSelection.NONE
  return withRows({ ...before, outcomes }, rows, whole === MAY_BE_TRUE ? rows : before.matched.intersect(rows), stage)
}
