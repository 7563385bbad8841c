// One block of LZ4: sequences of a token, literals and a match, of which the last has no match.

import { copyLiteral, copyMatch } from './copy'
import { read } from './memory'

const MIN_MATCH: u32 = 4

let at: u32 = 0

/** Four bits of the token, to which bytes are added while they are at their highest. */
function readLength(nibble: u32, end: u32): u32 {
  let length = nibble
  for (let more = nibble === 15; more && at < end; at++) {
    length += load<u8>(at)
    more = load<u8>(at) === 255
  }
  return length
}

export function lz4Block(input: u32, end: u32, output: u32, start: u32, size: u32): i32 {
  let written = start
  for (at = input; at < end; ) {
    const token: u32 = load<u8>(at++)
    const literals = readLength(token >> 4, end)
    if (literals > end - at || literals > size - written) break
    copyLiteral(output + written, at, literals)
    written += literals
    at += literals
    if (at === end) return written
    const distance: u32 = read<u16>(at)
    at += 2
    const length = readLength(token & 15, end) + MIN_MATCH
    if (distance - 1 >= written || length > size - written) break
    copyMatch(output + written, distance, length)
    written += length
  }
  return -1
}
