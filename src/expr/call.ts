// Typed expressions for SQL: overloads are resolved, implicit casts added and constants folded, as DuckDB does.

import { scalarAt } from '../arrow/scalar.ts'
import { isNested } from '../arrow/storage.ts'
import { typeName } from '../arrow/type-names.ts'
import type { DataType } from '../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { quiet } from '../base/quiet.ts'
import { constant, type Expr, NULL_TYPE } from './expr.ts'
import { FUNCTIONS } from './functions/all.ts'
import { canCast, castTo } from './functions/cast.ts'
import { findCommonType } from './functions/coercion.ts'
import { valueBuilder } from './values.ts'
import { isVolatile, someNode, usedColumns } from './walk.ts'

const MAX_NODES = 100_000

/** The keys of the table's entries, by the names that SQL has for them. */
const OVERLOADS = new Map<string, string[]>()
for (const [key, { names = key, bind }] of Object.entries(FUNCTIONS)) {
  if (bind) for (const name of names.split(' ')) OVERLOADS.set(name, [...(OVERLOADS.get(name) ?? []), key])
}

/** Operators are among them, under their symbols. */
export const FUNCTION_NAMES = [...OVERLOADS.keys()]

export function isFunction(name: string): boolean {
  return OVERLOADS.has(name)
}

/** Fails with INVALID_QUERY if no function of that name takes such arguments. */
export function call(name: string, args: Expr[]): Expr {
  for (const key of OVERLOADS.get(name) ?? []) {
    const bound = FUNCTIONS[key].bind?.(args, (inner, ...innerArgs) => call(inner, innerArgs), name)
    if (bound) return folded(checkSize('kind' in bound ? bound : { kind: 'call', name: key, ...bound }))
  }
  if (!isFunction(name)) throw invalidQuery(`There is no function "${name}".`)
  if (args.some(({ type }) => type.kind === 'null')) return constant(null, NULL_TYPE)
  throw invalidQuery(`"${name}" does not take (${listTypes(args)}). Check its arguments, or cast them.`)
}

/** With `try`, a value that does not fit becomes null. */
export function cast(expr: Expr, type: DataType, options: { try?: boolean } = {}): Expr {
  if (!canCast(expr.type, type)) throw invalidQuery(`${typeName(expr.type)} cannot be cast to ${typeName(type)}.`)
  const result = castTo(expr, type, options.try)
  return result.kind === 'constant' ? { ...result, typed: true } : result
}

/** The type that all can be cast to without saying so, as the branches of a `CASE` or a `UNION` are. */
export function commonType(exprs: Expr[]): DataType {
  const type = findCommonType(exprs)
  if (!type) throw invalidQuery(`The types (${listTypes(exprs)}) do not go together. Cast them to one type.`)
  return type
}

/** Some functions, such as `nullif`, repeat an argument, so each level of them doubles an expression. */
function checkSize(expr: Expr): Expr {
  let nodes = 0
  if (!someNode(expr, () => ++nodes > MAX_NODES)) return expr
  throw new ParquetFetchError('LIMIT_EXCEEDED', `An expression has over ${MAX_NODES} parts. Compute it in steps.`)
}

function listTypes(exprs: Expr[]): string {
  return exprs
    .slice(0, 10)
    .map(({ type }) => typeName(type))
    .join(', ')
}

/** The code that `folded` has lacked, while `foldFully` runs its work. */
let lacking: Promise<unknown>[] | undefined

/** Runs `work`, which makes calls, and runs it anew if one on constants could not be folded before its code had loaded. */
export async function foldFully<T>(work: () => T): Promise<T> {
  for (let isLast = false; ; ) {
    const loading: Promise<unknown>[] = []
    lacking = isLast ? undefined : loading
    try {
      const result = work()
      if (loading.length === 0) return result
    } catch (error) {
      if (loading.length === 0) throw error
    } finally {
      lacking = undefined
    }
    // A fault in the call, or in loading its code, shows again when it runs.
    isLast = (await Promise.allSettled(loading)).some(({ status }) => status === 'rejected')
  }
}

/** A constant that is an error stays as it is, since it may stand in a branch that is never taken. */
export function folded(expr: Expr): Expr {
  if (expr.kind === 'constant') return { ...expr, typed: true }
  if (isNested(expr.type) || usedColumns(expr).size > 0 || isVolatile(expr)) return expr
  // A call that the planner has yet to replace, such as IN with a subquery, has no value.
  if (someNode(expr, (node) => node.kind === 'call' && !Object.hasOwn(FUNCTIONS, node.name))) return expr
  const { buildValue, pending } = valueBuilder(FUNCTIONS, false)
  try {
    const evaluate = buildValue(expr)
    if (pending.length > 0) return expr
    return { ...constant(scalarAt(expr.type, evaluate({ length: 1, columns: new Map() }), 0), expr.type), typed: true }
  } catch (error) {
    if (error instanceof ParquetFetchError) return expr
    throw error
  } finally {
    for (const code of pending.map(quiet)) lacking?.push(code)
  }
}
