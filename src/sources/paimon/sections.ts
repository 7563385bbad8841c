// A section is a group of one bucket's files whose keys overlap. Only these have to be merged with each other.

import { compareBytes } from '../../arrow/scalar.ts'
import type { Entry, EntryKeys } from './entries.ts'

export type KeyedEntry = Entry & { keys: EntryKeys }

/** Each section ascends by least key. Every entry is in exactly one. */
export function splitIntoSections(entries: KeyedEntry[]): KeyedEntry[][] {
  const buckets = new Map<string, KeyedEntry[]>()
  for (const entry of entries) {
    const key = `${entry.partition.number}/${entry.bucket}`
    if (!buckets.get(key)?.push(entry)) buckets.set(key, [entry])
  }
  const sections: KeyedEntry[][] = []
  for (const bucket of buckets.values()) {
    let greatest: Uint8Array | undefined
    for (const entry of bucket.sort((a, b) => compareBytes(a.keys.min, b.keys.min))) {
      if (!greatest || compareBytes(entry.keys.min, greatest) > 0) sections.push([])
      sections[sections.length - 1].push(entry)
      if (!greatest || compareBytes(entry.keys.max, greatest) > 0) greatest = entry.keys.max
    }
  }
  return sections
}

/**
 * The files whose keys are read: those that the scan reads, and those that may replace a row of theirs. A filter on
 * other columns than the key does not excuse a file, or the rows that it replaced would come back.
 */
export function mergedFiles(section: KeyedEntry[], hasSequenceField: boolean): KeyedEntry[] {
  const wanted = section.filter(({ skipped }) => !skipped)
  const mayReplace = ({ keys }: KeyedEntry, { keys: other }: KeyedEntry): boolean =>
    (hasSequenceField || keys.maxSequence >= other.minSequence) &&
    compareBytes(keys.min, other.max) <= 0 &&
    compareBytes(other.min, keys.max) <= 0
  return section.filter(
    (entry) => !entry.skipped || (!entry.keys.areRuledOut && wanted.some((other) => mayReplace(entry, other))),
  )
}
