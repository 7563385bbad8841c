// The core, with the routines that are loaded only when they are used.

export * from './core'
export { lz4Block } from './lz4'
export { encodeSnappy } from './snappy-encoder'
export { zstdBlock } from './zstd'
