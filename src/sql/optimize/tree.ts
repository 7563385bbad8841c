// Walking and rebuilding plans.

import { childNodes } from '../../engine/plan/fields.ts'
import type { FrameEdge, Measure, NamedExpr, PlanNode, SortKey } from '../../engine/plan/nodes.ts'
import type { Expr } from '../../expr/expr.ts'
import { allOf, isVolatile, someNode, substitute, usedColumns } from '../../expr/walk.ts'

/** An expression with more parts than this is not copied into another, so that none grows without bound. */
const MAX_INLINED_PARTS = 500

export function mapInputs(node: PlanNode, change: (input: PlanNode) => PlanNode): PlanNode {
  if (node.kind === 'join') return { ...node, probe: change(node.probe), build: change(node.build) }
  if (node.kind === 'union') return { ...node, inputs: node.inputs.map(change) }
  return 'input' in node ? { ...node, input: change(node.input) } : node
}

/** Changes the node's own expressions, and not those of its inputs. */
export function mapExprs(node: PlanNode, change: (expr: Expr) => Expr): PlanNode {
  const each = <T extends NamedExpr | SortKey>(items: T[]): T[] =>
    items.map((item) => ({ ...item, expr: change(item.expr) }))
  const changeCall = <T extends Measure>(call: T): T => ({
    ...call,
    args: call.args.map((arg) => change(arg)),
    filter: call.filter && change(call.filter),
    orderBy: call.orderBy && each(call.orderBy),
  })
  const changeEdge = (edge: FrameEdge): FrameEdge =>
    typeof edge === 'number' ? edge : { key: change(edge.key), bound: change(edge.bound) }
  switch (node.kind) {
    case 'scan':
      return { ...node, filter: node.filter && change(node.filter) }
    case 'filter':
      return { ...node, condition: change(node.condition) }
    case 'project':
      return { ...node, columns: each(node.columns) }
    case 'aggregate':
      return { ...node, keys: each(node.keys), measures: node.measures.map(changeCall) }
    case 'sort':
      return { ...node, keys: each(node.keys) }
    case 'unnest':
      return { ...node, lists: each(node.lists), copies: node.copies && change(node.copies) }
    case 'join': {
      const keys = node.keys.map((key) => ({ ...key, probe: change(key.probe), build: change(key.build) }))
      return { ...node, keys, condition: node.condition && change(node.condition) }
    }
    case 'window': {
      const calls = node.calls.map(({ frame, ...call }) => {
        return { ...changeCall(call), frame: { ...frame, start: changeEdge(frame.start), end: changeEdge(frame.end) } }
      })
      const partitionBy = node.partitionBy.map((expr) => change(expr))
      return { ...node, partitionBy, orderBy: each(node.orderBy), calls, filter: node.filter && change(node.filter) }
    }
    default:
      return node
  }
}

export function listExprs(node: PlanNode): Expr[] {
  const exprs: Expr[] = []
  mapExprs(node, (expr) => exprs[exprs.push(expr) - 1])
  return exprs
}

/** Whether two runs may give different rows. */
export function isRandom(node: PlanNode): boolean {
  return node.kind === 'draw' || listExprs(node).some(isVolatile) || childNodes(node).some(isRandom)
}

export function readsOnly(expr: Expr, names: { has(name: string): boolean }): boolean {
  return [...usedColumns(expr).keys()].every((name) => names.has(name))
}

export function withFilter(input: PlanNode, conditions: Expr[]): PlanNode {
  return conditions.length === 0 ? input : { kind: 'filter', input, condition: allOf(conditions) }
}

/** The expressions that may be copied to where their columns are read. */
export function findInlinable(columns: readonly NamedExpr[]): Map<string, Expr> {
  const isSmall = (expr: Expr): boolean => {
    let parts = 0
    return !someNode(expr, () => ++parts > MAX_INLINED_PARTS)
  }
  return new Map(columns.filter(({ expr }) => isSmall(expr) && !isVolatile(expr)).map(({ name, expr }) => [name, expr]))
}

export function inline(expr: Expr, columns: ReadonlyMap<string, Expr>): Expr {
  return substitute(expr, (part) => (part.kind === 'column' ? columns.get(part.name) : undefined))
}

export function partition<T>(items: readonly T[], passes: (item: T) => boolean): [passing: T[], others: T[]] {
  const parts: [T[], T[]] = [[], []]
  for (const item of items) parts[passes(item) ? 0 : 1].push(item)
  return parts
}
