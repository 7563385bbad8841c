import { ParquetFetchError } from '../base/errors.ts'
import { CHANGING } from './access.ts'
import type { StoreHandle } from './handle.ts'
import { asFolder, locationOf, pathBelow, urlBelow } from './location.ts'
import { matchesPrefix } from './prefix.ts'
import type { ByteStore } from './store.ts'

/**
 * Serves the URLs below `prefix` from a public Store, for reading. Where the prefix names the store's own bucket,
 * URLs mean what they say; any other prefix stands for the store's root.
 */
export function mountStore(prefix: string, { store, location }: StoreHandle): ByteStore {
  const [outer, inner] = [locationOf(prefix), locationOf(location)]
  if (outer.scheme === inner.scheme && (outer.host === inner.host || outer.host === '')) return store

  const root = asFolder(prefix)
  const inward = (url: string): string => {
    const target = urlBelow(location, pathBelow(root, url))
    if (matchesPrefix(target, location)) return target
    throw new ParquetFetchError('ACCESS_DENIED', "The path leaves the store's root. Remove its `..`.", { url })
  }
  return {
    host: (url) => store.host(inward(url)),
    access: store.access && ((url) => store.access?.(inward(url)) ?? CHANGING),
    namesNoBucket: true,
    io: () => store.io?.(),
    stat: async (url, requester) => store.stat(inward(url), requester),
    open: async (url, requester, tailLength) =>
      store.open?.(inward(url), requester, tailLength) ?? store.stat(inward(url), requester),
    usesHttp1: (url) => store.usesHttp1?.(inward(url)) ?? false,
    read: async (url, range, attempt) => store.read(inward(url), range, attempt),
    async *list(start, requester, depth, after) {
      for await (const file of store.list?.(inward(start), requester, depth, after) ?? []) {
        yield { ...file, url: urlBelow(root, pathBelow(location, file.url)) }
      }
    },
  }
}
