// The decoder's hottest loops, in AssemblyScript. src/base/kernel.ts loads them and documents each call.
// This is the part that every scan needs. A routine may touch up to 32 bytes past the end of any region.

export { gatherEntries, markNulls, readHybrid } from './hybrid'
export { BATCH, HEAP, RESULTS, STAGE } from './memory'
export { snappy } from './snappy'
export { checkUtf8, joinByteArrays } from './text'
