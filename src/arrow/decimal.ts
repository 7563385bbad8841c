import { MAX_DECIMAL_DIGITS } from './limits.ts'

/** The value is `unscaled / 10 ** scale`. */
export interface Decimal {
  unscaled: bigint
  scale: number
}

/** Reads `-12.50`, `.5` or `1e-3` exactly. The scale is the digits after the point, and never negative. */
export function parseDecimal(text: string): Decimal | undefined {
  const match = text.length <= MAX_DECIMAL_DIGITS && /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text)
  if (!match) return undefined
  const [, sign, whole, fraction = '', exponent = '0'] = match
  const unscaled = BigInt(sign + whole + fraction)
  // Past this, a number is too large or too small for every type, so a larger exponent changes no result.
  const most = 2 * MAX_DECIMAL_DIGITS
  const scale = Math.max(-most, Math.min(most, fraction.length - Number(exponent)))
  return scale < 0 ? { unscaled: unscaled * 10n ** BigInt(-scale), scale: 0 } : { unscaled, scale }
}

/** The unscaled value at another scale; undefined if a digit would be lost. */
export function rescale(unscaled: bigint, from: number, to: number): bigint | undefined {
  if (from === to) return unscaled
  const factor = 10n ** BigInt(Math.abs(to - from))
  if (to > from) return unscaled * factor
  return unscaled % factor === 0n ? unscaled / factor : undefined
}
