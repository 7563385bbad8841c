// One call decodes or encodes a whole column of text far sooner than one for each value. The offsets then have to follow.

import { viewOf } from './storage.ts'

/** Turns ascending offsets into valid UTF-8 into offsets into its UTF-16, or else the other way round. It overwrites them. */
export function convertOffsets(bytes: Uint8Array, offsets: Int32Array, to: 'bytes' | 'units'): Int32Array {
  const view = viewOf(bytes)
  const givesBytes = to === 'bytes'
  for (let row = 0, at = 0, units = 0; row < offsets.length; row++) {
    for (let left = offsets[row] - (givesBytes ? units : at); left > 0; ) {
      const isAscii = left >= 4 && (view.getInt32(at) & 0x80808080) === 0
      // A character's first byte starts with as many ones as it has bytes. One of four takes two units.
      const size = isAscii ? 4 : Math.max(1, Math.clz32(~bytes[at] << 24))
      const count = isAscii ? 4 : 1 + (size >> 2)
      at += size
      units += count
      left -= givesBytes ? count : size
    }
    offsets[row] = givesBytes ? at : units
  }
  return offsets
}
