import { compilePacked, loadOnce } from '../client/wasm.ts'

export async function packedWasm(): Promise<string> {
  return (await import('virtual:packed-wasm')).default
}

/** The decoder that ships in the package, compiled on this thread and shared by all its clients. */
export const bundledWasm = /* @__PURE__ */ loadOnce(async () => compilePacked(await packedWasm()))
