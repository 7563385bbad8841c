import type { StoreOptions } from '../../base/options.ts'
import { describeAccess } from '../access.ts'
import { isHttp1 } from '../http/store.ts'
import { lazyReads } from '../lazy.ts'
import { checkPartSize } from '../parts.ts'
import type { ByteStore } from '../store.ts'
import { bucketAddress, checkAddress } from './address.ts'
import { createCredentialProvider } from './credentials.ts'
import type { S3Operations } from './operations.ts'

/** Any S3-compatible service. The code that signs, lists and uploads loads with the first request. */
export function createS3Store(options: StoreOptions, allowUrl?: (url: string) => boolean): ByteStore {
  checkAddress(options)
  checkPartSize(options.partSize)
  const provider = createCredentialProvider(options.credentials)
  let operations: S3Operations | undefined

  async function load(): Promise<S3Operations> {
    if (operations) return operations
    const { createOperations } = await import('./operations.ts')
    operations ??= createOperations(options, provider, allowUrl)
    return operations
  }

  return {
    host: (url) => new URL(bucketAddress(url, options)).origin,
    access: (url) => describeAccess(options, `${bucketAddress(url, options)}/`),
    usesHttp1: (url) => isHttp1(`${bucketAddress(url, options)}/`),
    io: () => ({ ...options.io, ...provider.peek()?.io }),
    ...lazyReads(load),
    create: async (url, create, requester) => (await load()).create(url, create, requester),
    delete: async (url, requester) => (await load()).delete(url, requester),
  }
}
