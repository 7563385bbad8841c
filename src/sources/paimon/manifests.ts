// From a snapshot's manifest lists to the entries of its live files.

import { hashBytes } from '../../base/hash.ts'
import { collect } from '../../base/wave.ts'
import type { FileRef } from '../../io/types.ts'
import { type AvroFile, readAvro } from '../avro/container.ts'
import { checkFileCount } from '../limits.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { inWaves, readImmutable, widthFor } from '../tables/files.ts'
import { Members } from '../tables/members.ts'
import { chargeFile } from '../tables/memory.ts'
import { judgeFile } from '../tables/pruning.ts'
import { isTestedWriter } from '../tables/writers.ts'
import { type Entry, type Planning, readEntry } from './entries.ts'
import { manifestRef, type PaimonSnapshot } from './snapshots.ts'
import { readStatistics } from './statistics.ts'

export const ADD = 0
const DELETE = 1
const ENTRY_BYTES = 150
const KEYED_ENTRY_BYTES = 600

interface Manifest {
  ref: FileRef
  added: number
  deleted: number
  mayMatch: boolean
}

/** The last word on a file's key. Undefined: it was deleted. */
type Change = [key: string, entry: Entry | undefined]

export async function openManifest(ref: FileRef, context: SourceContext, skip?: string[]): Promise<AvroFile> {
  const bytes = await readImmutable(ref, context)
  if (new TextDecoder().decode(bytes.subarray(0, 3)) === 'ORC') throw unsupported(ref.url, 'manifests in ORC')
  return readAvro(bytes, ref.url, skip)
}

export function readKind(record: Members): number {
  const kind = record.integer('_KIND')
  if (kind !== ADD && kind !== DELETE) throw damaged(record.url, `an entry is of the unknown kind ${kind}`)
  return kind
}

/** In the order in which they were added. Those of partitions that cannot match may be left out. */
export async function liveEntries(snapshot: PaimonSnapshot, planning: Planning): Promise<Entry[]> {
  const manifests = (await Promise.all(snapshot.manifestLists.map((list) => manifestsIn(list, planning)))).flat()
  const wanted = manifests.filter(({ mayMatch }) => mayMatch)
  const width = widthFor(wanted.map(({ ref }) => ref.size ?? 0))
  const live = new Map<string, Entry>()
  for await (const changes of inWaves(wanted, (manifest) => changesIn(manifest, planning), width)) {
    for (const [key, entry] of changes) {
      // Its entry, and the key that finds it, are held until the files are made.
      if (entry) chargeFile(planning.context, key, 2 * key.length + (entry.keys ? KEYED_ENTRY_BYTES : ENTRY_BYTES))
      if (entry) live.set(key, entry)
      else live.delete(key)
    }
    checkFileCount(live.size)
  }
  // A manifest that was not read may have deleted files of the partitions that cannot match.
  const isPartial = manifests.some(({ mayMatch, deleted }) => !mayMatch && deleted > 0)
  return [...live.values()].filter(({ skipped }) => !(isPartial && skipped === 'partition'))
}

async function manifestsIn(list: PaimonSnapshot['manifestLists'][0], planning: Planning): Promise<Manifest[]> {
  const { root, schema, filter, context } = planning
  const { url, size } = list.ref
  const names = schema.partitionFields.map(({ name }) => name)
  const manifests = Array.from((await openManifest(list.ref, context)).records(), (fields): Manifest => {
    const record = new Members(fields, url)
    const { skipped } = judgeFile(filter, {
      statistics(_, [name]) {
        const stored = schema.partitionFields[names.indexOf(name)]
        return (
          stored && readStatistics(record.optional('_PARTITION_STATS', 'object'), { names, stored, type: stored.type })
        )
      },
    })
    return {
      ref: manifestRef(root, record.text('_FILE_NAME'), record.count('_FILE_SIZE')),
      added: record.count('_NUM_ADDED_FILES'),
      deleted: record.count('_NUM_DELETED_FILES'),
      mayMatch: !skipped,
    }
  })
  // Old snapshots do not give a list's size, and an Avro file that is cut after its header looks whole.
  if (size === undefined && list.hasRecords && manifests.length === 0) throw damaged(url, 'it is cut short')
  return manifests
}

async function changesIn(manifest: Manifest, planning: Planning): Promise<Change[]> {
  const { schemas, filter, context } = planning
  const { url } = manifest.ref
  const avro = await openManifest(
    manifest.ref,
    context,
    filter ? [] : ['_KEY_STATS', '_VALUE_STATS', '_VALUE_STATS_COLS'],
  )
  // Its schema's name is all that a manifest says of who wrote it.
  const [, writer] = /"(org\.apache\.paimon\.|ManifestEntry")/.exec(avro.metadata('avro.schema') ?? '') ?? []
  const origin = { isTested: isTestedWriter(writer), isByPython: writer === 'ManifestEntry"' }
  const changes: Change[] = []
  const unread = new Set<number>()
  for (const fields of avro.records()) {
    const record = new Members(fields, url)
    const file = record.object('_FILE')
    const partition = planning.partitions.of(record.bytes('_PARTITION'), url)
    const key = identifyFile(partition.number, record.integer('_BUCKET'), file)
    const written = schemas.known(file.count('_SCHEMA_ID'))
    if (readKind(record) === DELETE) changes.push([key, undefined])
    else if (written) changes.push([key, readEntry(record, { partition, written, ...origin }, planning)])
    else unread.add(file.count('_SCHEMA_ID'))
    checkFileCount(changes.length + unread.size)
  }
  // Decoding it again takes less memory than keeping its records while their schemas are fetched.
  if (unread.size > 0) {
    await collect(inWaves([...unread], (id) => schemas.read(id, context)))
    return changesIn(manifest, planning)
  }
  if (changes.length === manifest.added + manifest.deleted) return changes
  throw damaged(url, `it has ${changes.length} entries, where its list says ${manifest.added + manifest.deleted}`)
}

/** A compaction may move a file to another level, or give it an index, under the same name. */
function identifyFile(partition: number, bucket: number, file: Members): string {
  const index = file.optional('_EMBEDDED_FILE_INDEX', 'bytes')
  const extras = [file.optional('_EXTRA_FILES', 'texts'), index && hashBytes(index), file.value('_EXTERNAL_PATH')]
  return [partition, bucket, file.integer('_LEVEL'), file.text('_FILE_NAME'), ...extras].join('/')
}
