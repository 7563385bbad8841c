import type { LeafPredicate } from '../../expr/predicate.ts'
import { outcomesOf, statisticsOutcomes } from '../../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE, type Outcomes, type Statistics } from '../../filter/types.ts'
import type { DataFile, SourceFilter } from '../table-source.ts'
import { believe, mayAcceptRows } from './writers.ts'

/** What metadata knows of the column at `path` in one file or manifest. Undefined: nothing. */
export interface Evidence {
  partition?(leaf: LeafPredicate, path: string[]): Outcomes | undefined
  /** As stated, in the column's present type. It is asked only if the partition leaves the answer open. */
  statistics?(leaf: LeafPredicate, path: string[]): Statistics | undefined
  /** The statistics come from a writer that we have tested. */
  isTested?: boolean
}

export type Verdict = Pick<DataFile, 'skipped' | 'fullyMatched'>

export function judgeFile(filter: SourceFilter | undefined, evidence: Evidence): Verdict {
  if (!filter) return {}
  const outcomesBy = (ofLeaf: (leaf: LeafPredicate, path: string[]) => Outcomes): Outcomes =>
    outcomesOf(filter.predicate, (leaf) => {
      const path = filter.pathOf(leaf)
      return path ? ofLeaf(leaf, path) : ANY_OUTCOME
    })
  const ofPartition = (leaf: LeafPredicate, path: string[]): Outcomes => evidence.partition?.(leaf, path) ?? ANY_OUTCOME

  const byPartition = outcomesBy(ofPartition)
  if (!(byPartition & MAY_BE_TRUE)) return { skipped: 'partition' }
  if (byPartition === MAY_BE_TRUE) return { fullyMatched: true }
  const byStatistics = (accepting: boolean): Outcomes =>
    outcomesBy((leaf, path) => {
      const isInStruct = path.length > 1
      const stated = accepting && !mayAcceptRows(leaf.type, isInStruct) ? undefined : evidence.statistics?.(leaf, path)
      const outcomes = stated ? statisticsOutcomes(leaf, believe(stated, leaf.type, isInStruct)) : ANY_OUTCOME
      // The two can only contradict each other where the file has no rows, or the metadata is wrong.
      return ofPartition(leaf, path) & outcomes || ANY_OUTCOME
    })
  const outcomes = byStatistics(false)
  if (!(outcomes & MAY_BE_TRUE)) return { skipped: 'statistics' }
  return { fullyMatched: outcomes === MAY_BE_TRUE && evidence.isTested && byStatistics(true) === MAY_BE_TRUE }
}
