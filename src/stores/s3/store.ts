import type { StoreOptions } from '../../base/options.ts'
import { describeAccess } from '../access.ts'
import { isHttp1 } from '../http/store.ts'
import { lazyOperations } from '../lazy.ts'
import { checkPartSize } from '../part-size.ts'
import type { ByteStore } from '../store.ts'
import { bucketAddress, checkAddress } from './address.ts'
import { createCredentialProvider } from './credentials.ts'

export const GOOGLE_ENDPOINT = 'https://storage.googleapis.com'

/** Any S3-compatible service. The code that signs, lists and uploads loads with the first request. */
export function createS3Store(options: StoreOptions, allowUrl?: (url: string) => boolean): ByteStore {
  checkAddress(options)
  checkPartSize(options.partSize)
  const provider = createCredentialProvider(options.credentials)
  return {
    host: (url) => new URL(bucketAddress(url, options)).origin,
    access: (url) => describeAccess(options, `${bucketAddress(url, options)}/`),
    usesHttp1: (url) => isHttp1(`${bucketAddress(url, options)}/`),
    io: () => ({ ...options.io, ...provider.peek()?.io }),
    ...lazyOperations(async () => (await import('./operations.ts')).createOperations(options, provider, allowUrl)),
  }
}
