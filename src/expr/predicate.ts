// Conditions in the form that statistics can answer. All of it is plain data.

import type { DataType, Scalar } from '../arrow/types.ts'
import type { BoxSearch } from '../geo/types.ts'
import type { Pattern } from './like.ts'

export type Comparison = '$lt' | '$lte' | '$gt' | '$gte'

/** A test of one value. Its bounds are in the type's storage unit and range, and are never NaN. NaN fails it. */
export type Check =
  | { kind: 'isNull' }
  | { kind: 'compare'; operator: Comparison; value: Scalar }
  /** `values` ascend, without repeats. */
  | { kind: 'in'; values: Scalar[] }
  | { kind: 'like'; pattern: Pattern }
  /** On a list: `item` is true of some item. The statistics of a list are those of its items. */
  | { kind: 'contains'; item: LeafPredicate }
  | BoxCheck

export type ValueCheck = Extract<Check, { kind: 'compare' | 'in' | 'like' }>

/** On a geometry. */
export interface BoxCheck extends BoxSearch {
  kind: 'bbox'
  /** On other columns, and true wherever the check is. Only their statistics are used, never their rows. */
  implies: Predicate | undefined
}

/** A condition on one column. On a null it is null, unless it is `isNull`. */
export type LeafPredicate = Check & { column: string; type: DataType }

/** `and` of no parts is true, and `or` of no parts is false. */
export type Predicate =
  | LeafPredicate
  | { kind: 'and'; parts: Predicate[] }
  | { kind: 'or'; parts: Predicate[] }
  | { kind: 'not'; part: Predicate }

/** The condition on single values, which for a list are its items. */
export function onValues(predicate: LeafPredicate): LeafPredicate {
  return predicate.kind === 'contains' ? predicate.item : predicate
}

/** Whether a value passes, given the sign of its comparison with the operator's bound. */
export function passes(operator: Comparison, order: number): boolean {
  if (order === 0) return operator === '$lte' || operator === '$gte'
  return order < 0 === (operator === '$lt' || operator === '$lte')
}
