import type { FileRef } from '../../io/types.ts'
import { checkFileCount } from '../limits.ts'
import { FRAME_BYTES, type VectorLocation } from '../tables/deletion-vector.ts'
import { damaged } from '../tables/errors.ts'
import { Members } from '../tables/members.ts'
import type { Entry, Planning } from './entries.ts'
import { ADD, openManifest, readKind } from './manifests.ts'
import { bucketFolder } from './partitions.ts'

/** Gives the function that finds a data file's vector. Other kinds of index do not change the rows. */
export async function readVectorIndex(
  manifest: FileRef | undefined,
  { schema, partitions, context }: Planning,
): Promise<(entry: Entry) => VectorLocation | undefined> {
  if (!manifest) return () => undefined
  const { url } = manifest
  const vectors = new Map<string, VectorLocation>()
  for (const fields of (await openManifest(manifest, context)).records()) {
    const record = new Members(fields, url)
    if (record.text('_INDEX_TYPE') !== 'DELETION_VECTORS') continue
    const partition = partitions.of(record.bytes('_PARTITION'), url)
    const bucket = record.integer('_BUCKET')
    const folder = schema.isOn('index-file-in-data-file-dir') ? bucketFolder(partition, bucket) : 'index/'
    const path = record.optional('_EXTERNAL_PATH', 'text') ?? folder + record.text('_FILE_NAME')
    const size = record.count('_FILE_SIZE')
    const ref = { url: partitions.resolve(path), size, immutable: true }
    for (const range of record.objects('_DELETIONS_VECTORS_RANGES')) {
      const key = `${partition.number}/${range.text('f0')}`
      const offset = range.count('f1')
      // The length of a 32-bit vector leaves out its frame, and that of a 64-bit one does not.
      const length = Math.min(range.count('f2') + FRAME_BYTES, size - offset)
      if (readKind(record) !== ADD) {
        if (vectors.get(key)?.ref.url === ref.url) vectors.delete(key)
        continue
      }
      if (vectors.has(key)) throw damaged(url, `it gives ${range.text('f0')} two deletion vectors`)
      vectors.set(key, { ref, offset, length, cardinality: range.optional('_CARDINALITY', 'count') })
      checkFileCount(vectors.size)
    }
  }
  return ({ partition, name }) => vectors.get(`${partition.number}/${name}`)
}
