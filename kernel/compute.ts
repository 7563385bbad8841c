// The loops of queries that compute. src/base/workspace.ts loads them and documents each call.

export { BATCH, HEAP, RESULTS, STAGE } from './memory'
export * from './table'
