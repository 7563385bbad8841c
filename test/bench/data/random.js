/** Seeded draws from the distributions that the benchmark's columns follow. */
export function createRandom(seed) {
  let state = seed
  // Mulberry32
  const word = () => {
    state = (state + 0x6d2b79f5) | 0
    let mixed = Math.imul(state ^ (state >>> 15), state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return (mixed ^ (mixed >>> 14)) >>> 0
  }
  const unit = () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53

  return {
    word,
    unit,
    below: (bound) => Math.floor(unit() * bound),
    /** Gamma with shape 2: the sum of two exponentials. */
    gamma: (scale) => -scale * Math.log((1 - unit()) * (1 - unit())),
    /** By Devroye's rejection method. */
    zipf(exponent) {
      const power = exponent - 1
      const bound = 2 ** power
      for (;;) {
        const rank = Math.floor((1 - unit()) ** (-1 / power))
        const step = (1 + 1 / rank) ** power
        if (Number.isSafeInteger(rank) && (unit() * rank * (step - 1)) / (bound - 1) <= step / bound) return rank
      }
    },
  }
}
