import { gunzipSync } from 'node:zlib'
import { loadOnce } from '../client/wasm.ts'
import { packedWasm } from './bundled-wasm.ts'

/** Like `bundledWasm`. Unpacking through Node's web streams would leave the process 25 MB larger. */
export const nodeWasm = /* @__PURE__ */ loadOnce(async () => {
  const zipped = Buffer.from(await packedWasm(), 'base64')
  // Gzip ends with the unpacked size. A chunk with room to spare is the only one, so none are joined.
  const chunkSize = zipped.readUInt32LE(zipped.length - 4) + 1
  return WebAssembly.compile(gunzipSync(zipped, { chunkSize }))
})
