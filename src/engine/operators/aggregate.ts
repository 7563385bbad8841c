import type { Account } from '../../base/ledger.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { Expr, Frame } from '../../expr/expr.ts'
import { type AnsweredRows, findAnsweredRows, stateFromStatistics } from '../aggregate/from-metadata.ts'
import { Grouping, type GroupingState } from '../aggregate/grouping.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import type { AggregateNode, PlanNode, ScanNode } from '../plan/nodes.ts'
import { knownMatches, type OpenedRows, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import { makeFrame } from './frames.ts'
import { inlineSteps, splitPipeline } from './pipeline.ts'

const DEMAND = { computes: true, expectsMatches: true }

export async function* aggregateFrames(execution: Execution, node: AggregateNode): AsyncGenerator<Frame> {
  const account = openGroupsAccount(execution)
  const direct = withoutRenaming(node)
  const grouping = await Grouping.create(direct, account)
  const parts = await execution.run.scatter?.(execution, direct)
  if (parts) for await (const { state } of parts) grouping.merge(state as GroupingState)
  else await feedGrouping(execution, direct, grouping)
  for (const batch of grouping.finish()) yield makeFrame([...node.keys, ...node.measures], batch)
  account.close()
}

export function openGroupsAccount(execution: Execution): Account {
  const remedy = 'Group by fewer or coarser keys, narrow the filter, or raise `memory`.'
  return execution.openAccount('The groups and values of this aggregate', remedy)
}

/** Gives a grouping all that an aggregate takes in. */
export async function feedGrouping(execution: Execution, node: AggregateNode, grouping: Grouping): Promise<void> {
  for (const state of node.states ?? []) grouping.merge(state)
  const { input } = node
  if (input.kind !== 'scan') {
    for await (const frame of execution.frames(input, DEMAND)) grouping.update(frame)
    return
  }
  const { plan, answered } = await planUnanswered(execution, node, input, grouping)
  // A table's metadata may count a file's rows, and then it need not be opened for a count.
  const reads = plan.reads.filter((planned) => {
    const rows = input.fields.length === 0 ? knownMatches(planned) : undefined
    const state = rows ? stateFromStatistics(node, grouping, rows, () => ({})) : undefined
    if (state) grouping.merge(state)
    return !state
  })
  for await (const matches of readSegments({ ...plan, reads })) {
    grouping.update(makeFrame(input.fields, matches))
    await execution.rest()
  }
  // Files open side by side, and the order of the groups must not depend on which was first.
  for (const { state } of answered.flat()) grouping.merge(state)
}

/** Plans to read the rows that metadata does not answer for. As files open, `answered` gets the others, by file. */
export async function planUnanswered(
  execution: Execution,
  node: AggregateNode,
  scan: ScanNode,
  grouping: Grouping,
): Promise<{ plan: ScanPlan; answered: AnsweredRows[][] }> {
  const answered: AnsweredRows[][] = []
  const rowsToRead = (opened: OpenedRows): RowSelection => {
    answered[opened.planned.index] = findAnsweredRows(opened, node, grouping)
    return opened.rows.subtract(RowSelection.ofRanges(answered[opened.planned.index]))
  }
  return { plan: { ...(await planScan(execution.tables[scan.table], scan, DEMAND)), rowsToRead }, answered }
}

/** The same aggregate, directly over the scan if only projections that rename columns lie between them. */
export function withoutRenaming(node: AggregateNode): AggregateNode {
  const { source, steps } = splitPipeline(node.input, 'project')
  const renames = (step: PlanNode): boolean =>
    step.kind === 'project' && step.columns.every(({ expr }) => expr.kind === 'column')
  if (source.kind !== 'scan' || !steps.every(renames)) return node
  const inline = <T extends { expr: Expr }>(holder: T): T => ({ ...holder, expr: inlineSteps(holder.expr, steps) })
  const measures = node.measures.map(({ args, filter, orderBy, ...measure }) => ({
    ...measure,
    args: args.map((arg) => inlineSteps(arg, steps)),
    filter: filter && inlineSteps(filter, steps),
    orderBy: orderBy?.map(inline),
  }))
  return { ...node, input: source, keys: node.keys.map(inline), measures }
}
