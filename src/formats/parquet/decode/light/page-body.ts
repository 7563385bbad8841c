import type { Heap, HeapUse, Kernel } from '../../../../base/kernel.ts'
import { type Codec, uncompressed, wrongSize } from '../../../codecs/codec.ts'
import { ByteCursor } from '../../byte-cursor.ts'
import { PageFault } from '../failure.ts'
import type { Page } from '../pages.ts'
import { MARGIN } from '../shortfall.ts'

/** Covers the headers of a stream and of a run, which do not shrink with the share that is read. */
const LEAST_BYTES = 128

/** What decompressing a page takes. */
export interface Tools {
  codec: Codec
  kernel: Kernel
}

/** The page is sound so far, but was cut off before what is needed. */
export class CutShort extends Error {
  /** About how many more of its bytes are needed. */
  readonly bytes: number

  constructor(bytes: number) {
    super('the page is cut short')
    this.bytes = bytes
  }
}

/** A cursor over bytes that lie in one of the kernel's heaps. */
export class Section extends ByteCursor {
  heap: Heap

  constructor(bytes: Uint8Array, heap: Heap) {
    super(bytes)
    this.heap = heap
  }

  takeSection(length: number): Section {
    const bytes = this.take(length)
    return new Section(bytes, this.heap)
  }

  protected override runOut(_end: number): void {
    throw new PageFault('it ends before its values do')
  }
}

/** A cursor over a page, less the levels of version 2. It decompresses about as far as it is read. */
export class PageBody extends Section {
  /** Uncompressed, of the whole page. */
  readonly size: number
  readonly #page: Page
  readonly #codec: Codec
  readonly #takeHeap: (bytes: number) => Heap
  #expected = 0
  #read = 0
  #exhausted: boolean

  constructor(page: Page, { codec, kernel }: Tools, use: HeapUse) {
    const heap = kernel.takeHeap(use)
    super(heap.room.subarray(0, 0), heap)
    this.#page = page
    this.#codec = page.compressed ? codec : uncompressed
    this.#takeHeap = (bytes) => (bytes <= this.heap.room.length ? this.heap : kernel.takeHeap(use, bytes))
    this.#exhausted = page.unverified
    this.size = (this.#codec === uncompressed ? page.bodyBytes : page.uncompressedBytes) - page.levelBytes
  }

  /** Version 2 keeps its levels uncompressed, in front. They get the same place in the heap. */
  copyLevels(start: number, end: number): Section {
    const { body, levelBytes, unverified } = this.#page
    if (unverified || body.length < levelBytes) throw new CutShort(this.shortfall(0))
    this.heap = this.#takeHeap(levelBytes)
    this.heap.room.set(body.subarray(start, end), start)
    this.bytes = this.heap.room.subarray(0, 0)
    return new Section(this.heap.room.subarray(start, end), this.heap)
  }

  /** Says that everything before `from` will be read, and about this share of the rest. */
  expect(from: number, share: number): void {
    this.#expected = Math.ceil(from + MARGIN * share * (this.size - from)) + LEAST_BYTES
  }

  /** About how many more of the page's bytes hold what is expected, and at least what lies before `end`. */
  shortfall(end: number): number {
    const { missing, unverified, bodyBytes, levelBytes, body } = this.#page
    if (unverified) return missing
    const written = this.bytes.length
    const block = this.#codec.blockBytes
    const blocks = Math.ceil((this.#target(end) - written) / block)
    const given = body.length - levelBytes
    // A block that is cut off has told where it ends.
    const known = this.#read > given && block > LEAST_BYTES ? 1 : 0
    const ratio = (bodyBytes - levelBytes - this.#read) / Math.max(1, this.size - written - known * block)
    const estimate = this.#read + Math.ceil(MARGIN * ratio * (blocks - known) * block) + LEAST_BYTES
    return Math.min(missing, Math.max(estimate - given, LEAST_BYTES))
  }

  protected override runOut(end: number): void {
    if (end > this.size) super.runOut(end)
    if (!this.#exhausted) this.#decompress(this.#target(end))
    if (end > this.bytes.length) throw new CutShort(this.shortfall(end))
  }

  /** Doubling, once the estimate has failed, keeps both the work and the round trips few. */
  #target(end: number): number {
    return Math.min(this.size, end <= this.#expected ? this.#expected : 2 * end)
  }

  #decompress(target: number): void {
    const { size } = this
    const { body, levelBytes, missing } = this.#page
    const codec = this.#codec
    const input = body.subarray(levelBytes)
    const wanted = missing === 0 && codec.hasChecksum?.(input) ? size : target
    const heap = this.#takeHeap(levelBytes + wanted + codec.blockBytes)
    const output = heap.room.subarray(levelBytes)
    const { written, read, ended } = codec.decompress(input, heap, output, size, wanted)
    if (missing === 0 && (written < wanted || (wanted === size && !ended))) throw wrongSize()
    this.heap = heap
    this.bytes = output.subarray(0, written)
    this.#read = read
    this.#exhausted = written < wanted
  }
}
