import type { ByteRange } from '../../../base/options.ts'
import { type RowRange, RowSelection } from '../../../base/row-selection.ts'
import { firstWhere } from '../../../base/search.ts'
import type { LeafPredicate } from '../../../expr/predicate.ts'
import { statisticsOutcomes } from '../../../filter/outcomes.ts'
import { MAY_BE_TRUE, type Outcomes, type Statistics } from '../../../filter/types.ts'
import type { Leaf } from '../types.ts'
import { type Candidates, outcomesWithin, withRows } from './candidates.ts'

export interface PageStatistics {
  /** One past the page's last row. */
  readonly end: number
  readonly statistics: Statistics
}

export function columnIndexRanges({ open }: Candidates): Map<Leaf, ByteRange> {
  const ranges = new Map<Leaf, ByteRange>()
  for (const { leaf, chunk } of open) {
    if (chunk.columnIndex && chunk.offsetIndex && chunk.dataPageCount !== 1) ranges.set(leaf, chunk.columnIndex)
  }
  return ranges
}

/** Each index covers all of the row group. Leaves break their pages at different rows, so every border counts. */
export function pruneByPageIndex(candidates: Candidates, indexes: ReadonlyMap<Leaf, PageStatistics[]>): Candidates {
  const indexed = candidates.open.flatMap(({ predicate, leaf }) => {
    const pages = indexes.get(leaf)?.map(({ end, statistics }) => {
      return { end, outcomes: statisticsOutcomes(predicate, statistics) }
    })
    return pages ? [{ predicate, pages }] : []
  })
  if (indexed.length === 0) return candidates
  const mayMatch: RowRange[] = []
  const matched: RowRange[] = []
  for (let start = candidates.rows.start, end = start; start < candidates.rows.end; start = end) {
    end = candidates.rows.end
    const here = new Map<LeafPredicate, Outcomes>()
    for (const { predicate, pages } of indexed) {
      const page = pages[firstWhere(pages.length, (index) => pages[index].end > start)]
      end = Math.min(end, page.end)
      here.set(predicate, page.outcomes)
    }
    const outcomes = outcomesWithin(candidates, here)
    if (outcomes & MAY_BE_TRUE) mayMatch.push({ start, end })
    if (outcomes === MAY_BE_TRUE) matched.push({ start, end })
  }
  const rows = candidates.rows.intersect(RowSelection.ofRanges(mayMatch))
  return withRows(candidates, rows, rows.intersect(RowSelection.ofRanges(matched)), 'page-index')
}
