// Turns a check of a monotone function, such as `year(ts) = 2024`, into bounds on its column. No function needs an
// inverse: the bounds are found by bisecting the column's type with the function itself.

import { columnOf } from '../arrow/build.ts'
import { compareScalars, scalarAt } from '../arrow/scalar.ts'
import { byteWidth, isBytes } from '../arrow/storage.ts'
import type { DataType, Scalar } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { CheckExpr, ColumnExpr, Expr } from '../expr/expr.ts'
import { FUNCTIONS } from '../expr/functions/all.ts'
import type { Predicate } from '../expr/predicate.ts'
import { valueBuilder } from '../expr/values.ts'

/** Each value of a list costs two bisections. */
const MAX_LISTED = 32

/** A type's values in order, numbered by whole numbers. NaN is not among them. */
interface Domain {
  first: bigint
  last: bigint
  valueAt(rank: bigint): Scalar
}

export function invertCheck({ check, args: [call] }: CheckExpr): Predicate | undefined {
  const input = monotoneInput(call)
  const domain = input && orderedDomain(input.type)
  if (!input || !domain) return undefined
  const { name, type } = input
  const evaluate = valueBuilder(FUNCTIONS).buildValue(call)
  const resultAt = (value: Scalar): Scalar | null | undefined => {
    try {
      return scalarAt(call.type, evaluate({ length: 1, columns: new Map([[name, columnOf(type, [value])]]) }), 0)
    } catch (error) {
      if (error instanceof ParquetFetchError) return undefined
      throw error
    }
  }
  // Values that overflow lie at the two ends, and zero tells which end is which.
  if ((resultAt(domain.valueAt(0n)) ?? null) === null) return undefined
  // Checks fail on NaN, so the function must keep it.
  if (type.kind === 'float' && !Number.isNaN(resultAt(Number.NaN))) return undefined

  /** Holds for the values whose result reaches the bound, or passes it if `beyond`; or else for the others. */
  const split = (bound: Scalar, beyond: boolean, upper: boolean): Predicate => {
    let [low, high] = [domain.first, domain.last + 1n]
    while (low < high) {
      const middle = (low + high) >> 1n
      const result = resultAt(domain.valueAt(middle)) ?? undefined
      const order = result === undefined ? Math.sign(Number(middle)) : compareScalars(result, bound)
      if (beyond ? order > 0 : order >= 0) high = middle
      else low = middle + 1n
    }
    const place = { kind: 'compare', column: name, type } as const
    if (low > domain.last) return { ...place, operator: upper ? '$gt' : '$lte', value: domain.valueAt(domain.last) }
    return { ...place, operator: upper ? '$gte' : '$lt', value: domain.valueAt(low) }
  }

  if (check.kind === 'compare') {
    const { operator, value } = check
    return split(value, operator === '$gt' || operator === '$lte', operator === '$gt' || operator === '$gte')
  }
  if (check.kind !== 'in' || check.values.length === 0 || check.values.length > MAX_LISTED) return undefined
  return {
    kind: 'or',
    parts: check.values.map((value) => ({
      kind: 'and',
      parts: [split(value, false, true), split(value, true, false)],
    })),
  }
}

/** The column of which the expression is a monotone function. */
function monotoneInput(expr: Expr): ColumnExpr | undefined {
  if (expr.kind !== 'call') return expr.kind === 'column' ? expr : undefined
  const varying = expr.args.filter((arg) => arg.kind !== 'constant')
  return varying.length === 1 && FUNCTIONS[expr.name]?.isMonotone?.(expr) ? monotoneInput(varying[0]) : undefined
}

function orderedDomain(type: DataType): Domain | undefined {
  const bits = byteWidth(type) * 8
  if (bits === 0 || isBytes(type) || type.kind === 'interval') return undefined
  if (type.kind === 'float') {
    if (bits === 16) return undefined
    // Without its sign, a float's bits ascend as its size does.
    const last = bits === 64 ? 0x7ffn << 52n : 0xffn << 23n
    const valueAt = (rank: bigint): number => {
      const { buffer } = BigInt64Array.of(rank < 0n ? -rank : rank)
      return new (bits === 64 ? Float64Array : Float32Array)(buffer)[0] * (rank < 0n ? -1 : 1)
    }
    return { first: -last, last, valueAt }
  }
  const valueAt = bits > 32 ? BigInt : Number
  if (type.kind === 'int' && !type.signed) return { first: 0n, last: (1n << BigInt(bits)) - 1n, valueAt }
  const limit = type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 1n << BigInt(bits - 1)
  return { first: -limit, last: limit - 1n, valueAt }
}
