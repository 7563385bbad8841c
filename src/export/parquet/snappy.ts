// Snappy's raw format: a length, then literals and copies of earlier bytes.

import { viewOf } from '../../arrow/storage.ts'
import type { ByteSink } from '../byte-sink.ts'

/** Within a block, every distance fits two bytes. */
const BLOCK_BYTES = 1 << 16
const HASH_BITS = 14
/** The search moves on by one more byte after each 2^5 misses, so bytes that do not compress cost little. */
const MISS_BITS = 5
const LONGEST_COPY = 64
const SHORT_LITERAL = 60

/** For each hash of four bytes, where in the block they were last seen. */
const places = /* @__PURE__ */ new Uint16Array(1 << HASH_BITS)

export function compressSnappy(input: Uint8Array, sink: ByteSink): void {
  sink.varint(input.length)
  sink.reserve(32 + input.length + Math.ceil(input.length / 6))
  for (let start = 0; start < input.length; start += BLOCK_BYTES) {
    compressBlock(viewOf(input.subarray(start, start + BLOCK_BYTES)), sink)
  }
}

function compressBlock(input: DataView, sink: ByteSink): void {
  const end = input.byteLength
  const last = end - 4
  places.fill(0)
  let literalStart = 0
  let misses = 1 << MISS_BITS
  for (let at = 1; at <= last; ) {
    const word = input.getInt32(at, true)
    const hash = Math.imul(word, 0x1e35a7bd) >>> (32 - HASH_BITS)
    const earlier = places[hash]
    places[hash] = at
    if (input.getInt32(earlier, true) !== word) {
      at += misses++ >>> MISS_BITS
      continue
    }
    let length = 4
    while (at + length <= last) {
      const difference = input.getInt32(at + length, true) ^ input.getInt32(earlier + length, true)
      if (difference === 0) length += 4
      else {
        length += (31 - Math.clz32(difference & -difference)) >>> 3
        break
      }
    }
    if (literalStart < at) writeLiteral(input, literalStart, at, sink)
    writeCopy(at - earlier, length, sink)
    literalStart = at += length
    misses = 1 << MISS_BITS
  }
  if (literalStart < end) writeLiteral(input, literalStart, end, sink)
}

function writeLiteral(input: DataView, start: number, end: number, sink: ByteSink): void {
  const stated = end - start - 1
  const isShort = stated < SHORT_LITERAL
  sink.view.setInt32(sink.length, isShort ? stated << 2 : ((SHORT_LITERAL + 1) << 2) | (stated << 8), true)
  sink.length += isShort ? 1 : 3
  sink.copy(input, start, end)
}

function writeCopy(distance: number, length: number, sink: ByteSink): void {
  const { view } = sink
  if (length < 12 && distance < 2048) {
    view.setUint16(sink.length, 1 | ((length - 4) << 2) | ((distance >>> 8) << 5) | (distance << 8), true)
    sink.length += 2
    return
  }
  for (let left = length; left > 0; left -= LONGEST_COPY) {
    view.setInt32(sink.length, 2 | ((Math.min(left, LONGEST_COPY) - 1) << 2) | (distance << 8), true)
    sink.length += 3
  }
}
