import type { StoreOptions } from '../../base/options.ts'
import { describeAccess } from '../access.ts'
import { lazyOperations } from '../lazy.ts'
import type { ByteStore } from '../store.ts'

export const AZURE_SCHEME = /^(az|abfss?|wasbs?)$/

/** Azure Blob Storage. The rest of its code loads with the first request. */
export function createAzureStore(options: StoreOptions, allowUrl?: (url: string) => boolean): ByteStore {
  return {
    host: (url) => options.endpoint ?? `azure ${/^[^/]*\/\/[^/]*?([^/@.]+)\./.exec(url)?.[1] ?? options.account}`,
    access: () => describeAccess(options, `${options.endpoint}/`),
    usesHttp1: () => true,
    io: () => options.io,
    ...lazyOperations(async () => (await import('./operations.ts')).createOperations(options, allowUrl)),
  }
}
