// From the paths in a table's metadata, which are literal here, to URLs.

import { ParquetFetchError, redactUrl } from '../../base/errors.ts'
import {
  asFolder,
  isFileUrl,
  isWebUrl,
  type Location,
  parseLocation,
  percentDecode,
  urlBelow,
} from '../../stores/location.ts'
import { damaged } from './errors.ts'

const SCHEME = /^[a-z][a-z0-9+.-]*:\//i
const DOT_SEGMENT = /(^|[/\\])\.\.?([/\\]|$)/

function isAbsolute(path: string): boolean {
  return path.startsWith('/') || SCHEME.test(path)
}

/** The URL of a relative path. It may not climb out of the folder, whose prefix decides what is allowed and signed. */
export function fileBelow(root: string, path: string): string {
  if (DOT_SEGMENT.test(path)) throw damaged(root, `its metadata names "${path}", which is not a plain path`)
  try {
    return isWebUrl(root) ? root + encodeURI(path).replace(/[?#+]/g, encodeURIComponent) : urlBelow(root, path)
  } catch {
    throw damaged(root, 'its metadata names a path that is not valid text')
  }
}

/**
 * The URL of any path. One below `recordedRoot`, where the table was written, is read below `root`, where it lies now.
 * Any other must be in the same kind of store, and on the web or Azure at the same host: metadata alone sends us nowhere else.
 */
export function resolveRecorded(root: string, recordedRoot: string | undefined, path: string): string {
  const url = canonicalPath(root, recordedRoot, path)
  if (!isAbsolute(url)) return fileBelow(root, url)
  const here = parseLocation(root)
  const there = parseLocation(path.startsWith('/') && here ? `${here.scheme}://${here.host}${path}` : url)
  // On Azure, the account after the `@` is a host of its own, and a bearer token is good for every account.
  const server = ({ scheme, host }: Location): string | undefined =>
    /^(az|abfs|wasb)/.test(scheme) ? /[^@]*\..*/.exec(host)?.[0] : /^(http|file)/.test(scheme) ? host : undefined
  if (here && there?.scheme === here.scheme && server(there) === server(here)) {
    return fileBelow(`${there.scheme}://${there.host}/`, there.key)
  }
  const cause = `its metadata names ${redactUrl(path)}, which lies in another store than the table.`
  throw new ParquetFetchError('UNSUPPORTED', `${cause} Read the table where it was written.`, { url: root })
}

/** The same text for every spelling of a path: relative where it lies in the table, and else with the usual scheme. */
export function canonicalPath(root: string, recordedRoot: string | undefined, path: string): string {
  if (!isAbsolute(path)) return path
  const url = withUsualScheme(path)
  for (const folder of [recordedRoot, isWebUrl(root) || isFileUrl(root) ? percentDecode(root) : root]) {
    const prefix = folder && asFolder(withUsualScheme(folder))
    if (prefix && url.startsWith(prefix)) return url.slice(prefix.length).replace(/^\/+/, '')
  }
  return url
}

/** Hadoop writes `s3a://`, `file:/path` and bare paths. */
export function withUsualScheme(path: string): string {
  return path.replace(/^s3[an]:/i, 's3:').replace(/^(file:(\/\/)?)?\//i, 'file:///')
}
