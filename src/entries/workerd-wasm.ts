// workerd compiles no bytes at run time. Wrangler turns this import into a compiled module.
import module from 'parquet-wasm/esm/parquet_wasm_bg.wasm'

export const workerdWasm = async (): Promise<WebAssembly.Module> => module as unknown as WebAssembly.Module
