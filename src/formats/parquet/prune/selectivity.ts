// Guesses how many of a row group's candidates pass the filter. Only `explain()` asks, and no row depends on it.

import type { Scalar } from '../../../arrow/types.ts'
import { type LeafPredicate, onValues, type Predicate, passes } from '../../../expr/predicate.ts'
import { outcomesOf, soughtValues } from '../../../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE } from '../../../filter/types.ts'
import type { Chunk, Leaf } from '../types.ts'
import type { Candidates } from './candidates.ts'

/** For a test of which the footer tells nothing, such as a pattern. */
const USUAL_SHARE = 0.1
const LENGTH_BYTES = 4

/** `searched` is the number of candidates in the whole file, among which a rare value is taken to occur once. */
export function estimateMatches(
  { predicate, rows, matched, outcomes, open }: Candidates,
  numRows: number,
  searched: number,
): number {
  const unsettled = rows.size - matched.size

  function estimateShare(part: Predicate): number {
    const possible = outcomesOf(part, (test) => outcomes.get(test) ?? ANY_OUTCOME)
    if (possible === MAY_BE_TRUE || !(possible & MAY_BE_TRUE)) return possible & MAY_BE_TRUE
    if (part.kind === 'not') return 1 - estimateShare(part.part)
    if (part.kind === 'and') return part.parts.reduce((share, each) => share * estimateShare(each), 1)
    if (part.kind === 'or') return 1 - part.parts.reduce((rest, each) => rest * (1 - estimateShare(each)), 1)
    const subject = open.find((item) => item.predicate === part)
    if (!subject) return USUAL_SHARE
    const { leaf, chunk } = subject
    const nulls = (chunk.nullCount ?? 0) / chunk.numValues
    if (part.kind === 'isNull') return chunk.nullCount === undefined ? USUAL_SHARE : nulls
    return Math.min(1, ((1 - nulls) * estimateValues(onValues(part), leaf, chunk) * chunk.numValues) / numRows)
  }

  function estimateValues(test: LeafPredicate, leaf: Leaf, chunk: Chunk): number {
    const { min, max } = chunk.summary
    if (test.kind === 'compare') {
      const below = (toNumber(test.value) - toNumber(min)) / (toNumber(max) - toNumber(min))
      // Where the page index has narrowed the rows, those that are left lie around the bound.
      if (!(below >= 0 && below <= 1) || unsettled < numRows / 2) return 0.5
      return passes(test.operator, -1) ? below : 1 - below
    }
    const sought = soughtValues(test, chunk.summary)
    if (!sought) return USUAL_SHARE
    const distinct = estimateDistinct(leaf, chunk)
    if (distinct < chunk.numValues / 2) return sought.length / distinct
    // Bounds that leave out some of the values show that the column is in order, so the others are here.
    const isNarrowed = test.kind === 'in' && sought.length < test.values.length
    return sought.length / (isNarrowed ? unsettled : searched)
  }

  return matched.size + (unsettled > 0 ? unsettled * estimateShare(predicate) : 0)
}

/** By the span of a column of integers, and by the size of its dictionary. */
function estimateDistinct(leaf: Leaf, chunk: Chunk): number {
  const {
    range,
    dataOffset = range.offset,
    uncompressedBytes,
    summary: { min, max },
  } = chunk
  const isWhole =
    leaf.valueType.kind !== 'float' && (typeof min === 'number' || typeof min === 'bigint' || typeof min === 'boolean')
  const span = isWhole ? toNumber(max) - toNumber(min) + 1 : chunk.numValues
  if (!chunk.whollyDictionary || dataOffset === range.offset) return span
  const entryBytes =
    min instanceof Uint8Array && max instanceof Uint8Array ? LENGTH_BYTES + (min.length + max.length) / 2 : leaf.width
  // Keys seldom compress, so what compression saved is put down to the dictionary.
  const dictionaryBytes = dataOffset - range.offset + Math.max(0, uncompressedBytes - range.length)
  return Math.max(1, Math.min(span, dictionaryBytes / entryBytes))
}

function toNumber(value: Scalar | undefined): number {
  return value instanceof Uint8Array ? Number.NaN : Number(value)
}
