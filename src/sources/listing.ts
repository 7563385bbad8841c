import { nullColumn } from '../arrow/build.ts'
import { compareBytes } from '../arrow/scalar.ts'
import { hasCode, ParquetFetchError } from '../base/errors.ts'
import { wave } from '../base/wave.ts'
import { outcomesOf, valueOutcomes } from '../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE } from '../filter/types.ts'
import { formatOfUrl } from '../formats/registry.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import { type Pattern, parsePattern } from '../stores/glob.ts'
import { isFileUrl, percentDecode } from '../stores/location.ts'
import type { ListedFile } from '../stores/store.ts'
import { type FoundTable, isMarker, listOrDetect } from './detect.ts'
import { partitionFields, partitionsIn, partitionValue, sharedPartitions } from './hive-partitions.ts'
import { checkFileCount } from './limits.ts'
import type { DataFile, SourceEntry, SourceFilter, TableSource } from './table-source.ts'

const LISTINGS_AT_ONCE = 16
/** What lies beside data in a folder: notes, pictures, scripts, settings and checksums. */
const NOT_DATA =
  /\/(?:(?:readme|licen[cs]e|notice|changelog|citation)(?:\.txt)?|dataset_infos?\.json|thumbs\.db)$|\.(?:md|rst|cff|html?|pdf|png|jpe?g|gif|svg|webp|py|ipynb|sh|sql|ya?ml|toml|ini|crc|md5|sha\d+)$/i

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
    const pattern = entry.literal || entry.blob ? undefined : parsePattern(entry.url)
    if (!pattern) return { refs: [{ url: entry.url, size: entry.size, etag: entry.etag, blob: entry.blob }] }
    const isFolder = pattern.folder === entry.url
    const refs = await matches(entry.url, pattern, session, format === undefined)
    // Iceberg and Paimon do not hide their metadata, which is not among a table's bare files.
    const isTable = isFolder && format === 'parquet' && Array.isArray(refs) && refs.some(({ url }) => isMarker(url))
    return { refs: isTable ? refs.filter(({ url }) => url.endsWith('.parquet')) : refs, folder: pattern.folder }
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
    files: async (filter) =>
      files.map((file) =>
        !filter || file.skipped || folderMayMatch(file, filter) ? file : { ...file, skipped: 'partition' },
      ),
  }
}

function folderMayMatch(file: DataFile, { predicate, pathOf }: SourceFilter): boolean {
  try {
    const outcomes = outcomesOf(predicate, (leaf) =>
      pathOf(leaf)
        ? valueOutcomes(leaf, partitionValue(file, leaf.column, leaf.type) ?? nullColumn(leaf.type, 1))
        : ANY_OUTCOME,
    )
    return (outcomes & MAY_BE_TRUE) !== 0
  } catch (error) {
    // The file may have a column of this name, which wins. If not, reading the file reports the same.
    if (hasCode(error, 'SCHEMA_MISMATCH')) return true
    throw error
  }
}

async function matches(
  url: string,
  pattern: Pattern,
  session: IoSession,
  detects: boolean,
): Promise<FileRef[] | FoundTable> {
  const encoder = new TextEncoder()
  const found: { key: Uint8Array; ref: FileRef }[] = []
  // A pattern that says nothing of a name stands for the data in a folder.
  const takesAny = /\/\**$/.test(url)
  const add = (file: ListedFile): void => {
    if (takesAny && NOT_DATA.test(file.url)) return
    checkFileCount(found.length + 1)
    const key = encoder.encode(isFileUrl(file.url) ? percentDecode(file.url) : file.url)
    found.push({ key, ref: { url: file.url, size: file.size, etag: file.version, listed: true } })
  }
  if (detects) {
    const table = await listOrDetect(pattern, pattern.folder === url, session, add)
    if (table) return table
  } else {
    for await (const file of session.list(pattern.prefix, pattern.depth)) if (pattern.matches(file.url)) add(file)
  }
  if (found.length === 0) {
    const remedy = 'Check the spelling; `*` stays within one folder, and `**` crosses folders.'
    throw new ParquetFetchError('NOT_FOUND', `no file matches. ${remedy}`, { url })
  }
  return found.sort((a, b) => compareBytes(a.key, b.key)).map(({ ref }) => ref)
}
