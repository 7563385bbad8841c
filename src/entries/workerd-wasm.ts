// workerd compiles no bytes at run time. Wrangler turns these imports into compiled modules.
import kernel from 'virtual:kernel/kernel.wasm'
import module from 'parquet-wasm/esm/parquet_wasm_bg.wasm'

export const workerdWasm = async (): Promise<WebAssembly.Module> => module as unknown as WebAssembly.Module
export const workerdKernel: WebAssembly.Module = kernel
