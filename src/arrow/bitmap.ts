import type { Column } from './types.ts'

export function getBit(bits: Uint8Array, i: number): boolean {
  return (bits[i >>> 3] & (1 << (i & 7))) !== 0
}

export function setBit(bits: Uint8Array, i: number): void {
  bits[i >>> 3] |= 1 << (i & 7)
}

/** Goes by the bitmap alone, which a column of the null type need not have. */
export function isValid(column: Column, i: number): boolean {
  return column.validity === undefined || getBit(column.validity, i)
}

export function bitmapBytes(length: number): number {
  return (length + 7) >>> 3
}

export function newBitmap(length: number): Uint8Array {
  return new Uint8Array(bitmapBytes(length))
}

/** The target's bits must be clear. An absent source counts as all set. */
export function copyBits(
  source: Uint8Array | undefined,
  from: number,
  target: Uint8Array,
  to: number,
  count: number,
): void {
  let done = 0
  for (; done < count && ((to + done) & 7) !== 0; done++) {
    if (!source || getBit(source, from + done)) setBit(target, to + done)
  }
  const bytes = (count - done) >>> 3
  const out = (to + done) >>> 3
  const at = (from + done) >>> 3
  const shift = (from + done) & 7
  if (!source) target.fill(255, out, out + bytes)
  else if (shift === 0) target.set(source.subarray(at, at + bytes), out)
  else for (let i = 0; i < bytes; i++) target[out + i] = (source[at + i] | (source[at + i + 1] << 8)) >>> shift
  for (done += bytes * 8; done < count; done++) {
    if (!source || getBit(source, from + done)) setBit(target, to + done)
  }
}

export function countBits(bits: Uint8Array, length: number): number {
  let count = 0
  const whole = length >>> 3
  for (let i = 0; i < whole; i++) {
    const pairs = bits[i] - ((bits[i] >>> 1) & 0x55)
    const nibbles = (pairs & 0x33) + ((pairs >>> 2) & 0x33)
    count += (nibbles + (nibbles >>> 4)) & 0x0f
  }
  for (let i = whole * 8; i < length; i++) if (getBit(bits, i)) count++
  return count
}
