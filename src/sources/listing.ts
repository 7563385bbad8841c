import { wave } from '../base/wave.ts'
import { formatOfUrl } from '../formats/registry.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import { isWebUrl } from '../stores/location.ts'
import type { FoundTable } from './detect.ts'
import { partitionFields, partitionsIn, sharedPartitions } from './hive-partitions.ts'
import { checkFileCount } from './limits.ts'
import type { DataFile, SourceEntry, TableSource } from './table-source.ts'

const LISTINGS_AT_ONCE = 16

/**
 * The files that URLs, globs, folders and Blobs stand for. Without a `format`, each file's name gives its own, and a
 * folder or a glob may turn out to be a table or to hold a table's files.
 */
export async function listFiles(
  entries: SourceEntry[],
  format: string | undefined,
  session: IoSession,
): Promise<TableSource | FoundTable> {
  const found: { ref: FileRef; partition: Map<string, string | null> }[] = []
  const expand = async (entry: SourceEntry): Promise<{ refs: FileRef[] | FoundTable; folder?: string }> => {
    const { url, size, etag, blob, blobId, literal } = entry
    const mayBePattern = !literal && !blob && !isWebUrl(url) && /[*?[{]|\/$/.test(url)
    const listed = mayBePattern ? await (await import('./patterns.ts')).listPattern(url, format, session) : undefined
    return listed ?? { refs: [{ url, size, etag, blob, blobId }] }
  }
  for await (const { refs, folder } of wave(entries, expand, () => LISTINGS_AT_ONCE)) {
    if (!Array.isArray(refs)) return refs
    checkFileCount(found.length + refs.length)
    for (const ref of refs) found.push({ ref, partition: partitionsIn(ref.url, ref.blob ? '' : folder) })
  }
  const named = found.filter(({ ref }) => !ref.listed)
  const shared = sharedPartitions(named.map((file) => file.partition))
  for (const file of named) file.partition = new Map([...file.partition].filter(([key]) => shared.has(key)))

  // Writers leave files of no bytes beside their parts. They stay in the list, since cursors count files.
  const isEmpty = ({ listed, size }: FileRef): boolean => listed === true && size === 0
  const skipsEmpty = !found.every(({ ref }) => isEmpty(ref))
  const files = found.map(({ ref, partition }): DataFile => {
    const skipped = skipsEmpty && isEmpty(ref) ? 'empty' : undefined
    return { ref, partition, format: format ?? formatOfUrl(ref.url), skipped }
  })
  // A text file of no bytes is data without rows, and a column's type must not depend on which hours were quiet.
  const data = found.filter((_, at) => !files[at].skipped || files[at].format !== 'parquet')
  return {
    schema: undefined,
    partitionFields: partitionFields(data.map((file) => file.partition)),
    async files(filter) {
      if (!filter || files.every(({ partition }) => partition.size === 0)) return files
      const { folderMayMatch } = await import('./folder-filter.ts')
      return files.map((file) =>
        file.skipped || folderMayMatch(file, filter) ? file : { ...file, skipped: 'partition' },
      )
    },
  }
}
