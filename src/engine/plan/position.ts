// The digests that tie a cursor to its query and its files. Stored cursors depend on these exact values.

import { invalidQuery, ParquetFetchError, redactUrl } from '../../base/errors.ts'
import { hashText } from '../../base/hash.ts'
import { isRecord } from '../../base/is-record.ts'
import { wave } from '../../base/wave.ts'
import type { FileReader } from '../../formats/file-format.ts'
import { FORMAT_OPTIONS } from '../../formats/registry.ts'
import type { DataFile } from '../../sources/table-source.ts'
import { changedFile, type ScanAttempt, versionOf } from '../attempt.ts'
import { MAX_FILES_AHEAD } from '../limits.ts'
import { type Cursor, formatCursor, type ScanPosition } from './cursor.ts'
import type { ScanRequest } from './scan-request.ts'

const NO_FILES = hashText('')

interface NumberedFile {
  file: DataFile
  index: number
}

/** Makes sure that the cursor is of this query and these files. `reads` are those that the scan goes through. */
export async function checkCursor(
  attempt: ScanAttempt,
  request: ScanRequest,
  cursor: Cursor,
  files: DataFile[],
  reads: readonly NumberedFile[],
): Promise<void> {
  if (cursor.query !== queryDigest(request)) {
    throw invalidQuery(
      'The cursor is of another query. Keep the source, `columns`, `where`, `shard` and `types` as they were.',
    )
  }
  const others = 'The files of the source have changed since the cursor was made. Start the scan again.'
  if (cursor.listing !== listingDigest(request, files)) throw new ParquetFetchError('FILE_CHANGED', others)
  const file = files[cursor.file]
  if (!file)
    throw invalidQuery('The cursor points past the last file. Pass the text that `Scan.cursor()` gave, unchanged.')

  const opening = attempt.open(file)
  const before = reads.filter((read) => read.index < cursor.file && isUndescribed(request, read.file))
  let earlier = NO_FILES
  for await (const identity of wave(
    before,
    (read) => attempt.identify(read.file),
    () => MAX_FILES_AHEAD,
  )) {
    earlier = hashText(earlier + versionOf(identity))
  }
  if (cursor.current !== fileDigest(request, file, await opening))
    throw changedFile(file.ref.url, 'the cursor was made')
  if (cursor.earlier !== earlier) throw new ParquetFetchError('FILE_CHANGED', others)
}

/** Gives the function that makes the position of a row. It must be called in the order of `reads`, for confirmed files. */
export function positionFinder(
  attempt: ScanAttempt,
  request: ScanRequest,
  { reads, start }: { reads: readonly NumberedFile[]; start: ScanPosition | undefined },
): (read: NumberedFile, reader: FileReader, row: number) => ScanPosition {
  let earlier = start?.earlier ?? NO_FILES
  let passed = 0
  let last: ScanPosition | undefined
  return ({ file, index }, reader, row) => {
    for (; reads[passed].index < index; passed++) {
      const before = reads[passed].file
      if (isUndescribed(request, before)) earlier = hashText(earlier + attempt.confirmedVersion(before))
    }
    last = {
      file: index,
      row,
      earlier,
      current: last?.file === index ? last.current : fileDigest(request, file, reader),
    }
    return last
  }
}

export function cursorWriter(request: ScanRequest, files: DataFile[]): (position: ScanPosition) => string {
  let digests: Omit<Cursor, keyof ScanPosition> | undefined
  return (position) => {
    const { version, schemaId } = request.source.snapshot ?? {}
    digests ??= { query: queryDigest(request), listing: listingDigest(request, files), version, schemaId }
    return formatCursor({ ...position, ...digests })
  }
}

/** Neither a listing nor a snapshot vouches for its version. */
function isUndescribed({ source }: ScanRequest, { ref }: DataFile): boolean {
  return !ref.listed && !source.snapshot
}

function fileDigest({ source }: ScanRequest, { ref }: DataFile, reader: FileReader): string {
  if (source.snapshot) return hashText(redactUrl(ref.url))
  return hashText(versionOf(reader.identity) + (reader.identity.version === undefined ? reader.contentTag() : ''))
}

function listingDigest({ source }: ScanRequest, files: DataFile[]): string {
  if (source.snapshot) return hashText(canonical([source.snapshot.version, files.length]))
  return hashText(canonical(files.map(({ ref }) => (ref.listed ? [ref.url, ref.size, ref.etag] : 0))))
}

/** Leaves out signatures, which change while the file does not, and options that do not change the rows. */
function queryDigest({ entries, options }: ScanRequest): string {
  const { columns, where, format, types, version, asOf } = options
  // The cursor pins the files itself.
  const shard = options.shard && { ...options.shard, snapshot: undefined }
  const urls = entries.map(({ url, blob }) => (blob ? '' : redactUrl(url)))
  const ofFormats = Object.fromEntries(Object.entries(options).filter(([name]) => FORMAT_OPTIONS.includes(name)))
  const union = options.unionByName || undefined
  return hashText(canonical({ urls, columns, where, shard, format, types, version, asOf, union, ...ofFormats }))
}

/** The same text for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  if (Array.isArray(value) || value instanceof Uint8Array) return `[${Array.from(value, canonical).join()}]`
  if (value instanceof Date) return JSON.stringify(value)
  if (!isRecord(value)) return typeof value === 'string' ? JSON.stringify(value) : String(value)
  const keys = Object.keys(value).filter((key) => value[key] !== undefined)
  return `{${keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`
}
