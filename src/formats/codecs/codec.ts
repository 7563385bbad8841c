import type { Heap } from '../../base/kernel.ts'

/** A damaged stream. The message says what is wrong with it, and the caller names the file. */
export class CodecError extends Error {}

export interface Progress {
  written: number
  /** Where the input runs out, this may lie past it: at the end of the block that is cut off. */
  read: number
  /** The stream came to its proper end. */
  ended: boolean
}

/** Decompresses as much of a stream as is wanted, or as its first bytes allow. */
export interface Codec {
  /** Output comes in steps of up to this many bytes. */
  blockBytes: number
  /** Whether the stream ends with a checksum, which only decompressing all of it tests. */
  hasChecksum?(input: Uint8Array): boolean
  /**
   * `size` is what the whole stream is said to hold; more is an error. `output` lies in `heap`, and has room for
   * `wanted` bytes and a block.
   */
  decompress(input: Uint8Array, heap: Heap, output: Uint8Array, size: number, wanted: number): Progress
}

export const uncompressed: Codec = {
  blockBytes: 1,
  decompress(input, _heap, output, size, wanted) {
    const written = Math.min(input.length, wanted)
    output.set(input.subarray(0, written))
    return { written, read: written, ended: written === size }
  },
}

export function wrongSize(): Error {
  return new CodecError('it does not have the size that it states')
}

export function littleEndian(bytes: Uint8Array, at: number, count: number): number {
  let value = 0
  for (let i = count - 1; i >= 0; i--) value = value * 256 + bytes[at + i]
  return value
}
