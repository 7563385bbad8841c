// The planner's result for one row group. `explain()` and the reader both take it, and neither changes it.

import { between, endOf } from '../../../base/byte-range.ts'
import type { ByteRange } from '../../../base/options.ts'
import { type RowRange, RowSelection } from '../../../base/row-selection.ts'
import { firstWhere } from '../../../base/search.ts'
import { sum } from '../../../base/sum.ts'
import type { ReadRequest } from '../../file-format.ts'
import type { SkipReason } from '../../reports.ts'
import type { Candidates } from '../prune/candidates.ts'
import type { Leaf, RowGroup } from '../types.ts'
import type { CostModel } from './cost-model.ts'
import { sharesPrefixes } from './estimates.ts'
import { type ChunkLayout, findPage } from './layout.ts'
import type { Region } from './metadata.ts'
import { countBytes, joinRanges, planReads, type ReadMode } from './plan-reads.ts'

/** Row numbers within a segment are 32-bit, and a filter holds some of them for each row. */
const MAX_SEGMENT_ROWS = 1 << 22
/** Enough rows for a first screen, and few enough to arrive within a round trip. */
const HEAD_BYTES = 128 << 10
/** Smaller requests would run to thousands. A very wide row group lowers it, to hold no more than the total. */
const LEAST_READ = { bytes: 64 << 10, total: 16 << 20 }
const MAX_STEP_BYTES = 8 << 20
/** Past this factor, passing over a page's earlier strings again costs little beside making the wanted ones. */
const EXPANSION = 16
/** A row group's decoded dictionaries may take as much as so many segments. */
const DICTIONARY_SEGMENTS = 4
/** Rows before those asked for cost no bytes, and a grid may scroll back. */
const NEARBY_ROWS_BEFORE = 4096
/** A read of less than this share of its segment's rows does not count as one of a series. */
const SPARSE_SHARE = 1 / 8

export interface ChunkInput {
  readonly layout: ChunkLayout
  /** Read only where a row passes the filter. */
  readonly late: boolean
  /** The start of a page is of use without the rest. */
  readonly canCut: boolean
  readonly rowBytes: number
  /** Every column that has this leaf asks for its dictionary's keys. */
  readonly encoded: boolean
}

export interface ChunkPlan extends ChunkInput {
  /** What `planReads` gives for all of the plan's rows. */
  readonly ranges: readonly ByteRange[]
  /** Fetch only the start of the dictionary, and of the last page of each run. */
  readonly prefixes: boolean
  /** In a split row group, the least that one request takes of `ranges`: for some of a segment's rows, and for all. */
  readonly readAhead: { readonly sparse: number; readonly dense: number }
  /** The most that a walk fetches at a time of pages that it passes over. */
  readonly stepBytes: number
  /** Its pages decode to many times their size, so only the wanted rows of them ever are. */
  readonly expands: boolean
  /** The decoder may hold its decoded dictionary from one segment to the next. */
  readonly keepsDictionary: boolean
}

export interface GroupPlan extends PrunedGroup {
  /** The requested rows among the candidates. */
  readonly rows: RowSelection
  readonly skipped: SkipReason | undefined
  /** Other columns wait for the filter's. */
  readonly late: boolean
  readonly segmentRows: number
  /** It takes several segments, which may be read far apart in time. */
  readonly split: boolean
  /** The first rows of the whole scan, where they are read apart so that they come sooner. */
  readonly head: RowSelection | undefined
  /** Rows after those asked for are decoded too, for the scan that is likely to follow. */
  readonly readsNearby: boolean
  /** Decoded pages go into the client's cache. */
  readonly keepsPages: boolean
  readonly chunks: ReadonlyMap<Leaf, ChunkPlan>
}

/** What pruning has found out about a row group. */
export interface PrunedGroup {
  readonly index: number
  readonly group: RowGroup
  readonly requested: RowSelection
  /** Rows that were not requested do not break their stretches. */
  readonly candidates: Candidates
  /** What pruning has fetched of its chunks. */
  readonly fetched: ReadonlyMap<Leaf, Region>
}

/** The rows of one segment. */
export interface Piece extends RowRange {
  readonly fullyMatched: boolean
  readonly isHead?: boolean
}

export interface SegmentMode extends ReadMode {
  /** The least that a request takes of the plan's ranges. */
  readonly readAhead: number
}

export function countPlannedBytes({ chunks }: GroupPlan): number {
  return sum(chunks.values(), ({ ranges }) => countBytes(ranges))
}

export function fitRows(rowBytes: number, { maxRows, segmentBytes }: ReadRequest): number {
  return Math.max(1, Math.min(MAX_SEGMENT_ROWS, maxRows, Math.floor(segmentBytes / rowBytes)))
}

export function planRanges(layout: ChunkLayout, rows: RowSelection, prefixes: boolean): readonly ByteRange[] {
  return planReads(layout, rows, { prefixes, decodes: 'pages' }).ranges
}

/** How to read `rows` of a segment: as the scan's head, as one of a series whose reads share pages, or alone. */
export function chooseMode(group: GroupPlan, plan: ChunkPlan, piece: Piece, rows: RowSelection): SegmentMode {
  const inSeries = !piece.isHead && group.split && rows.size > SPARSE_SHARE * (piece.end - piece.start)
  const wantsPages = group.keepsPages || !plan.canCut
  return {
    prefixes: piece.isHead ? plan.canCut : plan.prefixes && !inSeries,
    decodes: plan.expands ? 'rows' : wantsPages ? 'pages' : inSeries ? 'series' : 'alone',
    rowsBefore: group.readsNearby ? NEARBY_ROWS_BEFORE : 0,
    readAhead: piece.isHead ? 0 : inSeries ? plan.readAhead.dense : plan.readAhead.sparse,
  }
}

/**
 * What to ask for now of a range that `rows` need, when requests have reached `furthest`. That is more, so that small
 * segments share requests; or less, where a walk has far to go and must not hold all that it passes.
 */
export function sizeRequest(
  { ranges, stepBytes }: ChunkPlan,
  layout: ChunkLayout,
  range: ByteRange,
  rows: RowSelection,
  { readAhead }: SegmentMode,
  furthest: number,
): ByteRange {
  const from = Math.max(range.offset, furthest)
  const rest = layout.pages[layout.pages.length - 1]
  const isWalked = layout.kind === 'walked' && rest.isRest && range.offset === rest.offset && rows.start > rest.start
  const passedOver = isWalked ? (range.length * (rows.start - rest.start)) / (rows.end - rest.start) : 0
  if (range.offset + passedOver > from + stepBytes) return { ...range, length: stepBytes }
  if (endOf(range) <= from || readAhead === 0) return range
  const around = ranges[firstWhere(ranges.length, (at) => endOf(ranges[at]) >= endOf(range))]
  const limit = around && around.offset < endOf(range) ? endOf(around) : endOf(range)
  const end = Math.max(endOf(range), from + readAhead)
  // A short remainder comes along, rather than by a request of its own.
  return between(range.offset, limit - end < readAhead / 2 ? limit : end)
}

/** As many rows again as lie before them in their page, so that scrolling on costs ever fewer requests. */
export function withNearbyRows({ pages }: ChunkLayout, rows: RowSelection): RowSelection {
  const page = pages[findPage(pages, rows.end - 1)]
  const more = rows.size + Math.min(rows.end - page.start, 64 * rows.size)
  return rows.union(RowSelection.range(rows.end, Math.min(page.end, rows.end + more)))
}

/** `first`: no row group before it has rows for the consumer. */
export function planGroup(
  { index, group, requested, candidates, fetched }: PrunedGroup,
  inputs: ChunkInput[],
  request: ReadRequest,
  cost: CostModel,
  first: boolean,
): GroupPlan {
  const { rows: stretches, matched, skipped } = candidates
  const rows = stretches.intersect(requested)
  const segmentRows = fitRows(
    sum(inputs, (input) => input.rowBytes),
    request,
  )
  const split = stretches.size > segmentRows
  const fullyMatched = matched.size === stretches.size
  const whole = rows.size === group.numRows
  const readsNearby = request.keepPages && request.stopsEarly && fullyMatched
  // A prefix of a dictionary and one of a page are a request each, and one more each if they fall short.
  const affordsPrefixes = 4 * inputs.length < request.maxRequests
  const head =
    affordsPrefixes && first && fullyMatched ? chooseHead(rows, segmentRows, inputs, request, cost) : undefined
  const saved = ({ layout, late, canCut }: ChunkInput): number => {
    if (!canCut || (whole && !late)) return 0
    // Which rows will pass the filter is not known, so take the best case.
    const read = late ? rows.slice(0, 1) : rows
    return countBytes(planRanges(layout, read, false)) - countBytes(planRanges(layout, read, true))
  }
  const paysPrefixes = affordsPrefixes && cost.paysPrefixes(sum(inputs, saved))
  const leastRead = Math.min(LEAST_READ.bytes, Math.ceil(LEAST_READ.total / inputs.length))
  const segmentShare = request.segmentBytes / sum(inputs, ({ layout }) => layout.chunk.range.length)
  const dictionaryRoom = DICTIONARY_SEGMENTS * request.segmentBytes
  const dictionariesFit = sum(inputs, ({ layout }) => layout.dictionary.length) <= dictionaryRoom

  function planChunk(input: ChunkInput): ChunkPlan {
    const { canCut, late, rowBytes, encoded } = input
    const prefixes = paysPrefixes && canCut && (late || !whole)
    const cuts = prefixes && !split
    const fromStart = whole ? !split && (canCut || !head) : cuts && rows.start === group.firstRow
    const isUndivided = fromStart && input.layout.kind === 'walked' && input.layout.leaf.repeated
    const layout: ChunkLayout = isUndivided ? { ...input.layout, kind: 'undivided' } : input.layout
    const read = cuts && readsNearby ? withNearbyRows(layout, rows) : rows
    const ranges = whole && !cuts && !split && !head ? [layout.chunk.range] : planRanges(layout, read, cuts)
    const share = Math.ceil(layout.chunk.range.length * segmentShare)
    // Under a filter, a limit may end the scan anywhere.
    const dense = request.stopsEarly && !fullyMatched ? leastRead : Math.max(leastRead, Math.ceil(share / 2))
    return {
      canCut,
      late,
      rowBytes,
      encoded,
      prefixes,
      layout,
      ranges,
      readAhead: split ? { sparse: leastRead, dense } : { sparse: 0, dense: 0 },
      stepBytes: Math.min(MAX_STEP_BYTES, Math.max(leastRead, 2 * share)),
      expands: sharesPrefixes(layout.chunk) && rowBytes * group.numRows > EXPANSION * layout.chunk.uncompressedBytes,
      keepsDictionary: dictionariesFit || layout.dictionary.length <= dictionaryRoom / inputs.length,
    }
  }

  const chunks = new Map(inputs.map((input) => [input.layout.leaf, planChunk(input)]))
  const late = inputs.some((input) => input.late)
  const keepsPages = request.keepPages
  return {
    index,
    group,
    requested,
    candidates,
    fetched,
    rows,
    skipped,
    late,
    segmentRows,
    split,
    head,
    readsNearby,
    keepsPages,
    chunks,
  }
}

/** The first few of a first segment's rows, if they would arrive much sooner than all that it asks for. */
function chooseHead(
  rows: RowSelection,
  segmentRows: number,
  inputs: ChunkInput[],
  request: ReadRequest,
  cost: CostModel,
): RowSelection | undefined {
  const head = rows.slice(0, Math.ceil(HEAD_BYTES / sum(inputs, (input) => input.rowBytes)))
  if (head.size >= Math.min(rows.size, segmentRows)) return undefined
  const early = inputs.map(({ layout, canCut }) => planRanges(layout, head, canCut))
  const countPageBytes = (part: RowSelection): number =>
    sum(inputs, ({ layout }) => countBytes(planRanges(layout, part, false)))
  const readAhead = Math.min(countPageBytes(rows), request.segmentBytes / 2)
  const sooner = Math.max(countPageBytes(rows.slice(0, segmentRows)), readAhead) - sum(early, countBytes)
  // What lies between the head's ranges is fetched afterwards, in about as many requests.
  return cost.paysHead(sooner, 2 * sum(early, (ranges) => joinRanges(ranges).length)) ? head : undefined
}
