import { between, endOf } from '../../../base/byte-range.ts'
import { joinBytes } from '../../../base/bytes.ts'
import type { ByteRange } from '../../../base/options.ts'
import { ignore } from '../../../base/quiet.ts'
import { firstWhere } from '../../../base/search.ts'
import type { Region } from './metadata.ts'

interface Block {
  offset: number
  end: number
  bytes: Promise<Uint8Array>
  arrived: Uint8Array | undefined
  isFetched: boolean
}

/** The parts of one chunk that have been asked for and not dropped. It never asks twice for a byte that it holds. */
export class ChunkBytes {
  readonly #fetch: (range: ByteRange) => Promise<Uint8Array>
  /** In order, and without overlaps. */
  #blocks: Block[] = []
  #furthest = 0

  /** `held` may overlap each other, and reach beyond the chunk. */
  constructor(chunk: ByteRange, held: Region[], fetch: (range: ByteRange) => Promise<Uint8Array>) {
    this.#fetch = fetch
    for (const { offset, bytes } of held) {
      const shared = between(Math.max(offset, chunk.offset), Math.min(offset + bytes.length, endOf(chunk)))
      this.#fill(shared, async (gap) => bytes.subarray(gap.offset - offset, endOf(gap) - offset))
    }
  }

  /** The end of the furthest range that was requested. */
  get furthest(): number {
    return this.#furthest
  }

  request(range: ByteRange): void {
    this.#furthest = Math.max(this.#furthest, endOf(range))
    this.#fill(range, this.#fetch)
  }

  /** How far the bytes from `offset` on have been asked for without a gap. */
  reach(offset: number): number {
    let end = offset
    for (let at = this.#findBlock(offset); this.#blocks[at]?.offset <= end; at++) end = this.#blocks[at].end
    return end
  }

  /** Requests what is missing. The result is a copy only if it spans several requests. */
  async read(range: ByteRange): Promise<Uint8Array> {
    this.request(range)
    const blocks = this.#listBlocks(range)
    if (blocks.length === 1) return cutRegion({ offset: blocks[0].offset, bytes: await blocks[0].bytes }, range).bytes
    const parts = await Promise.all(blocks.map((block) => block.bytes))
    return joinBytes(parts.map((bytes, at) => cutRegion({ offset: blocks[at].offset, bytes }, range).bytes))
  }

  /** What came in the same request as the byte at `offset`, from there on. That byte must have been asked for. */
  async readOn(offset: number): Promise<Uint8Array> {
    const block = this.#blocks[this.#findBlock(offset)]
    return (await block.bytes).subarray(offset - block.offset)
  }

  /** Copies of those bytes of the range that have arrived. */
  copyArrived(range: ByteRange): Region[] {
    return this.#listBlocks(range).flatMap(({ offset, arrived }) => {
      const part = arrived && cutRegion({ offset, bytes: arrived }, range)
      return part ? [{ offset: part.offset, bytes: part.bytes.slice() }] : []
    })
  }

  /** What its own requests have brought. */
  listFetched(): Uint8Array[] {
    return this.#blocks.flatMap(({ arrived, isFetched }) => (arrived && isFetched ? [arrived] : []))
  }

  /** Lets go of the requests that lie wholly within the range. */
  drop(range: ByteRange): void {
    this.#blocks = this.#blocks.filter(({ offset, end }) => offset < range.offset || end > endOf(range))
  }

  #fill(range: ByteRange, load: (gap: ByteRange) => Promise<Uint8Array>): void {
    const blocks = this.#blocks
    for (let offset = range.offset, at = this.#findBlock(offset); offset < endOf(range); offset = blocks[at++].end) {
      const end = Math.min(endOf(range), blocks[at]?.offset ?? Number.POSITIVE_INFINITY)
      if (end <= offset) continue
      const bytes = load(between(offset, end))
      const block: Block = { offset, end, bytes, arrived: undefined, isFetched: load === this.#fetch }
      bytes.then((arrived) => (block.arrived = arrived), ignore)
      blocks.splice(at, 0, block)
    }
  }

  #findBlock(offset: number): number {
    return firstWhere(this.#blocks.length, (index) => this.#blocks[index].end > offset)
  }

  #listBlocks(range: ByteRange): Block[] {
    const end = firstWhere(this.#blocks.length, (index) => this.#blocks[index].offset >= endOf(range))
    return this.#blocks.slice(this.#findBlock(range.offset), end)
  }
}

function cutRegion({ offset, bytes }: Region, range: ByteRange): Region {
  const from = Math.max(offset, range.offset)
  return { offset: from, bytes: bytes.subarray(from - offset, endOf(range) - offset) }
}
