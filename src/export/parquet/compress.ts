import type { OutputOptions } from '../../base/options.ts'
import type { TaskTools } from '../../formats/tasks.ts'
import type { ByteSink } from '../byte-sink.ts'
import { compressSnappy } from './snappy.ts'

export type Compression = NonNullable<OutputOptions['compression']>

/** Adds a page's compressed body to the sink. */
export type Compress = (page: Uint8Array, sink: ByteSink) => void | Promise<void>

export const CODEC_NAMES = { snappy: 'SNAPPY', zstd: 'ZSTD', gzip: 'GZIP', none: 'UNCOMPRESSED' }

export async function loadCompressor(name: Compression, wasm: TaskTools['wasm']): Promise<Compress> {
  if (name === 'zstd') return (await import('./zstd.ts')).compressZstd.bind(undefined, wasm)
  return name === 'snappy' ? compressSnappy : name === 'gzip' ? compressGzip : (page, sink) => sink.long(page)
}

async function compressGzip(page: Uint8Array, sink: ByteSink): Promise<void> {
  const stream = new Blob([page as Uint8Array<ArrayBuffer>]).stream().pipeThrough(new CompressionStream('gzip'))
  sink.long(new Uint8Array(await new Response(stream).arrayBuffer()))
}
