// The actions of the log, whether they come from JSON or from a Parquet checkpoint.

import { isRecord } from '../../base/is-record.ts'
import { percentDecode } from '../../stores/location.ts'
import { damaged } from '../tables/errors.ts'
import { decodeText, parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { canonicalPath } from '../tables/paths.ts'

const NEWLINE = 10

export interface VectorDescriptor {
  storageType: string
  pathOrInlineDv: string
  offset: number | undefined
  sizeInBytes: number
  cardinality: number
}

export interface FileAction {
  /** Decoded, and relative where it lies in the table. */
  path: string
  vector: VectorDescriptor | undefined
}

export interface AddAction extends FileAction {
  size: number
  modificationTime: number
  /** The pairs of the map, as JSON: one string is far smaller than a map, and tells partitions apart. */
  partitionValues: string
  /** JSON, or what it parses to. */
  stats: unknown
  /** Its commit names a writer that we have tested. A checkpoint names none. */
  isTested?: boolean
  /** The URL of its commit, if only its count of rows was kept of `stats`. */
  trimmedFrom?: string
}

/** Each line of a commit or of a JSON checkpoint. */
export function* actionsIn(bytes: Uint8Array, url: string): Generator<Members> {
  let isEmpty = true
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start)
    if (end < 0) end = bytes.length
    const line = decodeText(bytes.subarray(start, end), url)
    if (line.trim() === '') continue
    isEmpty = false
    // No number of an action passes 2^53, and its statistics are text.
    yield new Members(
      parseJson(line, url, (text) => JSON.parse(text)),
      url,
    )
  }
  if (isEmpty) throw damaged(url, 'it is empty')
}

export function parseFileAction(action: Members, root: string): FileAction {
  const vector = action.optional('deletionVector', 'object')
  return {
    path: canonicalPath(root, undefined, percentDecode(action.text('path'))),
    // Some checkpoints hold a vector of blanks in place of a null.
    vector: vector?.optional('storageType', 'text') ? parseDescriptor(vector) : undefined,
  }
}

export function parseAdd(action: Members, root: string): AddAction {
  const { path, vector } = parseFileAction(action, root)
  const parsed = action.value('stats_parsed')
  return {
    path,
    vector,
    size: action.count('size'),
    modificationTime: action.optional('modificationTime', 'integer') ?? 0,
    partitionValues: JSON.stringify([...action.textMap('partitionValues')]),
    stats: action.value('stats') ?? (isRecord(parsed) ? parsed : undefined),
  }
}

/** One commit may remove a file and add it again with another vector. */
export function identifyFile({ path, vector }: FileAction): string {
  return vector ? `${path}\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset}` : path
}

export function countVectorBytes({ vector }: FileAction): number {
  return vector ? 80 + vector.pathOrInlineDv.length : 0
}

function parseDescriptor(vector: Members): VectorDescriptor {
  return {
    storageType: vector.text('storageType'),
    pathOrInlineDv: vector.text('pathOrInlineDv'),
    offset: vector.optional('offset', 'count'),
    sizeInBytes: vector.count('sizeInBytes'),
    cardinality: vector.count('cardinality'),
  }
}
