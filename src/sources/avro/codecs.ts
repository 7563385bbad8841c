import { viewOf } from '../../arrow/storage.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { loadKernel } from '../../base/kernel.ts'
import { type Codec, CodecError } from '../../formats/codecs/codec.ts'
import { snappy } from '../../formats/codecs/snappy.ts'
import { crc32 } from '../../formats/parquet/decode/crc32.ts'
import { AvroCursor } from './cursor.ts'
import { damaged, MAX_BLOCK_BYTES, overLimit } from './limits.ts'

export type Decompress = (stored: Uint8Array) => Uint8Array

const CRC_BYTES = 4

export async function loadCodec(name: string): Promise<Decompress> {
  if (name === 'null') return (stored) => stored
  if (name === 'deflate') return loadBlockReader((await import('../../formats/codecs/gzip.ts')).deflate)
  if (name === 'zstandard') return loadBlockReader((await import('../../formats/codecs/zstd.ts')).zstd, 'full')
  if (name !== 'snappy') {
    const remedy = 'Have the table write its manifests with deflate, Snappy or zstd.'
    throw new ParquetFetchError('UNSUPPORTED', `The Avro codec "${name.slice(0, 40)}" is not supported. ${remedy}`)
  }
  const readBlock = await loadBlockReader(snappy)
  // The stream is followed by the big-endian CRC-32 of what it holds.
  return (stored) => {
    const input = stored.subarray(0, -CRC_BYTES)
    const output = readBlock(input, new AvroCursor(input).varint())
    if (crc32(output) !== viewOf(stored).getInt32(input.length)) throw undecodable()
    return output
  }
}

/** Only a Snappy block states its size. Another is tried with more and more room. */
async function loadBlockReader(codec: Codec, part?: 'full'): Promise<(input: Uint8Array, size?: number) => Uint8Array> {
  const kernel = await loadKernel(part)
  return (input, size) => {
    for (let room = size ?? Math.min(1024 + 16 * input.length, MAX_BLOCK_BYTES); room <= MAX_BLOCK_BYTES; ) {
      const heap = kernel.takeHeap('page', room + codec.blockBytes)
      try {
        const { written, ended } = codec.decompress(input, heap, heap.room, size ?? Number.POSITIVE_INFINITY, room)
        if (ended) return heap.room.slice(0, written)
        if (written < room || size !== undefined) throw undecodable()
      } catch (error) {
        throw error instanceof CodecError ? undecodable() : error
      }
      if (room === MAX_BLOCK_BYTES) break
      room = Math.min(4 * room, MAX_BLOCK_BYTES)
    }
    throw overLimit(`a block of more than ${MAX_BLOCK_BYTES} bytes`)
  }
}

function undecodable(): Error {
  return damaged('a block cannot be decompressed')
}
