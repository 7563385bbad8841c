import { RowSelection } from '../../../base/row-selection.ts'
import type { LeafPredicate, Predicate } from '../../../expr/predicate.ts'
import { leafPredicatesOf } from '../../../filter/bind.ts'
import { statisticsOutcomes } from '../../../filter/outcomes.ts'
import type { Outcomes } from '../../../filter/types.ts'
import type { Chunk, Leaf } from '../types.ts'
import { type Candidates, narrow, type OpenPredicate } from './candidates.ts'

/** The first stage, which needs only the footer. `subjectOf` gives a leaf predicate's chunk, or else its outcomes. */
export function pruneByStatistics(
  rows: RowSelection,
  filter: Predicate,
  subjectOf: (predicate: LeafPredicate) => { leaf: Leaf; chunk: Chunk } | Outcomes,
): Candidates {
  const possible = new Map<LeafPredicate, Outcomes>()
  const open: OpenPredicate[] = []
  for (const predicate of leafPredicatesOf(filter)) {
    const subject = subjectOf(predicate)
    const outcomes = typeof subject === 'number' ? subject : statisticsOutcomes(predicate, subject.chunk.summary)
    possible.set(predicate, outcomes)
    // A single bit is a settled outcome.
    if (typeof subject !== 'number' && outcomes & (outcomes - 1)) open.push({ predicate, ...subject })
  }
  const unknown = { predicate: filter, rows, matched: RowSelection.NONE, outcomes: new Map(), open }
  return narrow(unknown, possible, 'statistics')
}
