import { invalidQuery } from '../base/errors.ts'
import { isRecord } from '../base/is-record.ts'
import { checkOptionNames, type OptionNames } from '../base/known-options.ts'
import type { SourceEntry } from '../sources/table-source.ts'
import { percentDecode } from '../stores/location.ts'
import type { CatalogSource, FileSource, Source } from './types.ts'

/** Two letters at least, so that a Windows drive is not taken for a scheme. */
const SCHEME = /^[a-z][a-z0-9+.-]+:/i

const FILE_SOURCE: OptionNames<Extract<FileSource, { url: string }>> = { url: true, size: true, etag: true }
const CATALOG_SOURCE: OptionNames<CatalogSource> = { catalog: true, table: true }

/** A worker gets a new copy of a Blob with each query, and could not tell that it is the same. */
const blobIds = /* @__PURE__ */ new WeakMap<Blob, number>()

/** Where a runtime has a file system: the URL of a path. Unless `literal`, it may be a glob or a folder. */
export type UrlOfPath = (path: string, literal: boolean) => string

export function sourceEntries(source: Source, urlOfPath?: UrlOfPath): SourceEntry[] {
  if (isRecord(source) && 'catalog' in source) return [catalogEntry(source)]
  return (Array.isArray(source) ? source : [source]).map((one) => sourceEntry(one, urlOfPath))
}

function catalogEntry(source: Partial<Record<keyof CatalogSource, unknown>>): SourceEntry {
  checkOptionNames('{ catalog, table }', source, CATALOG_SOURCE)
  const { catalog, table } = source
  const name = typeof table === 'string' ? table.split('.') : Array.isArray(table) ? [...table] : ['']
  if (typeof catalog === 'string' && [catalog, ...name].every((part) => typeof part === 'string' && part !== '')) {
    return { url: `${catalog}:${name.join('.')}`, table: { catalog, name } }
  }
  throw invalidQuery("A catalog's table is { catalog: 'lake', table: 'shop.events' }, with no empty name.")
}

export function sourceEntry(source: FileSource, urlOfPath?: UrlOfPath): SourceEntry {
  const urlOf = (text: string, literal: boolean): string =>
    urlOfPath && text !== '' && !SCHEME.test(text) ? urlOfPath(text, literal) : absoluteUrl(text)
  if (typeof source === 'string') return { url: urlOf(source, false) }
  if (source instanceof ArrayBuffer) return sourceEntry(new Blob([source]))
  if (ArrayBuffer.isView(source)) {
    // A Blob takes no view of shared memory.
    const bytes = source.buffer instanceof ArrayBuffer ? source : source.slice()
    return sourceEntry(new Blob([bytes as Uint8Array<ArrayBuffer>]))
  }
  if (source instanceof URL) return { url: textOf(source) }
  if (source instanceof Blob) {
    if (!blobIds.has(source)) blobIds.set(source, Math.random())
    const name = 'name' in source && typeof source.name === 'string' ? source.name : ''
    return { url: name || 'blob', literal: true, blob: source, blobId: blobIds.get(source) }
  }
  if (typeof source?.url === 'string') {
    if (isRecord(source)) checkOptionNames('{ url }', source, FILE_SOURCE)
    return { url: urlOf(source.url, true), literal: true, size: source.size, etag: source.etag }
  }
  throw invalidQuery('A source is a URL, a Blob, a Uint8Array, { url }, or an array of them.')
}

/** Resolved on the caller's thread, since a worker's base is not the page's. */
export function absoluteUrl(text: string): string {
  if (text === '') throw invalidQuery('The source is empty text. Give the URL of a file.')
  if (SCHEME.test(text) && !/^https?:/i.test(text)) return text
  const base = globalThis.document?.baseURI ?? globalThis.location?.href
  try {
    return SCHEME.test(text) ? new URL(text).href : new URL(text, base).href
  } catch {
    // The text is not repeated: a URL that cannot be parsed cannot be cleared of its secrets.
    throw invalidQuery('The source is not a full URL. Start it with https:// or s3://.')
  }
}

/** A URL object percent-encodes its path, but a store's key is literal. */
function textOf(url: URL): string {
  return /^(https?|file|blob|data):$/.test(url.protocol) ? url.href : percentDecode(url.href)
}
