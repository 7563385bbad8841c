import { Lru } from '../base/lru.ts'
import type { FileIdentity } from '../stores/store.ts'
import { MAX_KEPT_BYTES } from './limits.ts'

/** The latest files that had to be downloaded whole, so that the next run need not download them again. */
export class Downloads {
  readonly #kept = new Lru<string, { version: string; bytes: Uint8Array }>(MAX_KEPT_BYTES)

  get(key: string, { size, version }: FileIdentity): Uint8Array | undefined {
    const kept = this.#kept.get(key)
    return kept?.version === version && kept?.bytes.length === size ? kept.bytes : undefined
  }

  identify(key: string): FileIdentity | undefined {
    const kept = this.#kept.get(key)
    return kept && { size: kept.bytes.length, version: kept.version }
  }

  put(key: string, version: string | undefined, bytes: Uint8Array): void {
    if (version === undefined) this.#kept.delete(key)
    // Tiny files are charged more than they weigh, which bounds their number.
    else this.#kept.set(key, { version, bytes }, Math.max(bytes.length, MAX_KEPT_BYTES / 256))
  }

  clear(): void {
    this.#kept.clear()
  }
}
