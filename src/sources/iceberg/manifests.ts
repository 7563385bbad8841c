import { sum } from '../../base/sum.ts'
import { type AvroFile, readAvro } from '../avro/container.ts'
import type { AvroField } from '../avro/schema.ts'
import type { SourceContext } from '../table-source.ts'
import { damaged, unsupported } from '../tables/errors.ts'
import { readImmutable } from '../tables/files.ts'
import { Members } from '../tables/members.ts'
import type { TableMetadata } from './metadata.ts'
import { type Partition, partitionReader } from './partitions.ts'
import { STATISTICS } from './statistics.ts'

/** Version 1 may give no more than the URL. */
export interface Manifest {
  url: string
  holdsDeletes: boolean
  sequence: number
  length?: number
  specId?: number
  liveFiles?: number
  /** The id of the snapshot that added it. */
  snapshotId?: unknown
  /** One for each partition field. */
  summaries?: Members[]
}

export interface Entry {
  /** Its `data_file`, which may be a delete file. */
  file: Members
  sequence: number
  /** The id of the snapshot that added it. */
  snapshotId: unknown
  partition: Partition
}

const STATUS = { existing: 0, added: 1, deleted: 2 }
const UNUSED = ['column_sizes', 'nan_value_counts', 'distinct_counts', 'split_offsets']

/** Newest first, as writers list them. */
export async function readManifestList(
  snapshot: Members,
  table: TableMetadata,
  context: SourceContext,
): Promise<Manifest[]> {
  if (snapshot.has('key-id')) throw unsupported(table.url, 'encryption')
  if (!snapshot.has('manifest-list')) {
    return snapshot.texts('manifests').map((path) => ({ url: table.resolve(path), holdsDeletes: false, sequence: 0 }))
  }
  const url = table.resolve(snapshot.text('manifest-list'))
  const list = await readAvro(await readImmutable({ url }, context), url)
  const manifests = Array.from(list.records(), (record) => parseManifest(new Members(record, url), table))
  // An Avro file that ends between two blocks is well formed, so only the snapshot's totals can show a cut.
  for (const kind of ['data', 'delete']) {
    const stated = Number(snapshot.textMap('summary').get(`total-${kind}-files`))
    const listed = manifests.filter(({ holdsDeletes }) => holdsDeletes === (kind === 'delete'))
    const count = sum(listed, ({ liveFiles = Number.POSITIVE_INFINITY }) => liveFiles)
    if (count < stated) throw damaged(url, `it lists ${count} ${kind} files, where its snapshot has ${stated}`)
  }
  return manifests
}

/** The entries that are not deleted. `partitions` keeps one object for each partition. */
export async function liveEntries(
  manifest: Manifest,
  bytes: Uint8Array,
  { table, partitions }: { table: TableMetadata; partitions: Map<string, Partition> },
  withStatistics: boolean,
): Promise<Iterable<Entry>> {
  const { url } = manifest
  const avro = await readAvro(bytes, url, withStatistics ? UNUSED : [...UNUSED, ...STATISTICS, 'snapshot_id'])
  const specId = manifest.specId ?? Number(avro.metadata('partition-spec-id') ?? 0)
  const spec = table.spec(specId, avro.metadata('partition-spec'))
  if (!spec) throw damaged(url, `its partition spec, ${specId}, is not in the table's metadata`)
  const readPartition = partitionReader(spec, partitionFields(avro), partitions, url)

  function* entries(): Generator<Entry> {
    let count = 0
    for (const record of avro.records()) {
      const entry = new Members(record, url)
      const status = entry.count('status')
      if (status === STATUS.deleted) continue
      if (status !== STATUS.existing && status !== STATUS.added) throw damaged(url, `an entry has the status ${status}`)
      const file = entry.object('data_file')
      const sequence = entry.optional('sequence_number', 'integer') ?? manifest.sequence
      const snapshotId = entry.value('snapshot_id') ?? manifest.snapshotId
      yield { file, sequence, snapshotId, partition: readPartition(file.object('partition')) }
      count++
    }
    if (isCutShort(manifest, bytes.length, count)) throw damaged(url, 'it has fewer files than the manifest list says')
  }
  return entries()
}

/** Refuses a data file or a delete file that we cannot read. */
export function checkReadable(file: Members, format: string): void {
  if (file.optional('key_metadata', 'bytes')?.length) throw unsupported(file.url, 'encryption')
  const stated = file.text('file_format').toUpperCase()
  if (stated !== format) throw unsupported(file.url, `${stated.slice(0, 20)} files`, 'Rewrite them as Parquet.')
}

/** An Avro file that ends between two blocks is well formed. A stale length alone is no proof of that. */
function isCutShort({ length = 0, liveFiles }: Manifest, bytes: number, entries: number): boolean {
  return liveFiles === undefined ? bytes < length : bytes !== length && entries < liveFiles
}

function parseManifest(record: Members, table: TableMetadata): Manifest {
  const content = record.optional('content', 'count') ?? 0
  if (content > 1) throw unsupported(record.url, `manifests with the content ${content}`)
  if (record.optional('key_metadata', 'bytes')?.length) throw unsupported(record.url, 'encryption')
  // Java named the counts otherwise until 1.4.
  const [added, existing] = ['added', 'existing'].map(
    (kind) =>
      record.optional(`${kind}_files_count`, 'integer') ?? record.optional(`${kind}_data_files_count`, 'integer'),
  )
  return {
    url: table.resolve(record.text('manifest_path')),
    holdsDeletes: content === 1,
    sequence: record.optional('sequence_number', 'integer') ?? 0,
    length: record.optional('manifest_length', 'integer'),
    snapshotId: record.value('added_snapshot_id'),
    specId: record.integer('partition_spec_id'),
    liveFiles: added === undefined || existing === undefined ? undefined : added + existing,
    summaries: record.has('partitions') ? record.objects('partitions') : undefined,
  }
}

function partitionFields({ fields }: AvroFile): AvroField[] {
  const within = (outer: AvroField[], name: string): AvroField[] => {
    const type = outer.find((field) => field.name === name)?.type
    const record = type?.kind === 'union' ? type.branches.find(({ kind }) => kind === 'record') : type
    return record?.kind === 'record' ? record.fields : []
  }
  return within(within(fields, 'data_file'), 'partition')
}
