import { newBitmap } from '../../../../arrow/bitmap.ts'
import { concatColumns } from '../../../../arrow/concat.ts'
import { bytesOf, offsetsOf, wordsOf } from '../../../../arrow/storage.ts'
import { takeValues } from '../../../../arrow/take.ts'
import type { Column, DataType, Values } from '../../../../arrow/types.ts'
import { allocate, allocateLoosely } from '../../../../base/free.ts'
import type { Kernel } from '../../../../base/kernel.ts'
import type { Leaf } from '../../types.ts'
import { convertByteDecimals, keepsLayout, logicalValues } from '../convert.ts'
import { PageFault } from '../failure.ts'
import type { Page } from '../pages.ts'
import { Scratch, trimmed } from './buffers.ts'
import { readDeltaIntegers, readDeltaLengths, readDeltaStrings } from './delta.ts'
import type { Dictionary } from './dictionary.ts'
import { HybridReader } from './hybrid.ts'
import type { PageBody } from './page-body.ts'
import { readByteStreamSplit, readKeys, readPlain, readRleBooleans } from './plain.ts'
import { spread } from './spread.ts'
import { checkUtf8 } from './utf8.ts'
import { bufferWidth, VARIABLE, ValueBuffer } from './value-buffer.ts'

const BINARY: DataType = { kind: 'binary' }
/** Keys are expanded to join the plain values after them, if that leaves the column within this many times its pages. */
const MAX_EXPANSION = 2

type ReadValues = (body: PageBody, skip: number, count: number, out: ValueBuffer, most: number) => void

/** The encodings without a dictionary, and the physical types that each may hold. */
const READERS: Record<string, { read: ReadValues; types: RegExp } | undefined> = {
  PLAIN: { read: readPlain, types: /./ },
  RLE: { read: readRleBooleans, types: /BOOLEAN/ },
  DELTA_BINARY_PACKED: { read: readDeltaIntegers, types: /INT32|INT64/ },
  DELTA_LENGTH_BYTE_ARRAY: { read: readDeltaLengths, types: /^BYTE_ARRAY/ },
  DELTA_BYTE_ARRAY: { read: readDeltaStrings, types: /BYTE_ARRAY/ },
  BYTE_STREAM_SPLIT: { read: readByteStreamSplit, types: /INT32|INT64|FLOAT|DOUBLE|FIXED/ },
}

/** For values that are converted afterwards. */
const scratch = new Scratch()

/** What a job expects to give, so that buffers need not grow. */
export interface Capacity {
  slots: number
  /** Of the pages, uncompressed; zero if only part of them is read. */
  bytes: number
  /** The width in which keys are kept. Zero: they are looked up at once. */
  keyBytes: number
}

/** Collects a leaf's values from its pages, and makes their column. */
export class LeafValues {
  readonly #leaf: Leaf
  readonly #capacity: Capacity
  readonly #kernel: Kernel
  /** Where keys are kept, each change of encoding starts a buffer. Otherwise there is one. */
  readonly #buffers: ValueBuffer[] = []
  #dictionary: Dictionary | undefined

  constructor(leaf: Leaf, capacity: Capacity, kernel: Kernel) {
    this.#kernel = kernel
    this.#leaf = leaf
    this.#capacity = capacity
  }

  read(page: Page, body: PageBody, skip: number, count: number): void {
    const { physicalType } = this.#leaf
    const reader = READERS[page.encoding]
    if (!reader?.types.test(physicalType)) throw new PageFault(`${page.encoding} does not hold ${physicalType} values`)
    reader.read(body, skip, count, this.#openBuffer(bufferWidth(this.#leaf)), page.numValues)
  }

  readKeys(dictionary: Dictionary, body: PageBody, skip: number, count: number): void {
    this.#dictionary = dictionary
    const { keyBytes } = this.#capacity
    const keys = new HybridReader(body, body.byte(), skip)
    if (keyBytes === 0) dictionary.gather(keys, count, this.#openBuffer(bufferWidth(this.#leaf)))
    else dictionary.load(readKeys(keys, count, this.#openBuffer(keyBytes)) + 1)
  }

  /** The user sees every category, even where no row has it. */
  listCategories(dictionary: Dictionary): void {
    this.#dictionary = dictionary
    if (dictionary.loadAll() && dictionary.buffer.count > 0) this.#openBuffer(this.#capacity.keyBytes)
  }

  /** The column, without its validity. */
  finish(slots: Column): Column {
    const leaf = this.#leaf
    const { length, validity } = slots
    if (leaf.valueType.kind === 'null') return { length }
    if (leaf.physicalType === 'BYTE_ARRAY' || (this.#dictionary && this.#capacity.keyBytes > 0))
      return this.#finishBytesOrKeys(slots)
    const buffer = this.#openBuffer(bufferWidth(leaf))
    if (validity) spread(buffer, validity, length)
    const { bytes, usedBytes } = buffer
    if (leaf.physicalType === 'BOOLEAN') return { length, values: packBits(wordsOf(bytes), length) }
    const physical = keepsLayout(leaf) ? trimmed(bytes, usedBytes) : bytes.subarray(0, usedBytes)
    return { length, values: logicalValues(physical, leaf, slots) }
  }

  #finishBytesOrKeys(slots: Column): Column {
    const leaf = this.#leaf
    const { length, validity } = slots
    const { buffer, dictionary } = this.#joinBuffers()
    if (validity) spread(buffer, validity, length)
    if (leaf.valueType.kind === 'decimal' && leaf.physicalType === 'BYTE_ARRAY') {
      if (!dictionary) return convertDecimals(buffer.asColumn(), leaf, validity)
      return takeValues(leaf.valueType, convertDecimals(dictionary, leaf, undefined), new Uint32Array(buffer.keys()))
    }
    if (dictionary) return { length, values: buffer.keys(trimmed(buffer.bytes, buffer.usedBytes)), dictionary }
    const values = buffer.bytes.subarray(0, buffer.usedBytes)
    // The room to spare was never written to, but a copy would be smaller to hold.
    const isLoose = 2 * values.length < buffer.bytes.length
    return { length, offsets: trimmed(buffer.offsets, length + 1), values: isLoose ? values.slice() : values }
  }

  /** All values in one buffer: plain, or as keys into `dictionary`. */
  #joinBuffers(): { buffer: ValueBuffer; dictionary: Column | undefined } {
    if (this.#buffers.length === 0) this.#openBuffer(VARIABLE)
    const columns = this.#buffers.map((buffer): Column => {
      if (buffer.width === VARIABLE) {
        if (this.#leaf.valueType.kind === 'string') checkUtf8(buffer.asColumn(), this.#kernel)
        return buffer.asColumn()
      }
      return { length: buffer.count, values: buffer.keys(), dictionary: this.#dictionary?.column }
    })
    const { length, values, dictionary } = concatColumns(BINARY, columns)
    if (columns.length === 1) return { buffer: this.#buffers[0], dictionary }
    const buffer = new ValueBuffer(this.#leaf, (values as Values).BYTES_PER_ELEMENT, bytesOf(values as Values))
    buffer.count = length
    return { buffer, dictionary }
  }

  #openBuffer(width: number): ValueBuffer {
    const leaf = this.#leaf
    const last = this.#buffers.at(-1)
    if (last?.width === width) return last
    // Only the first two are sized ahead, so that pages which take turns cannot multiply the memory.
    const { slots, bytes } = this.#buffers.length < 2 ? this.#capacity : { slots: 0, bytes: 0 }
    const size = width === VARIABLE ? bytes : slots * width
    const isConverted = this.#capacity.keyBytes === 0 && !keepsLayout(leaf)
    const expanded = last && this.#buffers.length === 1 && width === VARIABLE ? this.#expandKeys(last) : undefined
    const extra = expanded ? (expanded.values as Values).length : 0
    const memory = isConverted
      ? scratch.take(size)
      : width === VARIABLE
        ? allocateLoosely(size + extra)
        : allocate(Uint8Array, size)
    const buffer = new ValueBuffer(leaf, width, memory, slots)
    if (expanded) {
      buffer.reserve(expanded.length, extra)
      buffer.bytes.set(expanded.values as Uint8Array)
      buffer.offsets.set(offsetsOf(expanded))
      buffer.count = expanded.length
      this.#buffers.pop()
    }
    this.#buffers.push(buffer)
    return buffer
  }

  /** A writer gives up a dictionary that saves little, and then a plain column is the cheapest to use. */
  #expandKeys(buffer: ValueBuffer): Column | undefined {
    if (this.#dictionary?.shortfall !== 0 || this.#leaf.categorical) return undefined
    const entries = this.#dictionary.column
    const offsets = offsetsOf(entries)
    const keys = new Uint32Array(buffer.keys())
    let size = 0
    for (let i = 0; i < keys.length; i++) size += offsets[keys[i] + 1] - offsets[keys[i]]
    return size <= MAX_EXPANSION * this.#capacity.bytes ? takeValues(BINARY, entries, keys) : undefined
  }
}

function convertDecimals(column: Column, leaf: Leaf, validity: Uint8Array | undefined): Column {
  const { length } = column
  const offsets = offsetsOf(column)
  return {
    length,
    values: convertByteDecimals(column.values as Uint8Array, (row) => offsets[row], { length, validity }, leaf),
  }
}

function packBits(words: Int32Array, length: number): Uint8Array {
  const bits = newBitmap(length)
  for (let i = 0; i < length; i++) bits[i >> 3] |= words[i] << (i & 7)
  return bits
}
