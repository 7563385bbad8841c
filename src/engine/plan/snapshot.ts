// A snapshot is short text that pins a source's files, so that shards which are read at different times fit together.

import { invalidQuery, ParquetFetchError, redactUrl } from '../../base/errors.ts'
import { hashText } from '../../base/hash.ts'
import { wave } from '../../base/wave.ts'
import { isMetadataFile } from '../../sources/metadata-file.ts'
import type { DataFile, SourceOptions } from '../../sources/table-source.ts'
import { versionOf } from '../attempt.ts'
import { MAX_FILES_AHEAD } from '../limits.ts'
import type { OpenedSource } from './table.ts'

/** A digest and, for a table, its version and schema. */
const FORMAT = /^ps1\.[0-9a-f]{16}(?:\.(-?\d{1,20})(?:\.(\d{1,10}))?)?$/

export async function takeSnapshot({ attempt, request: { source } }: OpenedSource): Promise<string> {
  if (source.snapshot) {
    const { format, version, schemaId, identity } = source.snapshot
    return ['ps1', hashText(`${format}/${identity}`), version, ...(schemaId === undefined ? [] : [schemaId])].join('.')
  }
  const describe = async (file: DataFile): Promise<string> => {
    const { url, size = 0, etag: version, listed, blob } = file.ref
    return `${blob ? '' : redactUrl(url)} ${versionOf(listed ? { size, version } : await attempt.identify(file))}`
  }
  let digest = hashText('')
  const files = await source.files(undefined, attempt.sourceContext)
  for await (const text of wave(files, describe, () => MAX_FILES_AHEAD)) digest = hashText(digest + text)
  return `ps1.${digest}`
}

/** The options that open a snapshot's version of a table. */
export function readSnapshot(text: unknown): SourceOptions {
  const match = typeof text === 'string' ? FORMAT.exec(text) : null
  if (!match)
    throw invalidQuery('`shard.snapshot` is not a snapshot. Pass the text that `Scan.snapshot()` gave, unchanged.')
  const [, version, schema] = match
  return version === undefined
    ? {}
    : { version, schemaId: schema === undefined ? undefined : Number(schema), asOf: undefined }
}

export function lostSnapshot(url: string, cause?: unknown): ParquetFetchError {
  const message = 'the files have changed since the snapshot was taken. Take a new one, and read all shards again.'
  return new ParquetFetchError('FILE_CHANGED', message, { url, cause })
}

/** Makes sure that every shard sees the same files. A Dataset and a cursor pin them as well as a snapshot does. */
export async function checkShard(opened: OpenedSource): Promise<void> {
  const { entries, source, options, dataset, cursor } = opened.request
  const { shard, version, asOf } = options
  if (shard?.snapshot !== undefined) {
    if (shard.snapshot !== (await takeSnapshot(opened))) throw lostSnapshot(entries[0].url)
    return
  }
  if (dataset || cursor) return
  const isPinned = source.snapshot
    ? version !== undefined || isMetadataFile(entries[0].url) || new Date(asOf ?? Number.NaN).getTime() < Date.now()
    : (await source.files(undefined, opened.attempt.sourceContext)).every(({ ref }) => !ref.listed)
  if (isPinned) return
  const cause = 'its files may change between one shard and the next, which would lose or repeat rows.'
  const remedy = 'Call `scan(source).snapshot()` once, and give its result to every shard as `shard.snapshot`.'
  throw new ParquetFetchError('INVALID_QUERY', `${cause} ${remedy}`, { url: entries[0].url })
}
