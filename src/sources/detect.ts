// Tells a table from a folder of plain files. Read as plain files, a table would give deleted and doubled rows.

import { hasCode } from '../base/errors.ts'
import { wave } from '../base/wave.ts'
import type { IoSession } from '../io/types.ts'
import type { Pattern } from '../stores/glob.ts'
import { folderOf, isFileUrl, parseLocation } from '../stores/location.ts'
import type { ListedFile } from '../stores/store.ts'

export interface FoundTable {
  format: string
  folder: string
  /** Every file in the folder, where there are so few that all were seen. */
  listed?: ListedFile[]
}

/**
 * The files by which a table is known, and `data`, the folders from its root to a data file. In order of precedence:
 * a table can keep a copy of its metadata in a later format's form.
 */
const FORMATS = [
  {
    format: 'delta',
    prefix: '_delta_log/',
    marker: /^(.*\/)?_delta_log\/\d{20}\.[^/]*(json|parquet)$/,
    // With column mapping, the folder is two random characters.
    data: /\/(?:\w\w\/|(?:[^/=]+=[^/]*\/)*)$/,
  },
  {
    format: 'paimon',
    prefix: 'schema/schema-',
    marker: /^(.*\/)?schema\/schema-\d+$/,
    data: /\/(?:[^/=]+=[^/]*\/)*bucket-\w+\/$/,
  },
  {
    format: 'iceberg',
    prefix: 'metadata/',
    marker: /^(.*\/)?metadata\/[^/]*\.metadata\.json(\.gz)?$/,
    data: /\/data\/(?!(?:.*\/)?data\/).*$/,
  },
  // Each partition has a marker of its own.
  { format: 'hudi', prefix: '.hoodie', marker: /^(.*\/)?\.hoodie(\/hoodie\.properties$|_partition_meta)/, data: /\/$/ },
]
/** Hudi's marker sorts first, so it need not be asked for in a long listing. */
const READ_FORMATS = FORMATS.slice(0, -1)
type Format = (typeof FORMATS)[number]

/** One page of S3's. Past it, asking for the markers by name is quicker than listing a table's data files. */
const FILES_BEFORE_ASKING = 1000
/** Where Iceberg and Paimon put data files, which are listed before their markers. */
const TABLE_DATA = /^data\/|(^|\/)bucket-\d+\//
/** Every table's writer puts a UUID in the name of a data file. */
const WRITTEN_NAME = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}[^/]*\.parquet$/
const HUDI_NAME = /_\d+-\d+-\d+_\d+\.parquet$/
/** Of the folders that may be the root of a table above the files of one glob. */
const MAX_ROOTS_ASKED = 32

/** Whether a file is one by which a table is known. */
export function isMarker(url: string): boolean {
  return FORMATS.some(({ marker }) => marker.test(url))
}

/**
 * Lists a folder or a glob, and gives `onMatch` the files that match. Gives the table that the folder is, or else one
 * to which a match belongs.
 */
export async function listOrDetect(
  pattern: Pattern,
  isFolder: boolean,
  session: IoSession,
  onMatch: (file: ListedFile) => void,
): Promise<FoundTable | undefined> {
  const { folder } = pattern
  const listed: ListedFile[] = []
  /** By folder, the place in FORMATS of the table there. */
  const tables = new Map<string, number>()
  /** The folders of the Parquet files that match, each with one such file. */
  const holders = new Map<string, string>()
  let count = 0
  let asked = false
  for await (const file of session.list(pattern.prefix, isFolder ? undefined : pattern.depth)) {
    const { url } = file
    if (pattern.matches(url)) {
      onMatch(file)
      if (url.endsWith('.parquet')) holders.set(folderOf(url), url)
    }
    const name = url.slice(folder.length)
    for (const [rank, { marker }] of FORMATS.entries()) {
      const match = marker.exec(name)
      const root = match && folder + (match[1] ?? '')
      if (root) tables.set(root, Math.min(rank, tables.get(root) ?? rank))
    }
    if (!isFolder) continue
    if (++count < FILES_BEFORE_ASKING) listed.push(file)
    else if (!asked && (tables.has(folder) || TABLE_DATA.test(name))) {
      asked = true
      const table = await askForMarkers(
        READ_FORMATS.map((format) => [format, folder]),
        session,
      )
      if (table) return table
    }
  }
  const tableAt = (root: string): FoundTable => ({ format: FORMATS[tables.get(root) as number].format, folder: root })
  if (isFolder && tables.has(folder))
    return { ...tableAt(folder), listed: count < FILES_BEFORE_ASKING ? listed : undefined }
  // Folders such as `_temporary` are not read, so a table in one does no harm.
  const isRead = (root: string): boolean =>
    isFolder
      ? pattern.matches(`${root}a`)
      : [...holders.keys()].some((held) => held.startsWith(root) && !held.includes('/_delta_log/'))
  const inner = [...tables.keys()].sort().find(isRead)
  return inner === undefined ? askForMarkers(unseenRoots(holders, pattern), session) : tableAt(inner)
}

/** The folders that the listing did not cover, and that would be the root if these files were a table's. */
function unseenRoots(holders: Map<string, string>, { prefix, depth }: Pattern): [Format, string][] {
  const roots = new Map<string, [Format, string]>()
  for (const [holder, url] of holders) {
    // A question to a remote store costs a request, so plain names do not raise one.
    if (holder.includes('/_delta_log/') || (!isFileUrl(url) && !WRITTEN_NAME.test(url))) continue
    for (const format of FORMATS) {
      const root = holder.replace(format.data, '/')
      const fits = format.data.test(holder) && (format.format !== 'hudi' || HUDI_NAME.test(url))
      const wasSeen = depth === Number.POSITIVE_INFINITY && root.startsWith(prefix)
      if (fits && !wasSeen && root.length > root.indexOf('//') + 2 && parseLocation(root)) {
        roots.set(format.prefix + root, [format, root])
      }
    }
    if (roots.size >= MAX_ROOTS_ASKED) break
  }
  return [...roots.values()]
}

/** The first of these that is a table. A folder that may not be listed counts as none. */
async function askForMarkers(candidates: [Format, string][], session: IoSession): Promise<FoundTable | undefined> {
  async function ask([{ format, prefix, marker }, folder]: [Format, string]): Promise<FoundTable | undefined> {
    try {
      for await (const { url } of session.list(folder + prefix, prefix.endsWith('/') ? 0 : 1)) {
        if (marker.test(url.slice(folder.length))) return { format, folder }
      }
    } catch (error) {
      if (!hasCode(error, 'ACCESS_DENIED') && !hasCode(error, 'NOT_FOUND')) throw error
    }
    return undefined
  }
  for await (const table of wave(candidates, ask, () => MAX_ROOTS_ASKED)) if (table) return table
  return undefined
}
