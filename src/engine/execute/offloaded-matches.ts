// Reads a segment as `readMatches` does, but has the workers decode, filter and reduce its rows.

import { type RowRange, RowSelection } from '../../base/row-selection.ts'
import { firstWhere } from '../../base/search.ts'
import { sum } from '../../base/sum.ts'
import { cutColumn, type FetchedColumn } from '../../formats/fetched-column.ts'
import { countRunBytes } from '../../formats/tasks.ts'
import type { ScanPlan } from '../plan/scan-plan.ts'
import type { BoundFile } from './bound-file.ts'
import { type FragmentInput, fragmentTask } from './fragment-task.ts'
import type { Matches, SegmentRead } from './matching-rows.ts'

/** Short enough that the threads end together and the columns stay in the cache, long enough to repay a merge. */
const FRAGMENT_ROWS = 1 << 17
/** In the pool's unit, which is a byte of pages. */
const WORK_PER_VALUE = 4

/** Undefined, and nothing is fetched, where some column has to be decoded or cast on this thread. */
export function offloadMatches(plan: ScanPlan, file: BoundFile, read: SegmentRead): Promise<Matches[]> | undefined {
  const { segment, columns, fullyMatched } = read
  const rows = RowSelection.range(read.rows.start, read.rows.end)
  const { engine, signal } = plan.table.attempt
  const condition = fullyMatched ? undefined : plan.query.filter?.condition
  const needed = [...new Set([...columns, ...(condition ? plan.query.tested.values() : [])])]
  const stored = needed.filter((column) => file.requests([column]).length > 0)
  const fetchers = stored.flatMap((column) => file.findFetcher(column, segment) ?? [])
  if (stored.length === 0 || fetchers.length < stored.length) return undefined

  async function runFragment(fetched: FetchedColumn[][], part: RowRange): Promise<Matches> {
    const own = RowSelection.range(part.start, part.end)
    const isWhole = own.size === rows.size
    const jobs = fetched.map((chunks) => cutColumn(chunks, part))
    const runs = jobs.flat().map(({ run }) => run)
    const input: FragmentInput = {
      length: own.size,
      live: read.rows.contiguous ? undefined : read.rows.intersect(part).indices(part.start),
      columns: jobs.map((own, at) => ({
        name: stored[at].field.name,
        type: stored[at].field.type,
        jobs: own.map(({ assembly, rows }) => ({ assembly, rows })),
        isSole: isWhole && fetched[at].every(({ release }) => release),
      })),
      constants: needed
        .filter((column) => !stored.includes(column))
        .map((column) => [column.field.name, file.conform(column, undefined, own)]),
      condition,
      fields: columns.map(({ field }) => field),
      reduction: plan.reduction?.(),
    }
    const work = sum(runs, countRunBytes) + WORK_PER_VALUE * own.size * stored.length
    const { ranks, ...output } = await engine.offload(fragmentTask, input, {
      work,
      signal,
      runs,
      transfer: input.live && [input.live.buffer as ArrayBuffer],
    })
    return { ...output, rows: ranks ? own.pick(ranks) : own }
  }

  engine.offload.prepare?.(fragmentTask, {
    length: 0,
    columns: [],
    constants: [],
    condition,
    fields: [],
    reduction: plan.reduction?.(),
  })
  // A source that would be one fragment is shared among the threads.
  const share = ((file.reader.numRows ?? Infinity) * plan.reads.length) / engine.offload.threads
  const size = Math.max(FRAGMENT_ROWS / 4, Math.min(FRAGMENT_ROWS, 0.9 * share))
  return Promise.all(fetchers.map((fetch) => fetch(rows))).then(async (fetched) => {
    const parts = await Promise.all(cutRows(rows, fetched, size).map((part) => runFragment(fetched, part)))
    for (const chunk of fetched.flat()) chunk.release?.()
    return parts
  })
}

/** Cuts where the longest pages end, since a page that is cut is decompressed twice. */
function cutRows({ start, end }: RowRange, fetched: FetchedColumn[][], size: number): RowRange[] {
  const borders = fetched
    .map((chunks) => chunks.flatMap((chunk) => chunk.borders))
    .reduce((best, other) => (other.length < best.length ? other : best))
  const parts: RowRange[] = []
  for (let from = start, to = start; from < end; from = to) {
    const border = borders[firstWhere(borders.length, (at) => borders[at] >= from + size)] ?? end
    to = end - border < size / 4 ? end : border
    parts.push({ start: from, end: to })
  }
  return parts
}
