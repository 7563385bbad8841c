// Whole streams, for formats other than Parquet.

import { loadKernel } from '../../base/kernel.ts'
import { wrongSize } from './codec.ts'
import { decompressLz4Frame } from './lz4.ts'
import { zstd } from './zstd.ts'

/** Gives a new buffer of exactly `size` bytes, or throws a `CodecError`. The caller checks `size` against its limit. */
export type Decompress = (input: Uint8Array, size: number) => Uint8Array

export async function loadDecompressor(format: 'zstd' | 'lz4'): Promise<Decompress> {
  const kernel = await loadKernel('full')
  if (format === 'lz4') return (input, size) => decompressLz4Frame(kernel, input, size)
  return (input, size) => {
    const heap = kernel.takeHeap('page', size + zstd.blockBytes)
    const { written, ended } = zstd.decompress(input, heap, heap.room, size, size)
    if (!ended || written !== size) throw wrongSize()
    return heap.room.slice(0, size)
  }
}
