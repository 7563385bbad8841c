import { ParquetFetchError } from '../../base/errors.ts'
import type { Credentials, StoreOptions } from '../../base/options.ts'
import { collect } from '../../base/wave.ts'
import { plain } from '../../client/plain.ts'
import { absoluteUrl } from '../../client/source.ts'
import type { ClientOptions } from '../../client/types.ts'
import { storeBehind } from '../../stores/handle.ts'
import { memoryStore } from '../../stores/memory.ts'
import { isR2Bucket } from '../../stores/r2-binding.ts'
import type { ListedFile, Requester } from '../../stores/store.ts'
import { outcomeOf } from '../outcome.ts'
import type { Authorize, PageStoresApi, WireOptions, WireStore } from '../protocol.ts'

/** Lets a prefix or a catalog's address be relative to the page, as a source can be. */
export function withAbsolutePrefixes(options: ClientOptions): ClientOptions {
  const entries = Object.entries(options.stores ?? {})
  const absolute = (prefix: string): string => (/^\.{0,2}\//.test(prefix) ? absoluteUrl(prefix) : prefix)
  const stores = Object.fromEntries(entries.map(([prefix, store]) => [absolute(prefix), store]))
  const catalogs = Object.entries(options.catalogs ?? {}).map(([name, one]) => [
    name,
    { ...one, url: absolute(one?.url) },
  ])
  return { ...options, stores, catalogs: Object.fromEntries(catalogs) }
}

/** Splits `stores` and `catalogs` into the data that goes to the worker, and the functions and memory:// files that cannot. */
export function splitStores({ stores = {}, catalogs = {} }: ClientOptions): {
  wire: Pick<WireOptions, 'stores' | 'catalogs'>
  api: PageStoresApi
} {
  const count = Object.keys(stores).length
  const entries = [...Object.entries(stores), ...Object.entries(catalogs)].map(([prefix, value]) => ({
    prefix,
    ...optionsOf(value),
  }))
  const wire = entries.map(({ prefix, location, files, options }): WireStore => {
    const { authorize, credentials, ...data } = options
    const fixed = typeof credentials === 'function' ? undefined : credentials
    return {
      prefix,
      location,
      files,
      options: plain({ ...data, credentials: fixed }, '`stores`'),
      callbacks: { authorize: authorize !== undefined, credentials: typeof credentials === 'function' },
    }
  })
  // The worker's own requester has already counted and scheduled each of these calls.
  const attempt = { signal: new AbortController().signal, downloadBytes: 0 }
  const direct: Requester = { send: (_url, _purpose, request) => request(attempt) }

  const api: PageStoresApi = {
    authorize: (store, request) =>
      outcomeOf(async () => {
        const answer = await (entries[store].options as { authorize: Authorize }).authorize(request)
        return plain({ url: answer?.url && String(answer.url), headers: answer?.headers }, "`authorize`'s result")
      }),
    credentials: (store) =>
      outcomeOf(async () => {
        const answer = await (entries[store].options as { credentials(): Promise<Credentials> }).credentials()
        const { accessKeyId, secretAccessKey, sessionToken, expiresAt, io } = answer
        return plain({ accessKeyId, secretAccessKey, sessionToken, expiresAt, io }, "`credentials`' result")
      }),
    statMemory: (url) => outcomeOf(() => memoryStore().stat(url, direct)),
    readMemory: (url, range) =>
      outcomeOf(async () => {
        const { identity, body } = await memoryStore().read(url, range, attempt)
        return { identity, body: await collect(body) }
      }),
    listMemory: (prefix) => outcomeOf(() => collect<ListedFile>(memoryStore().list?.(prefix, direct) ?? [])),
  }
  return { wire: { stores: wire.slice(0, count), catalogs: wire.slice(count) }, api }
}

function optionsOf(value: unknown): { options: StoreOptions } & Pick<WireStore, 'location' | 'files'> {
  if (Array.isArray(value)) return { options: {}, files: value }
  const handle = storeBehind(value)
  if (handle) return { options: handle.options ?? {}, location: handle.location }
  if (isR2Bucket(value)) {
    throw new ParquetFetchError('UNSUPPORTED', 'An R2 binding cannot reach a Web Worker. Pass `workers: 0`.')
  }
  if (typeof value !== 'object' || value === null || value instanceof Promise) {
    throw new ParquetFetchError('INVALID_QUERY', 'A value of `stores` must be options or an awaited `openStore`.')
  }
  return { options: value }
}
