import { compareBytes } from '../../arrow/scalar.ts'
import { quiet } from '../../base/quiet.ts'
import type { DataFile } from '../table-source.ts'
import type { VectorLocation } from '../tables/deletion-vector.ts'
import { unsupported } from '../tables/errors.ts'
import { maxDeletedRuns } from '../tables/limits.ts'
import { makeRef, PaimonFile, readDeletedRows } from './data-file.ts'
import { readVectorIndex } from './deletion-vectors.ts'
import type { Entry, Planning } from './entries.ts'
import { makeKeyFilter } from './key-filter.ts'
import { readKeys } from './key-stream.ts'
import { liveEntries } from './manifests.ts'
import { type MergedFile, sectionMerge } from './section-merge.ts'
import { type KeyedEntry, mergedFiles, splitIntoSections } from './sections.ts'
import type { PaimonSnapshot } from './snapshots.ts'

type VectorOf = (entry: Entry) => VectorLocation | undefined

export async function planFiles(snapshot: PaimonSnapshot, planning: Planning): Promise<DataFile[]> {
  const { schema } = planning
  const [entries, vectorOf] = await Promise.all([
    liveEntries(snapshot, planning),
    readVectorIndex(snapshot.indexManifest, planning),
  ])
  if (!schema.hasPrimaryKey) return entries.map((entry) => new PaimonFile(entry, vectorOf(entry), planning))

  // With deletion vectors, a compaction marks the rows that level 0 replaces, and only then are its rows visible.
  const isMerged = !schema.isOn('deletion-vectors.enabled') || schema.isOn('deletion-vectors.merge-on-read')
  // Rows in a negative bucket wait for a compaction to give them a real one.
  if (schema.isOn('postpone.merge-on-read') && entries.some(({ bucket }) => bucket < 0)) {
    throw unsupported(
      planning.root,
      'postpone.merge-on-read, with rows that wait for a bucket',
      'Compact the table first.',
    )
  }
  const visible = (entries as KeyedEntry[]).filter(({ bucket, level }) => bucket >= 0 && (isMerged || level > 0))
  const sections = isMerged ? splitIntoSections(visible) : visible.map((entry) => [entry])
  return sections.flatMap((section) => sectionFiles(section, vectorOf, planning))
}

function sectionFiles(section: KeyedEntry[], vectorOf: VectorOf, planning: Planning): DataFile[] {
  const merged = mergedFiles(section, planning.schema.columnsIn('sequence.field').length > 0)
  const isAlone = merged.length === 1
  const needsMerge = merged.length > 1 || (isAlone && merged[0].keys.retractions !== 0)
  const deletedRows = needsMerge ? planMerge(merged, vectorOf, planning) : undefined
  const places = new Map(merged.map((entry, at) => [entry, at]))
  // The merge is through with the files in this order, so the first rows need not wait for all of it.
  const ordered = [...section].sort((a, b) => compareBytes(a.keys.max, b.keys.max))
  return ordered.map((entry) => {
    const vector = vectorOf(entry)
    if (entry.skipped) return new PaimonFile(entry, vector, planning, { numRows: undefined })
    if (!deletedRows) return new PaimonFile(entry, vector, planning)
    const { retractions } = entry.keys
    return new PaimonFile(entry, vector, planning, {
      numRows: isAlone && !vector && retractions !== undefined ? entry.rowCount - retractions : undefined,
      deletedRows: deletedRows.bind(undefined, places.get(entry) as number),
    })
  })
}

function planMerge(entries: KeyedEntry[], vectorOf: VectorOf, planning: Planning): ReturnType<typeof sectionMerge> {
  const { schema, filter } = planning
  const keyFilter = makeKeyFilter(schema, filter)
  const files = entries.map((entry): MergedFile => {
    const ref = makeRef(entry, planning, true)
    return {
      size: entry.size,
      isWanted: !entry.skipped,
      inputFor: (context) => ({
        url: ref.url,
        minKey: entry.keys.min,
        maxRuns: maxDeletedRuns(context.session.limits),
        open: () => ({
          batches: readKeys(ref, entry.written, schema, keyFilter, context),
          deleted: quiet(readDeletedRows(vectorOf(entry), context)),
        }),
      }),
    }
  })
  return sectionMerge(files, schema)
}
