import { type EncodingPlatform, encodeData, type WriteData } from '../client/encode.ts'
import type { Store } from '../write/store.ts'
import { type WriteOptions, type WriteResult, writeEncoded } from '../write/write.ts'

export type Write = (store: Store, path: string, data: WriteData, options?: WriteOptions) => Promise<WriteResult>

export function writeWith(platform: EncodingPlatform): Write {
  return async (store, path, data, options = {}) =>
    writeEncoded(store, path, (format, output) => encodeData(data, format, output, platform), options)
}
