import { ParquetFetchError, redactUrl } from '../base/errors.ts'
import type { StoreOptions } from '../base/options.ts'
import { AZURE_SCHEME, createAzureStore } from './azure/store.ts'
import { createFolderStore } from './blob.ts'
import { storeBehind } from './handle.ts'
import { createHubStore } from './hf/store.ts'
import { createHttpStore } from './http/store.ts'
import { isWebUrl, parseLocation } from './location.ts'
import { mountStore } from './mount.ts'
import { matchesPrefix, prefixDepth } from './prefix.ts'
import { createR2Store } from './r2.ts'
import { isR2Bucket, type R2Bucket } from './r2-binding.ts'
import { createS3Store, GOOGLE_ENDPOINT } from './s3/store.ts'
import type { ByteStore, StoreResolver } from './store.ts'

type Entry = StoreOptions | ByteStore | R2Bucket | File[]

export interface ResolverConfig {
  /** By URL prefix; the longest wins. A public Store may stand here too. */
  stores?: Record<string, Entry>
  /** The stores that this runtime brings, by scheme without its colon: `file`, `opfs`, `memory`. */
  schemes?: Record<string, ByteStore>
  /** Asked about every web address before a request goes to it. */
  allowUrl?(url: string): boolean
  /** Throws for a file that may not be read. A table's metadata names files that no one has vetted. */
  checkUrl?(url: string): void
}

const REMEDIES = new Map([
  ['file', 'file:// works only in Node. In a browser, pass a File or a Blob.'],
  ['opfs', 'opfs:// works only in browsers.'],
  ['r2', "r2:// needs a binding or an endpoint, such as `stores: { 'r2://data/': env.DATA }`."],
])

export function createResolver({ stores = {}, schemes = {}, allowUrl, checkUrl }: ResolverConfig): StoreResolver {
  const entries = Object.entries(stores)
    .map(([prefix, value]) => ({ prefix, value, depth: checkEntry(prefix, value) }))
    .sort((a, b) => b.depth - a.depth)
  const built = new Map<string, ByteStore>()

  function fromOptions(url: string, scheme: string, prefix: string, options: StoreOptions): ByteStore {
    if (isWebUrl(url)) return createHttpStore({ ...options, allowUrl, prefix })
    if (Object.hasOwn(schemes, scheme)) {
      return options.io ? { ...schemes[scheme], io: () => options.io } : schemes[scheme]
    }
    if (scheme === 'hf') return createHubStore(options, allowUrl)
    if (AZURE_SCHEME.test(scheme)) return createAzureStore(options, allowUrl)
    // Google's XML API is S3's, and takes a bearer token too.
    if (scheme === 'gs') return createS3Store({ ...options, endpoint: options.endpoint ?? GOOGLE_ENDPOINT }, allowUrl)
    if (scheme === 's3' || options.endpoint !== undefined) return createS3Store(options, allowUrl)
    const remedy =
      REMEDIES.get(scheme) ??
      'No store reads this URL. Use http(s)://, s3://, gs://, az://, hf://, or a prefix of `stores`.'
    throw new ParquetFetchError('UNSUPPORTED', remedy, { url })
  }

  function build(url: string, scheme: string, prefix: string, value: Entry): ByteStore {
    if (Array.isArray(value)) return createFolderStore(prefix, value)
    const handle = storeBehind(value)
    if (handle) return mountStore(prefix, handle)
    if (isByteStore(value)) return value
    return isR2Bucket(value) ? createR2Store(value) : fromOptions(url, scheme, prefix, value)
  }

  return (url) => {
    checkUrl?.(url)
    const scheme = parseLocation(url)?.scheme ?? ''
    const { prefix, value } = entries.find((entry) => matchesPrefix(url, entry.prefix)) ?? { prefix: scheme, value: {} }
    const store = built.get(prefix) ?? build(url, scheme, prefix, value)
    built.set(prefix, store)
    return store
  }
}

function isByteStore(value: object): value is ByteStore {
  return typeof (value as ByteStore).stat === 'function'
}

function checkEntry(prefix: string, value: unknown): number {
  const depth = prefixDepth(prefix)
  const name = `stores[${JSON.stringify(redactUrl(prefix))}]`
  if (depth === undefined) {
    throw new ParquetFetchError('INVALID_QUERY', `${name}: the key must be a URL prefix, such as 's3://logs/'.`)
  }
  if (typeof value !== 'object' || value === null || value instanceof Promise) {
    throw new ParquetFetchError('INVALID_QUERY', `${name} must be options, an R2 binding, or an awaited \`openStore\`.`)
  }
  return depth
}
