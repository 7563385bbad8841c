// The loops of queries that compute. src/base/workspace.ts loads them, and src/base/routines.ts documents each call.

export * from './filter'
export { BATCH, HEAP, RESULTS, STAGE } from './memory'
export * from './numbers'
export * from './sort'
export * from './sums'
export * from './table'
