// Expressions, and the rows that they are computed over. An expression is plain data, so it survives `structuredClone`.

import type { Column, DataType, Scalar } from '../arrow/types.ts'

export type Expr =
  | { kind: 'column'; name: string; type: DataType }
  | { kind: 'constant'; value: Scalar | null; type: DataType }
  /** `name` is an entry of the table of functions, and the arguments already have the types that it takes. */
  | { kind: 'call'; name: string; args: Expr[]; type: DataType }

/** Rows on their way between operators. Their columns may be encoded, and are never changed. */
export interface Frame {
  /** The length of every column. */
  length: number
  columns: ReadonlyMap<string, Column>
  /** The rows that count, ascending. A filter narrows this and copies nothing. Absent: all of them. */
  selection?: Uint32Array
}
