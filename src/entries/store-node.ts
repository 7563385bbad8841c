import { createStore, type Store } from '../export/store.ts'
import type { WriteOptions, WriteResult } from '../export/write.ts'
import type { StoreOptions } from '../options.ts'
import { createFileStore } from '../stores/fs.ts'
import { memoryStore } from '../stores/memory.ts'
import type { R2Bucket } from '../stores/r2-binding.ts'
import { nodeWasm } from './node-wasm.ts'
import { type Write, writeWith } from './write.ts'

export { type Checkpoint, type Checkpoints, openCheckpoints } from '../export/checkpoints.ts'
export type { StoreEntry } from '../export/store.ts'
export type { AtomicWriter } from '../options.ts'
export type { R2Bucket, Store, StoreOptions, WriteOptions, WriteResult }

/** The files below an s3://, file:// or memory:// URL, or in an R2 binding. Sends no request. */
export async function openStore(location: string | URL | R2Bucket, options: StoreOptions = {}): Promise<Store> {
  return createStore(location, options, { file: createFileStore(), memory: memoryStore() })
}

/** Streams `data` into one file, which appears whole or not at all. */
export const write: Write = /* @__PURE__ */ writeWith(nodeWasm)
