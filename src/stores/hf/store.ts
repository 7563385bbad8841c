import type { StoreOptions } from '../../base/options.ts'
import { describeAccess } from '../access.ts'
import { isHttp1 } from '../http/store.ts'
import { lazyOperations } from '../lazy.ts'
import { checkEndpoint } from '../location.ts'
import type { ByteStore } from '../store.ts'

/** Hugging Face's repositories and buckets, for reading. The rest of its code loads with the first request. */
export function createHubStore(options: StoreOptions, allowUrl?: (url: string) => boolean): ByteStore {
  const endpoint = options.endpoint?.replace(/\/$/, '') ?? 'https://huggingface.co'
  checkEndpoint(endpoint)
  const load = async () => (await import('./operations.ts')).createOperations(endpoint, { ...options, allowUrl })
  return {
    host: () => endpoint,
    access: () => describeAccess(options, `${endpoint}/`),
    usesHttp1: () => isHttp1(endpoint),
    io: () => options.io,
    ...lazyOperations(load),
    create: undefined,
    delete: undefined,
  }
}
