// Loops over columns find a block of each in a lane of the stage, and a table that serves all blocks at `HEAP`.

import { BATCH, read, STAGE } from './memory'

const LANE_BYTES: u32 = 32 * 1024

export const A = STAGE
export const B = STAGE + LANE_BYTES
export const C = STAGE + 2 * LANE_BYTES
export const OUT = STAGE + 3 * LANE_BYTES

/** The place in the lanes of a block's row. They start at the row `base`, and the batch has the rows unless it is -1. */
export function findPlace(at: u32, base: i32): u32 {
  return base < 0 ? at : load<u32>(4 * at, BATCH) - base
}

/** Puts in C, as words, the dictionary keys of the block's rows, which A has. With `hasNulls`, B is a bitmap. */
export function readKeys(count: u32, base: i32, keyBytes: u32, hasNulls: bool, last: u32): void {
  const mask = u32.MAX_VALUE >> (32 - 8 * keyBytes)
  const first = inline.always(findPlace(0, base))
  if (ASC_FEATURE_SIMD && inline.always(findPlace(count - 1, base)) - first === count - 1) {
    for (let at: u32 = 0, from = A + first * keyBytes; at < 4 * count; at += 16, from += 4 * keyBytes) {
      let keys = v128.load(from)
      if (keyBytes === 1) keys = i16x8.extend_low_i8x16_u(keys)
      if (keyBytes < 4) keys = i32x4.extend_low_i16x8_u(keys)
      v128.store(at, i32x4.min_u(keys, i32x4.splat(last)), C)
    }
  } else {
    for (let at: u32 = 0; at < count; at++) {
      store<u32>(4 * at, min(read<u32>(A + inline.always(findPlace(at, base)) * keyBytes) & mask, last), C)
    }
  }
  for (let at: u32 = 0; at < count && hasNulls; at++) {
    const place = inline.always(findPlace(at, base))
    store<u32>(4 * at, select(load<u32>(4 * at, C), last, ((load<u8>(place >> 3, B) as u32) >> (place & 7)) & 1), C)
  }
}
