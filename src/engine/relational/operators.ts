// The operators that only SQL's plans have. They load together, when the first of them runs.

import type { Frame } from '../../expr/expr.ts'
import type { Execution } from '../execution.ts'
import type { DrawNode, JoinNode, RangeNode, UnnestNode, WindowNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { joinFrames } from './join.ts'
import { drawFrames, rangeFrames } from './numbers.ts'
import { unnestFrames } from './unnest.ts'
import { windowFrames } from './window.ts'

export function runRelationalNode(
  execution: Execution,
  node: JoinNode | WindowNode | UnnestNode | RangeNode | DrawNode,
  demand: Demand,
): AsyncIterable<Frame> | Iterable<Frame> {
  switch (node.kind) {
    case 'join':
      return joinFrames(execution, node, demand)
    case 'window':
      return windowFrames(execution, node)
    case 'unnest':
      return unnestFrames(execution, node, demand)
    case 'range':
      return rangeFrames(node)
    case 'draw':
      return drawFrames(execution, node, demand)
  }
}
