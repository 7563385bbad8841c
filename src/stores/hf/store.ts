import type { StoreOptions } from '../../base/options.ts'
import { describeAccess } from '../access.ts'
import { isHttp1 } from '../http/store.ts'
import { lazyReads, type ReadOperations } from '../lazy.ts'
import { checkEndpoint } from '../location.ts'
import type { ByteStore } from '../store.ts'

/** Hugging Face's datasets, for reading. The rest of its code loads with the first request. */
export function createHubStore(options: StoreOptions, allowUrl?: (url: string) => boolean): ByteStore {
  const endpoint = options.endpoint?.replace(/\/$/, '') ?? 'https://huggingface.co'
  checkEndpoint(endpoint)
  let operations: ReadOperations | undefined

  async function load(): Promise<ReadOperations> {
    if (operations) return operations
    const { createOperations } = await import('./operations.ts')
    operations ??= createOperations(endpoint, { ...options, allowUrl })
    return operations
  }

  return {
    host: () => endpoint,
    access: () => describeAccess(options, `${endpoint}/`),
    usesHttp1: () => isHttp1(endpoint),
    io: () => options.io,
    ...lazyReads(load),
  }
}
