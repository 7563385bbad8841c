// The index of a hash table, with open addressing. A slot is 0 where it is free. Otherwise it holds an id plus one in
// the bits that number the slots, and the key's hash in the bits above.

import { free } from '../base/free.ts'
import type { Account } from '../base/ledger.ts'
import { CACHED_BYTES, PREFETCH_ROWS, prefetch } from './prefetch.ts'

export const NOT_FOUND = -1
/** Keys are looked up this many at a time, so that they stay in the processor's cache. */
export const BLOCK_ROWS = PREFETCH_ROWS

/** Drawn anew for each thread, so that no file can be made to collide. Ids do not depend on them. */
const SEEDS = /* @__PURE__ */ new Int32Array(5)

/** Workers in Cloudflare may draw no random number while they load. */
export function getSeeds(): Int32Array {
  if (SEEDS[0] === 0) for (let at = 0; at < SEEDS.length; at++) SEEDS[at] = (Math.random() * 2 ** 32) | 1
  return SEEDS
}

/**
 * Gives `slots`, or larger ones, with room for `more` keys beside the `size` that they hold. At most five eighths are
 * ever taken. `hash` gives the hashes of a block of the keys.
 */
export function growSlots(
  slots: Int32Array,
  size: number,
  more: number,
  account: Account,
  hash: (first: number, end: number) => Int32Array,
): Int32Array {
  let count = Math.max(64, slots.length)
  while ((size + more) * 8 > count * 5) count *= count < 1 << 22 ? 4 : 2
  if (count === slots.length) return slots
  account.charge((count - slots.length) * 4)
  free([slots.buffer])
  const larger = new Int32Array(count)
  for (let first = 0; first < size; first += BLOCK_ROWS) {
    const hashes = hash(first, Math.min(size, first + BLOCK_ROWS))
    prefetchSlots(larger, hashes)
    fillSlots(larger, hashes, first)
  }
  return larger
}

export function prefetchSlots(slots: Int32Array, hashes: Int32Array): void {
  if (slots.byteLength > CACHED_BYTES) prefetch(slots, hashes, 1, slots.length - 1)
}

/** Gives the id in each hash's own slot, so that its key can be prefetched; or 0 where that is another hash's. */
export function guessIds(slots: Int32Array, hashes: Int32Array, ids: Int32Array): Int32Array {
  const mask = slots.length - 1
  for (let at = 0; at < hashes.length; at++) {
    const entry = slots[hashes[at] & mask]
    // A branch would go wrong half the time.
    const id = entry & mask & -(Math.clz32((entry ^ hashes[at]) & ~mask) >>> 5)
    ids[at] = id - (-id >>> 31)
  }
  return ids.subarray(0, hashes.length)
}

function fillSlots(slots: Int32Array, hashes: Int32Array, firstId: number): void {
  const mask = slots.length - 1
  for (let at = 0; at < hashes.length; at++) {
    let slot = hashes[at] & mask
    while (slots[slot] !== 0) slot = (slot + 1) & mask
    slots[slot] = (hashes[at] & ~mask) | (firstId + at + 1)
  }
}
