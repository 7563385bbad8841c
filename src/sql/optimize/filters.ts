// Moves each condition as near to the scans as it may go, and settles the joins on the way.

import { outputColumns } from '../../engine/plan/fields.ts'
import type { JoinNode, PlanNode } from '../../engine/plan/nodes.ts'
import type { Expr } from '../../expr/expr.ts'
import { allOf, anyOf, conjuncts, isCall, isVolatile, sameExpr } from '../../expr/walk.ts'
import type { SourceTable } from '../bind/context.ts'
import { orderJoins, settleJoin } from './joins.ts'
import { findInlinable, inline, mapInputs, partition, readsOnly, withFilter } from './tree.ts'

/** Gives a plan of the node's rows that meet `conditions`, none of which is random. */
export function pushFilters(node: PlanNode, conditions: Expr[], sources: readonly SourceTable[]): PlanNode {
  const push = (input: PlanNode, below: Expr[]): PlanNode => pushFilters(input, below, sources)
  /** Lets those conditions through that read only these columns, which the input gives by these expressions. */
  const pass = (columns: ReadonlyMap<string, Expr>): PlanNode => {
    const [below, above] = partition(conditions, (condition) => columns.size > 0 && readsOnly(condition, columns))
    const inlined = below.map((condition) => inline(condition, columns))
    return withFilter(
      mapInputs(node, (input) => push(input, inlined)),
      above,
    )
  }
  switch (node.kind) {
    case 'scan':
      return conditions.length === 0 ? node : { ...node, filter: allOf(conditions) }
    case 'filter': {
      const [random, plain] = partition(splitCondition(node.condition), isVolatile)
      // An inner condition goes first, since it may keep from an outer one the rows on which that would fail.
      return withFilter(push(node.input, [...plain, ...conditions]), random)
    }
    case 'project':
      return pass(findInlinable(node.columns))
    case 'aggregate':
      return pass(findInlinable(node.keys))
    case 'window':
      return pass(new Map(node.partitionBy.flatMap((expr) => (expr.kind === 'column' ? [[expr.name, expr]] : []))))
    case 'unnest':
      return pass(outputColumns(node.input))
    case 'sort':
    case 'union':
      return mapInputs(node, (input) => push(input, conditions))
    case 'join':
      return pushIntoJoin(node, conditions, sources)
    default:
      return pass(new Map())
  }
}

function pushIntoJoin(node: JoinNode, conditions: Expr[], sources: readonly SourceTable[]): PlanNode {
  const [probeColumns, buildColumns] = [node.probe, node.build].map(outputColumns)
  // An outer join's rows without a partner need not be made if a condition would drop them.
  const dropsNulls = (side: ReadonlyMap<string, Expr>): boolean =>
    conditions.some((condition) => rejectsNulls(condition, side))
  let { type } = node
  if (dropsNulls(buildColumns)) type = type === 'left' ? 'inner' : type === 'full' ? 'right' : type
  if (dropsNulls(probeColumns)) type = type === 'right' ? 'inner' : type === 'full' ? 'left' : type
  if (type === 'inner') return pushIntoInnerJoins({ ...node, type }, conditions, sources)

  const on = node.condition ? splitCondition(node.condition) : []
  const isWithin = (side: ReadonlyMap<string, Expr>) => (part: Expr) => readsOnly(part, side) && !isVolatile(part)
  // WHERE may go to the side whose rows are all kept, and ON to the other.
  const [kept, other] = type === 'right' ? [buildColumns, probeColumns] : [probeColumns, buildColumns]
  const [toKept, above] = partition(conditions, (part) => type !== 'full' && isWithin(kept)(part))
  const [toOther, staying] = partition(on, (part) => type !== 'full' && isWithin(other)(part))
  const probe = pushFilters(node.probe, type === 'right' ? toOther : toKept, sources)
  const build = pushFilters(node.build, type === 'right' ? toKept : toOther, sources)
  return withFilter(settleJoin({ ...node, type, probe, build }, staying, sources), above)
}

/** Inner joins that adjoin are one list of tables and one of conditions, in whatever order they were written. */
function pushIntoInnerJoins(root: JoinNode, given: Expr[], sources: readonly SourceTable[]): PlanNode {
  const tables: PlanNode[] = []
  const written: Expr[] = []
  const gather = (node: PlanNode): void => {
    if (node.kind !== 'join' || node.type !== 'inner') return void tables.push(node)
    gather(node.probe)
    gather(node.build)
    if (node.condition) written.push(...splitCondition(node.condition))
  }
  gather(root)
  let [random, conditions] = partition([...written, ...given], isVolatile)
  const filtered = tables.map((table) => {
    const columns = outputColumns(table)
    const [own, others] = partition(conditions, (condition) => readsOnly(condition, columns))
    conditions = others
    return pushFilters(table, [...own, ...others.flatMap((condition) => findImplied(condition, columns))], sources)
  })
  return withFilter(orderJoins(filtered, conditions, sources), random)
}

/** Splits at AND, and draws out of an OR what all its branches have in common, such as a join's keys. */
function splitCondition(condition: Expr): Expr[] {
  return conjuncts(condition).flatMap((part) => {
    if (part.kind === 'constant' && part.value === true) return []
    if (!isCall(part, 'or') || part.args.length === 0 || isVolatile(part)) return [part]
    const branches = part.args.map(conjuncts)
    const common = branches[0].filter((one) => branches.every((branch) => branch.some((other) => sameExpr(one, other))))
    if (common.length === 0) return [part]
    const rests = branches.map((branch) => branch.filter((one) => !common.some((other) => sameExpr(one, other))))
    return rests.some((rest) => rest.length === 0) ? common : [...common, anyOf(rests.map(allOf))]
  })
}

/** What an OR over several tables demands of one of them. */
function findImplied(condition: Expr, columns: ReadonlyMap<string, Expr>): Expr[] {
  if (!isCall(condition, 'or')) return []
  const isTest = (part: Expr): boolean => part.kind === 'check' && part.args[0].kind === 'column'
  const branches = condition.args.map((branch) =>
    conjuncts(branch).filter((part) => isTest(part) && readsOnly(part, columns)),
  )
  return branches.every((branch) => branch.length > 0) ? [anyOf(branches.map(allOf))] : []
}

/** Whether the condition surely fails where all of these columns are null. */
function rejectsNulls(condition: Expr, columns: ReadonlyMap<string, Expr>): boolean {
  const isOwn = (arg: Expr): boolean =>
    (arg.kind === 'column' && columns.has(arg.name)) || (isCall(arg, 'cast') && isOwn(arg.args[0]))
  const test = isCall(condition, 'not') ? condition.args[0] : condition
  if (test.kind === 'check') return isOwn(test.args[0]) && (test.check.kind !== 'isNull' || test !== condition)
  return test.kind === 'call' && /^(=|<>|[<>]=?)$/.test(test.name) && test.args.some(isOwn)
}
