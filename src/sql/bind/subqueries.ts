// Subqueries within expressions. None is correlated, so each has one answer for the whole statement.

import type { PlanNode } from '../../engine/plan/nodes.ts'
import { call, cast, commonType } from '../../expr/call.ts'
import { BOOL, type Expr } from '../../expr/expr.ts'
import { not } from '../../expr/walk.ts'
import { mistake, type Position } from '../errors.ts'
import { isRow } from '../parse/operators.ts'
import type { Query, Term } from '../parse/syntax.ts'
import { integer, TRUE } from './constants.ts'
import { type Binding, type Context, IN_SUBQUERY, PLACEHOLDER, project, type Relation } from './context.ts'

/** What this file needs of a `TermBinder`. */
interface Binder<Place> {
  context: Context
  columns: Relation['columns']
  bind(term: Term, place: Place): Expr
  bindQuery(query: Query, context: Context): Relation
}

/** `known` keeps a subquery from running twice where an alias or GROUP BY repeats it. */
export function bindSubquery<Place>(
  { form, query, operand, at }: Term & { kind: 'subquery' },
  binder: Binder<Place>,
  place: Place,
  known: Map<Query, Expr>,
): Expr {
  const { context } = binder
  const { binding } = context
  const earlier = known.get(query)
  if (earlier) return earlier
  const { plan, columns } = binder.bindQuery(query, { ...context, outer: [...binder.columns, ...context.outer] })
  const operands = operand && isRow(operand) ? operand.args : [operand]
  if (form !== 'exists' && columns.length !== operands.length) {
    const wanted = operands.length === 1 ? 'one column' : `${operands.length} columns`
    throw mistake(`This subquery must give ${wanted}, but gives ${columns.length}.`, at)
  }
  let expr: Expr
  if (form === 'exists') expr = not(call('is_null', [addValue(binding, plan, TRUE, 1, at)]))
  // A second row shows that there are too many.
  else if (!operand) expr = addValue(binding, plan, columns[0].expr, 2, at)
  else {
    const sought = operands.map((term) => binder.bind(term as Term, place))
    const values = columns.map(({ expr: value }, index) => cast(value, commonType([sought[index], value])))
    const set = integer(binding.sets.push({ plan, values }) - 1)
    const args = [set, ...sought.map((each, index) => cast(each, values[index].type))]
    return { kind: 'call', name: IN_SUBQUERY, args, type: BOOL }
  }
  known.set(query, expr)
  return expr
}

/** The value is found first and put in as a constant, so that it prunes like one. */
function addValue(binding: Binding, input: PlanNode, expr: Expr, limit: number, at: Position): Expr {
  const placeholder = binding.newColumn(PLACEHOLDER, expr.type)
  const relation = project(binding, { kind: 'limit', input, offset: 0, limit }, [{ name: 'value', expr }])
  binding.prerequisites.push({ kind: 'value', relation, placeholder, at })
  return placeholder
}
