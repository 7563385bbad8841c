import type { ByteRange } from '../../../base/options.ts'
import { sum } from '../../../base/sum.ts'
import { randomToken } from '../../../base/token.ts'
import type { CachedFooter } from '../../../cache/types.ts'
import type { ByteFile } from '../../../io/types.ts'
import { unlessDamaged } from '../damaged.ts'
import type { Footer } from '../types.ts'
import type { FooterParts } from './footer-parts.ts'

export type Region = CachedFooter['regions'][number]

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
  readonly footerRange: ByteRange
  #parts: FooterParts
  readonly #indexes = new Map<number, Region>()
  #indexBytes = 0

  /** Of `tail` it keeps what lies between the data and the footer. */
  constructor(footerRange: ByteRange, parts: FooterParts, tail: Region, indexes: Region[]) {
    this.footerRange = footerRange
    this.#parts = parts
    const from = Math.max(tail.offset, this.#findDataEnd())
    if (from < footerRange.offset)
      this.hold(from, tail.bytes.subarray(from - tail.offset, footerRange.offset - tail.offset))
    for (const region of indexes) this.hold(region.offset, region.bytes)
  }

  get footer(): Footer {
    return this.#parts.footer
  }

  /** Reads the metadata of more row groups: of one at least, and probably of those up to `row`. */
  async readGroups(file: ByteFile, row: number): Promise<void> {
    const { footer, regions } = this.#parts
    if (!footer.unreadGroups) return
    const { readFooterStart } = await import('./partial-footer.ts')
    const parts = await readFooterStart(file, this.footerRange, regions, footer, row)
    // Another run may have read further meanwhile.
    if ((parts.footer.unreadGroups ?? 0) < (this.footer.unreadGroups ?? 0)) this.#parts = parts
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
    return [...this.#parts.regions, ...this.#indexes.values()]
  }

  get byteLength(): number {
    return sum(this.#parts.regions, ({ bytes }) => bytes.length) + this.#indexBytes
  }

  #findDataEnd(): number {
    const group = this.footer.rowGroups.at(-1)
    const leaf = this.footer.leaves.at(-1)
    const range = group?.numRows && leaf ? unlessDamaged(() => group.chunk(leaf))?.range : undefined
    return range ? range.offset + range.length : this.footerRange.offset
  }
}
