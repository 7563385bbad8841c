import { Z_BUF_ERROR, Z_NO_FLUSH, Z_OK, Z_STREAM_END, ZStream, zlibInflate, zlibInflateInit2 } from 'pako'
import { type Codec, CodecError, wrongSize } from './codec.ts'

// zlib's ways to ask for the largest window, with a gzip wrapper and with none.
const GZIP_WINDOW_BITS = 16 + 15
const RAW_WINDOW_BITS = -15

/** A Parquet page may have several members, which browsers' DecompressionStream refuses. */
export const gzip: Codec = { ...createInflater(GZIP_WINDOW_BITS), hasChecksum: () => true }
/** Python's Avro writers leave part of a checksum after the stream, which DecompressionStream refuses too. */
export const deflate: Codec = createInflater(RAW_WINDOW_BITS)

function createInflater(windowBits: number): Codec {
  return {
    blockBytes: 1,
    decompress(input, _heap, output, size, wanted) {
      const stream = new ZStream()
      // One byte more than is stated shows a stream that goes on.
      const room = wanted < size ? wanted : size + 1
      Object.assign(stream, { input, next_in: 0, avail_in: input.length, output, next_out: 0, avail_out: room })
      let status: number
      do {
        zlibInflateInit2(stream, windowBits)
        status = zlibInflate(stream, Z_NO_FLUSH)
      } while (status === Z_STREAM_END && stream.avail_in > 0 && windowBits === GZIP_WINDOW_BITS)
      if (status !== Z_STREAM_END && status !== Z_OK && status !== Z_BUF_ERROR) {
        throw new CodecError(`gzip says "${stream.msg}"`)
      }
      if (stream.next_out > size) throw wrongSize()
      return { written: stream.next_out, read: stream.next_in, ended: status === Z_STREAM_END }
    },
  }
}
