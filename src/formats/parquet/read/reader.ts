import { sum } from '../../../base/sum.ts'
import { randomToken } from '../../../base/token.ts'
import type { FileReader, OpenContext } from '../../file-format.ts'
import { estimateRowBytes } from './estimates.ts'
import type { Region } from './metadata.ts'
import type { PageCache } from './page-cache.ts'
import { ParquetFile, type ParquetInput } from './parquet-file.ts'
import { Planner } from './planner.ts'
import { ReadCounts } from './read-counts.ts'
import { cutSegments } from './segments.ts'

export interface ReaderInput extends Pick<ParquetInput, 'bytes' | 'metadata' | 'decoder' | 'onGrowth'> {
  tail: Region | undefined
  context: OpenContext
  /** The file is a Dataset's, so its decoded pages outlast this reader. */
  pinned: boolean
}

export function parquetReader({
  context: { signal, metrics, memory, options },
  pinned,
  tail,
  ...input
}: ReaderInput): Pick<FileReader, 'rowGroups' | 'typeOf' | 'segments' | 'explain' | 'trim' | 'close'> {
  const { metadata } = input
  const keys = new Set<string>()
  const prefix = `pages/${pinned ? metadata.id : randomToken()}`
  const pageCache: PageCache = { entries: memory.cache, prefix, onKey: (key) => keys.add(key) }
  const file = new ParquetFile({ ...input, signal, memory, verifyChecksums: options.verifyChecksums !== false }, tail)
  const counts = new ReadCounts(metrics)
  return {
    rowGroups: () =>
      metadata.footer.unreadGroups
        ? undefined
        : file.rowGroups.map((group, index) => ({
            ...group.rows,
            bytes: group.bytes,
            statistics(column) {
              const leaf = file.findSoleLeaf(column)
              return leaf && group.numRows > 0 ? group.chunk(leaf).summary : {}
            },
            async completeStatistics(column) {
              const leaf = file.findSoleLeaf(column)
              return leaf
                ? (await import('./dictionary-page.ts')).completeStatistics(file, leaf, group.chunk(leaf))
                : {}
            },
            countAsRead: () => counts.readGroup(index),
            decodedBytes: (column) =>
              sum(group.numRows > 0 ? file.project(column).leaves : [], (leaf) =>
                estimateRowBytes(leaf, group.chunk(leaf), 1),
              ),
            leafBytes(column) {
              const [leaf, other] = file.project(column).leaves
              return leaf && !other && group.numRows > 0 ? group.chunk(leaf).range.length : undefined
            },
          })),
    typeOf: (column) => file.project(column).field.type,
    segments: (request) =>
      cutSegments(
        file,
        new Planner(file, request).plans(true),
        request,
        counts,
        request.keepPages ? pageCache : undefined,
      ),
    explain: async (request, outlook) => (await import('./explain.ts')).explainFile(file, request, outlook),
    trim() {
      file.tail = undefined
    },
    close() {
      counts.close(metadata.footer.rowGroups.length + (metadata.footer.unreadGroups ?? 0))
      if (!pinned) for (const key of keys) memory.cache.delete(key)
    },
  }
}
