// A fragment is the lower part of a plan, which can run on any part of one table, anywhere. The rest of the plan then
// takes the fragments' results, in the order of the rows, and gives what the whole would have given.

import { columnBytes } from '../arrow/size.ts'
import type { Batch } from '../arrow/types.ts'
import { sum } from '../base/sum.ts'
import { Grouping, type GroupingState } from './aggregate/grouping.ts'
import type { Execution } from './execution.ts'
import { openGroupsAccount, readGroupingInputs, withoutRenaming } from './operators/aggregate.ts'
import { takeSelected } from './operators/frames.ts'
import { outputFields } from './plan/fields.ts'
import type { PlanNode, ScanNode, ValuesNode } from './plan/nodes.ts'

/** Plain data. If the plan is an aggregate, it stops short of finishing its groups. */
export interface Fragment {
  plan: PlanNode
  /** The table that may be cut into parts. Any other is read whole by every fragment. */
  table: number
}

/** Plain data. */
export interface FragmentResult {
  state?: GroupingState
  batches: Batch[]
}

export interface SplitPlan {
  fragment: Fragment
  /** Makes the rest of the plan. */
  merge(results: FragmentResult[]): PlanNode
}

/** Undefined if no scan feeds the plan row by row. */
export function splitPlan(node: PlanNode): SplitPlan | undefined {
  const split = (
    plan: PlanNode,
    scan: ScanNode,
    merge: (rows: ValuesNode, results: FragmentResult[]) => PlanNode,
  ): SplitPlan => ({
    fragment: { plan, table: scan.table },
    merge(results) {
      const fields = outputFields(plan.kind === 'aggregate' ? plan.input : plan)
      return merge({ kind: 'values', fields, batches: results.flatMap(({ batches }) => batches) }, results)
    },
  })
  const whole = findStreamedScan(node)
  if (whole) return split(node, whole, (rows) => rows)
  const below = node.kind === 'join' ? node.probe : 'input' in node ? node.input : undefined
  const scan = below && findStreamedScan(below)
  if (scan && node.kind === 'aggregate') {
    return split(node, scan, (input, results) => ({
      ...node,
      input,
      states: results.flatMap(({ state }) => state ?? []),
    }))
  }
  if (node.kind === 'limit') {
    // Each part's first rows include all of its rows that are among the first of the whole.
    const first = { ...node, offset: 0, limit: node.offset + node.limit }
    const { input } = node
    if (scan) return split(first, scan, (rows) => ({ ...node, input: rows }))
    if (input.kind === 'project') return splitPlan({ ...input, input: { ...node, input: input.input } })
    const sorted = input.kind === 'sort' && findStreamedScan(input.input)
    if (sorted) return split(first, sorted, (rows) => ({ ...node, input: { ...input, input: rows } }))
  }
  const inner = below && splitPlan(below)
  const side = node.kind === 'join' ? 'probe' : 'input'
  return inner && { ...inner, merge: (results) => ({ ...node, [side]: inner.merge(results) }) }
}

export async function runFragment(execution: Execution, plan: PlanNode): Promise<FragmentResult> {
  if (plan.kind === 'aggregate') {
    const direct = withoutRenaming(plan)
    const grouping = await Grouping.create(direct, openGroupsAccount(execution))
    for await (const input of readGroupingInputs(execution, direct, grouping)) grouping.add(input)
    return { state: grouping.state(), batches: [] }
  }
  const fields = outputFields(plan)
  const account = execution.openAccount('The rows of one part of this query', 'Aggregate them, or add a limit.')
  const batches: Batch[] = []
  for await (const frame of execution.frames(plan)) {
    const batch = takeSelected(fields, frame)
    account.charge(sum(batch.columns, columnBytes))
    batches.push(batch)
  }
  return { batches }
}

/** The scan of a plan in which each of its rows gives rows of the result, whatever the other rows are. */
function findStreamedScan(node: PlanNode): ScanNode | undefined {
  if (node.kind === 'scan') return node
  if (node.kind === 'join') return /^(right|full)/.test(node.type) ? undefined : findStreamedScan(node.probe)
  return node.kind === 'filter' || node.kind === 'project' || node.kind === 'unnest'
    ? findStreamedScan(node.input)
    : undefined
}
