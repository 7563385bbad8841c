// Snappy's raw format. The libraries neither stop at a prefix nor check their bounds, so kernel/snappy.ts decodes it.

import type { Heap } from '../../base/kernel.ts'
import { type Codec, CodecError, type Progress, wrongSize } from './codec.ts'

const MAX_COPY = 64
const MAX_PREAMBLE_BYTES = 5
/** The input goes to the kernel in such steps. They are short, since a long literal is better copied straight. */
const WINDOW_BYTES = 16 * 1024

export const snappy: Codec = { blockBytes: MAX_COPY, decompress }

function decompress(input: Uint8Array, heap: Heap, output: Uint8Array, size: number, wanted: number): Progress {
  let read = input.subarray(0, MAX_PREAMBLE_BYTES).findIndex((byte) => byte < 0x80) + 1
  if (read === 0 && input.length < MAX_PREAMBLE_BYTES) return { written: 0, read, ended: false }
  const stated = input.subarray(0, read).reduceRight((value, byte) => value * 0x80 + (byte & 0x7f), 0)
  if (read === 0 || stated !== size) throw wrongSize()
  let written = 0
  for (let used = read; used > 0 && written < wanted; ) {
    const window = input.subarray(read, read + WINDOW_BYTES)
    heap.stage.set(window)
    if (!heap.routines.snappy(window.length, output.byteOffset, written, wanted)) {
      throw new CodecError('its Snappy stream refers to bytes before its start')
    }
    const literalBytes = heap.results[2]
    used = heap.results[0]
    written = heap.results[1]
    if (written + literalBytes > size) throw wrongSize()
    read += used
    if (literalBytes === 0) continue
    const literal = input.subarray(read, read + Math.min(literalBytes, wanted - written))
    output.set(literal, written)
    read += literal.length
    written += literal.length
  }
  return { written, read, ended: read === input.length && written === size }
}
