// Merges projections and moves limits down, so that the engine finds the shapes that it runs best: an aggregate, a
// top-k or a limit directly above a scan.

import { outputColumns } from '../../engine/plan/fields.ts'
import type { AggregateNode, FilterNode, LimitNode, NamedExpr, PlanNode, ProjectNode } from '../../engine/plan/nodes.ts'
import { column, type Expr } from '../../expr/expr.ts'
import { allOf, conjuncts, isVolatile, someNode, usedColumns } from '../../expr/walk.ts'
import { findInlinable, inline, listExprs, mapExprs, mapInputs, partition, withFilter } from './tree.ts'

/** Equal values of these are the same to every function. −0 and 0 are not, nor are a month and 30 days. */
const EXACT_TYPES = ['bool', 'int', 'decimal', 'date', 'time', 'timestamp', 'string', 'binary']

export function simplify(node: PlanNode): PlanNode {
  const simple = simplifyRoot(mapInputs(node, simplify))
  return simple.kind === 'aggregate' ? liftDerivedKeys(simple) : simple
}

/** A key that is computed from other keys tells no groups apart, so it is computed once for each group. */
function liftDerivedKeys(node: AggregateNode): PlanNode {
  const bases = new Map<string, Expr>()
  for (const { name, expr } of node.keys)
    if (expr.kind === 'column' && EXACT_TYPES.includes(expr.type.kind)) bases.set(expr.name, column(name, expr.type))
  const isDerived = ({ expr }: NamedExpr): boolean => {
    const used = [...usedColumns(expr).keys()]
    return expr.kind !== 'column' && used.length > 0 && used.every((name) => bases.has(name)) && !isVolatile(expr)
  }
  const derived = new Map(node.keys.filter(isDerived).map(({ name, expr }) => [name, inline(expr, bases)]))
  if (derived.size === 0) return node
  return {
    kind: 'project',
    input: { ...node, keys: node.keys.filter(({ name }) => !derived.has(name)) },
    columns: [...outputColumns(node)].map(([name, expr]) => ({ name, expr: derived.get(name) ?? expr })),
  }
}

/** The node's inputs are simple already. */
function simplifyRoot(node: PlanNode): PlanNode {
  if (node.kind === 'limit') return pushLimit(node)
  if (node.kind === 'filter') return filterWindow(node)
  if (!('input' in node) || node.input.kind !== 'project') return node
  const { input } = node
  if (node.kind === 'project' || node.kind === 'aggregate') {
    const merged = computesOnce(node, input) && readThrough(node, input)
    return merged ? simplifyRoot(merged) : node
  }
  const onlyRenames = input.columns.every(({ expr }) => expr.kind === 'column')
  const sort = node.kind === 'sort' && input.input.kind === 'scan' && onlyRenames && readThrough(node, input)
  return sort ? { ...input, input: sort } : node
}

/** Hands a window the checks of its own results, such as that a rank is 1. A check cannot fail, so it may go first. */
function filterWindow(node: FilterNode): PlanNode {
  const { input } = node
  const window = input.kind === 'project' ? input.input : input
  if (window.kind !== 'window' || window.filter) return node
  const isResult = (expr: Expr): boolean =>
    expr.kind === 'column' && window.calls.some(({ name }) => name === expr.name)
  const [checks, others] = partition(
    conjuncts(node.condition),
    (part) => part.kind === 'check' && isResult(part.args[0]),
  )
  if (checks.length === 0) return node
  const filtered = { ...window, filter: allOf(checks) }
  return withFilter(input === window ? filtered : mapInputs(input, () => filtered), others)
}

/** Gives the node over the projection's input, with the projection's expressions in place of its columns. */
function readThrough(node: PlanNode, { input, columns }: ProjectNode): PlanNode | undefined {
  const inlinable = findInlinable(columns)
  if (inlinable.size < columns.length) return undefined
  return mapInputs(
    mapExprs(node, (expr) => inline(expr, inlinable)),
    () => input,
  )
}

/** Whether the node reads each computed column at most once. */
function computesOnce(node: PlanNode, { columns }: ProjectNode): boolean {
  const isRead = new Map(columns.filter(({ expr }) => 'args' in expr).map(({ name }) => [name, false]))
  return !listExprs(node).some((expr) =>
    someNode(expr, (part) => {
      if (part.kind !== 'column' || !isRead.has(part.name)) return false
      const isAgain = isRead.get(part.name) as boolean
      isRead.set(part.name, true)
      return isAgain
    }),
  )
}

function pushLimit(node: LimitNode): PlanNode {
  const { input, offset, limit } = node
  const bound = (below: PlanNode): PlanNode =>
    limit === Infinity ? below : pushLimit({ kind: 'limit', input: below, offset: 0, limit: offset + limit })
  switch (input.kind) {
    case 'project':
      return simplifyRoot({ ...input, input: pushLimit({ ...node, input: input.input }) })
    case 'limit':
      return { ...input, offset: input.offset + offset, limit: Math.max(0, Math.min(limit, input.limit - offset)) }
    case 'union':
      return { ...node, input: mapInputs(input, bound) }
    case 'join':
      // Each row of the probe gives at least one.
      return /^(left|mark)$/.test(input.type) ? { ...node, input: { ...input, probe: bound(input.probe) } } : node
    case 'sort': {
      // Only the winners' other columns are read and computed.
      const below = input.input
      const sort = below.kind === 'project' && below.input.kind === 'scan' && readThrough(input, below)
      return sort ? { ...below, input: { ...node, input: sort } } : node
    }
    default:
      return node
  }
}
