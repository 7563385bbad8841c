// The order of joins, their keys, and which side of each is held in memory.

import { sum } from '../../base/sum.ts'
import { childNodes, outputColumns } from '../../engine/plan/fields.ts'
import type { JoinNode, PlanNode } from '../../engine/plan/nodes.ts'
import { cast, commonType } from '../../expr/call.ts'
import type { Expr } from '../../expr/expr.ts'
import { allOf, conjuncts, isCall, isVolatile, usedColumns } from '../../expr/walk.ts'
import type { SourceTable } from '../bind/context.ts'
import { partition, readsOnly } from './tree.ts'

/** Taken for a table whose size nothing tells. */
const UNKNOWN_ROWS = 100_000
/** The share of rows that a condition is taken to keep. */
const SELECTIVITY = 0.25
const MIRRORED: Partial<Record<JoinNode['type'], JoinNode['type']>> = {
  inner: 'inner',
  left: 'right',
  right: 'left',
  full: 'full',
  semi: 'rightSemi',
  anti: 'rightAnti',
}

/** A guess from the footers' row counts. With a `selectivity` of 1, filters are taken to keep every row. */
export function estimateRows(node: PlanNode, sources: readonly SourceTable[], selectivity = SELECTIVITY): number {
  const inputs = childNodes(node).map((input) => estimateRows(input, sources, selectivity))
  const share = (condition?: Expr): number => selectivity ** Math.min(3, condition ? conjuncts(condition).length : 0)
  switch (node.kind) {
    case 'scan':
      return (sources[node.table].numRows ?? UNKNOWN_ROWS) * share(node.filter)
    case 'values':
      return sum(node.batches, ({ length }) => length)
    case 'range':
      return node.count
    case 'filter':
      return inputs[0] * share(node.condition)
    case 'aggregate':
      return node.keys.length === 0 ? 1 : inputs[0] / 4
    case 'limit':
      return Math.min(inputs[0], node.limit)
    case 'join':
      if (/semi|anti/i.test(node.type)) return inputs[node.type.startsWith('right') ? 1 : 0] * selectivity
      return node.type === 'mark' ? inputs[0] : node.keys.length > 0 ? Math.max(...inputs) : inputs[0] * inputs[1]
    default:
      return sum(inputs, (rows) => rows)
  }
}

/** Finds the keys among the conditions of ON, and holds the side with fewer rows. */
export function settleJoin(
  join: JoinNode,
  conditions: Expr[],
  sources: readonly SourceTable[],
  [probeRows, buildRows] = [join.probe, join.build].map((side) => estimateRows(side, sources)),
): JoinNode {
  const [probeColumns, buildColumns] = [join.probe, join.build].map(outputColumns)
  const keys = [...join.keys]
  const others = conditions.filter((condition) => {
    const { sides = [], nullsMatch } = readEquality(condition) ?? {}
    const probe = sides.find((side) => readsOnly(side, probeColumns))
    const build = sides.find((side) => side !== probe && readsOnly(side, buildColumns))
    if (!probe || !build) return true
    const type = commonType(sides)
    keys.push({ probe: cast(probe, type), build: cast(build, type), nullsMatch })
    return false
  })
  const settled = { ...join, keys, condition: others.length > 0 ? allOf(others) : undefined }
  const type = MIRRORED[join.type]
  if (!type || buildRows <= probeRows) return settled
  const mirrored = keys.map((key) => ({ ...key, probe: key.build, build: key.probe }))
  return { ...settled, type, probe: join.build, build: join.probe, keys: mirrored }
}

function readEquality(condition: Expr): { sides: Expr[]; nullsMatch: boolean } | undefined {
  if (isVolatile(condition)) return undefined
  if (isCall(condition, '=')) return { sides: condition.args, nullsMatch: false }
  const inner = isCall(condition, 'not') && condition.args[0]
  return inner && isCall(inner, 'is_distinct_from') ? { sides: inner.args, nullsMatch: true } : undefined
}

/** One table, or some that are joined already. */
interface Part {
  plan: PlanNode
  rows: number
}

/**
 * Joins the tables, each time the two parts with a key between them whose result is likely the smallest. Only when no
 * key is left does every row meet every row.
 */
export function orderJoins(tables: PlanNode[], given: Expr[], sources: readonly SourceTable[]): PlanNode {
  let parts = tables.map((plan): Part => ({ plan, rows: estimateRows(plan, sources) }))
  let conditions = given
  const domains = estimateDomains(tables, conditions, sources)
  while (parts.length > 1) {
    const owners = new Map(parts.flatMap((part) => [...outputColumns(part.plan).keys()].map((name) => [name, part])))
    const findParts = (expr: Expr): Part[] => [
      ...new Set([...usedColumns(expr).keys()].map((name) => owners.get(name) as Part)),
    ]
    const candidates = conditions.flatMap((condition) => {
      const pair = findParts(condition)
      if (pair.length !== 2) return []
      const isKey = readEquality(condition)?.sides.every((side) => findParts(side).length === 1) ?? false
      return { pair, isKey, rows: (pair[0].rows * pair[1].rows) / (isKey ? (domains.get(condition) as number) : 1) }
    })
    const smallest = parts.toSorted((a, b) => a.rows - b.rows).slice(0, 2)
    candidates.sort((a, b) => Number(b.isKey) - Number(a.isKey) || a.rows - b.rows)
    const { pair, rows } = candidates[0] ?? { pair: smallest, rows: smallest[0].rows * smallest[1].rows }
    const [probe, build] = parts.filter((part) => pair.includes(part))
    const [own, later] = partition(conditions, (condition) => findParts(condition).every((part) => pair.includes(part)))
    const join: JoinNode = { kind: 'join', type: 'inner', probe: probe.plan, build: build.plan, keys: [] }
    const plan = settleJoin(join, own, sources, [probe.rows, build.rows])
    parts = [{ plan, rows }, ...parts.filter((part) => !pair.includes(part))]
    conditions = later
  }
  return parts[0].plan
}

/**
 * Guesses how many distinct values each equality ranges over. Columns that equalities link have one domain, and it is
 * no larger than the smallest table among them, of which it is usually the key.
 */
function estimateDomains(tables: PlanNode[], conditions: Expr[], sources: readonly SourceTable[]): Map<Expr, number> {
  const sizes = new Map<string, number>()
  for (const table of tables) {
    const rows = Math.max(1, estimateRows(table, sources, 1))
    for (const name of outputColumns(table).keys()) sizes.set(name, rows)
  }
  const equalities = conditions
    .filter(readEquality)
    .map((condition) => ({ condition, names: [...usedColumns(condition).keys()] }))
  const findLeast = (names: string[]): number => Math.min(...names.map((name) => sizes.get(name) as number))
  for (const _ of tables) {
    for (const { names } of equalities) {
      const least = findLeast(names)
      for (const name of names) sizes.set(name, least)
    }
  }
  return new Map(equalities.map(({ condition, names }) => [condition, findLeast(names)]))
}
