/** A larger array does not stay in the processor's cache. */
export const CACHED_BYTES = 1 << 20
/** So many places are still in the cache, and their pages in its table, when they are used. */
export const PREFETCH_ROWS = 512

/** Written only so that the loads are not optimised away. */
const sink = new Int32Array(1)

/**
 * Loads the word at `(place & mask) * step` for each place. JavaScript has no prefetch, but loads in so short a loop
 * wait for memory side by side, and the real work then finds them in the cache.
 */
export function prefetch(words: Int32Array, places: Int32Array | Uint32Array, step: number, mask = -1): void {
  let seen = 0
  for (let at = 0; at < places.length; at++) seen |= words[(places[at] & mask) * step]
  sink[0] = seen
}
