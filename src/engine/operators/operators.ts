// The operator of each kind of plan node. Those that not every query needs load when they first run.

import { freeColumns } from '../../arrow/transfer.ts'
import type { Frame } from '../../expr/expr.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import type { LimitNode, PlanNode, ScanNode, ValuesNode } from '../plan/nodes.ts'
import type { Demand, Window } from '../plan/policy.ts'
import { planScan } from '../plan/scan-plan.ts'
import { cutFrames, makeFrame } from './frames.ts'
import { compileSteps, splitPipeline } from './pipeline.ts'

type Frames = AsyncIterable<Frame> | Iterable<Frame>

export async function runNode(execution: Execution, node: PlanNode, demand: Demand): Promise<Frames> {
  switch (node.kind) {
    case 'scan':
      return scanFrames(execution, node, demand)
    case 'values':
      return valuesFrames(node)
    case 'filter':
    case 'project':
      return pipelineFrames(execution, node, demand)
    case 'limit':
      return limitFrames(execution, node, demand)
    case 'union':
      return unionFrames(execution, node.inputs, demand)
    case 'aggregate':
      return (await import('./aggregate.ts')).aggregateFrames(execution, node)
    case 'take':
      return (await import('./take.ts')).takeFrames(execution, node)
    case 'sort':
      return (await import('./sort.ts')).sortFrames(execution, node)
    case 'join':
      return (await import('../relational/join.ts')).joinFrames(execution, node, demand)
    case 'window':
      return (await import('../relational/window.ts')).windowFrames(execution, node)
    case 'unnest':
      return (await import('../relational/unnest.ts')).unnestFrames(execution, node, demand)
    case 'range':
      return (await import('../relational/numbers.ts')).rangeFrames(node)
    case 'draw':
      return (await import('../relational/numbers.ts')).drawFrames(execution, node, demand)
  }
}

async function* scanFrames(
  execution: Execution,
  node: ScanNode,
  demand: Demand,
  window?: Window,
): AsyncGenerator<Frame> {
  const table = execution.tables[node.table]
  const plan = await planScan(table, node, { ...demand, computes: true }, window)
  for await (const matches of readSegments(plan)) yield makeFrame(node.fields, matches)
}

function valuesFrames({ fields, batches }: ValuesNode): Frame[] {
  return batches.map((batch) => makeFrame(fields, batch))
}

async function* pipelineFrames(execution: Execution, node: PlanNode, demand: Demand): AsyncGenerator<Frame> {
  const { source, steps } = splitPipeline(node)
  const apply = await compileSteps(steps)
  for await (const frame of execution.frames(source, demand)) {
    const result = apply(frame)
    yield result
    if (demand.borrows) freeColumns(result.columns.values(), frame.columns.values())
  }
}

async function* unionFrames(execution: Execution, inputs: PlanNode[], demand: Demand): AsyncGenerator<Frame> {
  for (const input of inputs) yield* execution.frames(input, demand)
}

/** Projections above a scan or a sort are computed for the rows in the window alone. */
async function* limitFrames(execution: Execution, node: LimitNode, demand: Demand): AsyncGenerator<Frame> {
  if (node.limit === 0) return
  const { source, steps } = splitPipeline(node.input, 'project')
  const apply = await compileSteps(steps)
  const frames =
    source.kind === 'scan'
      ? scanFrames(execution, source, demand, node)
      : source.kind === 'sort'
        ? (await import('./sort.ts')).sortFrames(execution, source, node)
        : cutFrames(execution.frames(source, { ...demand, stopsEarly: Number.isFinite(node.limit) }), node)
  for await (const frame of frames) yield apply(frame)
}
