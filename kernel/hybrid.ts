// Parquet's hybrid of run lengths and bit-packing, and what is done with a batch of its keys or levels.

import { copyLiteral } from './copy'
import { BATCH, read, report, STAGE } from './memory'

/** No page has more values than so many groups of eight hold, so a longer run is never used up. */
const MAX_GROUPS: u32 = 1 << 27
/** A word that is read at a value's first byte holds this many of its bits for sure. */
const WORD_WIDTH: u32 = 25

export function readHybrid(start: u32, end: u32, width: u32, skip: u32, count: u32): i32 {
  let at = start
  let toSkip = skip
  let run = at
  let used: u32 = 0
  for (let done: u32 = 0; done < count; ) {
    run = at
    let head: u32 = 0
    for (let shift: u32 = 0; ; shift += 7) {
      if (at >= end) return at + 1
      const byte: u32 = load<u8>(at++)
      if (shift === 28 && byte > 15) return -1
      head |= (byte & 0x7f) << shift
      if (byte < 0x80) break
    }
    const isPacked = (head & 1) === 1
    const length = isPacked ? 8 * min(head >> 1, MAX_GROUPS) : head >> 1
    const skipped = min(toSkip, length)
    const taken = min(length - skipped, count - done)
    used = skipped + taken
    // Only the bytes in use are required: some writers leave out the padding of the last group.
    const bytes = isPacked ? (used >> 3) * width + (((used & 7) * width + 7) >> 3) : (width + 7) >> 3
    if (bytes > end - at) return at + bytes
    const to = BATCH + 4 * done
    // Only the first run that gives values has any skipped, so a group's unwanted start lands before the batch.
    if (isPacked) unpackGroups(at + (skipped >> 3) * width, width, to - 4 * (skipped & 7), to + 4 * taken)
    else fillWords(to, to + 4 * taken, bytes === 0 ? 0 : read<u32>(at) & (u32.MAX_VALUE >> (32 - 8 * bytes)))
    at += bytes
    toSkip -= skipped
    done += taken
  }
  reportBatch(run, used, count)
  return 0
}

function fillWords(start: u32, end: u32, value: u32): void {
  if (ASC_FEATURE_SIMD) for (let to = start; to < end; to += 16) v128.store(to, i32x4.splat(value))
  else for (let to = start; to < end; to += 4) store<u32>(to, value)
}

/** Unpacks groups of eight values, each of which takes `width` bytes. */
function unpackGroups(input: u32, width: u32, start: u32, end: u32): void {
  const mask = width === 32 ? u32.MAX_VALUE : (1 << width) - 1
  if (ASC_FEATURE_SIMD) {
    if (width <= WORD_WIDTH) {
      const lowBits = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(width))
      const highBits = i32x4.add(lowBits, i32x4.splat(4 * (width & 1)))
      const lowLanes = wordLanes(lowBits)
      const highLanes = wordLanes(highBits)
      const lowFactors = alignFactors(lowBits)
      const highFactors = alignFactors(highBits)
      const masks = i32x4.splat(mask)
      for (let to = start, from = input; to < end; to += 32, from += width) {
        const low = i32x4.mul(i8x16.swizzle(v128.load(from), lowLanes), lowFactors)
        const high = i32x4.mul(i8x16.swizzle(v128.load(from + (width >> 1)), highLanes), highFactors)
        v128.store(to, v128.and(i32x4.shr_u(low, 7), masks))
        v128.store(to, v128.and(i32x4.shr_u(high, 7), masks), 16)
      }
      return
    }
  }
  for (let to = start, bit: u32 = 0; to < end; to += 4, bit += width) {
    const from = input + (bit >> 3)
    const rest = ((load<u8>(from, 4) as u32) << 1) << (31 - (bit & 7))
    store<u32>(to, ((read<u32>(from) >> (bit & 7)) | rest) & mask)
  }
}

/** For each of four places in bits, the lanes of the word that starts in its byte. */
function wordLanes(bits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100))
}

/** Lanes cannot be shifted each by its own count, so each is multiplied until its value starts at bit 7. */
function alignFactors(bits: v128): v128 {
  const factors = i8x16.swizzle(i64x2(0x0102040810204080, 0), v128.and(bits, i32x4.splat(7)))
  return v128.and(factors, i32x4.splat(255))
}

function reportBatch(run: u32, used: u32, count: u32): void {
  const end = BATCH + 4 * count
  let lowest = u32.MAX_VALUE
  let highest: u32 = 0
  let at = BATCH
  if (ASC_FEATURE_SIMD) {
    let lows = v128.load32_splat(BATCH)
    let highs = lows
    for (; at + 16 <= end; at += 16) {
      lows = i32x4.min_u(lows, v128.load(at))
      highs = i32x4.max_u(highs, v128.load(at))
    }
    // The lanes are compared in the spare room before the batch.
    v128.store(BATCH - 32, lows)
    v128.store(BATCH - 16, highs)
    for (let word = BATCH - 32; word < BATCH; word += 4) {
      lowest = min(lowest, load<u32>(word))
      highest = max(highest, load<u32>(word))
    }
  }
  for (; at < end; at += 4) {
    lowest = min(lowest, load<u32>(at))
    highest = max(highest, load<u32>(at))
  }
  report(run, used, lowest, highest)
}

export function gatherEntries(entries: u32, entryBytes: u32, count: u32): void {
  if (entryBytes === 4) {
    for (let i: u32 = 0; i < 4 * count; i += 4) store<u32>(i, load<u32>(entries + 4 * load<u32>(i, BATCH)), STAGE)
  } else {
    for (let i: u32 = 0, to = STAGE; i < 4 * count; i += 4, to += entryBytes)
      inline.always(copyLiteral(to, entries + entryBytes * load<u32>(i, BATCH), entryBytes))
  }
}

export function markNulls(count: u32, valid: u32): u32 {
  fillWords(BATCH + 4 * count, BATCH + 4 * count + 32, valid)
  let nulls: u32 = 0
  for (let i: u32 = 0; i < count; i += 8) {
    let bits: u32 = 0
    if (ASC_FEATURE_SIMD) {
      const levels = i16x8.narrow_i32x4_s(v128.load(4 * i, BATCH), v128.load(4 * i + 16, BATCH))
      bits = i16x8.bitmask(i16x8.lt_s(levels, i16x8.splat(valid as i16)))
    } else {
      for (let bit: u32 = 0; bit < 8; bit++) bits |= ((load<u32>(4 * (i + bit), BATCH) < valid) as u32) << bit
    }
    store<u8>(i >> 3, bits, STAGE)
    nulls += popcnt(bits)
  }
  return nulls
}
