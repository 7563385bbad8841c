import { lazyPlainOperations } from './lazy.ts'
import type { ByteStore } from './store.ts'

/** opfs:// for scans. Its code loads with the first read. */
export function createLazyOpfsStore(): ByteStore {
  return { host: () => undefined, ...lazyPlainOperations(async () => (await import('./opfs.ts')).createOpfsStore()) }
}
