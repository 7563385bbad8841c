import { ParquetFetchError } from '../../base/errors.ts'
import { percentDecode } from '../location.ts'

/**
 * A model may leave out its kind. A revision ends at the next slash, except for the Hub's own refs. Any other slash in
 * it is written `%2F`.
 */
const HUB_URL =
  /^(hf:\/\/(?:(datasets|models|spaces|buckets)\/|(?!(?:datasets|models|spaces|buckets)\/))(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/(?:convert|pr)\/[\w.-]+|[^/]+))?\/)(.*)$/is
/** Where the Hub keeps its own Parquet copy of a dataset. DuckDB and Polars know it by this name too. */
const REVISION_ALIASES = new Map([['~parquet', 'refs/convert/parquet']])

export interface HubPath {
  /** The URL up to the path, with its slash. */
  root: string
  /** `datasets`, `models`, `spaces` or `buckets`. */
  kind: string
  /** OWNER/NAME. */
  repository: string
  /** A bucket has none. */
  revision: string | undefined
  path: string
}

export function parseHubUrl(url: string): HubPath {
  const [, root, named = 'models', repository, written, path] = HUB_URL.exec(url) ?? []
  const kind = named.toLowerCase()
  if (root === undefined || (kind === 'buckets' && written !== undefined)) {
    const forms =
      'Write hf://datasets/OWNER/NAME[@REVISION]/PATH, the same with models or spaces, or hf://buckets/OWNER/NAME/PATH.'
    throw new ParquetFetchError('INVALID_QUERY', `${forms} Only PATH may have wildcards, as in \`**/*.parquet\`.`, {
      url,
    })
  }
  const revision = REVISION_ALIASES.get(written) ?? percentDecode(written ?? 'main')
  // `fetch` would resolve dots, and take the token to another repository.
  if ([revision, ...path.split('/')].some((name) => name === '.' || name === '..' || /\p{Surrogate}/u.test(name))) {
    throw new ParquetFetchError('INVALID_QUERY', 'A path on the Hub is valid Unicode, with no `.` or `..`.', { url })
  }
  return { root, kind, repository, revision: kind === 'buckets' ? undefined : revision, path }
}

export function fileAddress(endpoint: string, { kind, repository, revision, path }: HubPath): string {
  const base = kind === 'models' ? endpoint : `${endpoint}/${kind}`
  return `${base}/${repository}/resolve${encodePath([revision, ...path.split('/')])}`
}

/** Of the folder in which `path` ends. A bucket takes it as a plain prefix, and may give its siblings too. */
export function treeAddress(endpoint: string, hub: HubPath, recursive: boolean): string {
  const { kind, repository, revision, path } = hub
  const names = path.split('/').slice(0, -1)
  const folder = encodePath(
    revision === undefined ? [names.map((name) => `${name}/`).join('') || undefined] : [revision, ...names],
  )
  return `${endpoint}/api/${kind}/${repository}/tree${folder}${recursive || !revision ? `?recursive=${recursive}` : ''}`
}

function encodePath(names: (string | undefined)[]): string {
  return names.map((name) => (name === undefined ? '' : `/${encodeURIComponent(name)}`)).join('')
}
