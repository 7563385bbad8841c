// Between a condition as rows are tested by it, an `Expr`, and as statistics answer it, a `Predicate`.

import { type CheckExpr, checked, column, type Expr } from '../expr/expr.ts'
import type { Check, LeafPredicate, Predicate } from '../expr/predicate.ts'
import { allOf, anyOf, isLogic, not } from '../expr/walk.ts'

export function lowerPredicate(predicate: Predicate): Expr {
  if (predicate.kind === 'not') return not(lowerPredicate(predicate.part))
  if (predicate.kind === 'and') return allOf(predicate.parts.map(lowerPredicate))
  if (predicate.kind === 'or') return anyOf(predicate.parts.map(lowerPredicate))
  const { column: name, type, ...check } = predicate
  return checked(column(name, type), check)
}

/** Gives a predicate with the same value as a check of a call in every row, if there is one. */
export type Invert = (check: CheckExpr) => Predicate | undefined

export interface DerivedPredicate {
  /** True in every row where the condition is. */
  predicate: Predicate
  /** It is true in no other row, so that rows which statistics say match it need no test. */
  exact: boolean
}

export function derivePredicate(condition: Expr, invert?: Invert): DerivedPredicate {
  let exact = true

  /** True wherever `expr` has the wanted value. */
  function derive(expr: Expr, wanted: boolean): Predicate {
    if (expr.kind === 'constant') return { kind: expr.value === wanted ? 'and' : 'or', parts: [] }
    if (isLogic(expr)) {
      if (expr.name === 'not') return derive(expr.args[0], !wanted)
      const kind = (expr.name === 'and') === wanted ? 'and' : 'or'
      return { kind, parts: expr.args.map((arg) => derive(arg, wanted)) }
    }
    const part = leafPredicate(expr) ?? (expr.kind === 'check' ? invert?.(expr) : undefined)
    if (part) return wanted ? part : { kind: 'not', part }
    exact = false
    return { kind: 'and', parts: [] }
  }

  const predicate = derive(condition, true)
  return { predicate, exact }
}

function leafPredicate(expr: Expr): LeafPredicate | undefined {
  const [arg, check]: [Expr, Check] =
    expr.kind === 'check' ? [expr.args[0], expr.check] : [expr, { kind: 'in', values: [true] }]
  if (arg.kind !== 'column') return undefined
  const place = { column: arg.name, type: arg.type }
  return check.kind === 'contains'
    ? { ...check, ...place, item: { ...check.item, column: arg.name } }
    : { ...check, ...place }
}
