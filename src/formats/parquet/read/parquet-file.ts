import type { Ledger } from '../../../base/ledger.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { ByteFile, ReadHints } from '../../../io/types.ts'
import type { ColumnRequest } from '../../file-format.ts'
import type { Decoder, Leaf, PageRun, Projection, RowGroup } from '../types.ts'
import { ChunkBytes } from './chunk-bytes.ts'
import { type ParquetMetadata, type Region, within } from './metadata.ts'
import type { PageCache } from './page-cache.ts'

export interface ParquetInput {
  readonly bytes: ByteFile
  readonly metadata: ParquetMetadata
  readonly decoder: Decoder
  readonly memory: Ledger
  readonly pageCache: PageCache
  readonly verifyChecksums: boolean
  readonly signal: AbortSignal
  /** `metadata` holds more indexes than before. */
  onIndexes(): void
}

/** One version of one file, as one attempt at a scan reads it. */
export class ParquetFile {
  readonly input: ParquetInput
  /** What the open fetched. A small file is all in there. */
  tail: Region | undefined
  readonly #projections = new Map<ColumnRequest, Projection>()

  constructor(input: ParquetInput, tail: Region | undefined) {
    this.input = input
    this.tail = tail
  }

  project(column: ColumnRequest): Projection {
    const projection = this.#projections.get(column) ?? this.input.metadata.footer.project(column.path, column.wanted)
    this.#projections.set(column, projection)
    return projection
  }

  leavesOf(columns: ColumnRequest[]): Leaf[] {
    return [...new Set(columns.flatMap((column) => this.project(column).leaves))]
  }

  /** The leaf whose statistics describe the column, or else the items of a list. A struct has none. */
  soleLeaf(column: ColumnRequest, ofItems = false): Leaf | undefined {
    const { field, leaves } = this.project(column)
    return leaves.length === 1 && leaves[0].repeated === ofItems && field.type.kind !== 'struct' ? leaves[0] : undefined
  }

  /** Describes some of a chunk's pages to the decoder. */
  pageRun(group: RowGroup, leaf: Leaf, dictionary: Uint8Array | undefined, pages: Uint8Array[]): PageRun {
    return { leaf, codec: group.chunk(leaf).codec, verifyChecksums: this.input.verifyChecksums, dictionary, pages }
  }

  /** Starts from what is at hand already: `fetched`, what earlier scans kept, and the tail. */
  chunkBytes(index: number, leaf: Leaf, fetched?: Region, hints?: ReadHints): ChunkBytes {
    const { bytes, metadata, pageCache } = this.input
    const held = [fetched ?? [], pageCache.get(index, leaf)?.regions ?? [], this.tail ?? []].flat()
    const { range } = metadata.footer.rowGroups[index].chunk(leaf)
    return new ChunkBytes(range, held, ({ offset, length }) => bytes.read(offset, length, 'data', hints))
  }

  atHand(range: ByteRange): Uint8Array | undefined {
    return this.input.metadata.held(range) ?? (this.tail && within(this.tail, range))
  }

  /** A bloom filter or a page index, which then stays with the footer. */
  async readIndex(range: ByteRange): Promise<Uint8Array> {
    const { bytes: file, metadata } = this.input
    const bytes = this.atHand(range) ?? (await file.read(range.offset, range.length, 'index'))
    if (!metadata.held(range)) metadata.hold(range.offset, bytes)
    return bytes
  }
}
