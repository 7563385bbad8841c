import type { Account } from '../../base/ledger.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { Expr, Frame } from '../../expr/expr.ts'
import { someNode } from '../../expr/walk.ts'
import { type AnsweredRows, findAnsweredRows, stateFromStatistics } from '../aggregate/from-metadata.ts'
import { type BestGroups, Grouping, type GroupingInput, type GroupingState, listInputs } from '../aggregate/grouping.ts'
import type { Reduction } from '../execute/fragment-task.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import type { FragmentResult } from '../fragments.ts'
import type { AggregateNode, PlanNode, ScanNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { knownMatches, type OpenedRows, type PlannedFile, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import { makeFrame } from './frames.ts'
import { compileSteps, inlineSteps, type Step, splitPipeline } from './pipeline.ts'

function describeDemand(grouping: Grouping): Demand {
  return { computes: true, expectsMatches: true, borrows: !grouping.holdsRows }
}

export async function* aggregateFrames(
  execution: Execution,
  node: AggregateNode,
  best?: BestGroups,
): AsyncGenerator<Frame> {
  const account = openGroupsAccount(execution)
  const direct = withoutRenaming(node)
  const grouping = await Grouping.create(direct, account, execution.run.engine.keptColumns)
  const scattered = await execution.run.scatter?.(execution, direct)
  for await (const input of scattered ? listStates(scattered) : readGroupingInputs(execution, direct, grouping))
    grouping.add(input)
  for (const batch of grouping.finish(best)) yield makeFrame([...node.keys, ...node.measures], batch)
  // The frames are copies, and a sort of them is about to need as much again.
  account.free()
}

async function* listStates(results: AsyncIterable<FragmentResult>): AsyncGenerator<GroupingState> {
  for await (const { state } of results) yield state as GroupingState
}

export function openGroupsAccount(execution: Execution): Account {
  const remedy = 'Group by fewer or coarser keys, narrow the filter, or raise `memory`.'
  return execution.openAccount('The groups and values of this aggregate', remedy)
}

/** All that an aggregate takes in, in the order of the rows. */
export async function* readGroupingInputs(
  execution: Execution,
  node: AggregateNode,
  grouping: Grouping,
): AsyncGenerator<GroupingInput> {
  yield* node.states ?? []
  const { source: input, steps } = splitPipeline(node.input)
  if (input.kind !== 'scan') return yield* execution.frames(node.input, describeDemand(grouping))
  const isDirect = steps.length === 0
  const { plan, answered } = isDirect
    ? await planUnanswered(execution, node, input, grouping)
    : { plan: await planScan(execution.tables[input.table], input, describeDemand(grouping)), answered: [] }
  // A table's metadata may count a file's rows, and then it need not be opened for a count.
  const reads: PlannedFile[] = []
  for (const planned of plan.reads) {
    const rows = isDirect && input.fields.length === 0 ? knownMatches(planned) : undefined
    const state = rows ? stateFromStatistics(node, grouping, rows, () => ({})) : undefined
    if (state) yield state
    else reads.push(planned)
  }
  const apply = await compileSteps(steps)
  const isCostly = makesStrings(node, input, steps)
  const reduction = (): Reduction => ({ kind: 'aggregate', steps, isCostly, keys: node.keys, measures: node.measures })
  // Kept columns stay on one thread, where such work takes longer than decoding them again on all.
  const isSpread = isCostly && execution.run.engine.offload.threads > 1 && !plan.table.request.dataset
  for await (const matches of readSegments({
    ...plan,
    reads,
    reduction,
    keeping: isSpread ? undefined : plan.keeping,
  })) {
    yield matches.partial ?? apply(makeFrame(input.fields, matches))
    await execution.rest()
  }
  // Files open side by side, and the order of the groups must not depend on which was first.
  for (const { state } of answered.flat()) yield state
}

/** Whether some function makes a JavaScript string of each row's text. */
function makesStrings({ keys, measures }: AggregateNode, { filter }: ScanNode, steps: Step[]): boolean {
  const computed = [
    ...keys,
    ...steps.flatMap((step) => (step.kind === 'filter' ? { expr: step.condition } : step.columns)),
  ]
  const takesText = (node: Expr): boolean =>
    node.kind === 'call' && node.args[0]?.type.kind === 'string' && !node.name.endsWith('length')
  return [...computed.map(({ expr }) => expr), ...measures.flatMap(listInputs)]
    .concat(filter ?? [])
    .some((expr) => someNode(expr, takesText))
}

/** Plans to read the rows that metadata does not answer for. As files open, `answered` gets the others, by file. */
export async function planUnanswered(
  execution: Execution,
  node: AggregateNode,
  scan: ScanNode,
  grouping: Grouping,
): Promise<{ plan: ScanPlan; answered: AnsweredRows[][] }> {
  const answered: AnsweredRows[][] = []
  const rowsToRead = async (opened: OpenedRows): Promise<RowSelection> => {
    answered[opened.planned.index] = await findAnsweredRows(opened, node, grouping)
    return opened.rows.subtract(RowSelection.ofRanges(answered[opened.planned.index]))
  }
  return {
    plan: { ...(await planScan(execution.tables[scan.table], scan, describeDemand(grouping))), rowsToRead },
    answered,
  }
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
