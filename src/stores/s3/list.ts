import { ParquetFetchError } from '../../base/errors.ts'
import { folderOf, locationOf, percentDecode } from '../location.ts'
import type { ListedFile, Requester } from '../store.ts'
import { findAll, findText } from '../xml.ts'
import { findZone } from './address.ts'
import type { S3Client } from './client.ts'

export async function* listObjects(
  client: S3Client,
  prefix: string,
  requester: Requester,
  depth?: number,
  after?: string,
): AsyncGenerator<ListedFile> {
  const { scheme, host, key: start } = locationOf(prefix)
  const tokens = new Set<string>()
  const fault = (what: string): ParquetFetchError =>
    new ParquetFetchError('NETWORK', `The store's listing ${what}. Name the files in a list instead.`, { url: prefix })

  // A directory bucket lists only whole folders, and not in order.
  const isDirectory = findZone(prefix) !== undefined
  const asked = isDirectory ? folderOf(start) : start
  // XML cannot carry every character of a key, so keys are asked for encoded.
  const query: Record<string, string> = { 'list-type': '2', 'encoding-type': 'url', prefix: asked }
  if (depth === 0) query.delimiter = '/'
  if (after && !isDirectory) query['start-after'] = start + after
  for (;;) {
    const { xml } = await client.call(
      { url: prefix, method: 'GET', onBucket: true, query, expect: 'ListBucketResult' },
      requester,
    )
    const encoded = findText(xml, 'EncodingType') === 'url'
    for (const entry of findAll(xml, 'Contents')) {
      const [name, size] = [findText(entry, 'Key'), findText(entry, 'Size')]
      if (name === undefined || !/^\d{1,15}$/.test(size ?? '')) throw fault('has an entry without a key or a size')
      const key = encoded ? percentDecode(name.replaceAll('+', ' ')) : name
      if (!key.startsWith(asked)) throw fault('has a key that was not asked for')
      if (!key.startsWith(start)) continue
      const version = findText(entry, 'ETag')?.replaceAll('"', '') || undefined
      const modified = Date.parse(findText(entry, 'LastModified') ?? '') || undefined
      yield { url: `${scheme}://${host}/${key}`, size: Number(size), version, modified }
    }
    if (findText(xml, 'IsTruncated') !== 'true') return
    const token = findText(xml, 'NextContinuationToken')
    if (!token || tokens.has(token)) throw fault('is cut short and does not lead to its next page')
    tokens.add(token)
    query['continuation-token'] = token
  }
}
