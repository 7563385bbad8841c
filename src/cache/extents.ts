import type { Evictable, Ledger } from '../base/ledger.ts'
import { Lru } from '../base/lru.ts'
import type { ByteRange } from '../base/options.ts'
import { firstWhere } from '../base/search.ts'
import type { PendingRead } from '../io/pending-read.ts'
import { cover, type Piece } from './cover.ts'
import { PROTECTED_SHARE } from './limits.ts'

/** The objects around an extent's bytes. */
export const EXTENT_OVERHEAD = 512

/** A range of one version of a file, in memory or on its way there. */
export interface Extent extends ByteRange {
  /** The key of the file and its version. */
  file: string
  /** Stands for the run that asked for it. */
  run: object
  content: Uint8Array | PendingRead
  /** The reads that wait for it to arrive. */
  waiters: number
}

/**
 * File bytes in memory, as a segmented LRU. An extent is on probation until a second run uses it, and those on
 * probation leave first, so one large scan does not push out what is in steady use.
 */
export class ExtentCache implements Evictable {
  readonly maxSize: number
  readonly #ledger: Ledger
  /** Each file's extents are in order, and do not overlap. */
  readonly #files = new Map<string, Extent[]>()
  readonly #probation: Lru<Extent, undefined>
  readonly #protected: Lru<Extent, undefined>

  constructor(maxSize: number, ledger: Ledger) {
    this.maxSize = maxSize
    this.#ledger = ledger
    ledger.addCache(this, 0)
    this.#probation = new Lru(maxSize, (extent) => this.remove(extent))
    this.#protected = new Lru(maxSize * PROTECTED_SHARE, (extent, _, size) => this.#probation.set(extent, _, size))
  }

  get bytes(): number {
    return this.#probation.bytes + this.#protected.bytes
  }

  shrinkTo(bytes: number): void {
    this.#protected.shrinkTo(bytes)
    this.#probation.shrinkTo(bytes - this.#protected.bytes)
  }

  lookUp(file: string, range: ByteRange): Piece<Extent>[] {
    return cover(this.#files.get(file) ?? [], range)
  }

  /** For a range that `lookUp` has just shown to be missing. */
  add(extent: Extent): void {
    const extents = this.#files.get(extent.file) ?? []
    this.#files.set(extent.file, extents)
    extents.splice(placeOf(extent, extents), 0, extent)
  }

  /** The bytes of an extent that was added have arrived. */
  fill(extent: Extent, bytes: Uint8Array): void {
    const extents = this.#files.get(extent.file) ?? []
    extent.content = bytes
    // The cache was cleared in the meantime.
    if (extents[placeOf(extent, extents)] !== extent) return
    if (!this.#probation.set(extent, undefined, sizeOf(bytes))) this.remove(extent)
    this.shrinkTo(this.maxSize)
    this.#ledger.evict()
  }

  /** Another run has used an extent that is in memory. */
  protect(extent: Extent, bytes: Uint8Array): void {
    const size = sizeOf(bytes)
    this.#probation.delete(extent)
    if (!this.#protected.set(extent, undefined, size)) this.#probation.set(extent, undefined, size)
  }

  remove(extent: Extent): void {
    const extents = this.#files.get(extent.file) ?? []
    const place = placeOf(extent, extents)
    if (extents[place] === extent) extents.splice(place, 1)
    if (extents.length === 0) this.#files.delete(extent.file)
  }

  clear(): void {
    for (const held of [this.#files, this.#probation, this.#protected]) held.clear()
  }
}

function placeOf({ offset }: Extent, extents: Extent[]): number {
  return firstWhere(extents.length, (at) => extents[at].offset >= offset)
}

/** A view keeps its whole buffer alive. */
function sizeOf(bytes: Uint8Array): number {
  return bytes.buffer.byteLength + EXTENT_OVERHEAD
}
