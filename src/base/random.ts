/** Gives a function whose numbers, from 0 up to 1, are the same for the same seed. They are for samples, not secrets. */
export function seededRandom(seed: number): () => number {
  let state = seed | 0
  // A counter, scrambled by the finaliser of MurmurHash3.
  function nextWord(): number {
    state = (state + 0x9e3779b9) | 0
    let word = Math.imul(state ^ (state >>> 16), 0x85ebca6b)
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35)
    return (word ^ (word >>> 16)) >>> 0
  }
  return () => (nextWord() * 2 ** 21 + (nextWord() >>> 11)) / 2 ** 53
}
