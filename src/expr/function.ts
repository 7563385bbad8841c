// What an entry of the table of scalar functions is.

import { utf8Decoder } from '../arrow/bytes-text.ts'
import type { Column, DataType } from '../arrow/types.ts'
import type { Building, Narrow } from './conditions.ts'
import type { Call, Evaluate, Expr } from './expr.ts'

/**
 * Computes `length` values from arguments that may be encoded. A row whose bit in `validity` is clear has a null
 * argument: its values are arbitrary, it must not fail, and the caller makes it null.
 */
export type Kernel = (args: Column[], length: number, validity: Uint8Array | undefined) => Column

/** Makes a typed call, as SQL would. */
export type MakeCall = (name: string, ...args: Expr[]) => Expr

export interface Builder extends Required<Building> {
  buildCondition(condition: Expr): Narrow
}

export interface ScalarFunction {
  /** What SQL calls it, with spaces between the names; by default its key. Entries that share a name are tried in turn. */
  names?: string
  /**
   * Gives the arguments, cast to the types that it takes, and the result's type; or else an expression that means the
   * same. Undefined if it takes no such arguments. Absent from a function that SQL cannot name.
   */
  bind?(args: Expr[], call: MakeCall, name: string): { args: Expr[]; type: DataType } | Expr | undefined
  kernel?(call: Call): Kernel | Promise<Kernel>
  /** In place of a kernel, for a function that decides which rows each argument is computed for. */
  build?(call: Call, builder: Builder): Evaluate
  /** A null argument does not make the result null. */
  takesNulls?: boolean
  /** Whether, with its other arguments constant, a larger value never gives a smaller result, nor a null. */
  isMonotone?(call: Call): boolean
}

export type FunctionTable = Record<string, ScalarFunction>

/** Undefined unless it is constant text. */
export function constantText(expr: Expr | undefined): string | undefined {
  if (expr?.kind !== 'constant' || expr.type.kind !== 'string' || expr.value === null) return undefined
  return utf8Decoder().decode(expr.value as Uint8Array)
}
