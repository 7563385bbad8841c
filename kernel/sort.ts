// A radix sort of rows by one 32-bit digit each. It takes the highest bits first, and so can leave alone whatever lies
// outside a window. The digits are at `HEAP`, and `size` bytes apart follow their rows, and spare room for both.

import { HEAP, STAGE } from './memory'

/** A pass sorts by this many bits at most, so that its counts and the places that it writes to stay in the cache. */
const PASS_BITS: u32 = 11
const COUNTS_BYTES: u32 = 4 * ((1 << PASS_BITS) + 1)
/** Each place that a longer run is written to lies in a page of its own, and the processor remembers few pages. */
const CACHED_BYTES: u32 = 4 << 18
const UNCACHED_PASS_BITS: u32 = 6
const INSERTION_BYTES: u32 = 4 * 24

export function sortDigits(size: u32, start: u32, end: u32, from: u32, to: u32): bool {
  const digits = HEAP as u32
  return split(size, digits + 4 * start, digits + 4 * end, digits + 4 * from, digits + 4 * to, STAGE)
}

/** Each pass takes five bits or more, so the counts of all passes that are under way fit the stage. */
function split(size: u32, start: u32, end: u32, from: u32, to: u32, counts: u32): bool {
  let least = load<i32>(start)
  let most = least
  for (let at = start + 4; at < end; at += 4) {
    least = min(least, load<i32>(at))
    most = max(most, load<i32>(at))
  }
  if (least === most) return false
  if (end - start <= INSERTION_BYTES) {
    insert(size, start, end)
    return true
  }
  const bits = min(end - start > CACHED_BYTES ? UNCACHED_PASS_BITS : PASS_BITS, 30 - clz(end - start))
  const shift = max<i32>(0, 32 - clz(most - least) - bits)
  const countsEnd = counts + 4 * (((most - least) >>> shift) + 1)
  scatter(size, start, end, least, shift, counts, countsEnd)
  let first = start
  for (let count = counts; count < countsEnd && first < to && shift > 0; count += 4) {
    const last = load<u32>(count)
    if (last - first > INSERTION_BYTES && last > from) split(size, first, last, from, to, counts + COUNTS_BYTES)
    else if (last > from) inline.always(insert(size, first, last))
    first = last
  }
  return true
}

/** Moves the rows to their buckets, and leaves in `counts` where each ends. */
function scatter(size: u32, start: u32, end: u32, least: i32, shift: u32, counts: u32, countsEnd: u32): void {
  memory.fill(counts, 0, countsEnd - counts)
  for (let at = start; at < end; at += 4) {
    const count = counts + 4 * ((load<i32>(at) - least) >>> shift)
    store<u32>(count, load<u32>(count) + 4)
  }
  for (let count = counts, place = start; count < countsEnd; count += 4) {
    const bytes = load<u32>(count)
    store<u32>(count, place)
    place += bytes
  }
  for (let at = start; at < end; at += 4) {
    const digit = load<i32>(at)
    const count = counts + 4 * ((digit - least) >>> shift)
    const place = load<u32>(count)
    store<u32>(count, place + 4)
    store<i32>(place + 2 * size, digit)
    store<u32>(place + 3 * size, load<u32>(at + size))
  }
  memory.copy(start, start + 2 * size, end - start)
  memory.copy(start + size, start + 3 * size, end - start)
}

function insert(size: u32, start: u32, end: u32): void {
  for (let next = start + 4; next < end; next += 4) {
    const digit = load<i32>(next)
    const row = load<u32>(next + size)
    let at = next
    for (; at > start && load<i32>(at - 4) > digit; at -= 4) {
      store<i32>(at, load<i32>(at - 4))
      store<u32>(at + size, load<u32>(at + size - 4))
    }
    store<i32>(at, digit)
    store<u32>(at + size, row)
  }
}
