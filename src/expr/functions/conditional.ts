// Logic, and the functions that choose among their arguments. An argument is computed only for the rows that reach it.

import { nullColumn } from '../../arrow/build.ts'
import { keepByBit, listRows, pickRows } from '../../arrow/row-lists.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { withoutRows } from '../conditions.ts'
import { BOOL, constant, type Expr, type Frame, NULL_TYPE } from '../expr.ts'
import type { FunctionTable } from '../function.ts'
import { selectedRows } from '../values.ts'
import { allOf, anyOf, not } from '../walk.ts'
import { canCast, castTo } from './cast.ts'
import { unify } from './coercion.ts'
import { takeAcross } from './kernels.ts'

const NULL = constant(null, NULL_TYPE)

/** Values for some of a frame's rows. */
interface Branch {
  rows: Uint32Array
  values: Column
}

export const FUNCTIONS: FunctionTable = {
  and: { bind: (args) => withConditions(args, allOf) },
  or: { bind: (args) => withConditions(args, anyOf) },
  not: { bind: (args) => (args.length === 1 ? withConditions(args, ([part]) => not(part)) : undefined) },
  /** Takes each condition and its value in turn, and then the value for the other rows. */
  case: {
    bind(given) {
      const args = given.length % 2 === 1 ? given : [...given, NULL]
      const isCondition = (at: number): boolean => at % 2 === 0 && at < args.length - 1
      const values = unify(args.filter((_, at) => !isCondition(at)))
      if (!values || args.some((arg, at) => isCondition(at) && !canCast(arg.type, BOOL))) return undefined
      return {
        args: args.map((arg, at) => (isCondition(at) ? castTo(arg, BOOL) : values.args[at >> 1])),
        type: values.type,
      }
    },
    build({ args, type }, { buildCondition, buildValue }) {
      const arms = Array.from({ length: (args.length + 1) / 2 }, (_, arm) => ({
        narrow: 2 * arm + 1 < args.length ? buildCondition(args[2 * arm]) : undefined,
        evaluate: buildValue(args[2 * arm + 1] ?? args[2 * arm]),
      }))
      return (frame) => {
        const branches: Branch[] = []
        let left = selectedRows(frame)
        for (const { narrow, evaluate } of arms) {
          if (left.length === 0) break
          const rows = narrow ? narrow(frame, left.slice(), true) : left
          if (rows.length > 0) branches.push({ rows, values: evaluate({ ...frame, selection: rows }) })
          if (narrow) left = withoutRows(left, rows)
        }
        return mergeBranches(type, frame, branches)
      }
    },
  },
  if: { bind: (args, call) => (args.length === 3 ? call('case', ...args) : undefined) },
  coalesce: {
    names: 'coalesce ifnull',
    bind: (args) => (args.length > 0 ? unify(args) : undefined),
    build({ args, type }, { buildValue }) {
      const evaluators = args.map(buildValue)
      return (frame) => {
        const branches: Branch[] = []
        let rows = selectedRows(frame)
        for (const evaluate of evaluators) {
          const values = evaluate({ ...frame, selection: rows })
          branches.push({ rows, values })
          if (!values.validity) break
          rows = pickRows(rows, keepByBit(values.validity, listRows(0, rows.length), false))
          if (rows.length === 0) break
        }
        return mergeBranches(type, frame, branches)
      }
    },
  },
  nullif: { bind: (args, call) => (args.length === 2 ? call('case', call('=', ...args), NULL, args[0]) : undefined) },
}

function withConditions(args: Expr[], join: (conditions: Expr[]) => Expr): Expr | undefined {
  return args.every(({ type }) => canCast(type, BOOL)) ? join(args.map((arg) => castTo(arg, BOOL))) : undefined
}

/** Between them the branches have every selected row. Where two have one, the later counts. */
function mergeBranches(type: DataType, { length, selection }: Frame, branches: Branch[]): Column {
  if (branches.length <= 1) return branches[0]?.values ?? nullColumn(type, 0)
  const places = new Uint32Array(selection?.length ?? length)
  let first = 0
  for (const { rows } of branches) {
    placeBranch(rows, first, selection, places)
    first += rows.length
  }
  return takeAcross(
    type,
    branches.map(({ values }) => values),
    places,
  )
}

function placeBranch(rows: Uint32Array, first: number, selection: Uint32Array | undefined, places: Uint32Array): void {
  for (let i = 0, at = 0; i < rows.length; i++) {
    if (selection) while (selection[at] < rows[i]) at++
    places[selection ? at : rows[i]] = first + i
  }
}
