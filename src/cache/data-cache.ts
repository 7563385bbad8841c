import type { ByteRange } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { totalLength } from '../io/merge.ts'
import { PendingRead } from '../io/pending-read.ts'
import type { FileCache, UncachedFile } from '../io/types.ts'
import { bytesOf } from './cover.ts'
import { EXTENT_OVERHEAD, type Extent, type ExtentCache } from './extents.ts'
import type { PersistentData, PersistentFile } from './persistent-data.ts'

export interface DataCacheConfig {
  memory: ExtentCache
  /** Resolves to undefined if its code cannot be loaded. */
  persistent?: Promise<PersistentData | undefined>
  sharesRequests: boolean
}

/** One run's reads of one version of a file: from memory, else from persistent storage, else from the store. */
export class CachedFile implements FileCache {
  readonly ready: Promise<PersistentFile | undefined> | undefined
  readonly #file: UncachedFile
  readonly #memory: ExtentCache
  readonly #sharesRequests: boolean
  /** The bytes that this run may still add. More would push out its first, which a run like it wants first. */
  #allowance: number

  constructor(file: UncachedFile, { memory, persistent, sharesRequests }: DataCacheConfig) {
    this.#file = file
    this.#memory = memory
    this.#sharesRequests = sharesRequests
    this.#allowance = persistent && file.persists ? Number.POSITIVE_INFINITY : memory.maxSize
    this.ready = file.persists ? persistent?.then((data) => data?.open(file)) : undefined
  }

  read(read: PendingRead): boolean {
    const pieces = this.#memory.lookUp(this.#file.key, read)
    const missing = totalLength(pieces.filter(({ item }) => !item))
    this.#allowance -= missing === 0 ? 0 : missing + EXTENT_OVERHEAD
    if (this.#allowance < 0 && missing === read.length) return false
    this.#fill(read, pieces)
    return true
  }

  #fill(read: PendingRead, pieces = this.#memory.lookUp(this.#file.key, read)): void {
    for (const { item: extent, ...piece } of pieces) {
      if (extent === undefined && !this.#sharesRequests) this.#fetchUnshared(read.delegate(piece))
      else if (extent === undefined) this.#fetch(read, piece)
      else if (extent.content instanceof PendingRead) this.#share(read.delegate(piece), extent, extent.content)
      else this.#reuse(read, piece, extent, extent.content)
    }
  }

  findMissing(range: ByteRange): ByteRange[] {
    return this.#memory.lookUp(this.#file.key, range).flatMap(({ item, ...piece }) => (item ? [] : [piece]))
  }

  keep(offset: number, bytes: Uint8Array): void {
    for (const piece of this.findMissing({ offset, length: bytes.length })) {
      const copy = piece.length === bytes.buffer.byteLength ? bytes : bytesOf(piece, bytes, offset).slice()
      this.#memory.fill(this.#add(piece, copy), copy)
      this.ready?.then((persistent) => persistent?.keep(piece.offset, copy))
    }
  }

  expect(gap: ByteRange): PendingRead[] {
    return this.findMissing(gap).map((piece) => {
      const read = new PendingRead(piece.offset, piece.length, 'data', undefined)
      // Whoever wants these bytes meanwhile waits for them.
      const extent = this.#sharesRequests ? this.#add(piece, read) : undefined
      const withdraw = (): void => extent && this.#memory.remove(extent)
      read.result.then((bytes) => {
        withdraw()
        this.keep(piece.offset, bytes)
      }, withdraw)
      return read
    })
  }

  #reuse(read: PendingRead, piece: ByteRange, extent: Extent, bytes: Uint8Array): void {
    if (extent.run !== this.#file.counters) {
      this.#memory.protect(extent, bytes)
      this.ready?.then((persistent) => persistent?.touch(piece))
    }
    this.#handOver(read, piece, extent, bytes)
  }

  #fetch(read: PendingRead, piece: ByteRange): void {
    const fetched = read.part(piece)
    const extent = this.#add(piece, fetched)
    fetched.result.then(
      (bytes) => {
        this.#memory.fill(extent, bytes)
        read.fill(bytes, piece.offset)
      },
      (error) => {
        this.#memory.remove(extent)
        read.fail(error)
      },
    )
    this.#wait(read, extent, fetched)
    if (this.ready === undefined) this.#file.fetch(fetched)
    else this.ready.then((persistent) => (persistent ? persistent.read(fetched) : this.#file.fetch(fetched)))
  }

  /** In a Cloudflare Worker, I/O dies with the request that began it, so another that awaited it could hang forever. */
  #fetchUnshared(read: PendingRead): void {
    this.#file.fetch(read)
    quiet(read.result.then((bytes) => this.keep(read.offset, bytes)))
  }

  #share(read: PendingRead, extent: Extent, fetched: PendingRead): void {
    this.#wait(read, extent, fetched)
    fetched.result.then(
      (bytes) => this.#handOver(read, read, extent, bytes),
      // The other run may have failed for a reason of its own, such as its budget.
      () => read.settled || this.#fill(read),
    )
  }

  /** Only the last of an extent's waiters ends its request. */
  #wait(read: PendingRead, extent: Extent, fetched: PendingRead): void {
    extent.waiters++
    read.result.catch((reason) => --extent.waiters === 0 && fetched.fail(reason))
  }

  #add(range: ByteRange, content: Extent['content']): Extent {
    const extent = { ...range, file: this.#file.key, run: this.#file.counters, content, waiters: 0 }
    this.#memory.add(extent)
    return extent
  }

  #handOver(read: PendingRead, piece: ByteRange, { offset, run }: Extent, bytes: Uint8Array): void {
    this.#file.serve(read, bytes, offset, run === this.#file.counters ? 0 : piece.length)
  }
}
