// The loops of the key table. Keys lie end to end: each `width` bytes long or, where that is zero, as their offsets say.
// A block of keys to look up lies 16 bytes or more after those of the table, or else is a run of them that is indexed anew.

import { copyLiteral } from './copy'
import { BATCH, RESULTS, read, STAGE } from './memory'

/** So many places are still in the processor's cache, and their pages in its table, when they are used. */
const PREFETCH_ROWS: u32 = 256
/** Smaller slots stay in the cache. */
const CACHED_SLOTS: u32 = 1 << 16

/** Six random words, so that no file can be made to collide. Ids do not depend on them. */
export const SEEDS: usize = memory.data(24, 16)
/** Read at 16 less a count, this has all bits set in so many bytes. */
const MASKS = memory.data<i64>([-1, -1, 0, 0])

function findStart(offsets: u32, width: u32, key: u32): u32 {
  return width === 0 ? load<u32>(offsets + 4 * key) : width * key
}

/** NH, the hash of UMAC: two blocks of 16 bytes collide only by the luck of the seeds, which `words` include. */
function multiplyPairs(words: v128): u64 {
  const products = i64x2.extmul_low_i32x4_u(words, i64x2.shuffle(words, words, 1, 1))
  return i64x2.extract_lane(products, 0) + i64x2.extract_lane(products, 1)
}

function seedWord(block: u32, masks: usize, at: u32): u64 {
  return ((read<u32>(block + at) & read<u32>(masks + at)) + load<u32>(SEEDS + at)) as u64
}

/** Both builds give the same, since a table may move from one to the other. */
function hashBlock(block: u32, length: u32): u64 {
  const masks = MASKS + 16 - length
  if (ASC_FEATURE_SIMD)
    return inline.always(multiplyPairs(i32x4.add(v128.and(v128.load(block), v128.load(masks)), v128.load(SEEDS))))
  return seedWord(block, masks, 0) * seedWord(block, masks, 8) + seedWord(block, masks, 4) * seedWord(block, masks, 12)
}

function stir(hash: u64): u64 {
  return (hash ^ (hash >> 32)) * (load<u64>(SEEDS, 16) | 1)
}

function hashKey(start: u32, length: u32): u32 {
  let hash: u64 = length
  let at: u32 = 0
  for (; at + 16 < length; at += 16) hash = inline.always(stir(hash + inline.always(hashBlock(start + at, 16))))
  return (inline.always(stir(hash + inline.always(hashBlock(start + at, length - at)))) >> 32) as u32
}

function areEqual(a: u32, b: u32, length: u32): bool {
  let at: u32 = 0
  if (!ASC_FEATURE_SIMD) {
    while (at < length && load<u8>(a + at) === load<u8>(b + at)) at++
    return at === length
  }
  let differs = i32x4.splat(0)
  for (; at + 16 < length; at += 16) differs = v128.or(differs, v128.xor(v128.load(a + at), v128.load(b + at)))
  const last = v128.and(v128.xor(v128.load(a + at), v128.load(b + at)), v128.load(MASKS + 16 - (length - at)))
  return !v128.any_true(v128.or(differs, last))
}

/**
 * Wasm has no prefetch, but loads in so short a loop wait for memory side by side, and the probes then find their slots
 * and texts in the cache.
 */
function prefetch(keys: u32, offsets: u32, width: u32, slots: u32, mask: u32, first: u32, end: u32): void {
  let seen: u32 = 0
  for (let row = first; row < end; row++) seen |= load<u32>(slots + 4 * (load<u32>(4 * row, BATCH) & mask))
  for (let row = first; row < end && width === 0; row++) {
    const hash = load<u32>(4 * row, BATCH)
    const entry = load<u32>(slots + 4 * (hash & mask))
    // A branch would go wrong half the time.
    const id = entry & mask & (0 - ((((entry ^ hash) & ~mask) === 0) as u32))
    seen |=
      load<u8>(keys + load<u32>(offsets + 4 * (id - ((id > 0) as u32)))) | load<u8>(keys + load<u32>(offsets + 4 * id))
  }
  store<u32>(RESULTS, seen)
}

/**
 * Open addressing. A slot is 0 where it is free. Otherwise it holds an id plus one in the bits of `mask`, and the key's
 * hash in the bits above.
 */
export function probeSlots(
  keys: u32,
  offsets: u32,
  width: u32,
  known: u32,
  slots: u32,
  mask: u32,
  block: u32,
  starts: u32,
  count: u32,
  adds: bool,
): u32 {
  if (ASC_FEATURE_SIMD && width > 0 && width <= 16)
    return probeVectors(keys, width, known, slots, mask, block, count, adds)
  for (let row: u32 = 0; row < count; row++) {
    const start = inline.always(findStart(starts, width, row))
    const length = inline.always(findStart(starts, width, row + 1)) - start
    store<u32>(4 * row, inline.always(hashKey(block + start, length)), BATCH)
  }
  let size = known
  for (let row: u32 = 0; row < count; row++) {
    if (row % PREFETCH_ROWS === 0 && mask >= CACHED_SLOTS) {
      prefetch(keys, offsets, width, slots, mask, row, min(count, row + PREFETCH_ROWS))
    }
    const hash = load<u32>(4 * row, BATCH)
    const start = inline.always(findStart(starts, width, row))
    const length = inline.always(findStart(starts, width, row + 1)) - start
    let entry: u32 = 0
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      entry = load<u32>(slots + 4 * slot)
      if (entry === 0) {
        if (!adds) break
        const to = inline.always(findStart(offsets, width, size))
        inline.always(copyLiteral(keys + to, block + start, length))
        entry = (hash & ~mask) | ++size
        if (width === 0) store<u32>(offsets + 4 * size, to + length)
        store<u32>(slots + 4 * slot, entry)
        break
      }
      if (((entry ^ hash) & ~mask) !== 0) continue
      const held = inline.always(findStart(offsets, width, (entry & mask) - 1))
      if (inline.always(findStart(offsets, width, entry & mask)) - held !== length) continue
      if (inline.always(areEqual(keys + held, block + start, length))) break
    }
    store<u32>(4 * row, (entry & mask) - 1, BATCH)
  }
  return size
}

/** The same for keys that one vector holds. They stay in registers, which saves a third of the time. */
function probeVectors(
  keys: u32,
  width: u32,
  known: u32,
  slots: u32,
  mask: u32,
  block: u32,
  count: u32,
  adds: bool,
): u32 {
  const bits = v128.load(MASKS + 16 - width)
  const seeds = v128.load(SEEDS)
  for (let at: u32 = 0, key = block; at < 4 * count; at += 4, key += width) {
    const hash = inline.always(multiplyPairs(i32x4.add(v128.and(v128.load(key), bits), seeds)))
    store<u32>(at, (inline.always(stir(hash + width)) >> 32) as u32, BATCH)
  }
  let size = known
  for (let first: u32 = 0; first < count; first += PREFETCH_ROWS) {
    const end = min(count, first + PREFETCH_ROWS)
    if (mask >= CACHED_SLOTS) prefetch(keys, 0, width, slots, mask, first, end)
    for (let row = first; row < end; row++) {
      const hash = load<u32>(4 * row, BATCH)
      const key = v128.load(block + row * width)
      let entry: u32 = 0
      for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
        entry = load<u32>(slots + 4 * slot)
        if (entry === 0) {
          if (!adds) break
          v128.store(keys + size * width, key)
          entry = (hash & ~mask) | ++size
          store<u32>(slots + 4 * slot, entry)
          break
        }
        if (((entry ^ hash) & ~mask) !== 0) continue
        if (!v128.any_true(v128.and(v128.xor(v128.load(keys + ((entry & mask) - 1) * width), key), bits))) break
      }
      store<u32>(4 * row, (entry & mask) - 1, BATCH)
    }
  }
  return size
}

export function findCells(block: u32, width: u32, count: u32): bool {
  let all: i32 = 0
  for (let word: u32 = 0; word < width; word += 4) {
    const least = load<u32>(2 * word, STAGE)
    const span = load<u32>(2 * word, STAGE + 4)
    const keeps: i32 = word === 0 ? 0 : -1
    all = 0
    for (let at: u32 = 0, from = block + word; at < 4 * count; at += 4, from += width) {
      const before = load<i32>(at, BATCH) & keeps
      const place = load<u32>(from) - least
      // All bits are set if the key is outside. Whether it is follows no pattern in a join.
      const cell = (before * span + place) | (((place < span) as i32) - 1) | (before >> 31)
      store<i32>(at, cell, BATCH)
      all |= cell
    }
  }
  return all >= 0
}

/** A cell holds an id plus one, or 0. */
export function probeCells(keys: u32, width: u32, known: u32, grid: u32, block: u32, count: u32, adds: bool): u32 {
  let size = known
  for (let row: u32 = 0; row < count; row++) {
    const outside = load<i32>(4 * row, BATCH) >> 31
    const cell = grid + 4 * (load<i32>(4 * row, BATCH) & ~outside)
    let entry = load<i32>(cell)
    if (adds && entry === 0) {
      inline.always(copyLiteral(keys + size * width, block + row * width, width))
      entry = ++size
      store<u32>(cell, entry)
    }
    store<i32>(4 * row, (entry - 1) | outside, BATCH)
  }
  return size
}

export function packWords(from: u32, step: u32, lastEntry: i32, to: u32, width: u32, count: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    // A null row's key is arbitrary.
    const place = lastEntry < 0 ? row : min<u32>(load<u32>(4 * row, BATCH), lastEntry)
    store<u32>(to + row * width, load<u32>(from + place * step))
  }
}

export function packNulls(words: u32, bytes: u32, flags: u32, flag: u32, width: u32, count: u32): void {
  for (let row: u32 = 0, at: u32 = 0; row < count; row++, at += width) {
    const present = 0 - (((load<u8>(row >> 3, STAGE) as u32) >> (row & 7)) & 1)
    for (let word = words + at; word < words + at + bytes; word += 4) store<u32>(word, load<u32>(word) & present)
    store<u32>(flags + at, load<u32>(flags + at) | (flag & ~present))
  }
}
