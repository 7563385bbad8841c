import { sameType } from '../../../arrow/type-names.ts'
import type { Scalar } from '../../../arrow/types.ts'
import type { ByteRange } from '../../../base/options.ts'
import { onValues } from '../../../expr/predicate.ts'
import { soughtValues } from '../../../filter/outcomes.ts'
import { MAY_BE_TRUE } from '../../../filter/types.ts'
import type { BloomFilter, Leaf } from '../types.ts'
import { type Candidates, narrow, type OpenPredicate } from './candidates.ts'

/** Holds a bloom filter's header, which gives the length where the footer does not. */
const HEADER_BYTES = 64

export function bloomFilterRanges({ open }: Candidates, fileSize: number): Map<Leaf, ByteRange> {
  const ranges = new Map<Leaf, ByteRange>()
  for (const item of open) {
    if (!item.chunk.bloomFilter || !valuesToProbe(item)) continue
    const { offset, length = HEADER_BYTES } = item.chunk.bloomFilter
    ranges.set(item.leaf, { offset, length: Math.min(length, fileSize - offset) })
  }
  return ranges
}

export function pruneByBloomFilters(candidates: Candidates, filters: ReadonlyMap<Leaf, BloomFilter>): Candidates {
  const absent = candidates.open.filter((item) => {
    const filter = filters.get(item.leaf)
    return filter && valuesToProbe(item)?.every((value) => !filter.mayContain(value))
  })
  return narrow(candidates, new Map(absent.map(({ predicate }) => [predicate, ~MAY_BE_TRUE])), 'bloom-filter')
}

function valuesToProbe({ predicate, leaf, chunk }: OpenPredicate): Scalar[] | undefined {
  // A bloom filter hashes the stored type, which a widened column no longer has.
  const test = onValues(predicate)
  return sameType(test.type, leaf.valueType) ? soughtValues(test, chunk.summary) : undefined
}
