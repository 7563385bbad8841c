import { nullColumn } from '../../../arrow/build.ts'
import { concatColumns } from '../../../arrow/concat.ts'
import type { Column } from '../../../arrow/types.ts'
import type { RowRange, RowSelection } from '../../../base/row-selection.ts'
import type { ColumnRequest, Fetcher, Segment } from '../../file-format.ts'
import type { Leaf } from '../types.ts'
import { gatherRows } from './decode-job.ts'
import { type ChunkPlan, chooseMode, countPlannedBytes, type GroupPlan, type Piece } from './group-plan.ts'
import { CachingReader, type PageCache } from './page-cache.ts'
import type { ParquetFile } from './parquet-file.ts'
import { countBytes } from './plan-reads.ts'
import type { ReadCounts } from './read-counts.ts'
import { fetchWholeChunk, type WholeChunk } from './whole-chunk.ts'

/** Makes the segments of one row group, which share the readers of its chunks. */
export class GroupReader {
  readonly plan: GroupPlan
  readonly #file: ParquetFile
  readonly #cache: PageCache | undefined
  readonly #counts: ReadCounts
  readonly #readers = new Map<Leaf, CachingReader>()
  /** The chunks that were read whole, which need no reader. */
  readonly #wholeChunks = new Map<Leaf, Promise<Column>>()
  #released = 0
  #releasePrefetched: (() => void) | undefined

  constructor(file: ParquetFile, plan: GroupPlan, cache: PageCache | undefined, counts: ReadCounts) {
    this.plan = plan
    this.#file = file
    this.#cache = cache
    this.#counts = counts
    counts.planned(plan)
  }

  /** Has the decoder load its code while the pages arrive, and tells it of the work of so many row groups like this. */
  announce(groups: number): void {
    const { decoder, signal } = this.#file.input
    for (const { layout, ranges, prefixes } of this.plan.chunks.values()) {
      const { codec, range, uncompressedBytes } = layout.chunk
      const share = prefixes ? 0 : (groups * countBytes(ranges)) / range.length
      const pages = { bytes: share * uncompressedBytes, rows: share * this.plan.group.numRows, signal }
      decoder.prepare({ codec, pages })
    }
  }

  segment(piece: Piece, memory: number): Segment {
    const { start, end, fullyMatched } = piece
    return {
      start,
      end,
      fullyMatched,
      lateMaterialization: this.plan.late,
      memory,
      read: (column, rows) => this.#read(column, rows, piece),
      findFetcher: (column) => this.#findFetcher(column, piece),
      release: () => this.#release(end),
      trim: () => {
        for (const reader of this.#readers.values()) reader.trim()
      },
    }
  }

  /** Asks for all of the plan's bytes. If no segment has started, they are charged to the budget until one does. */
  prefetch(): void {
    const { memory, signal } = this.#file.input
    if (signal.aborted || this.#released >= this.plan.rows.end) return
    if (this.#readers.size === 0) {
      const release = memory.reserve(countPlannedBytes(this.plan))
      signal.addEventListener('abort', release)
      this.#releasePrefetched = () => {
        this.#releasePrefetched = undefined
        signal.removeEventListener('abort', release)
        release()
      }
    }
    for (const leaf of this.plan.chunks.keys()) this.#getReader(leaf).reader.prefetch()
  }

  async #read(column: ColumnRequest, rows: RowSelection, piece: Piece): Promise<Column> {
    this.#releasePrefetched?.()
    const { field, leaves, assemble } = this.#file.project(column)
    // A struct without fields has no leaf to read.
    if (leaves.length === 0) return nullColumn(field.type, rows.size)
    if (leaves.length === 1) return assemble([await this.#readLeaf(leaves[0], rows, piece)])
    return assemble(await Promise.all(leaves.map((leaf) => this.#readLeaf(leaf, rows, piece))))
  }

  #readLeaf(leaf: Leaf, rows: RowSelection, piece: Piece): Promise<Column> {
    const plan = this.plan.chunks.get(leaf) as ChunkPlan
    const known = this.#wholeChunks.get(leaf)
    if (known)
      return known.then((column) => gatherRows(leaf.decodedType, [{ ...plan.layout.rows, at: 0, column }], rows))
    if (!this.#readsWhole(plan, rows)) return this.#getReader(leaf).read(rows, chooseMode(this.plan, plan, piece, rows))
    const decoding = this.#decodeWhole(plan)
    this.#wholeChunks.set(leaf, decoding)
    return decoding
  }

  #readsWhole({ layout, expands }: ChunkPlan, rows: RowSelection): boolean {
    return rows.size === this.plan.group.numRows && !expands && !this.#cache && !this.#readers.has(layout.leaf)
  }

  async #fetchWhole(plan: ChunkPlan): Promise<WholeChunk> {
    const whole = await fetchWholeChunk(this.#file, this.plan, plan)
    this.#counts.read(this.plan.index, plan.layout, whole.run.pages.length, 0)
    return whole
  }

  async #decodeWhole(plan: ChunkPlan): Promise<Column> {
    const { decoder, signal } = this.#file.input
    const { run, release } = await this.#fetchWhole(plan)
    const columns = await decoder.decode(run, this.plan.group.numRows, signal)
    release()
    return concatColumns(run.leaf.decodedType, columns)
  }

  #findFetcher(column: ColumnRequest, piece: Piece): Fetcher | undefined {
    const { leaves, assembly } = this.#file.project(column)
    const plan = leaves.length === 1 && !leaves[0].repeated ? this.plan.chunks.get(leaves[0]) : undefined
    if (!plan || plan.prefixes || plan.expands || piece.isHead || this.#cache) return undefined
    return async (rows) => {
      this.#releasePrefetched?.()
      if (this.#readsWhole(plan, rows)) return [{ assembly, ...(await this.#fetchWhole(plan)) }]
      const { reader } = this.#getReader(leaves[0])
      return [{ assembly, ...(await reader.fetchPages(rows, chooseMode(this.plan, plan, piece, rows))) }]
    }
  }

  #release(row: number): void {
    this.#releasePrefetched?.()
    this.#released = row
    const isDone = row >= this.plan.rows.end
    for (const reader of this.#readers.values()) {
      const freeBytes = isDone ? reader.reader.giveUpBytes() : undefined
      reader.release(row)
      freeBytes?.()
    }
    // Each reader holds its dictionary.
    if (isDone) this.#readers.clear()
    this.#wholeChunks.clear()
  }

  #getReader(leaf: Leaf): CachingReader {
    const group = this.plan
    const plan = group.chunks.get(leaf) as ChunkPlan
    const isWanted = (rows: RowRange): boolean =>
      rows.end > this.#released && (group.rows.overlaps(rows) || (group.readsNearby && rows.end > group.rows.end))
    const onPages = (read: number, prefixes: number): void =>
      this.#counts.read(group.index, plan.layout, read, prefixes)
    const reader =
      this.#readers.get(leaf) ?? new CachingReader({ file: this.#file, group, plan, isWanted, onPages }, this.#cache)
    this.#readers.set(leaf, reader)
    return reader
  }
}
