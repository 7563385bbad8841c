import { compareBytes } from '../arrow/scalar.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import { type Pattern, parsePattern } from '../stores/glob.ts'
import { isFileUrl, percentDecode } from '../stores/location.ts'
import type { ListedFile } from '../stores/store.ts'
import { type FoundTable, isMarker, listOrDetect } from './detect.ts'
import { checkFileCount } from './limits.ts'

/** What lies beside data in a folder: notes, pictures, scripts, settings and checksums. */
const NOT_DATA =
  /\/(?:(?:readme|licen[cs]e|notice|changelog|citation)(?:\.txt)?|dataset_(?:infos?|dict)\.json|requirements\.txt|thumbs\.db)$|\.(?:md|rst|cff|html?|pdf|png|jpe?g|gif|svg|webp|py|ipynb|sh|sql|ya?ml|toml|ini|lock|docx|safetensors|crc|md5|sha\d+)$/i

/** The files of a glob or a folder, or the table that it turns out to be. Undefined if the URL names one file. */
export async function listPattern(
  url: string,
  format: string | undefined,
  session: IoSession,
): Promise<{ refs: FileRef[] | FoundTable; folder: string } | undefined> {
  const pattern = parsePattern(url)
  if (!pattern) return undefined
  const refs = await listMatches(url, pattern, session, format === undefined)
  // Iceberg and Paimon do not hide their metadata, which is not among a table's bare files.
  const isTable =
    pattern.folder === url && format === 'parquet' && Array.isArray(refs) && refs.some((ref) => isMarker(ref.url))
  return { refs: isTable ? refs.filter((ref) => ref.url.endsWith('.parquet')) : refs, folder: pattern.folder }
}

async function listMatches(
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
