// Adds a block of rows to the records of their groups, which B names. A record starts with its count of rows, in 64 bits.
// The rows' values lie `step` bytes apart at `from`. With `areRecords`, each of them is itself a record.

import { A, B, C, OUT } from './lanes'
import { BATCH, RESULTS } from './memory'

/** Multiplying by this splits a double into halves whose products are exact (Dekker). */
const SPLITTER: f64 = 134217729

/** Counts a row, and gives the place of its group's sums. */
function countRow(records: u32, stride: u32, row: u32, value: u32, areRecords: bool): u32 {
  const record = records + stride * load<u32>(4 * row, B)
  store<i64>(record, load<i64>(record) + (areRecords ? load<i64>(value) : 1))
  return record + 8
}

/** What `sum` lacks of `a` plus `b`, exactly (Knuth). */
function findError(a: f64, b: f64, sum: f64): f64 {
  const added = sum - a
  return a - (sum - added) + (b - added)
}

/** Wasm has no prefetch, but loads in so short a loop wait for memory side by side. */
export function prefetchRecords(count: u32, records: u32, stride: u32): void {
  let seen: u32 = 0
  for (let at: u32 = 0; at < 4 * count; at += 4) {
    const record = records + stride * load<u32>(at, B)
    seen |= load<u32>(record) | load<u32>(record + stride - 4)
  }
  store<u32>(RESULTS, seen)
}

export function addFloats(count: u32, records: u32, stride: u32, from: u32, step: u32, areRecords: bool): u32 {
  const bytes = areRecords ? stride - 8 : (stride - 8) >> 1
  const shift: u32 = areRecords ? 0 : 1
  let lossy: u32 = 0
  for (let row: u32 = 0, value = from; row < count; row++, value += step) {
    const sums = inline.always(countRow(records, stride, row, value, areRecords))
    const first = areRecords ? value + 8 : value
    for (let at: u32 = 0; at < bytes; at += 8) {
      const pair = sums + ((at << shift) & ~15)
      const addend = load<f64>(first + at)
      const sum = load<f64>(pair) + addend
      const error = inline.always(findError(load<f64>(pair), addend, sum))
      const errors = load<f64>(pair, 8) + error
      const lost = inline.always(findError(load<f64>(pair, 8), error, errors))
      if (lost !== 0) {
        store<u32>(4 * lossy, pair - records, BATCH)
        // NaN follows an overflow or an infinity, and then the whole addend is left out.
        store<f64>(8 * lossy++, Number.isNaN(lost) ? addend : lost, C)
        if (Number.isNaN(lost)) continue
      }
      store<f64>(pair, sum)
      store<f64>(pair, errors, 8)
    }
  }
  return lossy
}

export function addIntegers(
  count: u32,
  records: u32,
  stride: u32,
  from: u32,
  step: u32,
  areRecords: bool,
  bytes: u32,
  isSigned: bool,
): void {
  const signs: i64 = isSigned ? -1 : 0
  for (let row: u32 = 0, value = from; row < count; row++, value += step) {
    const sum = inline.always(countRow(records, stride, row, value, areRecords))
    const first = areRecords ? value + 8 : value
    let limb = bytes > 4 ? load<i64>(first) : (load<i32>(first) as i64) & (signs | 0xffffffff)
    const lowest = load<u64>(sum) + limb
    let carry = (lowest < (limb as u64)) as u64
    store<u64>(sum, lowest)
    for (let at: u32 = 8; at < stride - 8; at += 8) {
      limb = at < bytes ? load<i64>(first + at) : (limb >> 63) & signs
      const before = load<u64>(sum + at)
      const after = before + limb + carry
      carry = (((before & limb) | ((before | limb) & ~after)) as u64) >> 63
      store<u64>(sum + at, after)
    }
  }
}

/** Among equal values the first stays, since −0 equals 0. */
export function keepExtremes(
  count: u32,
  records: u32,
  stride: u32,
  from: u32,
  step: u32,
  areRecords: bool,
  areIntegers: bool,
  isSigned: bool,
  isGreatest: bool,
): void {
  const flip: i64 = (isGreatest ? -1 : 0) ^ (isSigned ? 0 : i64.MIN_VALUE)
  for (let row: u32 = 0, at = from; row < count; row++, at += step) {
    if (areRecords && load<i64>(at) === 0) continue
    const record = records + stride * load<u32>(4 * row, B)
    const value = load<i64>(areRecords ? at + 8 : at)
    const known = load<i64>(record, 8)
    const isBetter = areIntegers
      ? (value ^ flip) < (known ^ flip)
      : inline.always(
          precedes(reinterpret<f64>(isGreatest ? known : value), reinterpret<f64>(isGreatest ? value : known)),
        )
    if (!isBetter && load<i64>(record) !== 0) continue
    store<i64>(record, 1)
    store<i64>(record, value, 8)
  }
}

/** NaN follows every number. */
function precedes(a: f64, b: f64): bool {
  return !(a >= b) && !Number.isNaN(a)
}

/** Stores a product as the rounded one, and what rounding took. */
function storeProduct(to: u32, a: f64, b: f64): void {
  const highA = a * SPLITTER - (a * SPLITTER - a)
  const highB = b * SPLITTER - (b * SPLITTER - b)
  const lowA = a - highA
  const lowB = b - highB
  store<f64>(to, a * b)
  store<f64>(to, highA * highB - a * b + highA * lowB + lowA * highB + lowA * lowB, 8)
}

export function listMoments(count: u32, step: u32, hasX: bool): void {
  for (let at: u32 = 0, to = OUT; at < 8 * count; at += 8, to += step) {
    const y = load<f64>(at, A)
    store<f64>(to, y)
    inline.always(storeProduct(to + 8, y, y))
    if (!hasX) continue
    const x = load<f64>(at, C)
    store<f64>(to, x, 24)
    inline.always(storeProduct(to + 32, x, x))
    inline.always(storeProduct(to + 48, x, y))
  }
}
