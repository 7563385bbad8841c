import { WORKER_LIMITS } from '../base/limits.ts'
import type { StoreOptions } from '../base/options.ts'
import { memoryStore } from '../stores/memory.ts'
import type { R2Bucket } from '../stores/r2-binding.ts'
import { createStore, type Store } from '../write/store.ts'
import type { WriteOptions, WriteResult } from '../write/write.ts'
import { workerdWasm } from './workerd-wasm.ts'
import { type Write, writeWith } from './write.ts'

export type { AtomicWriter } from '../base/options.ts'
export { type Checkpoint, type Checkpoints, openCheckpoints } from '../write/checkpoints.ts'
export type { StoreEntry } from '../write/store.ts'
export type { R2Bucket, Store, StoreOptions, WriteOptions, WriteResult }

/**
 * The files below an s3:// or memory:// URL, or in an R2 binding. Sends no request.
 * @example
 * const store = await openStore(env.DATA)
 */
export async function openStore(location: string | URL | R2Bucket, options: StoreOptions = {}): Promise<Store> {
  return createStore(location, options, { memory: memoryStore() }, WORKER_LIMITS)
}

/**
 * Streams `data` into one file, which appears whole or not at all.
 * @example
 * await write(store, 'germany.parquet', scan(url, { where: { country: 'DE' } }))
 */
export const write: Write = /* @__PURE__ */ writeWith({ wasm: workerdWasm, limits: WORKER_LIMITS })
