import type { ByteRange, IoOptions } from '../base/options.ts'
import type { HostQueue } from './host-queue.ts'
import { findGaps, type Merged, type MergeRule, mergeRanges, totalLength, type Wanted } from './merge.ts'

/** Users pay for gaps as for any bytes. So beyond a few megabytes, a run bridges only so many for each byte it wants. */
const GAP_ALLOWANCE = { free: 2 * 2 ** 20, perByte: 2.5 }
/** The most gaps in one request while the link's speed is a guess. Later requests are planned again if it was wrong. */
const GUESSED_GAP_BYTES = 384 * 1024

/** A longer gap is not bridged if the cache has it, since that would fetch it again. */
const MAX_REFETCHED_GAP = 32 * 1024

/** A read from a disk or a Blob costs as much as copying several times so many bytes. */
const LOCAL_GAP_BYTES = 48 * 1024
/** Local reads are joined up to this. Chromium takes a slower way for a longer slice of a Blob. */
const LOCAL_JOINED_BYTES = 240_000

/** A request and its response take about this many bytes of headers. */
const HEADER_BYTES = 1024

/** The most bytes of gaps that a run fetches beside those that it wants, unless `mergeGap` or `maxRequests` force more. */
export function maxGapBytes(wanted: number): number {
  return Math.max(GAP_ALLOWANCE.free, GAP_ALLOWANCE.perByte * wanted)
}

export interface PlanInput {
  queue: HostQueue
  options: IoOptions
  fileSize: number
  isCached?(gap: ByteRange): boolean
  /** Requests that this turn sends for other files. */
  others: number
  /** What the run has asked for so far, these reads included. */
  bytesWanted: number
  /** What is left of the run's allowance for gaps. */
  gapBytesLeft: number
  /** This file's share of what the budgets have left. */
  requestsLeft: number
  bytesLeft: number
}

/** Turns one file's reads, in order of offset, into requests. What the user set is obeyed; defaults bend to budgets. */
export function planRequests<T extends Wanted>(sorted: readonly T[], input: PlanInput): Merged<T>[] {
  const { queue, options } = input
  const strict = options.maxRequestBytes !== undefined
  if (queue.local) {
    const gap = Math.min(options.mergeGap ?? Infinity, input.bytesLeft < Infinity ? 1 : LOCAL_GAP_BYTES)
    const rule = { gap, maxBytes: options.maxRequestBytes ?? Infinity, strict }
    return mergeRanges(sorted, { ...rule, joinedBytes: LOCAL_JOINED_BYTES })
  }

  const maxBytes = options.maxRequestBytes ?? queue.network.requestBytes()
  const { mergeGap } = options
  const avoids = (gap: ByteRange): boolean => gap.length > MAX_REFETCHED_GAP && input.isCached?.(gap) === true
  let rule: MergeRule = {
    maxBytes,
    strict,
    ...(mergeGap === undefined ? { ...chooseGaps(sorted, input), avoids } : { gap: mergeGap }),
  }
  let requests = mergeRanges(sorted, rule)
  /** Takes the new rule unless its gaps would break the budget of bytes. */
  const adopt = (gap: number, size: number): boolean => {
    const next = { ...rule, gap: mergeGap ?? gap, maxBytes: options.maxRequestBytes ?? size }
    if (next.gap === rule.gap && next.maxBytes === rule.maxBytes) return false
    const merged = mergeRanges(sorted, next)
    if (next.gap > rule.gap && totalLength(merged) > input.bytesLeft) return false
    rule = next
    requests = merged
    return true
  }
  // Later turns need bytes too.
  if (totalLength(requests) > input.bytesLeft / 2) adopt(1, maxBytes)

  const allowed = affordableRequests(sorted, input)
  while (requests.length > allowed) {
    rule = { ...rule, bridgesAll: true, gapBytes: undefined }
    const size = Math.min(input.fileSize, rule.maxBytes * 2)
    const gap = Math.min(input.fileSize, Math.max(1024, rule.gap * 2))
    if (!adopt(gap, size) && !adopt(rule.gap, size)) break
  }
  return requests
}

/**
 * Bridges the shortest gaps first. Among many requests, a gap pays only while those
 * take more time than their bytes do: on a slow link they cost nothing, since the processor would only wait.
 */
function chooseGaps(sorted: readonly Wanted[], input: PlanInput): Pick<MergeRule, 'gap' | 'gapBytes'> {
  const { network } = input.queue
  const parts = mergeRanges(sorted, { gap: 1, maxBytes: Infinity, strict: false })
  const least = network.mergeGap(1)
  const gaps = findGaps(parts)
    .map(({ length }) => length)
    .sort((a, b) => a - b)
  const unmerged = 1 + gaps.filter((gap) => gap >= least).length
  const most = network.mergeGap(input.queue.load() + input.others + unmerged, input.bytesWanted)
  const wanted = totalLength(parts)
  let [count, all] = [0, 0]
  for (const gap of gaps) {
    const pays =
      gap < most && (most === least || gap < HEADER_BYTES || network.paysGap(gap, parts.length - count, wanted, all))
    if (!pays || all + gap > input.gapBytesLeft) break
    count++
    all += gap
  }
  return { gap: (gaps[count - 1] ?? 0) + 1, gapBytes: { all, each: network.isMeasured() ? all : GUESSED_GAP_BYTES } }
}

/** A scan moves through its file, so these reads get the share of the budget that they cover of what lies ahead. */
function affordableRequests(sorted: readonly Wanted[], { requestsLeft, fileSize }: PlanInput): number {
  if (requestsLeft === Infinity) return Infinity
  const start = sorted[0]?.offset ?? 0
  const end = sorted.reduce((most, range) => Math.max(most, range.offset + range.length), start)
  const share = Math.max(1 / 32, (end - start) / (fileSize - start) / 2)
  return Math.max(1, Math.floor(requestsLeft * share))
}
