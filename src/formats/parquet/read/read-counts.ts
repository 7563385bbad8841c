import { sum } from '../../../base/sum.ts'
import type { ReadMetrics } from '../../file-format.ts'
import { countPlannedBytes, type GroupPlan } from './group-plan.ts'
import type { ChunkLayout } from './layout.ts'

/** Counts one file's row groups and pages for `metrics()`. */
export class ReadCounts {
  readonly #metrics: ReadMetrics
  /** By row group, then by leaf: the pages not read so far, as far as their number is known. */
  readonly #unread = new Map<number, Map<number, number>>()

  constructor(metrics: ReadMetrics) {
    this.#metrics = metrics
  }

  planned(plan: GroupPlan): void {
    this.#metrics.bytesPlanned += countPlannedBytes(plan)
  }

  /** Gives its unread pages. */
  readGroup(group: number): Map<number, number> {
    const unread = this.#unread.get(group) ?? new Map<number, number>()
    if (!this.#unread.has(group)) this.#metrics.rowGroups.read++
    this.#unread.set(group, unread)
    return unread
  }

  read(group: number, { leaf, chunk, kind, pages }: ChunkLayout, read: number, prefixes: number): void {
    const unread = this.readGroup(group)
    const before = unread.get(leaf.index) ?? (kind === 'indexed' ? pages.length : chunk.dataPageCount) ?? 0
    unread.set(leaf.index, Math.max(0, before - read))
    this.#metrics.pages.read += read
    this.#metrics.pagePrefixes += prefixes
  }

  /** Whatever has not been read by now was skipped. */
  close(rowGroups: number): void {
    this.#metrics.rowGroups.skipped += rowGroups - this.#unread.size
    for (const unread of this.#unread.values()) this.#metrics.pages.skipped += sum(unread.values(), (pages) => pages)
  }
}
