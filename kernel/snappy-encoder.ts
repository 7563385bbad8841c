// Writes the elements of Snappy's raw format: literals, and copies of earlier bytes.

import { copyLiteral } from './copy'
import { read, STAGE } from './memory'

const HASH_BITS: u32 = 14
/** For each hash of four bytes, where in the block they were last seen. It follows a staged block of 64 KiB. */
const PLACES = STAGE + 80 * 1024
/** The search moves on by one more byte after each 2^5 misses, so bytes that do not compress cost little. */
const MISS_BITS: u32 = 5
const LONGEST_COPY: u32 = 64
const SHORT_LITERAL: u32 = 60

export function encodeSnappy(end: u32, output: u32): u32 {
  memory.fill(PLACES, 0, 2 << HASH_BITS)
  let to = output
  let literalStart: u32 = 0
  let misses: u32 = 1 << MISS_BITS
  for (let at: u32 = 1; at + 4 <= end; ) {
    const word = read<u32>(STAGE + at)
    const place = PLACES + 2 * ((word * 0x1e35a7bd) >> (32 - HASH_BITS))
    const earlier: u32 = load<u16>(place)
    store<u16>(place, at)
    if (read<u32>(STAGE + earlier) !== word) {
      at += misses++ >> MISS_BITS
      continue
    }
    const length = measureMatch(earlier, at, end)
    if (literalStart < at) to = writeLiteral(to, literalStart, at - literalStart)
    to = writeCopy(to, at - earlier, length)
    at += length
    literalStart = at
    misses = 1 << MISS_BITS
  }
  return literalStart < end ? writeLiteral(to, literalStart, end - literalStart) : to
}

/** The first four bytes are known to be equal. */
function measureMatch(earlier: u32, at: u32, end: u32): u32 {
  for (let length: u32 = 4; at + length < end; length += 8) {
    const difference = read<u64>(STAGE + at + length) ^ read<u64>(STAGE + earlier + length)
    if (difference !== 0) return min(end - at, length + ((ctz(difference) as u32) >> 3))
  }
  return end - at
}

function writeLiteral(to: u32, start: u32, length: u32): u32 {
  const stated = length - 1
  const isShort = stated < SHORT_LITERAL
  store<u32>(to, isShort ? stated << 2 : ((SHORT_LITERAL + 1) << 2) | (stated << 8), 0, 1)
  const first = to + (isShort ? 1 : 3)
  copyLiteral(first, STAGE + start, length)
  return first + length
}

function writeCopy(to: u32, distance: u32, length: u32): u32 {
  if (length < 12 && distance < 2048) {
    store<u32>(to, 1 | ((length - 4) << 2) | ((distance >> 8) << 5) | (distance << 8), 0, 1)
    return to + 2
  }
  let next = to
  for (let done: u32 = 0; done < length; done += LONGEST_COPY, next += 3) {
    store<u32>(next, 2 | ((min(length - done, LONGEST_COPY) - 1) << 2) | (distance << 8), 0, 1)
  }
  return next
}
