/** Two 32-bit multiplicative hashes, a word at a time. It notices damage and tells keys apart; it resists no attacker. */
export function checksum(bytes: Uint8Array): bigint {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  let high = 0x811c9dc5 ^ bytes.length
  let low = 0x27d4eb2f
  for (let at = 0; at < bytes.length; ) {
    const whole = at + 4 <= bytes.length
    const word = whole ? view.getInt32(at, true) : bytes[at]
    at += whole ? 4 : 1
    high = Math.imul(high ^ word, 0x9e3779b1)
    high ^= high >>> 15
    low = Math.imul(low + word, 0x85ebca6b)
    low ^= low >>> 13
  }
  return (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0)
}
