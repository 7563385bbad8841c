// Each `keep` narrows the rows in the batch, and counts those that are left. None branches on a row's verdict, which no
// processor predicts.

import { A, C, readKeys } from './lanes'
import { BATCH, HEAP, read, STAGE } from './memory'

/** Writes a row after those that are kept so far, and gives the address after them. */
function keep(at: u32, to: u32, verdict: u32): u32 {
  store<u32>(to, load<u32>(at, BATCH), BATCH)
  return to + 4 * verdict
}

export function keepIntegers(count: u32, base: u32, step: u32, flip: u32): u32 {
  const least = load<u64>(HEAP)
  const span = load<u64>(HEAP, 8)
  const mask = u64.MAX_VALUE >> (64 - 8 * min<u64>(8, step))
  const first = A - base * step
  let to: u32 = 0
  for (let at: u32 = 0; at < 4 * count; at += 4) {
    const above = (read<u64>(first + load<u32>(at, BATCH) * step) - least) & mask
    to = inline.always(keep(at, to, ((above <= span) as u32) ^ flip))
  }
  return to >> 2
}

export function keepFloats(count: u32, base: u32, isDouble: bool, bound: f64, passing: u32): u32 {
  let to: u32 = 0
  for (let at: u32 = 0; at < 4 * count; at += 4) {
    const place = load<u32>(at, BATCH) - base
    const value = isDouble ? load<f64>(8 * place, A) : (load<f32>(4 * place, A) as f64)
    const order = ((value < bound) as u32) + 2 * ((value >= bound) as u32) + ((value > bound) as u32)
    to = inline.always(keep(at, to, (passing >> order) & 1))
  }
  return to >> 2
}

export function keepByBit(count: u32, base: u32, flip: u32): u32 {
  let to: u32 = 0
  for (let at: u32 = 0; at < 4 * count; at += 4) {
    const place = load<u32>(at, BATCH) - base
    to = inline.always(keep(at, to, (((load<u8>(place >> 3, A) as u32) >> (place & 7)) & 1) ^ flip))
  }
  return to >> 2
}

export function keepByKey(count: u32, base: u32, keyBytes: u32, hasNulls: bool, last: u32): u32 {
  const verdicts = HEAP
  readKeys(count, base, keyBytes, hasNulls, last)
  let to: u32 = 0
  let at: u32 = 0
  // Dashboards spend much of their time here, and a turn of the loop costs as much as a row.
  for (; at + 16 <= 4 * count; at += 16) {
    to = inline.always(keep(at, to, load<u8>(verdicts + load<u32>(at, C))))
    to = inline.always(keep(at + 4, to, load<u8>(verdicts + load<u32>(at, C + 4))))
    to = inline.always(keep(at + 8, to, load<u8>(verdicts + load<u32>(at, C + 8))))
    to = inline.always(keep(at + 12, to, load<u8>(verdicts + load<u32>(at, C + 12))))
  }
  for (; at < 4 * count; at += 4) to = inline.always(keep(at, to, load<u8>(verdicts + load<u32>(at, C))))
  return to >> 2
}

export function findNeedle(from: u32, end: u32, length: u32, fold: u8, first: u32, second: u32): u32 {
  for (let at = from; at + length <= end; at++) {
    if (ASC_FEATURE_SIMD) {
      const folds = i8x16.splat(fold)
      const firsts = v128.load8_splat(HEAP + first)
      const seconds = v128.load8_splat(HEAP + second)
      let found = 0
      for (; at < end; at += 16) {
        const hasFirst = i8x16.eq(v128.or(v128.load(at + first, STAGE), folds), firsts)
        found = i8x16.bitmask(v128.and(hasFirst, i8x16.eq(v128.or(v128.load(at + second, STAGE), folds), seconds)))
        if (found !== 0) break
      }
      at += ctz(found)
      if (at + length > end) break
    }
    let same: u32 = 0
    while (same < length && (load<u8>(at + same, STAGE) | fold) === load<u8>(HEAP + same)) same++
    if (same === length) return at
  }
  return end
}
