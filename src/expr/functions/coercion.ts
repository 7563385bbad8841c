// The casts that DuckDB adds without being asked.

import { fitInteger } from '../../arrow/parse.ts'
import { sameType } from '../../arrow/type-names.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { unionType } from '../../arrow/widen.ts'
import { type Constant, type Expr, FLOAT64, INT32, NULL_TYPE } from '../expr.ts'
import { canCast, castTo } from './cast.ts'
import {
  decimalPrecision,
  decimalScale,
  decimalType,
  HUGEINT,
  INTERVAL,
  isInstant,
  isInteger,
  isNumber,
  listType,
  MAX_PRECISION,
  TIME,
  timestampLike,
} from './types.ts'

export function isLiteral(expr: Expr, type: DataType): expr is Constant & { typed: undefined } {
  return expr.kind === 'constant' && !expr.typed && sameType(expr.type, type)
}

function isTextLiteral(expr: Expr): boolean {
  return isLiteral(expr, { kind: 'string' })
}

/** An argument as the type that a function takes. Undefined if that needs a cast to be written. */
export function coerce(expr: Expr | undefined, to: DataType): Expr | undefined {
  if (!expr || !canCast(expr.type, to)) return undefined
  return isTextLiteral(expr) || isImplicit(expr.type, to) ? castTo(expr, to) : undefined
}

function isImplicit(from: DataType, to: DataType): boolean {
  if (from.kind === 'null') return true
  if (to.kind === 'float') return isNumber(from)
  if (to.kind === 'int') return isInteger(from)
  if (to.kind === 'timestamp') return isInstant(from)
  if (to.kind === 'list') return 'item' in from && isImplicit(from.item.type, to.item.type)
  return from.kind === to.kind || (from.kind === 'duration' && to.kind === 'interval')
}

/** Each argument as its type. Undefined if one does not fit, or if their numbers differ. */
export function coerceAll(args: Expr[], types: DataType[]): Expr[] | undefined {
  if (args.length !== types.length) return undefined
  const coerced = args.flatMap((arg, at) => coerce(arg, types[at]) ?? [])
  return coerced.length === args.length ? coerced : undefined
}

/** All in their common type. */
export function unify(exprs: Expr[]): { args: Expr[]; type: DataType } | undefined {
  const type = findCommonType(exprs)
  return type && { args: exprs.map((expr) => castTo(expr, type)), type }
}

export function findCommonType(exprs: Expr[]): DataType | undefined {
  const isFirm = (expr: Expr): boolean => !isTextLiteral(expr) && !isLiteral(expr, INT32)
  let type: DataType | undefined = NULL_TYPE
  for (const expr of exprs) if (type && isFirm(expr)) type = joinTypes(type, expr.type)
  for (const expr of exprs) {
    if (!type || !isLiteral(expr, INT32)) continue
    const fits: boolean =
      type.kind === 'int' && fitInteger(BigInt(Number(expr.value)), type.bits, type.signed) !== undefined
    if (!fits) type = joinTypes(type, INT32)
  }
  const text = exprs.find(isTextLiteral)
  if (!type || !text) return type
  if (type.kind === 'null') return text.type
  return canCast(text.type, type) ? widenToDuckType(type) : undefined
}

/** The type that DuckDB reads a file's column as. */
export function widenToDuckType(type: DataType): DataType {
  if (type.kind === 'timestamp' && type.unit !== 'ns') return timestampLike(type)
  if (type.kind === 'time' && type.unit !== 'ns') return TIME
  if (type.kind === 'float' && type.bits === 16) return { kind: 'float', bits: 32 }
  return type.kind === 'duration' ? INTERVAL : type
}

function joinTypes(first: DataType, second: DataType): DataType | undefined {
  if (first.kind === 'null') return second
  if (second.kind === 'null' || sameType(first, second)) return first
  const [a, b] = [first, second].map(widenToDuckType)
  if (a.kind === 'bool' || b.kind === 'bool') return [a, b].find(isInteger)
  if (isNumber(a) && isNumber(b)) return joinNumbers(a, b)
  if (isInstant(a) && isInstant(b)) {
    const unit = [a, b].some((type) => 'unit' in type && type.unit === 'ns') ? 'ns' : 'us'
    return { kind: 'timestamp', unit, ...([a, b].some((type) => 'zone' in type && type.zone) && { zone: 'UTC' }) }
  }
  if ('item' in a && 'item' in b) {
    const item = joinTypes(a.item.type, b.item.type)
    return item && listType(item)
  }
  if (a.kind !== 'struct' || b.kind !== 'struct') return unionType(a, b)
  const fields = new Map<string, Field>()
  for (const field of [...a.fields, ...b.fields]) {
    const type = joinTypes(fields.get(field.name)?.type ?? NULL_TYPE, field.type)
    if (!type) return undefined
    fields.set(field.name, { name: field.name, type, nullable: true })
  }
  return { kind: 'struct', fields: [...fields.values()] }
}

function joinNumbers(a: DataType, b: DataType): DataType | undefined {
  const floats = [a, b].filter((type) => type.kind === 'float')
  if (floats.length > 0) return floats.some(({ bits }) => bits === 64) ? FLOAT64 : floats[0]
  if (a.kind === 'int' && b.kind === 'int') {
    const union = unionType(a, b)
    return union?.kind === 'int' ? union : HUGEINT
  }
  const scale = Math.max(decimalScale(a), decimalScale(b))
  const whole = Math.max(...[a, b].map((type) => decimalPrecision(type) - decimalScale(type)))
  return decimalType(Math.min(whole + scale, Math.max(MAX_PRECISION, ...[a, b].map(decimalPrecision))), scale)
}
