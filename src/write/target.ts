import { free } from '../base/free.ts'
import type { OutputFormat } from '../base/options.ts'
import { contentType } from '../export/content-types.ts'
import type { OutputChunk } from '../export/encode.ts'
import { keepsNoBytes } from '../stores/writer.ts'
import type { Store } from './store.ts'

/** Where a write's bytes go: one file, or a folder of them. */
export interface Target {
  /** Uses the chunk up. */
  write(chunk: OutputChunk): Promise<void>
  commit(): Promise<void>
  /** Takes back what has been written. */
  abort(): Promise<void>
}

export async function createFile(
  store: Store,
  path: string,
  format: OutputFormat,
  overwrite: boolean,
): Promise<Target> {
  const writer = await store.createAtomic(path, { overwrite, contentType: contentType(format) })
  return {
    async write(chunk: Uint8Array) {
      await writer.write(chunk)
      if (keepsNoBytes(writer)) free([chunk.buffer])
    },
    commit: () => writer.commit(),
    abort: () => writer.abort(),
  }
}
