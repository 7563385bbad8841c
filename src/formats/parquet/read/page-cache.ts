// Decoded pages are kept for the next segments of a scan, and where it is a grid's, for the next scans too.

import { columnBytes } from '../../../arrow/size.ts'
import { cloneColumn } from '../../../arrow/slice.ts'
import { freeColumns } from '../../../arrow/transfer.ts'
import { typeName } from '../../../arrow/type-names.ts'
import type { Column } from '../../../arrow/types.ts'
import type { Lru } from '../../../base/lru.ts'
import { quiet } from '../../../base/quiet.ts'
import { type RowRange, RowSelection } from '../../../base/row-selection.ts'
import { sum } from '../../../base/sum.ts'
import { ChunkReader, type ChunkReaderInput } from './chunk-reader.ts'
import { type DecodedRows, gatherRows, type PlacedRows } from './decode-job.ts'
import { type SegmentMode, withNearbyRows } from './group-plan.ts'
import type { ChunkLayout } from './layout.ts'
import type { Region } from './metadata.ts'
import { FEW_ROWS_SHARE, type PageRead, planReads, type ReadMode, WHOLE_PAGES } from './plan-reads.ts'

/** A grid looks at a few places in a chunk; without a bound, scrolling through a huge one would evict all the others. */
const DECODES_PER_CHUNK = 6
const PAGE_ENTRY_BYTES = 96
/** Each span of a page decompresses it from its start. After so many, decoding all of it once is cheaper. */
const MAX_SPANS_PER_PAGE = 3

/** The client's cache, and the start of the keys that one version of a file has in it. */
export interface PageCache {
  readonly entries: Lru<string, unknown>
  readonly prefix: string
  /** Told of each key that is written. */
  onKey(key: string): void
}

interface KeptChunk {
  /** With it, the next walk need not begin at the chunk's start. */
  readonly layout: ChunkLayout
  readonly regions: Region[]
  /** By decode, newest first. */
  readonly decoded: DecodedRows[][]
}

interface PendingRows extends PlacedRows {
  readonly column: Column | Promise<Column>
}

/** Gives rows of one chunk, and has its `ChunkReader` read only those that are not decoded yet. */
export class CachingReader {
  readonly reader: ChunkReader
  readonly #planned: ChunkLayout
  readonly #cache: PageCache | undefined
  readonly #key: string
  /** By a page's offset, the spans that have ended in it. */
  readonly #spans = new Map<number, number>()
  /** Whole pages that are decoded, or being decoded, and not yet released. */
  #shared: PendingRows[] = []
  /** Decoded pages that a caller got as they were, and owns. */
  readonly #handedOver = new WeakSet<PendingRows['column']>()

  constructor(input: Omit<ChunkReaderInput, 'layout' | 'held'>, cache: PageCache | undefined) {
    const { layout, encoded } = input.plan
    const { leaf, chunk, kind } = layout
    this.#planned = layout
    this.#cache = cache
    // Some leaves decode into the type that was asked for.
    this.#key = cache
      ? `${cache.prefix}/${chunk.range.offset}/${leaf.index}/${typeName(leaf.valueType)}/${encoded}`
      : ''
    const kept = this.#getKept()
    const walked = kind === 'walked' && kept?.layout.kind === kind ? kept.layout : layout
    this.reader = new ChunkReader({ ...input, layout: walked, held: kept?.regions ?? [] })
  }

  async read(rows: RowSelection, mode: SegmentMode): Promise<Column> {
    const pending = [...(this.#getKept()?.decoded.flat() ?? []), ...this.#shared].filter((piece) =>
      rows.overlaps(piece),
    )
    const missing = without(rows, pending)
    if (missing.size > 0) {
      const wanted = mode.prefixes && mode.rowsBefore ? withNearbyRows(this.#planned, missing) : missing
      const located = await this.reader.locate(wanted, mode)
      // Another read may have started on some of the pages meanwhile.
      const started = this.#shared.filter((piece) => wanted.overlaps(piece))
      pending.push(
        ...started,
        ...this.#planReads(without(wanted, started), located).flatMap((read) => this.#start(read, rows)),
      )
    }
    const pieces = await Promise.all(pending.map(async (piece) => ({ ...piece, column: await piece.column })))
    const column = gatherRows(this.#planned.leaf.decodedType, pieces, rows)
    const whole = pending.find((_, at) => pieces[at].column === column)
    if (whole) this.#handedOver.add(whole.column)
    // The caller may transfer what it gets, so the cache's own column must not leave.
    return this.#cache && whole ? cloneColumn(column) : column
  }

  /** Forgets the pages that end at or before this row. */
  release(row: number): void {
    const spent = new Set(this.#shared.map(({ column }) => column))
    this.#shared = this.#shared.filter(({ end }) => end > row)
    for (const { column } of this.#shared) spent.delete(column)
    for (const column of this.#cache ? [] : spent) {
      if (!this.#handedOver.has(column)) quiet(Promise.resolve(column).then((decoded) => freeColumns([decoded])))
    }
    this.reader.release(row)
  }

  /** Lets go of all that it can fetch and decode again. */
  trim(): void {
    this.#shared = []
    this.reader.trim()
  }

  #planReads(rows: RowSelection, mode: ReadMode): readonly PageRead[] {
    const { layout } = this.reader
    const { reads } = planReads(layout, rows, mode)
    const spanned = reads.flatMap(({ isSpan, pages }) => (isSpan ? pages[pages.length - 1].offset : []))
    for (const offset of spanned) this.#spans.set(offset, (this.#spans.get(offset) ?? 0) + 1)
    const isWorn =
      mode.decodes !== 'rows' && spanned.some((offset) => Number(this.#spans.get(offset)) > MAX_SPANS_PER_PAGE)
    return isWorn ? planReads(layout, rows, WHOLE_PAGES).reads : reads
  }

  #start(read: PageRead, rows: RowSelection): PendingRows[] {
    const [span] = read.pieces
    const own = read.isSpan && !this.#cache ? rows.intersect(span) : undefined
    const picks = own && own.size < FEW_ROWS_SHARE * (span.end - span.start) ? own.indices(span.start) : undefined
    const column = quiet(this.reader.decode({ ...read, picks }).then((decoded) => this.#keep(read, decoded)))
    const pieces = read.pieces.map((piece) => ({ ...piece, column, isPicked: picks !== undefined }))
    if (!read.isSpan) this.#shared.push(...pieces)
    return pieces
  }

  #getKept(): KeptChunk | undefined {
    return this.#cache?.entries.get(this.#key) as KeptChunk | undefined
  }

  #keep(read: PageRead, column: Column): Column {
    if (!this.#cache) return column
    const before = this.#getKept()
    const decoded = [read.pieces.map((piece) => ({ ...piece, column })), ...(before?.decoded ?? [])].slice(
      0,
      DECODES_PER_CHUNK,
    )
    const own = this.reader.layout
    const layout = before && before.layout.pages.length > own.pages.length ? before.layout : own
    const regions = this.reader.copyNext(read)
    const held = sum(regions, ({ bytes }) => bytes.length) + sum(decoded, ([piece]) => columnBytes(piece.column))
    const kept: KeptChunk = { layout, regions, decoded }
    this.#cache.entries.set(this.#key, kept, held + layout.pages.length * PAGE_ENTRY_BYTES)
    this.#cache.onKey(this.#key)
    return column
  }
}

function without(rows: RowSelection, pieces: RowRange[]): RowSelection {
  return rows.subtract(RowSelection.ofRanges([...pieces].sort((a, b) => a.start - b.start)))
}
