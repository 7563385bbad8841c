import { ParquetFetchError } from '../../../base/errors.ts'
import type { ByteRange } from '../../../base/options.ts'
import { randomToken } from '../../../base/token.ts'
import type { CachedFooter } from '../../../cache/types.ts'
import type { OpenedFile } from '../../../io/types.ts'
import { unlessDamaged } from '../damaged.ts'
import { parseFooter } from '../metadata/footer.ts'
import { footerLength } from '../metadata/tail.ts'
import type { Footer } from '../types.ts'

export type Region = CachedFooter['regions'][number]

/** The footer's length and the magic bytes. */
const TRAILER_BYTES = 8
/** Bloom filters can be as large as the data. Past this, indexes are used and then forgotten. */
const MAX_HELD_INDEX_BYTES = 4 << 20

export function within(region: Region, range: ByteRange): Uint8Array | undefined {
  const at = range.offset - region.offset
  return at >= 0 && at + range.length <= region.bytes.length ? region.bytes.subarray(at, at + range.length) : undefined
}

/** The footer of one version of a file, and those of its indexes that have been read. Runs share it. */
export class ParquetMetadata {
  /** Tells its decoded pages from those of other files and versions. */
  readonly id = randomToken()
  readonly footer: Footer
  readonly footerRange: ByteRange
  #end: Region
  readonly #indexes = new Map<number, Region>()
  #indexBytes = 0

  /** The first region reaches from the footer, or before, to the file's end. */
  constructor(size: number, [end, ...indexes]: Region[], sibling?: Footer) {
    const length = footerLength(end.bytes, size)
    this.footerRange = { offset: size - TRAILER_BYTES - length, length }
    const thrift = within(end, this.footerRange)
    if (!thrift) throw new ParquetFetchError('INVALID_FILE', 'its footer is incomplete. Read it again.')
    // A copy, so that the lazy parser does not keep the whole tail alive.
    this.#end = { offset: this.footerRange.offset, bytes: end.bytes.slice(this.footerRange.offset - end.offset) }
    this.footer = parseFooter(this.#end.bytes.subarray(0, length), size, sibling)
    const from = Math.max(end.offset, this.#dataEnd())
    if (from < this.footerRange.offset) this.hold(from, end.bytes.subarray(from - end.offset, -TRAILER_BYTES - length))
    for (const region of indexes) this.hold(region.offset, region.bytes)
  }

  /** The indexes that came with the footer are one region, which is always the first. */
  held(range: ByteRange): Uint8Array | undefined {
    const exact = this.#indexes.get(range.offset)
    const [first] = this.#indexes.values()
    return (exact && within(exact, range)) ?? (first && within(first, range))
  }

  hold(offset: number, bytes: Uint8Array): void {
    const growth = bytes.length - (this.#indexes.get(offset)?.bytes.length ?? 0)
    if (growth <= 0 || this.#indexBytes + growth > MAX_HELD_INDEX_BYTES) return
    this.#indexBytes += growth
    this.#indexes.set(offset, { offset, bytes: bytes.slice() })
  }

  /** The footer and the indexes, never a data page: rows are not for a cache that outlives the page. */
  regions(): Region[] {
    return [this.#end, ...this.#indexes.values()]
  }

  get byteLength(): number {
    return this.#end.bytes.length + this.#indexBytes
  }

  #dataEnd(): number {
    const group = this.footer.rowGroups.at(-1)
    const leaf = this.footer.leaves.at(-1)
    const range = group?.numRows && leaf ? unlessDamaged(() => group.chunk(leaf))?.range : undefined
    return range ? range.offset + range.length : this.footerRange.offset
  }
}

/** Fetches the rest of the footer if the tail was too short for it. */
export async function completeTail({ file, tail }: OpenedFile): Promise<Region> {
  const missing = footerLength(tail, file.size) + TRAILER_BYTES - tail.length
  const offset = file.size - tail.length
  if (missing <= 0) return { offset, bytes: tail }
  const bytes = new Uint8Array(missing + tail.length)
  bytes.set(await file.read(offset - missing, missing, 'footer'))
  bytes.set(tail, missing)
  return { offset: offset - missing, bytes }
}
