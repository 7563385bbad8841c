// Turns `x IN (subquery)` into joins.

import { ParquetFetchError } from '../../base/errors.ts'
import { outputColumns } from '../../engine/plan/fields.ts'
import type { JoinNode, PlanNode } from '../../engine/plan/nodes.ts'
import { BOOL, type Call, type Constant, type Expr } from '../../expr/expr.ts'
import { allOf, conjuncts, isCall, someNode } from '../../expr/walk.ts'
import { type Binding, IN_SUBQUERY } from '../bind/context.ts'
import { listExprs, mapExprs, mapInputs, readsOnly } from './tree.ts'

/** As a condition that all rows must meet it is a semi join. Anywhere else, a join adds its answer as a column. */
export function joinSubqueries(given: PlanNode, binding: Binding): PlanNode {
  let node = mapInputs(given, (input) => joinSubqueries(input, binding))
  if (!listExprs(node).some((expr) => someNode(expr, (part) => isCall(part, IN_SUBQUERY)))) return node
  const required = new Set(node.kind === 'filter' ? conjuncts(node.condition) : [])
  const pending: Omit<JoinNode, 'probe'>[] = []

  function replace(expr: Expr): Expr {
    if (!('args' in expr)) return expr
    const args = expr.args.map(replace)
    if (!isCall(expr, IN_SUBQUERY)) return { ...expr, args } as Call
    const { plan, values } = binding.sets[(args[0] as Constant).value as number]
    const mark = required.has(expr) ? undefined : binding.newColumn('in', BOOL)
    if (mark && values.length > 1)
      throw refuse('of several columns is supported only as a condition that all rows must meet')
    const keys = values.map((build, at) => ({ probe: args[at + 1], build }))
    pending.push({
      kind: 'join',
      type: mark ? 'mark' : 'semi',
      mark: mark?.name,
      build: joinSubqueries(plan, binding),
      keys,
    })
    return mark ?? allOf([])
  }

  node = mapExprs(node, replace)
  for (const join of pending) {
    let isPlaced = false
    node = mapInputs(node, (probe) => {
      if (isPlaced || !join.keys.every((key) => readsOnly(key.probe, outputColumns(probe)))) return probe
      isPlaced = true
      return { ...join, probe }
    })
    if (!isPlaced) throw refuse('is not supported in a lambda, or over both sides of ON')
  }
  return node
}

function refuse(reason: string): Error {
  return new ParquetFetchError('UNSUPPORTED', `IN with a subquery ${reason}. Use a join.`)
}
