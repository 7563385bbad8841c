import { endOf } from '../base/byte-range.ts'
import type { ByteRange } from '../base/options.ts'

export interface Wanted extends ByteRange {
  /** Not to be split by a default limit. */
  unsplit?: boolean
  /** To be joined only with ranges that it touches. */
  exact?: boolean
}

export interface Merged<T> extends ByteRange {
  /** The ranges that overlap this request, by offset. */
  members: T[]
}

export interface MergeRule {
  /** Ranges closer than this are joined; 0 joins none, not even adjacent ones. */
  gap: number
  maxBytes: number
  /** Ranges are joined only up to this, where that is less. */
  joinedBytes?: number
  /** The user set `maxBytes`. */
  strict: boolean
  /** The most bytes of gaps in all the requests, and in any one of them. */
  gapBytes?: { all: number; each: number }
  /** Gaps that are bridged only if requests run short. */
  avoids?(gap: ByteRange): boolean
  /** Requests run short, so even exact ranges are joined across gaps. */
  bridgesAll?: boolean
}

/** `sorted` is in order of offset. A range longer than the limit is split evenly. */
export function mergeRanges<T extends Wanted>(sorted: readonly T[], rule: MergeRule): Merged<T>[] {
  const requests: Merged<T>[] = []
  const { all = Infinity, each = Infinity } = rule.gapBytes ?? {}
  let [bridged, bridgedInLast] = [0, 0]
  for (const range of sorted) {
    const end = range.offset + range.length
    const last = requests.at(-1)
    if (last !== undefined && rule.gap > 0 && range.offset >= last.offset) {
      const length = Math.max(last.length, end - last.offset)
      const gap = Math.max(0, range.offset - (last.offset + last.length))
      const exact = !rule.bridgesAll && (range.exact || last.members[last.members.length - 1].exact)
      const affordable = bridged + gap <= all && bridgedInLast + gap <= each
      const fits =
        gap < (exact ? 1 : rule.gap) && affordable && length <= Math.min(rule.maxBytes, rule.joinedBytes ?? Infinity)
      if (fits && (rule.bridgesAll || !rule.avoids?.({ offset: endOf(last), length: gap }))) {
        last.length = length
        last.members.push(range)
        bridged += gap
        bridgedInLast += gap
        continue
      }
    }
    bridgedInLast = 0
    const parts = range.unsplit && !rule.strict ? 1 : Math.max(1, Math.ceil(range.length / rule.maxBytes))
    const step = Math.ceil(range.length / parts)
    for (let offset = range.offset; offset < end; offset += step) {
      requests.push({ offset, length: Math.min(step, end - offset), members: [range] })
    }
  }
  return requests
}

/** The gaps between ranges that are in order and do not overlap. */
export function findGaps(parts: readonly ByteRange[]): ByteRange[] {
  return parts.slice(1).map(({ offset }, at) => ({ offset: endOf(parts[at]), length: offset - endOf(parts[at]) }))
}

export function totalLength(ranges: readonly ByteRange[]): number {
  return ranges.reduce((sum, range) => sum + range.length, 0)
}

/** The union of a request's members, as far as it lies within the request. */
export function wantedParts({ offset, length, members }: Merged<ByteRange>): ByteRange[] {
  const parts: ByteRange[] = []
  for (const member of members) {
    const start = Math.max(offset, member.offset)
    const end = Math.min(offset + length, member.offset + member.length)
    const last = parts.at(-1)
    if (last !== undefined && start <= last.offset + last.length) last.length = Math.max(last.length, end - last.offset)
    else if (end > start) parts.push({ offset: start, length: end - start })
  }
  return parts
}
