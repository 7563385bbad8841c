// What Iceberg's and Paimon's REST catalogs have in common: their requests, their refusals, and `/v1/config`.

import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import type { CatalogOptions } from '../../base/options.ts'
import type { IoSession } from '../../io/types.ts'
import { errorForResponse, isTransient } from '../../stores/http/status.ts'
import { createHttpStore } from '../../stores/http/store.ts'
import { quoteServer } from '../../stores/quote.ts'
import type { ByteStore } from '../../stores/store.ts'
import { readAnswer } from '../../stores/xml.ts'
import type { SourceContext } from '../table-source.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import { findMessage, type Login } from './login.ts'
import type { CatalogTable, Properties } from './types.ts'

export interface RestCatalog {
  readonly defaults: Properties
  readonly overrides: Properties
  /** `path` follows the catalog's prefix. Until told otherwise, the session then sends every request to the catalog. */
  get(path: string, session: IoSession, headers?: Record<string, string>): Promise<Members>
}

const SECRET_NAME = /secret|token(?!\.enabled)|key|password|credential|connection/i

export function findBase({ url }: CatalogOptions): string {
  return url.replace(/(\/v1)?\/*$/, '/v1/')
}

export async function connect(table: CatalogTable, { session, cache }: SourceContext): Promise<RestCatalog> {
  const { catalog: options, catalogName, login } = table
  const base = findBase(options)
  async function fetchJson(url: string, through: IoSession, headers = {}): Promise<Members> {
    const store = createCatalogStore(options, login, headers)
    through.useStores(() => store)
    const bytes = await through.readWhole(url, through.limits.metadataBytes)
    try {
      return new Members(parseJson(bytes, url), url)
    } catch {
      throw new ParquetFetchError('NETWORK', "the answer is not a catalog's JSON. Check the catalog's `url`.", { url })
    }
  }

  const { warehouse } = options
  const configUrl = `${base}config${warehouse === undefined ? '' : `?warehouse=${encodeURIComponent(warehouse)}`}`
  // A server may answer each of its users otherwise, and these options can stand for another user at any time.
  const isShared = options.authorize || options.withCredentials || typeof options.credentials === 'function'
  const key = `catalog ${catalogName} ${configUrl}`
  let config = isShared ? undefined : (cache?.get(key) as Properties[] | undefined)
  if (!config) {
    const answer = await fetchJson(configUrl, session)
    config = [answer.textMap('defaults'), answer.textMap('overrides')]
    const pairs = config.flatMap((properties) => [...properties])
    if (!pairs.some(([name]) => SECRET_NAME.test(name))) cache?.set(key, config, 2 * (key + pairs.join()).length)
  }
  const [defaults, overrides] = config
  // Servers give it ready for a URL, and some put slashes in it.
  const prefix = (overrides.get('prefix') ?? options.prefix ?? defaults.get('prefix') ?? '').replace(/^\/+|\/+$/g, '')
  const root = prefix === '' ? base : `${base}${prefix.replace(/[?#]/g, encodeURIComponent)}/`
  return { defaults, overrides, get: (path, through, headers) => fetchJson(root + path, through, headers) }
}

/** One name as one segment of a path. */
export function segment(name: string): string {
  if (name !== '.' && name !== '..' && !/\p{Surrogate}/u.test(name)) return encodeURIComponent(name)
  throw invalidQuery(`${JSON.stringify(name)} cannot be part of a table's name.`)
}

/** `usual` headers give way to the user's, and an empty one is not sent. */
function createCatalogStore(options: CatalogOptions, login: Login, usual: Record<string, string>): ByteStore {
  const { io, withCredentials } = options
  const { sign, authorize } = login
  const given = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
  const headers = Object.fromEntries(
    [...new Map([...Object.entries(usual), ...given] as [string, string][])].filter(([, value]) => value !== ''),
  )
  const explain = (response: Response, url: string): Promise<Error> => explainRefusal(response, url, login)
  const store = createHttpStore({ headers, authorize, io, withCredentials, prefix: findBase(options), sign, explain })
  // A queue of its own, since reads of the same host may be holding every slot while they wait for new credentials.
  return { ...store, host: (url) => `catalog ${store.host(url)}` }
}

async function explainRefusal(response: Response, url: string, login: Login): Promise<Error> {
  const { status } = response
  if (isTransient(status)) return errorForResponse(response, url)
  const said = findMessage(await readAnswer(response, url).catch(() => ''))
  const answer = `the catalog answered ${status}.${quoteServer(said, login.listSecrets())}`
  if ([401, 403, 419].includes(status)) {
    const remedy = 'Check its `headers`, `oauth` or `credentials` in `catalogs`, and that they may read this table.'
    return new ParquetFetchError('ACCESS_DENIED', `${answer} ${remedy}`, { url, status })
  }
  const remedy = "Check the table's name, and the catalog's `url`, `warehouse` and `prefix`."
  const code = status === 404 ? 'NOT_FOUND' : [405, 406, 501].includes(status) ? 'UNSUPPORTED' : 'NETWORK'
  return new ParquetFetchError(code, `${answer} ${remedy}`, { url, status })
}
