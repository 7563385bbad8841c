/** From this many bytes on, the engine's own copy repays its call. */
const LONG_COPY: usize = 128

/** May write up to 16 bytes past the end. Where the two overlap, `to` must lie 16 bytes or more before `from`. */
export function copyLiteral(to: usize, from: usize, length: usize): void {
  if (!ASC_FEATURE_SIMD) {
    for (let i: usize = 0; i < length; i++) store<u8>(to + i, load<u8>(from + i))
  } else {
    v128.store(to, v128.load(from))
    if (length <= 16) return
    if (length >= LONG_COPY) memory.copy(to, from, length)
    else for (let i: usize = 16; i < length; i += 16) v128.store(to + i, v128.load(from + i))
  }
}

/** Repeats the bytes that begin `distance` back, which may overlap their own copy. May write 16 bytes past the end. */
export function copyMatch(to: usize, distance: usize, length: usize): void {
  if (!ASC_FEATURE_SIMD) copyLiteral(to, to - distance, length)
  else if (distance < 16) {
    // The pattern is repeated across the vector, which is stored again wherever a repetition starts.
    const pattern = i8x16.swizzle(v128.load(to - distance), v128.load(16 * distance, PATTERNS))
    const step: usize = load<u8>(distance, STEPS)
    let done: usize = 0
    do {
      v128.store(to + done, pattern)
      done += step
    } while (done < length)
  } else {
    v128.store(to, v128.load(to - distance))
    for (let i: usize = 16; i < length; i += 16) v128.store(to + i, v128.load(to + i - distance))
  }
}

/** By distance: the lanes that repeat so many bytes, and the most whole repetitions that fit a vector, in bytes. */
const PATTERNS = memory.data(256, 16)
const STEPS = memory.data(16)
for (let distance: usize = 1; distance < 16; distance++) {
  for (let lane: usize = 0; lane < 16; lane++) store<u8>(PATTERNS + 16 * distance + lane, lane % distance)
  store<u8>(STEPS + distance, 16 - (16 % distance))
}
