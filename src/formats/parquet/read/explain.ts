import { between, endOf } from '../../../base/byte-range.ts'
import type { RowSelection } from '../../../base/row-selection.ts'
import type { ColumnPlan, RowGroupPlan, SkipReason } from '../../reports.ts'
import { unlessDamaged } from '../damaged.ts'
import type { Footer, Leaf } from '../types.ts'
import type { ChunkPlan, GroupPlan } from './group-plan.ts'
import type { DataPage } from './layout.ts'
import { joinRanges } from './plan-reads.ts'

/** Row groups outside the requested rows are put down to 'offset' or 'limit'; the engine knows if a shard did it. */
export async function explainPlans(
  { rowGroups, leaves }: Footer,
  requested: RowSelection,
  plans: AsyncIterable<GroupPlan>,
): Promise<RowGroupPlan[]> {
  const result = rowGroups.map(({ firstRow, numRows }, index): RowGroupPlan => {
    return { index, firstRow, numRows, skipped: firstRow < requested.start ? 'offset' : 'limit', columns: [] }
  })
  for await (const plan of plans) {
    const { index, skipped } = plan
    const { firstRow, numRows } = plan.group
    const chunks = new Map([...plan.chunks].map(([leaf, chunk]) => [leaf.index, chunk]))
    const columns = skipped ? [] : leaves.map((leaf) => explainChunk(plan, leaf, chunks.get(leaf.index)))
    result[index] = { index, firstRow, numRows, ...(skipped && { skipped }), columns }
  }
  return result
}

function explainChunk(group: GroupPlan, leaf: Leaf, plan: ChunkPlan | undefined): ColumnPlan {
  const column = leaf.path.join('.')
  if (!plan) {
    const range = unlessDamaged(() => group.group.chunk(leaf))?.range
    return { column, read: [], skipped: range ? [{ ...range, reason: 'not-selected' }] : [], late: false }
  }
  return {
    column,
    read: joinRanges(plan.ranges),
    skipped: listSkippedParts(group, plan),
    late: plan.late,
  }
}

function listSkippedParts({ requested, rows }: GroupPlan, { layout, ranges }: ChunkPlan): ColumnPlan['skipped'] {
  const { dictionary, pages } = layout
  const skipped: ColumnPlan['skipped'] = []
  let next = 0
  /** Ranges never begin within a page, so what is read of one is its start. */
  const add = (start: number, end: number, whole: SkipReason, rest: SkipReason): void => {
    while (next < ranges.length && endOf(ranges[next]) <= start) next++
    const offset = ranges[next]?.offset <= start ? endOf(ranges[next]) : start
    if (offset >= end) return
    const reason = offset > start ? rest : whole
    const last = skipped.at(-1)
    if (last?.reason === reason && endOf(last) === offset) last.length += end - offset
    else skipped.push({ ...between(offset, end), reason })
  }
  const findReason = ({ start, end }: DataPage): SkipReason =>
    end <= requested.start ? 'offset' : start >= requested.end ? 'limit' : 'page-index'

  add(dictionary.offset, endOf(dictionary), 'unused-dictionary', 'prefix')
  const after = rows.end < requested.end ? 'page-index' : 'limit'
  for (const page of pages) add(page.offset, endOf(page), findReason(page), page.isRest ? after : 'prefix')
  return skipped
}
