// What Iceberg's and Paimon's REST catalogs have in common: how requests are authorised, and `/v1/config`.

import { AwsV4Signer } from 'aws4fetch'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import type { CatalogOptions } from '../../base/options.ts'
import type { IoSession } from '../../io/types.ts'
import { errorForResponse, isTransient } from '../../stores/http/status.ts'
import { createHttpStore, type HttpHooks } from '../../stores/http/store.ts'
import { createCredentialProvider } from '../../stores/s3/credentials.ts'
import type { ByteStore } from '../../stores/store.ts'
import type { SourceContext } from '../table-source.ts'
import { parseJson } from '../tables/json.ts'
import { Members } from '../tables/members.ts'
import type { Properties } from './types.ts'

export interface RestCatalog {
  readonly defaults: Properties
  readonly overrides: Properties
  /** `path` follows the catalog's prefix. Until told otherwise, the session then sends every request to the catalog. */
  get(path: string, session: IoSession): Promise<Members>
}

/** SHA-256 of no bytes. */
const EMPTY_BODY = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'
const SECRET_NAME = /secret|token$|key|credential/i

/** Kept, so that a `credentials` function is asked only when its last answer runs out. */
const signers = new WeakMap<CatalogOptions, HttpHooks['sign']>()

export async function connect(
  options: CatalogOptions,
  headers: Record<string, string>,
  { session, cache }: SourceContext,
): Promise<RestCatalog> {
  const base = options.url.replace(/(\/v1)?\/*$/, '/v1/')
  const store = storeOf(options, headers, base)
  async function fetchJson(url: string, through: IoSession): Promise<Members> {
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
  // A server may answer each of its users otherwise.
  const key = `catalog ${idOf(options)} ${configUrl}`
  let config = cache?.get(key) as Properties[] | undefined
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
  return { defaults, overrides, get: (path, through) => fetchJson(root + path, through) }
}

/** One name as one segment of a path. */
export function segment(name: string): string {
  if (name !== '.' && name !== '..' && !/\p{Surrogate}/u.test(name)) return encodeURIComponent(name)
  throw invalidQuery(`${JSON.stringify(name)} cannot be part of a table's name.`)
}

const ids = new WeakMap<CatalogOptions, number>()
let lastId = 0

function idOf(options: CatalogOptions): number {
  if (!ids.has(options)) ids.set(options, ++lastId)
  return ids.get(options) as number
}

function storeOf(options: CatalogOptions, usual: Record<string, string>, base: string): ByteStore {
  const { authorize, io, withCredentials } = options
  const given = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
  const headers = Object.fromEntries(
    [...new Map([...Object.entries(usual), ...given] as [string, string][])].filter(([, value]) => value !== ''),
  )
  if (options.credentials && !signers.has(options)) signers.set(options, signerOf(options))
  const store = createHttpStore({
    headers,
    authorize,
    io,
    withCredentials,
    prefix: base,
    sign: signers.get(options),
    explain,
  })
  // A queue of its own, since reads of the same host may be holding every slot while they wait for new credentials.
  return { ...store, host: (url) => `catalog ${store.host(url)}` }
}

function signerOf(options: CatalogOptions): HttpHooks['sign'] {
  const provider = createCredentialProvider(options.credentials)
  const { hostname } = new URL(options.url)
  const [, hostService, hostRegion] = /([\w-]+)\.([\w-]+)\.amazonaws\.com(?:\.cn)?$/.exec(hostname) ?? []
  const [, arnService, arnRegion] = /^arn:[\w-]+:([\w-]+):([\w-]+):/.exec(options.warehouse ?? '') ?? []
  const service = options.service ?? hostService ?? arnService ?? 'execute-api'
  const region = options.region ?? hostRegion ?? arnRegion ?? 'us-east-1'
  return async ({ url, method, headers }) => {
    const { accessKeyId = '', secretAccessKey = '', sessionToken } = (await provider.get()) ?? {}
    const signed = await new AwsV4Signer({
      ...{ accessKeyId, secretAccessKey, sessionToken, region, service },
      ...{ url, method, headers: { ...headers, 'x-amz-content-sha256': EMPTY_BODY } },
    }).sign()
    return { url: signed.url.href, headers: Object.fromEntries(signed.headers) }
  }
}

/** The server's own message is left out, since it may quote the request's token. */
async function explain(response: Response, url: string): Promise<Error> {
  const { status } = response
  if (isTransient(status)) return errorForResponse(response, url)
  const answer = `the catalog answered ${status}.`
  if ([401, 403, 419].includes(status)) {
    const remedy = 'Check its `headers` or `credentials` in `catalogs`, and that they may read this table.'
    return new ParquetFetchError('ACCESS_DENIED', `${answer} ${remedy}`, { url })
  }
  const remedy = "Check the table's name, and the catalog's `url`, `warehouse` and `prefix`."
  const code = status === 404 ? 'NOT_FOUND' : [405, 406, 501].includes(status) ? 'UNSUPPORTED' : 'NETWORK'
  return new ParquetFetchError(code, `${answer} ${remedy}`, { url })
}
