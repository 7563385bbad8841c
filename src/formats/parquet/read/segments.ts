// Turns the plans of row groups into the segments that the engine reads.

import { concatColumns } from '../../../arrow/concat.ts'
import { sum } from '../../../base/sum.ts'
import type { ReadRequest, Segment } from '../../file-format.ts'
import { type ChunkPlan, countPlannedBytes, type GroupPlan, type Piece } from './group-plan.ts'
import { GroupReader } from './group-reader.ts'
import { findPage } from './layout.ts'
import type { PageCache } from './page-cache.ts'
import type { ParquetFile } from './parquet-file.ts'
import type { ReadCounts } from './read-counts.ts'

/** The readers, promises and messages behind one chunk, so that thousands of tiny ones still fill the budget. */
const CHUNK_OVERHEAD_BYTES = 8 << 10
/** Row groups of fewer rows are joined with their neighbours. */
const TINY_ROWS = 256
/** So are those smaller than this, after a scan's first, since a segment costs a message or an operator's call. */
const SMALL = { bytes: 256 << 10, rows: 1 << 15 }
const JOINED_BYTES = 2 << 20
/** Nearly all that a tiny row group takes is objects, and a heap grows to several times those that are alive. */
const TINY_OVERHEAD_BYTES = 8 * CHUNK_OVERHEAD_BYTES

export async function* cutSegments(
  file: ParquetFile,
  plans: AsyncIterator<GroupPlan>,
  request: ReadRequest,
  counts: ReadCounts,
  cache: PageCache | undefined,
): AsyncGenerator<Segment> {
  // Only a few row groups are planned ahead. Where none is likely to be left out, the first stands for them all.
  const readsAll = !request.stopsEarly && (!request.filter || request.expectsMatches)
  let unannounced = request.rows.size
  const nextReader = async (): Promise<GroupReader | undefined> => {
    const { done, value: plan } = await plans.next()
    if (done) return undefined
    const reader = new GroupReader(file, plan, cache, counts)
    reader.announce(readsAll ? unannounced / plan.rows.size : 1)
    unannounced = 0
    return reader
  }
  const fits = ({ plan }: GroupReader): boolean => countPlannedBytes(plan) <= request.prefetchBytes
  const tiny: Segment[] = []
  let tinyMemory = 0
  let next: GroupReader | undefined
  for (let reader = await nextReader(); reader; reader = next ?? (await nextReader())) {
    const { plan } = reader
    next = undefined
    // Its segments fill the budget with decoded rows, and the link would idle until they are consumed.
    let looksAhead = plan.split && !request.filter && !request.stopsEarly && fits(reader)
    for (const piece of cutPieces(plan, request)) {
      const segment = reader.segment(piece, estimateMemory(plan, piece))
      const mayWait = !request.stopsEarly && piece.start > request.rows.start
      const isSmall = mayWait && segment.memory < SMALL.bytes && plan.group.numRows < SMALL.rows
      const isTiny = (plan.group.numRows < TINY_ROWS || isSmall) && !plan.split && !piece.isHead
      const hasRoom =
        tinyMemory + segment.memory <=
        Math.min(request.segmentBytes, plan.group.numRows < TINY_ROWS ? Infinity : JOINED_BYTES)
      if (tiny.length > 0 && !(isTiny && hasRoom && canJoin(tiny, segment, request))) {
        yield joinSegments(file, tiny.splice(0))
        tinyMemory = 0
      }
      if (isTiny) {
        tiny.push(segment)
        tinyMemory += segment.memory
      } else yield segment
      // Asked for in the same turn, what follows would merge into this segment's requests.
      if (piece.isHead || looksAhead) await file.input.bytes.sent()
      if (piece.isHead || !looksAhead) continue
      looksAhead = false
      if (file.input.memory.available < 0) continue
      reader.prefetch()
      next = await nextReader()
      if (next && fits(next)) next.prefetch()
    }
  }
  if (tiny.length > 0) yield joinSegments(file, tiny)
}

/** Cuts what is left of a row group into pieces that fit the budget. */
function* cutPieces(plan: GroupPlan, { columns }: ReadRequest): Generator<Piece> {
  const { head, segmentRows } = plan
  const { rows: stretches, matched } = plan.candidates
  if (head) yield { start: head.start, end: head.end, fullyMatched: true, isHead: true }
  // Rows that are proved to match stay apart from their neighbours only where that spares a count reading them.
  const apart = columns.length === 0 ? [matched, stretches.subtract(matched)] : [stretches]
  const widest = [...plan.chunks.values()].sort((a, b) => b.rowBytes - a.rowBytes)[0]
  for (const { start, end } of apart.flatMap((rows) => [...rows.ranges()]).sort((a, b) => a.start - b.start)) {
    const step = Math.ceil((end - start) / Math.ceil((end - start) / segmentRows))
    for (let from = Math.max(start, head?.end ?? 0), to = from; from < end; from = to) {
      to = end - from <= segmentRows ? end : (findPageBorder(widest, from, from + segmentRows) ?? from + step)
      const piece = { start: from, end: to }
      if (plan.rows.overlaps(piece)) yield { ...piece, fullyMatched: matched.intersect(piece).size === to - from }
    }
  }
}

/** A segment that ends where pages do lets them go before the next ones come, and copies nothing out of them. */
function findPageBorder(chunk: ChunkPlan | undefined, from: number, to: number): number | undefined {
  const pages = chunk?.layout.pages ?? []
  const border = pages[findPage(pages, to)]?.start
  return border > from ? border : undefined
}

function estimateMemory({ chunks, split, rows, group }: GroupPlan, { start, end }: Piece): number {
  const overhead = group.numRows < TINY_ROWS ? TINY_OVERHEAD_BYTES : CHUNK_OVERHEAD_BYTES
  return sum(chunks.values(), ({ layout, rowBytes, readAhead, expands }) => {
    if (!split) return overhead + Math.ceil(rowBytes * (end - start))
    // A page is decoded whole, so the segment that starts it answers for all of it.
    const last = layout.pages[findPage(layout.pages, end - 1)]
    const decoded = (last.start >= start && !last.isRest && !expands ? last.end : end) - start
    const lasting = start <= rows.start ? layout.dictionary.length + readAhead.dense : 0
    return overhead + Math.ceil(rowBytes * decoded) + lasting
  })
}

function canJoin(parts: Segment[], next: Segment, { maxRows }: ReadRequest): boolean {
  const [first, last] = [parts[0], parts[parts.length - 1]]
  const alike = last.fullyMatched === next.fullyMatched && last.lateMaterialization === next.lateMaterialization
  return alike && last.end === next.start && next.end - first.start <= maxRows
}

function joinSegments(file: ParquetFile, parts: Segment[]): Segment {
  if (parts.length === 1) return parts[0]
  const [{ start, fullyMatched, lateMaterialization }] = parts
  return {
    start,
    end: parts[parts.length - 1].end,
    fullyMatched,
    lateMaterialization,
    memory: sum(parts, (part) => part.memory),
    async read(column, rows) {
      const reads = parts.filter((part) => rows.overlaps(part)).map((part) => part.read(column, rows.intersect(part)))
      return concatColumns(file.project(column).field.type, await Promise.all(reads))
    },
    findFetcher(column) {
      const fetchers = parts.flatMap((part) => part.findFetcher?.(column) ?? [])
      if (fetchers.length < parts.length) return undefined
      return async (rows) => {
        const fetching = parts.map((part, at) => (rows.overlaps(part) ? fetchers[at](rows.intersect(part)) : []))
        return (await Promise.all(fetching)).flat()
      }
    },
    release() {
      for (const part of parts) part.release()
    },
    trim() {
      for (const part of parts) part.trim?.()
    },
  }
}
