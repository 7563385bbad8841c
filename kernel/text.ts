import { copyLiteral } from './copy'
import { BATCH, read, report, STAGE } from './memory'

export function joinByteArrays(start: u32, end: u32, count: u32, firstOffset: u32): bool {
  const first = start - 16
  let at = start
  let to = first
  for (let i: u32 = 0; i < count; i++) {
    const length = read<u32>(at)
    at += 4
    if (at > end || length > end - at) return false
    inline.always(copyLiteral(to, at, length))
    at += length
    to += length
    store<u32>(4 * i, firstOffset + to - first, BATCH)
  }
  report(first, to, at)
  return true
}

/** The well-formed sequences are those of table 3-7 of the Unicode standard. */
export function checkUtf8(length: u32): i32 {
  let isAscii = true
  let at: u32 = 0
  while (at < length) {
    const lead: u32 = load<u8>(at, STAGE)
    if (lead < 0x80) {
      at++
      if (ASC_FEATURE_SIMD) {
        while (at + 32 <= length && i8x16.bitmask(v128.or(v128.load(at, STAGE), v128.load(at + 16, STAGE))) === 0)
          at += 32
        at = min(length, at + ctz(i8x16.bitmask(v128.load(at, STAGE)) | 0x10000))
      }
      continue
    }
    isAscii = false
    const size: u32 = clz(~lead << 24)
    if (lead < 0xc2 || lead > 0xf4) return -1
    if (at + size > length) break
    const rest = load<u32>(at + 1, STAGE, 1) & (u32.MAX_VALUE >> (40 - 8 * size))
    const second = rest & 255
    if ((rest & 0xc0c0c0) !== (0x808080 as u32) >> (32 - 8 * size)) return -1
    if (lead === (second < 0xa0 ? 0xe0 : 0xed)) return -1
    if (lead === (second < 0x90 ? 0xf0 : 0xf4)) return -1
    at += size
  }
  report(isAscii as u32, 0, 0)
  return at
}
