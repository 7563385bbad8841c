// Literals, parameters and the clock, as constants of the types that DuckDB gives them.

import { type Decimal, parseDecimal } from '../../arrow/decimal.ts'
import { invalidQuery } from '../../base/errors.ts'
import { call, cast } from '../../expr/call.ts'
import { BOOL, constant, type Expr, FLOAT64, INT32, INT64, NULL_TYPE, textConstant } from '../../expr/expr.ts'
import { decimalType, HUGEINT, TIMESTAMPTZ } from '../../expr/functions/types.ts'
import { mistake, type Position, unknownName, unsupported } from '../errors.ts'
import type { Term } from '../parse/syntax.ts'
import { TYPES_BY_NAME } from '../types.ts'
import type { Parameters } from './context.ts'

export const NULL = constant(null, NULL_TYPE)
export const TRUE = constant(true, BOOL)

/** The functions that read the clock, and the type that each gives. */
export const CLOCK_FUNCTIONS = new Map(
  Object.entries({
    now: 'TIMESTAMPTZ',
    current_timestamp: 'TIMESTAMPTZ',
    get_current_timestamp: 'TIMESTAMPTZ',
    transaction_timestamp: 'TIMESTAMPTZ',
    current_localtimestamp: 'TIMESTAMP',
    localtimestamp: 'TIMESTAMP',
    current_date: 'DATE',
    today: 'DATE',
  }),
)

export function readClock(name: string, now: bigint): Expr | undefined {
  const type = TYPES_BY_NAME.get(CLOCK_FUNCTIONS.get(name) ?? '')
  return type && cast(constant(now, TIMESTAMPTZ), type)
}

export function bindLiteral({ type, text }: Term & { kind: 'literal' }): Expr {
  if (type === 'string') return textConstant(text)
  if (type === 'null') return NULL
  if (type === 'boolean') return constant(text === 'true', BOOL)
  const digits = text.replace(/\D/g, '').length
  if (/e/i.test(text) || (digits > 38 && text.includes('.')) || digits > 100) return constant(Number(text), FLOAT64)
  const { unscaled, scale } = parseDecimal(text) as Decimal
  return text.includes('.') ? constant(unscaled, decimalType(digits, scale)) : integer(unscaled)
}

export function integer(value: bigint | number): Expr {
  const whole = BigInt(value)
  const size = whole < 0n ? -whole : whole
  if (size < 2n ** 31n) return constant(Number(whole), INT32)
  if (BigInt.asIntN(64, whole) === whole) return constant(whole, INT64)
  return size < 10n ** 38n ? constant(whole, HUGEINT) : constant(Number(whole), FLOAT64)
}

export function findParameter(name: string, params: Parameters, at: Position): unknown {
  const key = Array.isArray(params) ? String(Number(name) - 1) : name
  const value = Object.hasOwn(params, key) ? (params as Record<string, unknown>)[key] : undefined
  if (value !== undefined) return value
  if (!/^\d/.test(name)) throw unknownName('value in `params` for', name, Object.keys(params), at)
  throw mistake(`There is no value for parameter ${name}. Give \`params\` an array that has one.`, at)
}

export function bindValue(value: unknown): Expr {
  if (value === null) return NULL
  if (typeof value === 'string') return textConstant(value)
  if (typeof value === 'boolean') return constant(value, BOOL)
  if (typeof value === 'bigint') return integer(value)
  if (typeof value === 'number') return Number.isSafeInteger(value) ? integer(value) : constant(value, FLOAT64)
  if (value instanceof Uint8Array) return constant(value, { kind: 'binary' })
  if (value instanceof Date && !Number.isNaN(+value)) return constant(BigInt(+value) * 1000n, TIMESTAMPTZ)
  if (Array.isArray(value)) return call('list_value', value.map(bindValue))
  throw invalidQuery(
    'A parameter is null, a boolean, a number, a bigint, text, bytes, a valid Date or an array of them.',
  )
}

/** The value of LIMIT, OFFSET and the like. Undefined for NULL. */
export function toCount(expr: Expr, what: string, at: Position): number | undefined {
  const count = expr.kind === 'constant' ? cast(expr, INT64) : expr
  if (count.kind !== 'constant') throw unsupported(`${what} that is not a constant`, at)
  if (count.value !== null && Number(count.value) < 0) throw mistake(`${what} cannot be negative.`, at)
  return count.value === null ? undefined : Math.min(Number(count.value), Number.MAX_SAFE_INTEGER)
}
