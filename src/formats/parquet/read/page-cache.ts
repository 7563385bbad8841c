import { columnBytes } from '../../../arrow/size.ts'
import type { Column } from '../../../arrow/types.ts'
import type { RowSpan } from '../../spans.ts'
import type { Trail } from './page-source.ts'

/** Decoded pages: `units` say which rows lie where in `column`. */
export interface KeptRun {
  column: Column
  units: (RowSpan & { at: number })[]
}

export interface KeptChunk extends Trail {
  runs: KeptRun[]
}

/** A grid looks at a few places in a chunk; without a bound, scrolling through a huge one would evict all the others. */
const RUNS_PER_CHUNK = 6
const PAGE_START_BYTES = 64

/** Recently decoded pages and their dictionaries; the least recently used chunk leaves first. */
export class PageCache {
  readonly #chunks = new Map<string, KeptChunk & { bytes: number }>()
  readonly #owners = new WeakMap<object, number>()
  readonly #maxBytes: number
  #bytes = 0
  #nextOwner = 0

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  /** `owner` stands for one version of one file. */
  keyOf(owner: object, chunk: string): string {
    if (!this.#owners.has(owner)) this.#owners.set(owner, this.#nextOwner++)
    return `${this.#owners.get(owner)}/${chunk}`
  }

  get(key: string): KeptChunk | undefined {
    const chunk = this.#chunks.get(key)
    if (chunk && this.#chunks.delete(key)) this.#chunks.set(key, chunk)
    return chunk
  }

  add(key: string, run: KeptRun, trail: Trail): void {
    const before = this.#chunks.get(key)
    this.#remove(key)
    // The dictionary is a view of a whole response, which it would keep alive.
    const kept = before?.dictionary ?? trail.dictionary?.slice()
    const starts = before && before.starts.length > trail.starts.length ? before.starts : trail.starts
    const runs = [run, ...(before?.runs ?? [])].slice(0, RUNS_PER_CHUNK)
    const trailBytes = (kept?.length ?? 0) + starts.length * PAGE_START_BYTES
    const bytes = runs.reduce((sum, { column }) => sum + columnBytes(column), trailBytes)
    if (bytes > this.#maxBytes) return
    this.#chunks.set(key, { dictionary: kept, starts, runs, bytes })
    this.#bytes += bytes
    for (const oldest of this.#chunks.keys()) {
      if (this.#bytes <= this.#maxBytes) break
      this.#remove(oldest)
    }
  }

  clear(): void {
    this.#chunks.clear()
    this.#bytes = 0
  }

  #remove(key: string): void {
    this.#bytes -= this.#chunks.get(key)?.bytes ?? 0
    this.#chunks.delete(key)
  }
}
