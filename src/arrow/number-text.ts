export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale <= 0) return `${unscaled * 10n ** BigInt(-scale)}`
  const digits = `${unscaled < 0n ? -unscaled : unscaled}`.padStart(scale + 1, '0')
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** The shortest text that reads back as the same float64; -0 keeps its sign. */
export function formatFloat(value: number): string {
  return value === 0 && 1 / value < 0 ? '-0.0' : `${value}`
}

/** Every power of ten that a float64 holds exactly. */
const POWERS_OF_TEN = /* @__PURE__ */ Array.from({ length: 23 }, (_, power) => Number(`1e${power}`))

/** The float64 with the fewest digits that rounds to this float32: 0.1 for 0.10000000149011612. */
export function shortenFloat32(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return value
  const exponent = Math.floor(Math.log10(Math.abs(value)))
  // Rounding a normal float32 to six digits gives any shorter decimal too, with zeros after it. Nine always suffice.
  for (let digits = exponent < -37 ? 1 : 6; digits < 9; digits++) {
    const short = roundToDigits(value, exponent, digits)
    if (Math.fround(short) === value) return short
  }
  return roundToDigits(value, exponent, 9)
}

function roundToDigits(value: number, exponent: number, digits: number): number {
  const places = digits - 1 - exponent
  if (places < 0 || places >= POWERS_OF_TEN.length) return Number(value.toPrecision(digits))
  return (Math.sign(value) * Math.round(Math.abs(value) * POWERS_OF_TEN[places])) / POWERS_OF_TEN[places]
}
