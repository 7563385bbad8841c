// Served by build/wasm-glue.ts.
declare module 'virtual:parquet-wasm-glue' {
  export function instantiateGlue(module: WebAssembly.Module): Promise<unknown>
}
