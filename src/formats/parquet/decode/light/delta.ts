// The delta encodings. Each reader passes over `skip` values, then appends `count` to `out`.

import { viewOf, wordsOf } from '../../../../arrow/storage.ts'
import { BATCH } from '../../../../base/kernel.ts'
import { PageFault } from '../failure.ts'
import type { PageBody } from './page-body.ts'
import { VARIABLE, type ValueBuffer } from './value-buffer.ts'

const lows = new Int32Array(BATCH)
const highs = new Int32Array(BATCH)

/** Reads DELTA_BINARY_PACKED integers, each as a low and a high word. */
class DeltaReader {
  readonly total: number
  readonly #body: PageBody
  readonly #miniblocks: number
  readonly #miniblockSize: number
  /** The words of the last value, then of the block's least delta. */
  readonly #state = new Int32Array(4)
  #widths: Uint8Array = new Uint8Array(0)
  #nextMiniblock = 0
  #width = 0
  /** Values left in the miniblock. */
  #left = 0
  #bit = 0
  #started = false
  /** DuckDB has written deltas of more than 32 bits for 32-bit integers, but no writer does so for lengths. */
  #maxWidth = 64

  constructor(body: PageBody, least: number, most: number) {
    this.#body = body
    const blockSize = body.varint()
    this.#miniblocks = body.varint()
    this.total = body.varint()
    this.#miniblockSize = blockSize / this.#miniblocks
    const fits =
      this.#miniblockSize > 0 && this.#miniblockSize % 32 === 0 && blockSize % 128 === 0 && blockSize < 2 ** 31
    if (!fits || this.total < least || this.total > most) throw impossibleSizes()
    this.#readZigzag(0)
  }

  /** Writes `count` values of `step` words each; with a `step` of zero, none. */
  read(out: Int32Array, to: number, step: number, count: number): void {
    const state = this.#state
    let at = to
    let left = count
    if (left > 0 && !this.#started) {
      this.#started = true
      out.set(state.subarray(0, step), at)
      at += step
      left--
    }
    while (left > 0) {
      const length = this.#unpackDeltas(left)
      let low = state[0]
      let high = state[1]
      const leastLow = state[2]
      const leastHigh = state[3]
      for (let i = 0; i < length; i++, at += step) {
        // In 16-bit halves, so that the carry needs no number beyond 32 bits.
        const bottom = (low & 0xffff) + (leastLow & 0xffff) + (lows[i] & 0xffff)
        const top = (low >>> 16) + (leastLow >>> 16) + (lows[i] >>> 16) + (bottom >> 16)
        low = (top << 16) | (bottom & 0xffff)
        high = (high + leastHigh + highs[i] + (top >> 16)) | 0
        if (step > 0) out[at] = low
        if (step > 1) out[at + 1] = high
      }
      state[0] = low
      state[1] = high
      left -= length
    }
  }

  /** All values, as lengths. It leaves the cursor after the last miniblock's padding. */
  readAll(): Int32Array {
    const lengths = new Int32Array(this.total)
    this.#maxWidth = 32
    this.read(lengths, 0, 1, this.total)
    this.#body.at += (this.#bit + this.#left * this.#width) / 8
    for (let i = 0; i < lengths.length; i++) if (lengths[i] < 0) throw impossibleSizes()
    return lengths
  }

  #unpackDeltas(most: number): number {
    const body = this.#body
    if (this.#left === 0) this.#startMiniblock()
    const width = this.#width
    const length = Math.min(most, this.#left, BATCH)
    const bits = this.#bit + length * width
    body.require((bits + 7) >> 3)
    unpack(body, this.#bit, Math.min(width, 32), width, lows, length)
    if (width > 32) unpack(body, this.#bit + 32, width - 32, width, highs, length)
    else highs.fill(0, 0, length)
    body.at += bits >> 3
    this.#bit = bits & 7
    this.#left -= length
    return length
  }

  #startMiniblock(): void {
    if (this.#nextMiniblock === this.#widths.length) {
      this.#readZigzag(2)
      this.#widths = this.#body.take(this.#miniblocks)
      this.#nextMiniblock = 0
    }
    this.#width = this.#widths[this.#nextMiniblock++]
    if (this.#width > this.#maxWidth) throw impossibleSizes()
    this.#left = this.#miniblockSize
  }

  /** All 64 bits of it, which a number would round. */
  #readZigzag(to: number): void {
    const start = this.#body.at
    const small = this.#body.varint()
    if (small < 2 ** 31) {
      this.#state[to + 1] = -(small & 1)
      this.#state[to] = (small >> 1) ^ this.#state[to + 1]
      return
    }
    const digits = this.#body.bytes.subarray(start, this.#body.at)
    const zigzag = digits.reduceRight((value, digit) => (value << 7n) | BigInt(digit & 0x7f), 0n)
    if (zigzag >> 64n) throw impossibleSizes()
    const value = (zigzag >> 1n) ^ -(zigzag & 1n)
    this.#state[to] = Number(BigInt.asIntN(32, value))
    this.#state[to + 1] = Number(BigInt.asIntN(32, value >> 32n))
  }
}

/** Unpacks `count` values of `width` bits, 32 at most, that lie `stride` bits apart from the bit `first` after the cursor. */
function unpack(body: PageBody, first: number, width: number, stride: number, out: Int32Array, count: number): void {
  const { view } = body.heap
  const at = body.bytes.byteOffset + body.at
  const mask = width === 32 ? -1 : ~(-1 << width)
  for (let i = 0, bit = first; i < count; i++, bit += stride) {
    const from = at + (bit >> 3)
    out[i] = ((view.getInt32(from, true) >>> (bit & 7)) | ((view.getUint8(from + 4) << 1) << (31 - (bit & 7)))) & mask
  }
}

/** `most` is the number of values that the page's header allows. */
export function readDeltaIntegers(body: PageBody, skip: number, count: number, out: ValueBuffer, most: number): void {
  const reader = new DeltaReader(body, skip + count, most)
  reader.read(lows, 0, 0, skip)
  out.reserve(count)
  reader.read(wordsOf(out.bytes), out.usedBytes / 4, out.width / 4, count)
  out.count += count
}

export function readDeltaLengths(body: PageBody, skip: number, count: number, out: ValueBuffer, most: number): void {
  const lengths = new DeltaReader(body, skip + count, most).readAll()
  const size = sum(lengths, skip, skip + count)
  body.at += sum(lengths, 0, skip)
  body.expect(body.at + size, 0)
  const bytes = body.take(size)
  out.reserve(count, size)
  out.bytes.set(bytes, out.usedBytes)
  for (let i = 0; i < count; i++, out.count++) out.offsets[out.count + 1] = out.offsets[out.count] + lengths[skip + i]
}

/** Each value is the start of the one before, then a suffix of its own. */
export function readDeltaStrings(body: PageBody, skip: number, count: number, out: ValueBuffer, most: number): void {
  const end = skip + count
  const prefixes = new DeltaReader(body, end, most).readAll()
  const suffixes = new DeltaReader(body, prefixes.length, prefixes.length).readAll()
  let longest = 0
  for (let i = 0, length = 0; i < end; i++) {
    if (prefixes[i] > length) throw impossibleSizes()
    length = prefixes[i] + suffixes[i]
    if (out.width !== VARIABLE && length !== out.width) throw impossibleSizes()
    longest = Math.max(longest, length)
  }
  const size = sum(suffixes, 0, end)
  body.expect(body.at + size, 0)
  const bytes = body.take(size)
  out.reserve(count, sum(prefixes, skip, end) + sum(suffixes, skip, end))

  // Values move a word at a time, so the one that is being made has room for a word more.
  const value = viewOf(new Uint8Array(longest + 4))
  const [source, target] = [body.heap.view, viewOf(out.bytes)]
  for (let i = 0, from = bytes.byteOffset, to = out.usedBytes; i < end; i++) {
    const length = prefixes[i] + suffixes[i]
    for (let at = 0; at < suffixes[i]; at += 4) value.setInt32(prefixes[i] + at, source.getInt32(from + at, true), true)
    from += suffixes[i]
    if (i < skip) continue
    copyValue(value, length, target, to)
    to += length
    out.count++
    if (out.width === VARIABLE) out.offsets[out.count] = to
  }
}

function copyValue(value: DataView, length: number, target: DataView, to: number): void {
  let at = 0
  for (; at + 4 <= length; at += 4) target.setInt32(to + at, value.getInt32(at, true), true)
  for (; at < length; at++) target.setUint8(to + at, value.getUint8(at))
}

/** The bytes that a DELTA_BYTE_ARRAY page's values repeat from the ones before. */
export function sharedBytes(body: PageBody, most: number): number {
  if (body.at === body.size) return 0
  const prefixes = new DeltaReader(body, 0, most).readAll()
  return sum(prefixes, 0, prefixes.length)
}

function sum(lengths: Int32Array, start: number, end: number): number {
  let total = 0
  for (let i = start; i < end; i++) total += lengths[i]
  return total
}

function impossibleSizes(): Error {
  return new PageFault('its delta encoding has impossible sizes')
}
