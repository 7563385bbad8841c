import type { StoreOptions } from '../../base/options.ts'
import { createLazyOpfsStore } from '../../stores/lazy-opfs.ts'
import { mountStore } from '../../stores/mount.ts'
import { createResolver } from '../../stores/resolve.ts'
import type { ByteStore } from '../../stores/store.ts'
import { unwrap } from '../outcome.ts'
import type { PageStoresApi, WireStore } from '../protocol.ts'

/** memory:// is the page's, so that what the page writes the worker can read. */
export function pageMemory(page: PageStoresApi): ByteStore {
  return {
    host: () => undefined,
    stat: async (url) => unwrap(await page.statMemory(url)),
    read: async (url, { offset, length }) => unwrap(await page.readMemory(url, { offset, length })),
    async *list(prefix) {
      yield* unwrap(await page.listMemory(prefix))
    },
  }
}

/** The client's `stores` or `catalogs` again, with calls to the page in place of their functions. */
export function joinStores(
  wire: WireStore[],
  page: PageStoresApi,
  first = 0,
): Record<string, StoreOptions | ByteStore | File[]> {
  const entries = wire.map(({ prefix, location, files, callbacks, options: data }, at) => {
    if (files) return [prefix, files]
    const index = first + at
    const options: StoreOptions = { ...data }
    if (callbacks.authorize) options.authorize = (request) => page.authorize(index, request).then(unwrap)
    if (callbacks.credentials) options.credentials = () => page.credentials(index).then(unwrap)
    if (location === undefined) return [prefix, options]
    const schemes = { memory: pageMemory(page), opfs: createLazyOpfsStore() }
    const store = createResolver({ stores: { [location]: options }, schemes })(location)
    return [prefix, mountStore(prefix, { store, location })]
  })
  return Object.fromEntries(entries)
}
