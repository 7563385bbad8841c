// Taking expressions apart, and putting conditions together.

import { sameType } from '../arrow/type-names.ts'
import type { DataType } from '../arrow/types.ts'
import { BOOL, type Call, type Expr } from './expr.ts'

/** Whether the expression or any part of it passes. */
export function someNode(expr: Expr, passes: (node: Expr) => boolean): boolean {
  return passes(expr) || ('args' in expr && expr.args.some((arg) => someNode(arg, passes)))
}

export function isCall<Name extends string>(expr: Expr, name: Name): expr is Call & { name: Name } {
  return expr.kind === 'call' && expr.name === name
}

export function isLogic(expr: Expr): expr is Call & { name: 'and' | 'or' | 'not' } {
  return isCall(expr, 'and') || isCall(expr, 'or') || isCall(expr, 'not')
}

/** Whether equal inputs may give different values, so that it must be computed once for each row. */
export function isVolatile(expr: Expr): boolean {
  return someNode(expr, (node) => isCall(node, 'random'))
}

/** The columns that it reads, in order of first use. */
export function usedColumns(expr: Expr, found = new Map<string, DataType>()): Map<string, DataType> {
  if (expr.kind === 'column') found.set(expr.name, expr.type)
  else if (expr.kind === 'lambda') {
    for (const [name, type] of usedColumns(expr.args[0])) if (!expr.parameters.includes(name)) found.set(name, type)
  } else if ('args' in expr) for (const arg of expr.args) usedColumns(arg, found)
  return found
}

/** Replaces nodes from the top down, and does not look into a replacement. What reads a lambda's parameter stays. */
export function substitute(expr: Expr, replace: (node: Expr) => Expr | undefined): Expr {
  const replaced = replace(expr)
  if (replaced || !('args' in expr)) return replaced ?? expr
  const inner =
    expr.kind === 'lambda'
      ? (node: Expr) => (expr.parameters.some((name) => usedColumns(node).has(name)) ? undefined : replace(node))
      : replace
  return { ...expr, args: expr.args.map((arg) => substitute(arg, inner)) }
}

export function sameExpr(a: Expr, b: Expr): boolean {
  return sameData(a, b)
}

/** Compares plain data that holds expressions and types. */
export function sameData(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false
  const [left, right] = [a, b] as Record<string, unknown>[]
  for (const key in left) {
    const areTypes = key === 'type' && left.type && right.type
    const isSame = areTypes ? sameType(left.type as DataType, right.type as DataType) : sameData(left[key], right[key])
    if (!isSame && key !== 'typed') return false
  }
  for (const key in right) if (!(key in left) && right[key] !== undefined && key !== 'typed') return false
  return true
}

/** The conditions that must all hold. */
export function conjuncts(condition: Expr): Expr[] {
  return isCall(condition, 'and') ? condition.args.flatMap(conjuncts) : [condition]
}

/** True for no parts. */
export function allOf(parts: Expr[]): Expr {
  return joined('and', parts)
}

/** False for no parts. */
export function anyOf(parts: Expr[]): Expr {
  return joined('or', parts)
}

export function not(part: Expr): Expr {
  return isCall(part, 'not') ? part.args[0] : { kind: 'call', name: 'not', args: [part], type: BOOL }
}

function joined(name: string, parts: Expr[]): Expr {
  const args = parts.flatMap((part) => (isCall(part, name) ? part.args : [part]))
  return args.length === 1 ? args[0] : { kind: 'call', name, args, type: BOOL }
}
