import type { StoreOptions } from '../base/options.ts'
import { PUBLIC } from './access.ts'
import { lazyPlainOperations } from './lazy.ts'
import { checkPartSize } from './part-size.ts'
import type { R2Bucket } from './r2-binding.ts'
import type { ByteStore } from './store.ts'

/** A Cloudflare R2 binding. Whatever the URL's host, its key is the object's. */
export function createR2Store(bucket: R2Bucket, options: StoreOptions = {}): ByteStore {
  checkPartSize(options.partSize)

  return {
    host: () => 'r2://',
    // A binding is the Worker's own, and carries no visitor's credentials.
    access: () => PUBLIC,
    namesNoBucket: true,
    io: () => options.io,
    ...lazyPlainOperations(async () => (await import('./r2-operations.ts')).createR2Operations(bucket, options)),
  }
}
