// Zstandard's frames (RFC 8878, section 3.1), whose compressed blocks kernel/zstd.ts decodes. fzstd, the small
// library, gives wrong bytes for most of the damaged streams that libzstd refuses.

import type { Heap } from '../../base/kernel.ts'
import { xxHash64 } from '../parquet/metadata/xxhash64.ts'
import { type Codec, CodecError, littleEndian, type Progress, wrongSize } from './codec.ts'

const MAX_BLOCK_BYTES = 128 * 1024
const MAGIC = 0xfd2fb528
/** Without its last four bits, which are free. */
const SKIPPABLE_MAGIC = 0x184d2a5
/** No frame is shorter. */
const LEAST_FRAME_BYTES = 8
const BLOCK_HEADER_BYTES = 3
const CHECKSUM_BYTES = 4

// Bits of the frame header's descriptor.
const HAS_CHECKSUM = 4
const RESERVED = 8
const SINGLE_SEGMENT = 32

const RAW = 0
const RLE = 1
const COMPRESSED = 2

/** By the kernel's negative codes. */
const BLOCK_FAULTS = ['section of literals', 'section of sequences', 'block size']

/** One call of `decompress`. */
interface Stream extends Progress {
  input: Uint8Array
  heap: Heap
  output: Uint8Array
  size: number
  /** No block is started once so much is written. */
  enough: number
}

/** It needs the full kernel. */
export const zstd: Codec = {
  blockBytes: MAX_BLOCK_BYTES,
  hasChecksum: (input) => (input[4] & HAS_CHECKSUM) !== 0,
  decompress(input, heap, output, size, wanted) {
    // With all of it wanted, the last block and the checksum are read even if they add nothing.
    const enough = wanted < size ? wanted : size + 1
    const stream: Stream = { input, heap, output, size, enough, written: 0, read: 0, ended: true }
    while (stream.ended && stream.read < input.length) stream.ended = readFrame(stream)
    return stream
  },
}

/** False if it stops before the frame's end. */
function readFrame(stream: Stream): boolean {
  const { input, output, read, written: start } = stream
  if (read + LEAST_FRAME_BYTES > input.length) return false
  const magic = littleEndian(input, read, 4)
  if (magic >>> 4 === SKIPPABLE_MAGIC) {
    stream.read += 8 + littleEndian(input, read + 4, 4)
    return stream.read <= input.length
  }
  const descriptor = input[read + 4]
  if (magic !== MAGIC || descriptor & RESERVED) throw corrupt('frame header')
  const single = descriptor & SINGLE_SEGMENT ? 1 : 0
  const idAt = read + 6 - single
  const idBytes = (1 << (descriptor & 3)) >> 1
  const sizeBytes = descriptor >> 6 === 0 ? single : 1 << (descriptor >> 6)
  stream.read = idAt + idBytes + sizeBytes
  if (stream.read > input.length) return false
  if (littleEndian(input, idAt, idBytes) !== 0) throw corrupt('frame header')
  const stated = littleEndian(input, idAt + idBytes, sizeBytes) + (sizeBytes === 2 ? 256 : 0)
  if (stated > stream.size - start) throw wrongSize()

  if (!readBlocks(stream)) return false
  if (sizeBytes > 0 && stream.written - start !== stated) throw wrongSize()
  if (!(descriptor & HAS_CHECKSUM)) return true
  stream.read += CHECKSUM_BYTES
  if (stream.read > input.length) return false
  const checksum = Number(BigInt.asUintN(32, xxHash64(output.subarray(start, stream.written))))
  if (checksum !== littleEndian(input, stream.read - CHECKSUM_BYTES, CHECKSUM_BYTES)) throw corrupt('checksum')
  return true
}

function readBlocks(stream: Stream): boolean {
  const { input, heap, output, enough, written: frameStart } = stream
  for (let isLast = false, isFirst = true; !isLast; ) {
    const { written } = stream
    const start = stream.read + BLOCK_HEADER_BYTES
    if (written >= enough || start > input.length) return false
    const header = littleEndian(input, stream.read, BLOCK_HEADER_BYTES)
    const type = (header >> 1) & 3
    const size = header >> 3
    isLast = (header & 1) === 1
    if (type > COMPRESSED || size > MAX_BLOCK_BYTES) throw corrupt('block header')
    if (type !== COMPRESSED && size > stream.size - written) throw wrongSize()
    stream.read = start + (type === RLE ? 1 : size)
    const body = input.subarray(start, stream.read)
    // Only a raw block is of use in part: the others are read from their ends.
    if (type === RAW) {
      output.set(body, written)
      stream.written += body.length
    }
    if (stream.read > input.length) return false
    if (type === RLE) {
      output.fill(body[0], written, written + size)
      stream.written += size
    } else if (type === COMPRESSED) {
      const base = output.byteOffset
      const limit = Math.min(stream.size, written + MAX_BLOCK_BYTES)
      heap.stage.set(body)
      const end = heap.routines.zstdBlock(size, isFirst, base + frameStart, base + written, base + limit)
      if (end < 0) throw corrupt(BLOCK_FAULTS[-1 - end])
      stream.written = end - base
      isFirst = false
    }
  }
  return true
}

function corrupt(part: string): Error {
  return new CodecError(`its zstd stream has a bad ${part}`)
}
