// Zstandard's bit streams, FSE tables and Huffman codes (RFC 8878, section 4). A place in a stream is an address in bits.
// A function that returns an address gives zero for damage.

import { read } from './memory'

const MAX_CODE_BITS = 11
const MAX_WEIGHTS = 255
/** The count of a symbol whose probability is "less than one". */
const RARE = -1

/** An FSE table is its accuracy, then by state: a symbol, the bits to read, and what to add them to, in 8 + 8 + 16 bits. */
export const TABLE_BYTES = 4 + 4 * 512

export const COUNTS = memory.data(2 * 64, 2)
const WEIGHT_TABLE = memory.data(TABLE_BYTES, 4)
const WEIGHTS = memory.data(MAX_WEIGHTS + 1)
/** By the next `MAX_CODE_BITS` bits: a symbol, and above it the length of its code. */
const CODES = memory.data(2 << MAX_CODE_BITS, 16)

export function bitsAt(at: i32, count: i32): i32 {
  return ((read<u64>(at >> 3) >> (at & 7)) as i32) & ((1 << count) - 1)
}

export function stateOf(table: usize, state: i32): i32 {
  return load<i32>(table + 4 * state, 4)
}

function highBit(value: i32): i32 {
  return 31 - clz(value)
}

/** The bit at which a backward stream begins. */
export function streamTop(start: i32, end: i32): i32 {
  return end <= start || load<u8>(end - 1) === 0 ? 0 : 8 * (end - 1) + highBit(load<u8>(end - 1))
}

/** Returns the end of the description. */
export function readTable(table: usize, start: i32, maxAccuracy: i32, maxSymbol: i32): i32 {
  const accuracy = bitsAt(8 * start, 4) + 5
  if (accuracy > maxAccuracy) return 0
  let symbols = 0
  let at = 8 * start + 4
  for (let left = 1 << accuracy; left > 0; ) {
    const width = highBit(left + 1) + 1
    const shortValues = (1 << width) - 2 - left
    let value = bitsAt(at, width - 1)
    if (value < shortValues) at += width - 1
    else {
      if (bitsAt(at + width - 1, 1) === 1) value += (1 << (width - 1)) - shortValues
      at += width
    }
    store<i16>(COUNTS + 2 * symbols++, value - 1)
    left -= abs(value - 1)
    for (let zeros = value === 1 ? 3 : 0; zeros === 3 && symbols <= maxSymbol; at += 2) {
      zeros = bitsAt(at, 2)
      store<u64>(COUNTS + 2 * symbols, 0, 0, 2)
      symbols += zeros
    }
    if (symbols > maxSymbol + 1) return 0
  }
  buildTable(table, symbols, accuracy)
  return (at + 7) >> 3
}

/** From `COUNTS`, which it uses up. */
export function buildTable(table: usize, symbols: i32, accuracy: i32): void {
  const size = 1 << accuracy
  const step = (size >> 1) + (size >> 3) + 3
  let free = size
  store<i32>(table, accuracy)
  for (let symbol = 0; symbol < symbols; symbol++) {
    if (load<i16>(COUNTS + 2 * symbol) === RARE) store<i32>(table + 4 * --free, symbol, 4)
  }
  for (let symbol = 0, state = 0; symbol < symbols; symbol++) {
    const count: i32 = load<i16>(COUNTS + 2 * symbol)
    for (let i = 0; i < count; i++) {
      store<i32>(table + 4 * state, symbol, 4)
      do state = (state + step) & (size - 1)
      while (state >= free)
    }
    store<i16>(COUNTS + 2 * symbol, abs(count))
  }
  for (let state = 0; state < size; state++) {
    const symbol = stateOf(table, state)
    const rank: i32 = load<i16>(COUNTS + 2 * symbol)
    const bits = accuracy - highBit(rank)
    store<i16>(COUNTS + 2 * symbol, rank + 1)
    store<i32>(table + 4 * state, symbol | (bits << 8) | (((rank << bits) - size) << 16), 4)
  }
}

/** Fills `CODES`, and returns the end of their description. */
export function readCodes(start: i32, limit: i32): i32 {
  const header: i32 = load<u8>(start)
  let count = header - 127
  const end = start + 1 + (count > 0 ? (count + 1) >> 1 : header)
  if (end > limit) return 0
  for (let i = 0; i < count; i++) store<u8>(WEIGHTS + i, bitsAt(8 * (start + 1) + 4 * (i ^ 1), 4))
  if (count <= 0) count = readWeights(start + 1, end)

  let total = 0
  for (let i = 0; i < count; i++) total += (1 << (load<u8>(WEIGHTS + i) as i32)) >> 1
  const longest = highBit(total) + 1
  const rest = (1 << longest) - total
  if (total === 0 || longest > MAX_CODE_BITS || popcnt(rest) !== 1) return 0
  store<u8>(WEIGHTS + count, highBit(rest) + 1)
  for (let weight = 1, at = CODES; weight <= longest; weight++) {
    const length = longest + 1 - weight
    const bytes = 2 << (MAX_CODE_BITS - length)
    for (let symbol = 0; symbol <= count; symbol++) {
      if ((load<u8>(WEIGHTS + symbol) as i32) !== weight) continue
      for (let i = 0; i < bytes; i += 2) store<u16>(at + i, symbol | (length << 8))
      at += bytes
    }
  }
  return end
}

/** Returns their number. */
function readWeights(start: i32, end: i32): i32 {
  const first = readTable(WEIGHT_TABLE, start, 6, MAX_CODE_BITS)
  const accuracy = load<i32>(WEIGHT_TABLE)
  let at = streamTop(first, end) - 2 * accuracy
  if (first === 0 || at < 8 * first) return 0
  let state = bitsAt(at + accuracy, accuracy)
  let other = bitsAt(at, accuracy)
  for (let count = 0; count < MAX_WEIGHTS - 1; count++) {
    const entry = stateOf(WEIGHT_TABLE, state)
    store<u8>(WEIGHTS + count, entry)
    store<u8>(WEIGHTS + count + 1, stateOf(WEIGHT_TABLE, other))
    at -= (entry >> 8) & 255
    if (at < 8 * first) return count + 2
    state = other
    other = (entry >> 16) + bitsAt(at, (entry >> 8) & 255)
  }
  return 0
}

/** Decodes the literals from `to` up to `end`, and tells whether that uses up the stream exactly. */
export function finishStream(top: i32, start: i32, to: usize, end: usize): bool {
  let at = top
  for (let i = to; i < end; i++) {
    const code: i32 = load<u16>(CODES + 2 * bitsAt(at - MAX_CODE_BITS, MAX_CODE_BITS))
    store<u8>(i, code)
    at -= code >> 8
  }
  return at === 8 * start
}

/** Five codes fit one load. */
export function readFive(top: i32, to: usize): i32 {
  const from = top - 5 * MAX_CODE_BITS
  let bits = read<u64>(from >> 3) << (64 - 5 * MAX_CODE_BITS - (from & 7))
  let at = top
  for (let i = 0; i < 5; i++) {
    const code: i32 = load<u16>(2 * ((bits >> (64 - MAX_CODE_BITS)) as usize), CODES)
    store<u8>(to + i, code)
    bits <<= code >> 8
    at -= code >> 8
  }
  return at
}
