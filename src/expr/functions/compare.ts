// Comparisons. In SQL, NaN is the greatest number and equals itself.

import { isValid, newBitmap } from '../../arrow/bitmap.ts'
import { toDoubles } from '../../arrow/doubles.ts'
import { compareScalars, scalarAt, sortedSet } from '../../arrow/scalar.ts'
import { Digits } from '../../arrow/sort-key.ts'
import { isBytes, isNested } from '../../arrow/storage.ts'
import { freeArrays } from '../../arrow/transfer.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { BOOL, type Constant, checked, constant, type Expr } from '../expr.ts'
import type { FunctionTable, ScalarFunction } from '../function.ts'
import type { Comparison } from '../predicate.ts'
import { allOf, anyOf, isVolatile, not } from '../walk.ts'
import { canCast, castTo } from './cast.ts'
import { unify } from './coercion.ts'
import { isPresent, markRows, takeAcross, type Validity } from './kernels.ts'

const NULL_BOOL = constant(null, BOOL)
/** A bit for each way that the first operand can stand to the second. */
const BELOW = 1
const EQUAL = 2
const ABOVE = 4
const CHECKS: Record<number, Comparison> = {
  [BELOW]: '$lt',
  [BELOW | EQUAL]: '$lte',
  [ABOVE]: '$gt',
  [ABOVE | EQUAL]: '$gte',
}

export const FUNCTIONS: FunctionTable = {
  '=': comparison('= ==', EQUAL),
  '<>': { names: '<> !=', bind: (args, call) => not(call('=', ...args)) },
  '<': comparison('<', BELOW),
  '<=': comparison('<=', BELOW | EQUAL),
  '>': comparison('>', ABOVE),
  '>=': comparison('>=', ABOVE | EQUAL),
  in: {
    bind(args, call) {
      const [value, ...items] = args
      const isNull = (item: Expr): boolean => item.kind === 'constant' && item.value === null
      const known = items.filter((item) => !isNull(item))
      const unified = unifyForEquality([value, ...known])
      if (!unified) return undefined
      const listed = asBounds(value, unified.args)
      const found = listed
        ? [checked(listed.value, { kind: 'in', values: sortedSet(listed.bounds) })]
        : unified.args.slice(1).map((item) => call('=', unified.args[0], item))
      return anyOf(items.some(isNull) ? [...found, NULL_BOOL] : found)
    },
  },
  is_null: { bind: (args) => (args.length === 1 ? checked(args[0], { kind: 'isNull' }) : undefined) },
  is_distinct_from: {
    bind(args, call) {
      const unified = args.length === 2 ? unifyForEquality(args) : undefined
      const [value, other] = args
      if (!unified || other.kind !== 'constant' || isVolatile(value)) return unified && { ...unified, type: BOOL }
      // As checks, it prunes.
      const isNull = call('is_null', value)
      return other.value === null ? not(isNull) : not(allOf([not(isNull), call('=', value, other)]))
    },
    takesNulls: true,
    kernel:
      ({ args }) =>
      ([a, b], length) => {
        const orders = compareColumns(args[0].type, a, b)
        const differs = (row: number): boolean =>
          isValid(a, row) ? !isValid(b, row) || orders[row] !== EQUAL : isValid(b, row)
        return { length, values: markRows(length, differs) }
      },
  },
  least: extreme(BELOW),
  greatest: extreme(ABOVE),
}

function comparison(names: string, passing: number): ScalarFunction {
  const mirrored = (passing & EQUAL) | (passing & BELOW ? ABOVE : 0) | (passing & ABOVE ? BELOW : 0)
  return {
    names,
    bind(args) {
      const unified = args.length === 2 ? (passing === EQUAL ? unifyForEquality : unify)(args) : undefined
      if (!unified) return undefined
      const [a, b] = unified.args
      if ([a, b].some((arg) => arg.kind === 'constant' && arg.value === null)) return NULL_BOOL
      return (
        checkBound(args[0], [a, b], passing) ?? checkBound(args[1], [b, a], mirrored) ?? { args: [a, b], type: BOOL }
      )
    },
    kernel:
      ({ args }) =>
      ([a, b], length) => ({ length, values: markOrders(compareColumns(args[0].type, a, b), passing) }),
  }
}

function markOrders(orders: Uint8Array, passing: number): Uint8Array {
  const bits = newBitmap(orders.length)
  for (let row = 0; row < orders.length; row++) bits[row >>> 3] |= Number((orders[row] & passing) !== 0) << (row & 7)
  return bits
}

/** For equality alone, any text is cast to the type that it meets. */
function unifyForEquality(args: Expr[]): ReturnType<typeof unify> {
  const unified = unify(args)
  const other = args.find(({ type }) => type.kind !== 'string' && type.kind !== 'null')
  if (unified || !other || !canCast({ kind: 'string' }, other.type)) return unified
  return unify(args.map((arg) => (arg.type.kind === 'string' ? castTo(arg, other.type) : arg)))
}

function checkBound(original: Expr, unified: Expr[], passing: number): Expr | undefined {
  const found = asBounds(original, unified)
  if (!found) return undefined
  const { value, bounds } = found
  if (passing === EQUAL) return checked(value, { kind: 'in', values: bounds })
  // NaN fails every check, so "above" is "not at or below".
  const negates = value.type.kind === 'float' && (passing & ABOVE) !== 0
  const check = checked(value, {
    kind: 'compare',
    operator: CHECKS[negates ? ~passing & 7 : passing],
    value: bounds[0],
  })
  return negates ? not(check) : check
}

/**
 * A value and the constants that it is compared with, if a check can do that. The value keeps its `original` type
 * where that holds the constants, so that no row is cast.
 */
function asBounds(original: Expr, [value, ...others]: Expr[]): { value: Expr; bounds: Scalar[] } | undefined {
  const { type } = value
  const isBound = (expr: Expr): expr is Constant & { value: Scalar } =>
    expr.kind === 'constant' && expr.value !== null && !Number.isNaN(expr.value)
  if (isNested(type) || type.kind === 'interval' || type.kind === 'null' || !others.every(isBound)) return undefined
  const bounds = others.map((other) => other.value)
  const own = original.type
  const isSmallInteger = own.kind === 'int' && bounds.every((bound) => Math.abs(Number(bound)) < 2 ** 24)
  // A cast to a float may make two values one.
  const keepsApart = type.kind === 'float' ? own.kind === 'float' || isSmallInteger : own.kind !== 'string'
  if (original === value || !keepsApart || !canCast(type, own) || (own.kind === 'float' && own.bits === 16)) {
    return { value, bounds }
  }
  const narrowed = others.map((other) => castTo(other, own, true))
  const isSame = (expr: Expr, at: number): boolean => {
    const back = castTo(expr, type)
    return isBound(back) && compareScalars(back.value, bounds[at]) === 0
  }
  if (!narrowed.every(isBound) || !narrowed.every(isSame)) return { value, bounds }
  return { value: original, bounds: narrowed.map((other) => other.value) }
}

/** For each row, how its value in `a` stands to that in `b`. Arbitrary where one is null. */
export function compareColumns(type: DataType, a: Column, b: Column): Uint8Array {
  const orders = new Uint8Array(a.length)
  const toBit = (order: number): number => (order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL)
  if (isBytes(type) || isNested(type) || type.kind === 'interval') {
    const [left, right] = [a, b].map((column) => new Digits({ type, column }))
    for (let row = 0; row < orders.length; row++) orders[row] = toBit(left.compare(row, right, row))
    return orders
  }
  const [left, right] = [toDoubles(type, a), toDoubles(type, b)]
  compareDoubles(left, right, orders)
  freeArrays([left, right], [a, b])
  for (let row = orders.indexOf(0); row >= 0; row = orders.indexOf(0, row + 1))
    orders[row] = toBit(compareScalars(scalarAt(type, a, row) ?? 0, scalarAt(type, b, row) ?? 0))
  return orders
}

/** Leaves a 0 where doubles cannot tell: NaN has no order, and past 2^53 two near values may have been rounded together. */
function compareDoubles(left: Float64Array, right: Float64Array, orders: Uint8Array): void {
  for (let row = 0; row < orders.length; row++) {
    const x = left[row]
    const y = right[row]
    if (Math.abs(x) > Number.MAX_SAFE_INTEGER && Math.abs(x / y - 1) < 1e-12) continue
    orders[row] = Number(x < y) * BELOW + Number(x === y) * EQUAL + Number(x > y) * ABOVE
  }
}

export function areEqual(order: number): boolean {
  return order === EQUAL
}

/** It passes over nulls. */
function extreme(winning: number): ScalarFunction {
  return {
    bind: (args) => (args.length > 0 ? unify(args) : undefined),
    takesNulls: true,
    kernel:
      ({ type }) =>
      (columns) =>
        columns.reduce((best, next) => {
          const places = placeWinners(compareColumns(type, next, best), winning, best.validity, next.validity)
          return takeAcross(type, [best, next], places)
        }),
  }
}

/** Each row's place in the best values so far and the next ones, laid end to end. */
function placeWinners(orders: Uint8Array, winning: number, ofBest: Validity, ofNext: Validity): Uint32Array {
  const { length } = orders
  const places = new Uint32Array(length)
  for (let row = 0; row < length; row++)
    places[row] = isPresent(ofNext, row) && (orders[row] === winning || !isPresent(ofBest, row)) ? length + row : row
  return places
}
