import { ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import type { StoreOptions } from '../../base/options.ts'
import { chunksOf, collect, discardBody } from '../http/body.ts'
import { HttpClient } from '../http/client.ts'
import { originOf } from '../http/redirects.ts'
import { createHttpStore, type HttpHooks } from '../http/store.ts'
import type { ReadOperations } from '../lazy.ts'
import type { Attempt, ListedFile, Requester } from '../store.ts'
import { fileAddress, parseHubUrl, treeAddress } from './address.ts'

/** A page of the Hub's listings has this many entries, in about 400 kB. */
const PAGE_ENTRIES = 1000
const MAX_PAGE_BYTES = 16 * 2 ** 20
const TOKEN_REMEDY = "`stores: { 'hf://': { headers: { authorization: 'Bearer TOKEN' } } }`"

interface Page {
  entries: unknown[]
  next: string | undefined
}

export function createOperations(endpoint: string, options: StoreOptions & HttpHooks): ReadOperations {
  const sign: HttpHooks['sign'] = async ({ url, headers }) => ({
    url: fileAddress(endpoint, parseHubUrl(url)),
    headers,
  })
  const { stat, open, check, read, readWhole } = createHttpStore({ ...options, sign, explain })
  const api = new HttpClient({ ...options, explain })

  async function readPage(address: string, url: string, attempt: Attempt): Promise<Page> {
    const response = await api.send(address, 'GET', undefined, attempt)
    attempt.meter?.responded()
    if (response.status === 404 && (await explain(response, url)) === undefined) {
      discardBody(response)
      return { entries: [], next: undefined }
    }
    if (!response.ok) throw await api.failure(response, url)
    const entries = parseList(await collect(chunksOf(response), attempt.meter, MAX_PAGE_BYTES))
    if (entries === undefined) throw badListing('is not a list of files', url)
    const link = response.headers.get('link')
    // The Hub itself exposes the header.
    if (link === null && entries.length === PAGE_ENTRIES && response.type === 'cors' && options.endpoint) {
      throw badListing('may go on, but CORS hides its Link header', url)
    }
    const next = /<([^>]*)>[^,<]*;\s*rel="?next\b/.exec(link ?? '')?.[1]
    if (next !== undefined && !URL.canParse(next, address)) throw badListing('does not lead to its next page', url)
    return { entries, next: next && new URL(next, address).href }
  }

  async function* list(prefix: string, requester: Requester, depth?: number): AsyncGenerator<ListedFile> {
    const hub = parseHubUrl(prefix)
    const seen = new Set<string>()
    let address: string | undefined = treeAddress(endpoint, hub, depth !== 0)
    while (address) {
      const current: string = address
      // The token goes with each page.
      if (seen.has(current) || originOf(current) !== originOf(endpoint)) {
        throw badListing('leads in a circle, or to another host', prefix)
      }
      seen.add(current)
      const { entries, next }: Page = await requester.send(prefix, 'list', (attempt) =>
        readPage(current, prefix, attempt),
      )
      for (const entry of entries) {
        const { type, path, size } = isRecord(entry) ? entry : { type: 'file' }
        if (type !== 'file') continue
        if (typeof path !== 'string' || typeof size !== 'number' || !Number.isSafeInteger(size) || size < 0) {
          throw badListing('has a file without a path or a size', prefix)
        }
        // The listing's hashes are not the ETags of the host that serves the bytes, so a response must show the version.
        if (path.startsWith(hub.path)) yield { url: hub.root + path, size, version: undefined }
      }
      address = next
    }
  }

  return { stat, open, check, read, readWhole, list }
}

function parseList(bytes: Uint8Array | undefined): unknown[] | undefined {
  try {
    const value: unknown = JSON.parse(new TextDecoder().decode(bytes))
    return Array.isArray(value) ? value : undefined
  } catch {
    return undefined
  }
}

function badListing(fault: string, url: string): ParquetFetchError {
  return new ParquetFetchError('NETWORK', `The Hub's listing ${fault}. Check \`endpoint\`, or name each file.`, { url })
}

/** Undefined where the status says all there is to say. */
async function explain({ status, headers }: Response, url: string): Promise<Error | undefined> {
  const code = headers.get('x-error-code')
  if (code === 'RevisionNotFound') {
    return new ParquetFetchError('NOT_FOUND', 'The repository has no such revision. Check what follows the `@`.', {
      url,
    })
  }
  if (code === 'GatedRepo') {
    const message = `The repository is gated. Accept its terms on the Hub, and pass a token: ${TOKEN_REMEDY}.`
    return new ParquetFetchError('ACCESS_DENIED', message, { url })
  }
  if (status !== 401 && code !== 'RepoNotFound') return undefined
  const message = `The repository does not exist, or is private. Check its name, or pass a token that may read it: ${TOKEN_REMEDY}.`
  return new ParquetFetchError(status === 401 ? 'ACCESS_DENIED' : 'NOT_FOUND', message, { url })
}
