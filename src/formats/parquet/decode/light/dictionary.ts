import { wordsOf } from '../../../../arrow/storage.ts'
import type { Column } from '../../../../arrow/types.ts'
import type { Leaf } from '../../types.ts'
import { logicalValues } from '../convert.ts'
import { PageFault } from '../failure.ts'
import type { Page } from '../pages.ts'
import { BATCH, HybridReader } from './bit-packing.ts'
import { Scratch } from './buffers.ts'
import type { Kernel } from './kernel.ts'
import { CutShort, PageBody, type Tools } from './page-body.ts'
import { readPlain } from './plain.ts'
import { checkUtf8 } from './utf8.ts'
import { bufferWidth, VARIABLE, ValueBuffer } from './value-buffer.ts'

interface Entries {
  buffer: ValueBuffer
  /** Once it is asked for. */
  column?: Column
  /** Of fixed width, once all are there. The kernel knows a dictionary by this array. */
  bytes?: Uint8Array
}

const scratch = new Scratch()
const keys = new Int32Array(BATCH)
/** Whole dictionaries by their page's bytes, so that one lasts as long as its chunk is being read. */
const decoded = new WeakMap<Uint8Array, Entries>()

/** A dictionary page, decoded only as far as the keys reach. */
export class Dictionary {
  readonly #page: Page
  readonly #body: PageBody
  readonly #entries: Entries
  readonly #kernel: Kernel | undefined
  /** Entries that were asked for in vain, because the page is cut off. */
  #lacking = 0

  constructor(page: Page, leaf: Leaf, tools: Tools) {
    if (page.encoding !== 'PLAIN' && !page.encoding.endsWith('_DICTIONARY')) {
      throw new PageFault(`its dictionary has the encoding ${page.encoding}`)
    }
    this.#page = page
    this.#kernel = tools.kernel
    this.#body = new PageBody(page, tools, scratch)
    const known = decoded.get(page.bytes)
    const fits = known?.buffer.leaf.valueType.kind === leaf.valueType.kind && known.buffer.width === bufferWidth(leaf)
    this.#entries = fits && page.missing === 0 ? known : { buffer: new ValueBuffer(leaf, bufferWidth(leaf)) }
  }

  get buffer(): ValueBuffer {
    return this.#entries.buffer
  }

  /** The entries, as far as they are loaded. */
  get column(): Column {
    if (this.#entries.column?.length === this.buffer.count) return this.#entries.column
    const { leaf, count: length, bytes, usedBytes, width } = this.buffer
    const column =
      width === VARIABLE
        ? this.buffer.asColumn()
        : { length, values: logicalValues(bytes.slice(0, usedBytes), leaf, { length }) }
    if (this.buffer.leaf.valueType.kind === 'string') checkUtf8(column)
    this.#entries.column = column
    return column
  }

  /** About how many more bytes of the page hold all the entries that were asked for. */
  get shortfall(): number {
    if (this.#lacking === 0) return 0
    this.#body.expect(0, this.#lacking / this.#page.numValues)
    return this.#body.shortfall(this.#body.bytes.length + 1)
  }

  loadAll(): boolean {
    return this.load(this.#page.numValues)
  }

  /** False if the page is cut off before `count` entries. Then only `shortfall` is of further use. */
  load(count: number): boolean {
    const { buffer } = this
    const { numValues, bytes } = this.#page
    if (count > numValues) throw new PageFault(`it has the key ${count - 1}, and its dictionary ${numValues} entries`)
    if (this.#lacking === 0 && count > buffer.count) {
      // Bits cannot be taken up again in the middle of a byte.
      const wanted = buffer.leaf.physicalType === 'BOOLEAN' ? numValues : count
      try {
        this.#body.expect(0, wanted / numValues)
        readPlain(this.#body, 0, wanted - buffer.count, buffer)
        if (wanted === numValues) decoded.set(bytes, this.#entries)
      } catch (error) {
        if (!(error instanceof CutShort)) throw error
        this.#lacking = wanted
      }
    }
    if (this.#lacking > 0) this.#lacking = Math.max(this.#lacking, count)
    return this.#lacking === 0
  }

  /** Passes over `skip` keys of a data page, and appends the entries, of fixed width, that the next `count` name. */
  gather(body: PageBody, skip: number, count: number, out: ValueBuffer): void {
    out.reserve(count)
    if (!this.#gatherInKernel(body, skip, count, out)) this.#gatherInBatches(keyReader(body, skip), count, out)
    out.count += count
  }

  #gatherInKernel(body: PageBody, skip: number, count: number, out: ValueBuffer): boolean {
    const { buffer } = this
    if (!this.#kernel || count < BATCH || buffer.count === 0 || buffer.count < this.#page.numValues) return false
    body.require(1)
    this.#entries.bytes ??= buffer.bytes.subarray(0, buffer.usedBytes)
    const output = out.bytes.subarray(out.usedBytes, out.usedBytes + count * out.width)
    const keys = body.bytes.subarray(body.at + 1)
    return this.#kernel.gather(keys, body.bytes[body.at], skip, this.#entries.bytes, out.width, output)
  }

  #gatherInBatches(reader: HybridReader, count: number, out: ValueBuffer): void {
    const { width } = out
    const target = wordsOf(out.bytes)
    for (let done = 0; done < count; done += BATCH) {
      const length = Math.min(BATCH, count - done)
      const to = out.count + done
      if (!this.load(reader.read(keys, 0, length) + 1)) continue
      const { bytes } = this.buffer
      if (width === 4) gatherWords(wordsOf(bytes), target, to, length)
      else if (width === 8) gatherPairs(wordsOf(bytes), target, 2 * to, length)
      else gatherBytes(bytes, width, out.bytes, width * to, length)
    }
  }
}

/** A data page's keys, after the first `skip`. */
export function keyReader(body: PageBody, skip: number): HybridReader {
  const reader = new HybridReader(body, body.byte())
  reader.skip(skip)
  return reader
}

function gatherWords(entries: Int32Array, out: Int32Array, to: number, count: number): void {
  for (let i = 0; i < count; i++) out[to + i] = entries[keys[i]]
}

/** Not as doubles, whose NaNs an engine may rewrite. */
function gatherPairs(entries: Int32Array, out: Int32Array, to: number, count: number): void {
  for (let i = 0, at = to; i < count; i++, at += 2) {
    const from = keys[i] << 1
    out[at] = entries[from]
    out[at + 1] = entries[from + 1]
  }
}

function gatherBytes(entries: Uint8Array, width: number, out: Uint8Array, to: number, count: number): void {
  for (let i = 0, at = to; i < count; i++) {
    for (let from = keys[i] * width, end = at + width; at < end; ) out[at++] = entries[from++]
  }
}
