import type { Ledger } from '../../../base/ledger.ts'
import type { ByteRange } from '../../../base/options.ts'
import type { ByteFile, ReadHints } from '../../../io/types.ts'
import type { ColumnRequest } from '../../file-format.ts'
import { damaged } from '../damaged.ts'
import type { Chunk, Decoder, Footer, Leaf, PageRun, Projection, RowGroup } from '../types.ts'
import { ChunkBytes } from './chunk-bytes.ts'
import { type ParquetMetadata, type Region, within } from './metadata.ts'

export interface ParquetInput {
  readonly bytes: ByteFile
  readonly metadata: ParquetMetadata
  readonly decoder: Decoder
  readonly memory: Ledger
  readonly verifyChecksums: boolean
  readonly signal: AbortSignal
  /** `metadata` holds more indexes or row groups than before. */
  onGrowth(): void
}

/** One version of one file, as one attempt at a scan reads it. */
export class ParquetFile {
  readonly input: ParquetInput
  /** What the open fetched. A small file is all in there. */
  tail: Region | undefined
  /** The footer as it was when the scan learnt the schema and the number of rows. */
  readonly #opened: Footer
  readonly #projections = new Map<ColumnRequest, Projection>()

  constructor(input: ParquetInput, tail: Region | undefined) {
    this.input = input
    this.tail = tail
    this.#opened = input.metadata.footer
  }

  /** Those whose metadata has been read. */
  get rowGroups(): RowGroup[] {
    const { footer } = this.input.metadata
    if (footer.numRows === this.#opened.numRows && footer.leaves === this.#opened.leaves) return footer.rowGroups
    throw damaged('its footer disagrees with its own row groups')
  }

  /** Reads the metadata of more row groups, probably up to `row`. */
  async readGroups(row: number): Promise<void> {
    await this.input.metadata.readGroups(this.input.bytes, row)
    this.input.onGrowth()
  }

  project(column: ColumnRequest): Projection {
    const projection = this.#projections.get(column) ?? this.#opened.project(column.path, column.wanted)
    this.#projections.set(column, projection)
    return projection
  }

  listLeaves(columns: ColumnRequest[]): Leaf[] {
    return [...new Set(columns.flatMap((column) => this.project(column).leaves))]
  }

  /** The leaf whose statistics describe the column, or else the items of a list. A struct has none. */
  findSoleLeaf(column: ColumnRequest, ofItems = false): Leaf | undefined {
    const { field, leaves } = this.project(column)
    return leaves.length === 1 && leaves[0].repeated === ofItems && field.type.kind !== 'struct' ? leaves[0] : undefined
  }

  /** Describes some of a chunk's pages to the decoder. */
  describeRun(
    { leaf, chunk }: { leaf: Leaf; chunk: Chunk },
    dictionary: Uint8Array | undefined,
    pages: Uint8Array[],
    encoded = false,
  ): PageRun {
    return { leaf, codec: chunk.codec, verifyChecksums: this.input.verifyChecksums, dictionary, pages, encoded }
  }

  /** Starts from what is at hand already: `held`, and the tail. */
  openChunk({ range }: Chunk, held: Region[] = [], hints?: ReadHints): ChunkBytes {
    const fetch = ({ offset, length }: ByteRange): Promise<Uint8Array> =>
      this.input.bytes.read(offset, length, 'data', hints)
    return new ChunkBytes(range, this.tail ? [...held, this.tail] : held, fetch)
  }

  findHeld(range: ByteRange): Uint8Array | undefined {
    return this.input.metadata.held(range) ?? (this.tail && within(this.tail, range))
  }

  /** A bloom filter or a page index, which then stays with the footer. */
  async readIndex(range: ByteRange): Promise<Uint8Array> {
    const { bytes: file, metadata } = this.input
    const bytes = this.findHeld(range) ?? (await file.read(range.offset, range.length, 'index'))
    if (!metadata.held(range)) metadata.hold(range.offset, bytes)
    return bytes
  }
}
