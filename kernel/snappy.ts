import { copyLiteral, copyMatch } from './copy'
import { report, STAGE } from './memory'

const LITERAL: u32 = 0
const COPY_1: u32 = 1
const COPY_4: u32 = 3
/** A literal's tag holds lengths up to this; a larger number counts the bytes that hold the length. */
const MAX_INLINE_LENGTH: u32 = 60

/** By kind, the bytes after the tag that are part of the distance. */
const DISTANCE_MASKS = memory.data<u32>([0, 0xff, 0xffff, 0xffffffff])
/** By tag, the length in the top byte and the tag's part of the distance. A literal passes for a copy from 16 back. */
const TAGS = memory.data(4 * 256, 4)
for (let tag: u32 = 0; tag < 256; tag++) {
  const kind = tag & 3
  const length = kind === COPY_1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1
  store<u32>(TAGS + 4 * tag, (length << 24) | (kind === COPY_1 ? (tag >> 5) << 8 : kind === LITERAL ? 16 : 0))
}

export function snappy(inputBytes: u32, output: u32, start: u32, wanted: u32): bool {
  const inputEnd = STAGE + inputBytes
  const outputEnd = output + wanted
  let at = STAGE
  let to = output + start
  let literal: u32 = 0
  while (at < inputEnd && to < outputEnd) {
    const tag: u32 = load<u8>(at)
    const next = load<u32>(at, 1, 1)
    const kind = tag & 3
    const entry = load<u32>(4 * tag, TAGS)
    const distance = (entry & 0xffff) + (next & load<u32>(4 * kind, DISTANCE_MASKS))
    let length = entry >> 24
    let after = at + select((tag >> 2) + 2, kind + 1, kind === LITERAL)
    // In text the kinds follow no pattern, so short elements are moved without a branch on their kind.
    if (length <= 16 && length <= distance && distance <= to - output && after <= inputEnd && kind !== COPY_4) {
      inline.always(copyLiteral(to, select(at + 1, to - distance, kind === LITERAL), length))
    } else if (kind === LITERAL) {
      const extra = length > MAX_INLINE_LENGTH ? length - MAX_INLINE_LENGTH : 0
      if (at + extra >= inputEnd) break
      if (extra > 0) length = (next & (u32.MAX_VALUE >> (32 - 8 * extra))) + 1
      if (length === 0) return false
      at += 1 + extra
      if (length > inputEnd - at || length > outputEnd - to) {
        literal = length
        break
      }
      inline.always(copyLiteral(to, at, length))
      after = at + length
    } else {
      if (kind === COPY_4) after++
      if (after > inputEnd) break
      if (distance - 1 >= to - output) return false
      inline.always(copyMatch(to, distance, length))
    }
    at = after
    to += length
  }
  report(at - STAGE, to - output, literal)
  return true
}
