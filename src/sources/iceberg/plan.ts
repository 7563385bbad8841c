import { quiet } from '../../base/quiet.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import type { Outcomes } from '../../filter/types.ts'
import { loadCodec } from '../avro/codecs.ts'
import { checkFileCount } from '../limits.ts'
import type { DataFile, SourceContext, SourceFilter } from '../table-source.ts'
import { damaged } from '../tables/errors.ts'
import { inWaves, readImmutable, widthFor } from '../tables/files.ts'
import type { Members } from '../tables/members.ts'
import { chargeFile } from '../tables/memory.ts'
import { type Evidence, judgeFile } from '../tables/pruning.ts'
import { fieldIdAt } from './columns.ts'
import { IcebergFile } from './data-file.ts'
import { DeleteIndex } from './delete-index.ts'
import { checkReadable, liveEntries, type Manifest, readManifestList } from './manifests.ts'
import type { TableMetadata } from './metadata.ts'
import { type Partition, partitionOutcomes, summaryOutcomes } from './partitions.ts'
import { columnStatistics } from './statistics.ts'

/** The small manifests of many commits then cost one round trip. */
const MANIFESTS_AT_ONCE = 256
/** For a delete file's bounds. */
const DELETE_FILE_BYTES = 800

/** A snapshot's data files, oldest manifest first. Those of a manifest that the filter rules out are left out. */
export async function planFiles(
  snapshot: Members,
  table: TableMetadata,
  filter: SourceFilter | undefined,
  context: SourceContext,
): Promise<DataFile[]> {
  // Nearly every writer deflates its manifests, and waiting to see so would cost a page one more round trip.
  quiet(loadCodec('deflate'))
  const evidence = gatherEvidence(table)
  const wanted = (await readManifestList(snapshot, table, context))
    .filter((manifest) => !judgeFile(filter, evidence.ofManifest(manifest)).skipped)
    .reverse()
  // Every delete must be known before the first data file.
  const manifests = [true, false].flatMap((deletes) => wanted.filter(({ holdsDeletes }) => holdsDeletes === deletes))
  const index = new DeleteIndex(table)
  const partitions = new Map<string, Partition>()
  const files: DataFile[] = []
  // A stated length is not relied on: tools that move a table rewrite the paths in a manifest, and leave it stale.
  const fetch = async (manifest: Manifest) => [manifest, await readImmutable({ url: manifest.url }, context)] as const
  const sizes = manifests.map(({ length = 1 << 20 }) => length)

  for await (const [manifest, bytes] of inWaves(manifests, fetch, widthFor(sizes, MANIFESTS_AT_ONCE))) {
    context.signal.throwIfAborted()
    const withStatistics = filter !== undefined || manifest.holdsDeletes || index.hasEqualities
    for (const entry of await liveEntries(manifest, bytes, { table, partitions }, withStatistics)) {
      const { file, partition } = entry
      const ofPartition = evidence.ofPartition(partition)
      if (manifest.holdsDeletes) {
        // A delete file's bounds are not those of the rows that it deletes, so only its partition can rule it out.
        if (judgeFile(filter, { partition: ofPartition }).skipped) continue
        chargeFile(context, file.text('file_path'), DELETE_FILE_BYTES)
        index.add(entry)
        continue
      }
      if (file.optional('content', 'count')) throw damaged(manifest.url, 'a manifest of data files lists a delete file')
      const isTested = filter && table.isByTestedWriter(entry.snapshotId)
      const verdict = judgeFile(filter, { partition: ofPartition, statistics: evidence.ofFile(file), isTested })
      if (!verdict.skipped) checkReadable(file, 'PARQUET')
      chargeFile(context, file.text('file_path'))
      checkFileCount(files.push(new IcebergFile(entry, verdict, table, index)))
    }
  }
  return files
}

function gatherEvidence(table: TableMetadata): {
  ofManifest(manifest: Manifest): Evidence
  ofPartition(partition: Partition): Evidence['partition']
  ofFile(file: Members): Evidence['statistics']
} {
  const { fields, columns } = table.schema
  const idAt = (path: string[]): number => fieldIdAt(fields, path) ?? Number.NaN
  let last: Partition | undefined
  let known = new Map<LeafPredicate, Outcomes>()
  return {
    ofManifest({ specId, summaries }) {
      const spec = specId === undefined ? undefined : table.spec(specId)
      return { partition: (leaf, path) => spec && summaries && summaryOutcomes(spec, summaries, leaf, idAt(path)) }
    },
    ofPartition: (partition) => (leaf, path) => {
      // The files of a partition mostly follow one another.
      if (partition !== last) [last, known] = [partition, new Map()]
      if (!known.has(leaf)) known.set(leaf, partitionOutcomes(partition, leaf, idAt(path)))
      return known.get(leaf)
    },
    ofFile: (file) => (_, path) => {
      const column = columns.get(idAt(path))
      return column && columnStatistics(file, column.field)
    },
  }
}
