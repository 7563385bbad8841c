// Guesses which of the planned bytes a scan will read, where only the rows can tell.

import { compareScalars } from '../../../arrow/scalar.ts'
import type { ByteRange } from '../../../base/options.ts'
import { RowSelection } from '../../../base/row-selection.ts'
import { sum } from '../../../base/sum.ts'
import type { Outlook } from '../../file-format.ts'
import { estimateMatches } from '../prune/selectivity.ts'
import type { Leaf } from '../types.ts'
import { type GroupPlan, planRanges } from './group-plan.ts'
import type { ParquetFile } from './parquet-file.ts'

/** So many rows of one row group meet about every page that more would. */
const MAX_SAMPLED_ROWS = 8192

export interface LikelyReads {
  readonly plan: GroupPlan
  /** Those that pass the filter. */
  readonly rows: number
  readonly chunks: ReadonlyMap<Leaf, { ranges: readonly ByteRange[]; late: boolean }>
}

/** For those row groups that the scan will probably reach. Rows that it picks are taken to lie anywhere. */
export function guessReads(file: ParquetFile, all: GroupPlan[], { limit, ranking }: Outlook): LikelyReads[] {
  const unskipped = all.filter((plan) => !plan.skipped)
  const searched = sum(unskipped, (plan) => plan.rows.size)
  const countMatches = ({ candidates, group, rows }: GroupPlan): number =>
    (estimateMatches(candidates, group.numRows, searched) * rows.size) / candidates.rows.size
  const plans = ranking ? listContenders(file, unskipped, ranking, limit, countMatches) : unskipped
  // Bounds that rule most row groups out show that the key is in order, so its winners stand together.
  const isClustered = plans.length <= unskipped.length / 2
  const winningShare = ranking ? Math.min(1, limit / sum(plans, countMatches)) : 1
  const early = ranking && new Set(file.listLeaves(ranking.columns).map((leaf) => leaf.index))
  const likely: LikelyReads[] = []
  let [found, seed] = [0, 1]
  const random = (): number => {
    seed = (seed * 48_271) % 0x7fffffff
    return seed / 0x7fffffff
  }
  for (const plan of plans) {
    const matches = countMatches(plan) * winningShare
    const needed = Math.max(0, Math.min(matches, limit - found))
    const isLast = !ranking && needed < matches
    // A limit ends the scan at a segment's border, with the next segment under way.
    const reach = isLast ? Math.ceil((plan.rows.size * needed) / matches) + plan.segmentRows : plan.rows.size
    const tested = plan.rows.slice(0, reach)
    const count = Math.round(found + needed) - Math.round(found)
    const among = plan.rows.slice(0, isClustered ? count : isLast ? Math.max(1, reach - plan.segmentRows) : reach)
    const pick = (): number => among.at(Math.floor(random() * among.size))
    const picked =
      count >= Math.min(among.size, MAX_SAMPLED_ROWS)
        ? among
        : RowSelection.ofRows(Float64Array.from({ length: count }, pick).sort())
    const chunks = [...plan.chunks].map(([leaf, { layout, ranges, canCut, prefixes, late: waits }]) => {
      const late = early ? !early.has(leaf.index) : waits
      const rows = late ? picked : tested
      // The winners are planned anew, as a few rows.
      return [
        leaf,
        { late, ranges: rows === plan.rows ? ranges : planRanges(layout, rows, early ? canCut : prefixes) },
      ] as const
    })
    likely.push({ plan, rows: needed, chunks: new Map(chunks) })
    found += needed
    if (isLast) break
  }
  return likely
}

/** The row groups that a top-k cannot rule out once it has ranked the most promising ones. */
function listContenders(
  file: ParquetFile,
  plans: GroupPlan[],
  { key, descending }: NonNullable<Outlook['ranking']>,
  limit: number,
  countMatches: (plan: GroupPlan) => number,
): GroupPlan[] {
  const leaf = key && file.findSoleLeaf(key)
  const bounded = plans.flatMap((plan) => {
    const { min, max } = leaf ? plan.group.chunk(leaf).summary : {}
    return min === undefined || max === undefined
      ? []
      : [{ plan, best: descending ? max : min, worst: descending ? min : max }]
  })
  const sign = descending ? -1 : 1
  let found = 0
  for (const { plan, worst } of bounded.sort((a, b) => sign * compareScalars(a.worst, b.worst))) {
    found += countMatches(plan)
    if (found < limit) continue
    const beaten = new Set(
      bounded.filter(({ best }) => sign * compareScalars(best, worst) > 0).map((each) => each.plan),
    )
    return plans.filter((each) => !beaten.has(each))
  }
  return plans
}
