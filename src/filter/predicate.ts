export * from '../expr/predicate.ts'
