// Once a join has read its smaller side, it knows which keys the larger side needs to be read for.

import { scalarAt, sortedSet } from '../../arrow/scalar.ts'
import { sortRows } from '../../arrow/sort.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { checked, type Expr } from '../../expr/expr.ts'
import { allOf, isVolatile, substitute, usedColumns } from '../../expr/walk.ts'
import { findContendingRows } from '../operators/best-rows.ts'
import { outputColumns } from '../plan/fields.ts'
import type { JoinNode, NamedExpr, PlanNode } from '../plan/nodes.ts'
import type { JoinTable } from './join-table.ts'

/** Up to this many keys are listed, which bloom filters and dictionaries can answer. Of more, only the range is given. */
const MAX_LISTED_KEYS = 2048
/** Past this many, finding the range would hold the keys twice for what is seldom a gain. */
const MAX_RANGED_KEYS = 1_000_000
/** Floats are left out, since their statistics say nothing of NaN. */
const PRUNED_TYPES = ['int', 'decimal', 'date', 'timestamp', 'string', 'binary', 'fixedBinary']

/** Gives the probe, with a filter on the scans that its keys come from. */
export function pruneProbe({ probe, keys }: JoinNode, table: JoinTable): PlanNode {
  if (!table.keys || table.keys.size > MAX_RANGED_KEYS) return probe
  const found = table.keys.keys()
  return keys.reduce((plan, { probe: expr, nullsMatch }, at) => {
    const prunes = !nullsMatch && PRUNED_TYPES.includes(expr.type.kind)
    return prunes ? filterScans(plan, testKeys(expr, expr.type, found[at])) : plan
  }, probe)
}

function testKeys(expr: Expr, type: DataType, column: Column): Expr {
  if (column.length <= MAX_LISTED_KEYS) {
    const values = Array.from({ length: column.length }, (_, row) => scalarAt(type, column, row))
    return checked(expr, { kind: 'in', values: sortedSet(values.filter((value) => value !== null)) })
  }
  const [least, greatest] = [false, true].map((descending) => {
    const rows = findContendingRows({ type, column, descending }, 1)
    const contenders = rows ? takeColumn(type, column, rows) : column
    return scalarAt(type, contenders, sortRows([{ type, column: contenders, descending }], 0, 1)[0]) as Scalar
  })
  if (least === null) return checked(expr, { kind: 'in', values: [] })
  return allOf([
    checked(expr, { kind: 'compare', operator: '$gte', value: least }),
    checked(expr, { kind: 'compare', operator: '$lte', value: greatest }),
  ])
}

/** The rows that fail the test have no partner, so it is applied only where it can spare reading them. */
function filterScans(node: PlanNode, test: Expr): PlanNode {
  const used = [...usedColumns(test).keys()]
  const through = (input: PlanNode, columns: NamedExpr[]): PlanNode => {
    // A computed key might fail on rows that a filter above would have dropped.
    const plain = new Map(columns.filter(({ expr }) => expr.kind === 'column').map(({ name, expr }) => [name, expr]))
    if (!used.every((name) => plain.has(name))) return input
    return filterScans(
      input,
      substitute(test, (part) => (part.kind === 'column' ? plain.get(part.name) : undefined)),
    )
  }
  const within = (side: PlanNode): PlanNode =>
    used.every((name) => outputColumns(side).has(name)) ? filterScans(side, test) : side
  if (used.length !== 1 || isVolatile(test)) return node
  switch (node.kind) {
    case 'scan':
      return { ...node, filter: allOf(node.filter ? [node.filter, test] : [test]) }
    case 'project':
      return { ...node, input: through(node.input, node.columns) }
    case 'aggregate':
      return { ...node, input: through(node.input, node.keys) }
    case 'filter':
    case 'sort':
    case 'unnest':
      return { ...node, input: within(node.input) }
    case 'union':
      return { ...node, inputs: node.inputs.map(within) }
    case 'join':
      // A row that loses its partner is made with nulls, and fails the join above as it would have.
      return { ...node, probe: within(node.probe), build: within(node.build) }
    default:
      return node
  }
}
