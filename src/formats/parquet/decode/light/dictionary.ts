import type { Column } from '../../../../arrow/types.ts'
import { BATCH, STAGE_BYTES } from '../../../../base/kernel.ts'
import type { Leaf } from '../../types.ts'
import { logicalValues } from '../convert.ts'
import { PageFault } from '../failure.ts'
import type { Page } from '../pages.ts'
import type { HybridReader } from './hybrid.ts'
import { CutShort, PageBody, type Tools } from './page-body.ts'
import { readPlain } from './plain.ts'
import { checkUtf8 } from './utf8.ts'
import { bufferWidth, VARIABLE, ValueBuffer } from './value-buffer.ts'

const MOST_STAGED_BYTES = STAGE_BYTES / BATCH

/** What the jobs of one chunk share of its dictionary. */
interface Entries {
  buffer: ValueBuffer
  /** Once it is asked for. */
  column?: Column
  /** The page without its compression, once a second job looks keys up in it. Most chunks are only one job. */
  plainPage?: Page
}

export interface ChunkTools extends Tools {
  /** Whole dictionaries by their page's bytes, so that one lasts as long as its chunk is being read. */
  dictionaries: WeakMap<Uint8Array, Entries>
}

/** A dictionary page, decoded only as far as the keys reach. */
export class Dictionary {
  readonly #page: Page
  readonly #tools: ChunkTools
  readonly #body: PageBody
  readonly #entries: Entries
  /** The kernel looks keys up in the page's own bytes, so no entry is copied to the buffer. */
  readonly #staysInHeap: boolean
  readonly #isKnown: boolean
  /** Entries that were asked for in vain, because the page is cut off. */
  #lacking = 0

  constructor(page: Page, leaf: Leaf, tools: ChunkTools, keepsKeys: boolean) {
    if (page.encoding !== 'PLAIN' && !page.encoding.endsWith('_DICTIONARY')) {
      throw new PageFault(`its dictionary has the encoding ${page.encoding}`)
    }
    const width = bufferWidth(leaf)
    const known = page.missing === 0 ? tools.dictionaries.get(page.bytes) : undefined
    const fits = known?.buffer.leaf.valueType.kind === leaf.valueType.kind && known.buffer.width === width
    this.#page = page
    this.#tools = tools
    this.#isKnown = fits
    this.#entries = fits ? known : { buffer: new ValueBuffer(leaf, width) }
    this.#staysInHeap = !keepsKeys && width > 0 && width <= MOST_STAGED_BYTES && leaf.physicalType !== 'BOOLEAN'
    this.#body = new PageBody(this.#entries.plainPage ?? page, tools, 'dictionary')
  }

  get buffer(): ValueBuffer {
    return this.#entries.buffer
  }

  /** The entries, as far as they are loaded. */
  get column(): Column {
    const { leaf, count: length, bytes, usedBytes, width } = this.buffer
    if (this.#entries.column?.length === length) return this.#entries.column
    const column =
      width === VARIABLE
        ? this.buffer.asColumn()
        : { length, values: logicalValues(bytes.slice(0, usedBytes), leaf, { length }) }
    if (leaf.valueType.kind === 'string') checkUtf8(column, this.#tools.kernel)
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
    const { numValues } = this.#page
    if (count > numValues) throw new PageFault(`it has the key ${count - 1}, and its dictionary ${numValues} entries`)
    // Bits cannot be taken up again in the middle of a byte.
    const wanted = this.buffer.leaf.physicalType === 'BOOLEAN' ? numValues : count
    try {
      if (this.#lacking === 0) this.#decode(wanted)
    } catch (error) {
      if (!(error instanceof CutShort)) throw error
      this.#lacking = wanted
    }
    if (this.#lacking > 0) this.#lacking = Math.max(this.#lacking, count)
    return this.#lacking === 0
  }

  #decode(count: number): void {
    const { buffer } = this
    const page = this.#page
    const body = this.#body
    body.expect(0, count / page.numValues)
    if (this.#staysInHeap) body.require(count * buffer.width)
    else if (count > buffer.count) readPlain(body, 0, count - buffer.count, buffer)
    if (count < page.numValues) return
    this.#tools.dictionaries.set(page.bytes, this.#entries)
    if (!this.#staysInHeap || !this.#isKnown || !page.compressed) return
    this.#entries.plainPage ??= { ...page, compressed: false, body: body.bytes.slice(), bodyBytes: body.bytes.length }
  }

  /** Appends the entries, of fixed width, that the next `count` keys name. */
  gather(reader: HybridReader, count: number, out: ValueBuffer): void {
    const { width } = out
    out.reserve(count)
    for (let done = 0; done < count; done += BATCH) {
      const keys = reader.read(Math.min(BATCH, count - done))
      const to = (out.count + done) * width
      if (!this.load(reader.highest + 1)) continue
      if (this.#staysInHeap) {
        const { heap, bytes } = this.#body
        heap.batch.set(keys)
        heap.routines.gatherEntries(bytes.byteOffset, width, keys.length)
        out.bytes.set(heap.stage.subarray(0, keys.length * width), to)
      } else gatherBytes(this.buffer.bytes, width, keys, out.bytes, to)
    }
    out.count += count
  }
}

function gatherBytes(entries: Uint8Array, width: number, keys: Int32Array, out: Uint8Array, to: number): void {
  for (let i = 0, at = to; i < keys.length; i++, at += width)
    for (let byte = 0; byte < width; byte++) out[at + byte] = entries[keys[i] * width + byte]
}
