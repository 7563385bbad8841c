import { nullColumn } from '../../../arrow/build.ts'
import { sameType } from '../../../arrow/type-names.ts'
import type { Column } from '../../../arrow/types.ts'
import type { ByteRange } from '../../../base/options.ts'
import { type LeafPredicate, onValues } from '../../../expr/predicate.ts'
import { soughtValues, valueOutcomes } from '../../../filter/outcomes.ts'
import { MAY_BE_TRUE, type Outcomes } from '../../../filter/types.ts'
import type { Leaf } from '../types.ts'
import { type Candidates, narrow, type OpenPredicate } from './candidates.ts'

/** A larger dictionary that is most of its chunk spares little, and would be decoded twice. */
const MAX_DICTIONARY_BYTES = 64 << 10
/** A pattern is matched twice too, which costs more than the decoding. */
const MAX_MATCHED_BYTES = 4 << 10

/** Only for predicates that look for particular values: a range that the statistics allow nearly always holds one. */
export function dictionaryRanges({ open }: Candidates): Map<Leaf, ByteRange> {
  const ranges = new Map<Leaf, ByteRange>()
  for (const { predicate, leaf, chunk } of open.filter(dictionaryDecides)) {
    const { range, dataOffset = range.offset, summary } = chunk
    const length = dataOffset - range.offset
    if (length > MAX_DICTIONARY_BYTES && length > 2 * (range.length - length)) continue
    if (onValues(predicate).kind === 'like' && length > Math.max(MAX_MATCHED_BYTES, range.length / 4)) continue
    if (length > 0 && (predicate.type.kind === 'string' || soughtValues(onValues(predicate), summary))) {
      ranges.set(leaf, { offset: range.offset, length })
    }
  }
  return ranges
}

export function pruneByDictionaries(candidates: Candidates, dictionaries: ReadonlyMap<Leaf, Column>): Candidates {
  const possible = new Map<LeafPredicate, Outcomes>()
  for (const { predicate, leaf, chunk } of candidates.open.filter(dictionaryDecides)) {
    const entries = dictionaries.get(leaf)
    if (!entries) continue
    if (predicate.kind === 'contains') {
      possible.set(predicate, valueOutcomes(predicate.item, entries) | ~MAY_BE_TRUE)
      continue
    }
    const ofNulls = chunk.summary.hasNulls === false ? 0 : valueOutcomes(predicate, nullColumn(predicate.type, 1))
    possible.set(predicate, valueOutcomes(predicate, entries) | ofNulls)
  }
  return narrow(candidates, possible, 'dictionary')
}

function dictionaryDecides({ predicate, leaf, chunk }: OpenPredicate): boolean {
  return chunk.whollyDictionary && sameType(onValues(predicate).type, leaf.valueType)
}
