import { type Kernel, loadKernel } from '../../base/kernel.ts'
import type { OutputOptions } from '../../base/options.ts'
import type { TaskTools } from '../../formats/tasks.ts'
import type { ByteSink } from '../byte-sink.ts'

export type Compression = NonNullable<OutputOptions['compression']>

/** Adds a page's compressed body to the sink. */
export type Compress = (page: Uint8Array, sink: ByteSink) => void | Promise<void>

/** Within a block, every distance fits two bytes. */
const SNAPPY_BLOCK_BYTES = 1 << 16

export const CODEC_NAMES = { snappy: 'SNAPPY', zstd: 'ZSTD', gzip: 'GZIP', none: 'UNCOMPRESSED' }

export async function loadCompressor(name: Compression, wasm: TaskTools['wasm']): Promise<Compress> {
  if (name === 'zstd') return (await import('./zstd.ts')).compressZstd.bind(undefined, wasm)
  if (name === 'snappy') return compressSnappy.bind(undefined, await loadKernel('full'))
  return name === 'gzip' ? compressGzip : (page, sink) => sink.long(page)
}

function compressSnappy(kernel: Kernel, page: Uint8Array, sink: ByteSink): void {
  const { routines, stage, room, bytes } = kernel.takeHeap('page', 2 * SNAPPY_BLOCK_BYTES)
  sink.varint(page.length)
  for (let start = 0; start < page.length; start += SNAPPY_BLOCK_BYTES) {
    const block = page.subarray(start, start + SNAPPY_BLOCK_BYTES)
    stage.set(block)
    sink.long(bytes.subarray(room.byteOffset, routines.encodeSnappy(block.length, room.byteOffset)))
  }
}

async function compressGzip(page: Uint8Array, sink: ByteSink): Promise<void> {
  const stream = new Blob([page as Uint8Array<ArrayBuffer>]).stream().pipeThrough(new CompressionStream('gzip'))
  sink.long(new Uint8Array(await new Response(stream).arrayBuffer()))
}
