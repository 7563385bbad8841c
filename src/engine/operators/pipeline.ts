// Filters and projections keep nothing between frames, so a chain of them is one function of a frame.

import type { Column } from '../../arrow/types.ts'
import { compileCondition, compileValue } from '../../expr/compile.ts'
import type { ColumnExpr, Expr, Frame } from '../../expr/expr.ts'
import { substitute } from '../../expr/walk.ts'
import type { FilterNode, PlanNode, ProjectNode } from '../plan/nodes.ts'

export type Step = FilterNode | ProjectNode

/** The filters and projections at the top of a plan, or only those of one kind, the lowest first; and what is below. */
export function splitPipeline(node: PlanNode, only?: Step['kind']): { source: PlanNode; steps: Step[] } {
  const steps: Step[] = []
  let source = node
  for (
    ;
    (source.kind === 'filter' || source.kind === 'project') && source.kind === (only ?? source.kind);
    source = source.input
  ) {
    steps.unshift(source)
  }
  return { source, steps }
}

export async function compileSteps(steps: Step[]): Promise<(frame: Frame) => Frame> {
  const compiled = await Promise.all(steps.map(compileStep))
  return (frame) => compiled.reduce((rows, step) => step(rows), frame)
}

/** Rewrites an expression over the result of some steps as one over their input. */
export function inlineSteps(expr: Expr, steps: Step[]): Expr {
  const inline = (above: Expr, step: Step): Expr =>
    step.kind === 'filter'
      ? above
      : substitute(above, (node) =>
          node.kind === 'column' ? step.columns.find(({ name }) => name === node.name)?.expr : undefined,
        )
  return steps.reduceRight(inline, expr)
}

async function compileStep(step: Step): Promise<(frame: Frame) => Frame> {
  if (step.kind === 'filter') {
    const select = await compileCondition(step.condition)
    return (frame) => ({ ...frame, selection: select(frame) })
  }
  const { columns } = step
  if (columns.every(({ expr }) => expr.kind === 'column')) {
    const rename = (frame: Frame): [string, Column][] =>
      columns.map(({ name, expr }) => [name, frame.columns.get((expr as ColumnExpr).name) as Column])
    return (frame) => ({ ...frame, columns: new Map(rename(frame)) })
  }
  const evaluators = await Promise.all(columns.map(({ expr }) => compileValue(expr)))
  return (frame) => ({
    length: (frame.selection ?? frame).length,
    columns: new Map(columns.map(({ name }, at) => [name, evaluators[at](frame)])),
  })
}
