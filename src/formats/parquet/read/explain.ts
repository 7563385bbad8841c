import { between, endOf } from '../../../base/byte-range.ts'
import type { ByteRange } from '../../../base/options.ts'
import { firstWhere } from '../../../base/search.ts'
import { sum } from '../../../base/sum.ts'
import type { Outlook, ReadRequest } from '../../file-format.ts'
import type { ColumnPlan, RowGroupPlan, SkipReason } from '../../reports.ts'
import { unlessDamaged } from '../damaged.ts'
import type { Leaf } from '../types.ts'
import { sharesPrefixes } from './estimates.ts'
import { type ChunkPlan, type GroupPlan, planRanges } from './group-plan.ts'
import type { DataPage } from './layout.ts'
import { guessReads, type LikelyReads } from './likely-reads.ts'
import type { ParquetFile } from './parquet-file.ts'
import { countBytes, joinRanges } from './plan-reads.ts'
import { Planner } from './planner.ts'

/** Row groups outside the requested rows are put down to 'offset' or 'limit'; the engine knows if a shard did it. */
export async function explainFile(
  file: ParquetFile,
  request: ReadRequest,
  outlook: Outlook = { limit: Number.POSITIVE_INFINITY },
): Promise<RowGroupPlan[]> {
  const plans: GroupPlan[] = []
  for await (const plan of new Planner(file, request, outlook.ranking !== undefined).plans(false)) plans.push(plan)
  const guesses = guessReads(file, plans, outlook)
  const guessed = new Map(guesses.map((guess) => [guess.plan, guess]))
  const result = file.rowGroups.map(({ firstRow, numRows }, index): RowGroupPlan => {
    const skipped = firstRow < request.rows.start ? 'offset' : 'limit'
    return { index, firstRow, numRows, skipped, bytes: 0, likely: { rows: 0, bytes: 0, requests: 0 }, columns: [] }
  })
  const needed = file.listLeaves([...request.columns, ...(request.filter?.columns ?? [])])
  // A top-k reads its keys again with the winners, if it has not kept them.
  const keys = new Set(file.listLeaves(outlook.ranking?.columns ?? []))
  for (const plan of plans) {
    const { skipped } = plan
    const own = result[plan.index]
    own.bytes = sum(needed, (leaf) => countMostBytes(plan, leaf) * (keys.has(leaf) ? 2 : 1))
    own.likely.rows = guessed.get(plan)?.rows ?? 0
    if (skipped) own.skipped = skipped
    else {
      delete own.skipped
      const chunks = new Map([...plan.chunks].map(([leaf, chunk]) => [leaf.index, chunk]))
      const { leaves } = file.input.metadata.footer
      own.columns = leaves.map((leaf) => explainChunk(plan, leaf, chunks.get(leaf.index), guessed.get(plan), keys))
    }
  }
  for (const reads of listRounds(plans, guesses)) {
    reads.sort((a, b) => a.offset - b.offset)
    for (const { offset, length } of file.input.bytes.predictRequests(reads)) {
      const { likely } = result[reads[firstWhere(reads.length, (at) => reads[at].offset > offset) - 1].index]
      likely.bytes += length
      likely.requests++
    }
  }
  return result
}

/** A prefix may fall short, and a walk may pass its estimate, but no read goes past the pages of the rows. */
function countMostBytes({ group, chunks, skipped, rows, candidates }: GroupPlan, leaf: Leaf): number {
  // Whether a scan looks at the dictionaries first depends on its link at that moment.
  if (skipped === 'dictionary') return group.chunk(leaf).range.length
  const layout = chunks.get(leaf)?.layout
  if (!layout) return 0
  const { kind, chunk, dictionary } = layout
  if (kind !== 'indexed' || sharesPrefixes(chunk)) return chunk.range.length
  const looksAtDictionary = chunk.whollyDictionary && candidates.open.some((open) => open.leaf === leaf)
  return countBytes(joinRanges([...(looksAtDictionary ? [dictionary] : []), ...planRanges(layout, rows, false)]))
}

/** The reads that go out together and may merge: the dictionaries for pruning, the first columns, and the late ones. */
function listRounds(plans: GroupPlan[], guesses: LikelyReads[]): (ByteRange & { index: number; exact: boolean })[][] {
  const dictionaries = plans.flatMap(({ index, fetched }) =>
    [...fetched.values()].map(({ offset, bytes }) => ({ offset, length: bytes.length, index, exact: false })),
  )
  const listReads = (late: boolean): typeof dictionaries =>
    guesses.flatMap(({ plan: { index, split, head, fetched }, chunks }) =>
      [...chunks].flatMap(([leaf, chunk]) => {
        const ranges = chunk.late === late ? chunk.ranges : []
        const unfetched = ranges.filter(({ offset }) => offset !== fetched.get(leaf)?.offset)
        return unfetched.map((range) => ({ ...range, index, exact: split || head !== undefined }))
      }),
    )
  return [dictionaries, listReads(false), listReads(true)]
}

function explainChunk(
  group: GroupPlan,
  leaf: Leaf,
  plan: ChunkPlan | undefined,
  guess: LikelyReads | undefined,
  keys: Set<Leaf>,
): ColumnPlan {
  const column = leaf.path.join('.')
  if (!plan) {
    const range = unlessDamaged(() => group.group.chunk(leaf))?.range
    return {
      column,
      read: [],
      skipped: range ? [{ ...range, reason: 'not-selected' }] : [],
      late: false,
      likelyBytes: 0,
    }
  }
  const ranges = guess?.chunks.get(plan.layout.leaf)?.ranges ?? []
  const late = keys.size > 0 ? !keys.has(plan.layout.leaf) : plan.late
  return {
    column,
    read: joinRanges(plan.ranges),
    skipped: listSkippedParts(group, plan),
    late,
    likelyBytes: countBytes(ranges),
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
