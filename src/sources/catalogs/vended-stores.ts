import { ParquetFetchError } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { appendSas } from '../../stores/azure/client.ts'
import { AZURE_SCHEME, createAzureStore } from '../../stores/azure/store.ts'
import { storeBehind } from '../../stores/handle.ts'
import { parseLocation } from '../../stores/location.ts'
import { matchesPrefix, prefixDepth } from '../../stores/prefix.ts'
import { isR2Bucket } from '../../stores/r2-binding.ts'
import { type Expiring, keepRenewed } from '../../stores/renewal.ts'
import { createS3Store, GOOGLE_ENDPOINT } from '../../stores/s3/store.ts'
import type { ByteStore, StoreOverride } from '../../stores/store.ts'
import type { CatalogConfig } from '../table-source.ts'
import { readAddress, readKeys, readToken, type Token } from './properties.ts'
import type { Grant, Properties } from './types.ts'

/** What a catalog has said about the storage of one table. */
export interface Vended {
  /** The table's folder. */
  root: string
  /** These give way to the client's `stores`. */
  defaults: Properties
  /** Only the address of the store is taken from these, since they name no prefix. A later one wins. */
  overrides: Properties[]
  /** The longest prefix wins, and among equals the first. */
  grants: Grant[]
  /** Asks for new grants, of which one should cover this file. */
  renew(url: string): Promise<Grant[]>
}

const NOT_BUCKETS = ['http', 'https', 'file', 'opfs', 'memory', 'hf']

/** The stores of a table's files. Where the catalog has nothing to add, the client's own serves. */
export function vendedStores(vended: Vended, stores: CatalogConfig['stores']): StoreOverride {
  const scheme = parseLocation(vended.root)?.scheme ?? ''
  const entries = Object.entries(stores).map(([prefix, value]) => ({ prefix, value }))
  const built = new Map<string, ByteStore | undefined>()
  return (url) => {
    const location = parseLocation(url)
    if (NOT_BUCKETS.includes(scheme) || location?.scheme !== scheme) return undefined
    const [entry, grant] = [longestMatch(entries, url), longestMatch(vended.grants, url)]
    // A SAS is for one account, though its prefix may cover several.
    const key = JSON.stringify([entry?.prefix, grant?.prefix, AZURE_SCHEME.test(scheme) && location.host])
    if (!built.has(key)) built.set(key, buildStore(vended, scheme, entry?.value ?? {}, grant, url))
    return built.get(key)
  }
}

function longestMatch<Entry extends { prefix: string }>(entries: Entry[], url: string): Entry | undefined {
  const depth = ({ prefix }: Entry): number => prefixDepth(prefix) ?? 0
  return entries.filter(({ prefix }) => matchesPrefix(url, prefix)).sort((a, b) => depth(b) - depth(a))[0]
}

function buildStore(
  vended: Vended,
  scheme: string,
  given: object,
  grant: Grant | undefined,
  url: string,
): ByteStore | undefined {
  const isOptions = !storeBehind(given) && !isR2Bucket(given) && !('stat' in given)
  const own: StoreOptions = isOptions ? given : {}
  const token = grant && renewing(vended, grant, url, (fresh) => readToken(fresh, url))
  const credentials = token || AZURE_SCHEME.test(scheme) ? undefined : grant && renewing(vended, grant, url, readKeys)
  const fallback = readAddress([vended.defaults], url)
  const address = readAddress([...vended.overrides, ...(grant ? [grant.properties] : [])], url)
  if (!token && !credentials && (!isOptions || Object.keys({ ...fallback, ...address }).length === 0)) return undefined

  const endpoint = address.endpoint ?? own.endpoint ?? fallback.endpoint
  const region = address.region ?? own.region ?? fallback.region
  // A signature is good for one host alone, but a header, a cookie or a SAS could be used again by whoever receives it.
  const isSameHost = endpoint?.replace(/\/$/, '') === own.endpoint?.replace(/\/$/, '')
  const unauthorised = { io: own.io, validator: own.validator, endpoint, region }
  const kept = isSameHost ? { ...own, endpoint, region } : { ...unauthorised, credentials: own.credentials }
  const options = token
    ? { ...unauthorised, authorize: authorizeBy(token, AZURE_SCHEME.test(scheme)) }
    : { ...kept, ...(credentials && { credentials, authorize: undefined }) }
  if (AZURE_SCHEME.test(scheme)) return createAzureStore(options)
  if (scheme === 'gs') return createS3Store({ ...options, endpoint: endpoint ?? GOOGLE_ENDPOINT })
  return scheme === 's3' || endpoint !== undefined ? createS3Store(options) : undefined
}

function authorizeBy(source: () => Promise<Token>, isSas: boolean): StoreOptions['authorize'] {
  const tokens = keepRenewed(source)
  return async ({ url, refused }) => {
    if (refused) await tokens.replace(tokens.peek())
    const { token } = await tokens.get()
    return isSas ? { url: appendSas(url, token) } : { headers: { authorization: `Bearer ${token}` } }
  }
}

/** Gives the secret that `read` finds in the grant, and at each later call one from a new grant. */
function renewing<Secret extends Expiring>(
  vended: Vended,
  grant: Grant,
  url: string,
  read: (grant: Grant) => Secret | undefined,
): (() => Promise<Secret>) | undefined {
  let unused = read(grant)
  if (!unused) return undefined
  return async () => {
    const first = unused
    unused = undefined
    if (first && !(first.expiresAt && Number(first.expiresAt) <= Date.now())) return first
    const fresh = longestMatch(await vended.renew(url), url)
    const secret = fresh && read(fresh)
    if (secret) return secret
    const message = 'the catalog no longer gives credentials for these files. Check that you may still read the table.'
    throw new ParquetFetchError('ACCESS_DENIED', message, { url: grant.prefix })
  }
}
