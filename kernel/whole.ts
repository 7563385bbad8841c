// Every part in one module, for a runtime that compiles wasm only at upload.

export * from './compute'
export * from './full'
