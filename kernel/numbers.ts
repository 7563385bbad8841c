// Loops that give a value in OUT for each row of a block.

import { copyLiteral } from './copy'
import { A, B, C, findPlace, OUT, readKeys } from './lanes'
import { BATCH, HEAP } from './memory'

const WORD: f64 = 4294967296
/** Adding this leaves a whole number below 2^51 in a double's low bits, which is quicker than a conversion. */
const SHIFTER: f64 = 6755399441055744
const NANOS_PER_DAY: i64 = 86_400_000_000_000
const SAFE = f64.MAX_SAFE_INTEGER

function toSmallInteger(value: f64): i64 {
  return reinterpret<i64>(value + SHIFTER) - reinterpret<i64>(SHIFTER)
}

/** By halves, since the JavaScript build has no conversion to 64 bits. */
function toInteger(value: f64): i64 {
  const high = floor(value / WORD) as i32
  return ((high as i64) << 32) | ((value - (high as f64) * WORD) as u32 as i64)
}

export function readWide(count: u32, step: u32, words: u32, isSigned: bool): void {
  if (words === 2 && isSigned) {
    for (let at: u32 = 0, from = A; at < 8 * count; at += 8, from += step) store<f64>(at, load<i64>(from) as f64, OUT)
    return
  }
  for (let row: u32 = 0, first = A; row < count; row++, first += step) {
    let at = first + 4 * words - 4
    let value = isSigned ? (load<i32>(at) as f64) : (load<u32>(at) as f64)
    for (at -= 4; at >= first; at -= 4) value = value * WORD + (load<u32>(at) as f64)
    store<f64>(8 * row, value, OUT)
  }
}

export function writeWide(count: u32, step: u32): void {
  for (let row: u32 = 0, first = OUT; row < count; row++, first += step) {
    const value = load<f64>(8 * row, A)
    const whole = abs(value) < SHIFTER / 3 ? inline.always(toSmallInteger(value)) : toInteger(value)
    store<i64>(first, whole)
    if (step > 8) store<i64>(first, whole >> 63, 8)
    for (let at = first + 16; at < first + step; at += 8) store<i64>(at, whole >> 63)
  }
}

export function divideWide(count: u32, divisor: f64): void {
  for (let at: u32 = 0; at < 8 * count; at += 8) {
    const value = load<i64>(at, A)
    if (abs(value >> 32) < 1 << 20) store<f64>(at, floor((value as f64) / divisor), OUT)
    else {
      // A double cannot hold this value, so it is divided in two steps, each of them exact.
      const upper = (value >> 16) as f64
      const quotient = floor(upper / divisor)
      const rest = (upper - quotient * divisor) * 65536 + ((value & 0xffff) as f64)
      store<f64>(at, quotient * 65536 + floor(rest / divisor), OUT)
    }
  }
}

export function gatherByKey(
  count: u32,
  base: i32,
  keyBytes: u32,
  hasNulls: bool,
  last: u32,
  entries: u32,
  step: u32,
): void {
  readKeys(count, base, keyBytes, hasNulls, last)
  if (step === 4) {
    for (let at: u32 = 0; at < 4 * count; at += 4) store<u32>(at, load<u32>(entries + 4 * load<u32>(at, C)), OUT)
    return
  }
  for (let part: u32 = 0; part < step; part += 8) {
    for (let at: u32 = 0, to = OUT + part; at < 4 * count; at += 4, to += step)
      store<u64>(to, load<u64>(entries + part + step * load<u32>(at, C)))
  }
}

export function takeValues(count: u32, first: u32, step: u32): void {
  for (let at: u32 = 0, to = OUT; at < 4 * count; at += 4, to += step) {
    inline.always(copyLiteral(to, first + load<u32>(at, BATCH) * step, step))
  }
}

export function tallyKeys(count: u32, base: i32, keyBytes: u32, hasNulls: bool, last: u32, first: u32): u32 {
  const counts = HEAP
  let found: u32 = 0
  readKeys(count, base, keyBytes, hasNulls, last)
  for (let at: u32 = 0; at < 4 * count; at += 4) {
    const entry = counts + 4 * load<u32>(at, C)
    const seen = load<u32>(entry)
    store<u32>(entry, seen + 1)
    if (seen === 0) store<u32>(4 * found++, first + inline.always(findPlace(at >> 2, base)), OUT)
  }
  return found
}

export function combine(count: u32, operator: u32): void {
  for (let at: u32 = 0; at < 8 * count; at += 8) {
    const a = load<f64>(at, A)
    const b = load<f64>(at, B)
    store<f64>(at, operator === 0 ? a + b : operator === 1 ? a - b : a * b, OUT)
  }
}

export function findDoubtful(count: u32, least: f64, most: f64): u32 {
  let found: u32 = 0
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(8 * row, A)
    const fits = ((value >= least) as u32) & ((value <= most) as u32)
    const areExact = ((abs(load<f64>(8 * row, B)) <= SAFE) as u32) & ((abs(load<f64>(8 * row, C)) <= SAFE) as u32)
    if (!(fits & areExact)) store<u32>(4 * found++, row, BATCH)
  }
  return found
}

export function widenRange(count: u32, hasNulls: bool): void {
  let least = load<f64>(HEAP)
  let most = load<f64>(HEAP, 8)
  for (let row: u32 = 0; row < count; row++) {
    const value = load<f64>(8 * row, A)
    if ((value >= least && value <= most) || (hasNulls && !(((load<u8>(row >> 3, B) as u32) >> (row & 7)) & 1)))
      continue
    least = min(least, value)
    most = max(most, value)
  }
  store<f64>(HEAP, least)
  store<f64>(HEAP, most, 8)
}

export function numberFrom(count: u32, least: f64, last: u32): void {
  for (let row: u32 = 0; row < count; row++) {
    store<u16>(2 * row, min(inline.always(toSmallInteger(load<f64>(8 * row, A) - least)) as u32, last), OUT)
  }
}

export function normaliseIntervals(count: u32): void {
  for (let at: u32 = 0; at < 16 * count; at += 16) {
    const nanos = load<i64>(at, A + 8)
    const days = nanos / NANOS_PER_DAY + ((nanos % NANOS_PER_DAY) >> 63)
    store<i64>(at, nanos - days * NANOS_PER_DAY, OUT)
    store<i64>(at, days + (load<i32>(at, A) as i64) * 30 + load<i32>(at, A + 4), OUT + 8)
  }
}
