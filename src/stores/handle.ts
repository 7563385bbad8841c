import type { StoreOptions } from '../base/options.ts'
import type { ByteStore } from './store.ts'

/** What a public Store is made of. `location` is its root, and ends in a slash. */
export interface StoreHandle {
  store: ByteStore
  location: string
  options?: StoreOptions
}

const HANDLE = Symbol('store')

export function registerStore(publicStore: object, handle: StoreHandle): void {
  // Not enumerable, so a user's copy with other methods is not taken for the store itself.
  Object.defineProperty(publicStore, HANDLE, { value: handle })
}

/** Undefined for anything that `openStore` did not return. `mountStore` puts the result under a prefix. */
export function storeBehind(value: unknown): StoreHandle | undefined {
  return (value as { [HANDLE]?: StoreHandle } | undefined)?.[HANDLE]
}
