// Which decoder takes a page. It depends on the page alone, never on the runtime or on what is loaded.

import { type Codec, uncompressed } from '../../codecs/codec.ts'
import { snappy } from '../../codecs/snappy.ts'
import { DATA_PAGE } from '../thrift/enums.ts'
import type { Leaf } from '../types.ts'
import type { Pages } from './pages.ts'

/** Loads each codec that the light decoder has. Snappy is smaller than a request for it would be. */
export const LIGHT_CODECS: Record<string, () => Promise<Codec>> = {
  UNCOMPRESSED: async () => uncompressed,
  SNAPPY: async () => snappy,
  GZIP: async () => (await import('../../codecs/gzip.ts')).gzip,
  ZSTD: async () => (await import('../../codecs/zstd.ts')).zstd,
}

/** Whether the start of a page is of any use without the rest. */
export function canDecodePrefix({ codec }: { codec: string }): boolean {
  return codec in LIGHT_CODECS
}

/** Whether only parquet-wasm can decode these pages. */
export function needsWasm({ codec, data }: Pages, { maxDefinition, maxRepetition }: Leaf): boolean {
  if (!canDecodePrefix({ codec })) return true
  return data.some(
    ({ type, definitionEncoding, repetitionEncoding }) =>
      type === DATA_PAGE &&
      ((maxDefinition > 0 && definitionEncoding !== 'RLE') || (maxRepetition > 0 && repetitionEncoding !== 'RLE')),
  )
}
