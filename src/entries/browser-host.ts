import { BROWSER_LIMITS } from '../base/limits.ts'
import { quiet } from '../base/quiet.ts'
import { deleteDatabase, dropOldFooters, indexedDbStorage } from '../cache/indexed-db.ts'
import type { CacheStorage } from '../client/caches.ts'
import type { Host } from '../client/host.ts'
import { createLocalHost, type Platform } from '../client/local-host.ts'
import type { ClientOptions } from '../client/types.ts'
import { createLazyOpfsStore } from '../stores/lazy-opfs.ts'

/** The engine with a browser's storage: in the scan worker, or on the page with `workers: 0`. */
export function createBrowserHost(options: ClientOptions, platform: Omit<Platform, 'limits'>): Host {
  if (options.cache === false) quiet(dropOldFooters())
  const storage: CacheStorage = {
    footers: options.cache === false ? undefined : indexedDbStorage('footers', options.cache?.maxSize),
    data: { open: (maxSize) => indexedDbStorage('data', maxSize), remove: () => deleteDatabase('data') },
  }
  const schemes = { opfs: createLazyOpfsStore(), ...platform.schemes }
  const openScratch = async () => (await import('../stores/opfs-scratch.ts')).openOpfsScratch()
  return createLocalHost(options, { ...platform, limits: BROWSER_LIMITS, storage, schemes, openScratch })
}
