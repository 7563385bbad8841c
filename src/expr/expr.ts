// Expressions, and the rows that they are computed over. An expression is plain data, so it survives `structuredClone`.

import type { Column, DataType, Scalar } from '../arrow/types.ts'
import type { Check } from './predicate.ts'

export type Expr = ColumnExpr | Constant | Call | CheckExpr | Lambda

export interface ColumnExpr {
  kind: 'column'
  name: string
  type: DataType
}

export interface Constant {
  kind: 'constant'
  value: Scalar | null
  type: DataType
  /** It was cast or computed. Any other text or int32 is a literal, which takes the type of what it meets. */
  typed?: boolean
}

/** `name` is `and`, `or`, `not` or an entry of the table of functions. The arguments have the types that it takes. */
export interface Call {
  kind: 'call'
  name: string
  args: Expr[]
  type: DataType
}

/** A test of its one argument against constants. On a null it is null, unless it is `isNull`. */
export interface CheckExpr {
  kind: 'check'
  check: Check
  args: Expr[]
  type: DataType
}

/** An argument of a list function. Its one argument is its body, which reads the parameters as columns. */
export interface Lambda {
  kind: 'lambda'
  parameters: string[]
  args: Expr[]
  type: DataType
}

/** Rows on their way between operators. Their columns may be encoded, and are never changed. */
export interface Frame {
  /** The length of every column. */
  length: number
  columns: ReadonlyMap<string, Column>
  /** The rows that count, ascending. A filter narrows this and copies nothing. Absent: all of them. */
  selection?: Uint32Array
}

/**
 * Gives one value for each selected row, in order. The result may be encoded, by a dictionary that repeats values and
 * has entries that no row uses, and it may share buffers with the frame.
 */
export type Evaluate = (frame: Frame) => Column

/** Gives the selected rows for which a condition is true, ascending. */
export type Select = (frame: Frame) => Uint32Array

export const NULL_TYPE: DataType = { kind: 'null' }
export const BOOL: DataType = { kind: 'bool' }
export const INT32: DataType = { kind: 'int', bits: 32, signed: true }
export const INT64: DataType = { kind: 'int', bits: 64, signed: true }
export const FLOAT64: DataType = { kind: 'float', bits: 64 }
export const STRING: DataType = { kind: 'string' }

export function column(name: string, type: DataType): ColumnExpr {
  return { kind: 'column', name, type }
}

/** The value is in the type's storage unit. */
export function constant(value: Scalar | null, type: DataType): Constant {
  return { kind: 'constant', value, type }
}

export function textConstant(text: string): Constant {
  return constant(new TextEncoder().encode(text), STRING)
}

export function checked(arg: Expr, check: Check): Expr {
  return { kind: 'check', check, args: [arg], type: BOOL }
}

export function lambda(parameters: string[], body: Expr): Lambda {
  return { kind: 'lambda', parameters, args: [body], type: body.type }
}
