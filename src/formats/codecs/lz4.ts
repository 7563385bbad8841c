// LZ4's frame format, whose blocks kernel/lz4.ts decodes. The optional checksums are passed over.

import { type Kernel, SLACK } from '../../base/kernel.ts'
import { CodecError, littleEndian, wrongSize } from './codec.ts'

const MAGIC = 0x184d2204
// Bits of the frame's flags.
const HAS_CONTENT_SIZE = 8
const HAS_BLOCK_CHECKSUMS = 16
/** The version, which is 1, a reserved bit and the one for a dictionary. */
const FIXED_FLAGS = 0b1100_0011
const VERSION = 0b0100_0000
/** In a block's size, says that the block is stored as it is. */
const STORED = 2 ** 31

export function decompressLz4Frame(kernel: Kernel, input: Uint8Array, size: number): Uint8Array {
  const flags = input[4]
  if (littleEndian(input, 0, 4) !== MAGIC || (flags & FIXED_FLAGS) !== VERSION) throw corrupt('frame header')
  const { room, routines } = kernel.takeHeap('page', size + SLACK + input.length)
  const copy = room.byteOffset + size + SLACK
  room.set(input, size + SLACK)
  let written = 0
  for (let read = flags & HAS_CONTENT_SIZE ? 15 : 7; ; ) {
    const header = littleEndian(input, read, 4)
    if (header === 0) break
    const start = read + 4
    const end = start + (header % STORED)
    if (!(end <= input.length)) throw corrupt('block header')
    if (header < STORED) written = routines.lz4Block(copy + start, copy + end, room.byteOffset, written, size)
    else if (written + end - start > size) throw wrongSize()
    else {
      room.set(input.subarray(start, end), written)
      written += end - start
    }
    if (written < 0) throw corrupt('block')
    read = end + (flags & HAS_BLOCK_CHECKSUMS ? 4 : 0)
  }
  if (written !== size) throw wrongSize()
  return room.slice(0, size)
}

function corrupt(part: string): Error {
  return new CodecError(`its LZ4 stream has a bad ${part}`)
}
