// The nodes that make numbers: a range, and a draw for each row of a sample.

import { fromDoubles } from '../../arrow/doubles.ts'
import { seededRandom } from '../../base/random.ts'
import { type Frame, INT64 } from '../../expr/expr.ts'
import type { Execution } from '../execution.ts'
import type { DrawNode, RangeNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { fitRows, selectedRows } from './rows.ts'

export function* rangeFrames({ name, count }: RangeNode): Generator<Frame> {
  for (let first = 0, size = fitRows([]); first < count; first += size) {
    const numbers = new Float64Array(Math.min(size, count - first)).map((_, row) => first + row)
    yield { length: numbers.length, columns: new Map([[name, fromDoubles(INT64, numbers)]]) }
  }
}

export async function* drawFrames(
  execution: Execution,
  { input, name, seed }: DrawNode,
  demand: Demand,
): AsyncGenerator<Frame> {
  const draw = seededRandom(seed)
  for await (const frame of execution.frames(input, demand)) {
    const values = new Float64Array(frame.length)
    for (const row of selectedRows(frame)) values[row] = draw()
    yield { ...frame, columns: new Map([...frame.columns, [name, { length: frame.length, values }]]) }
  }
}
