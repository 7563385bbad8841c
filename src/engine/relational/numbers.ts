// The nodes that make numbers: a range, and a draw for each row of a sample.

import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import type { Column } from '../../arrow/types.ts'
import { seededRandom } from '../../base/random.ts'
import { type Frame, INT64 } from '../../expr/expr.ts'
import type { Execution } from '../execution.ts'
import { splitPipeline } from '../operators/pipeline.ts'
import type { DrawNode, PlanNode, RangeNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { fitRows, selectedRows } from './rows.ts'

/** More rows than this lie on nearly every page. */
const MAX_TAKEN_ROWS = 10_000

export function* rangeFrames({ name, count }: RangeNode): Generator<Frame> {
  for (let first = 0, size = fitRows([]); first < count; first += size) {
    const numbers = new Float64Array(Math.min(size, count - first)).map((_, row) => first + row)
    yield { length: numbers.length, columns: new Map([[name, fromDoubles(INT64, numbers)]]) }
  }
}

export async function* drawFrames(execution: Execution, node: DrawNode, demand: Demand): AsyncGenerator<Frame> {
  const draw = seededRandom(node.seed)
  const sampled = await takeAhead(execution, node, draw)
  for await (const frame of execution.frames(sampled ?? node.input, demand)) {
    const values = new Float64Array(frame.length)
    if (!sampled) for (const row of selectedRows(frame)) values[row] = draw()
    yield { ...frame, columns: new Map([...frame.columns, [node.name, { length: frame.length, values }]]) }
  }
}

/** Where footers count a table's rows, a small sample is drawn from their positions, and only its pages are read. */
async function takeAhead(
  execution: Execution,
  { input, size, unit }: DrawNode,
  draw: () => number,
): Promise<PlanNode | undefined> {
  const { source: scan, steps } = splitPipeline(input, 'project')
  if (scan.kind !== 'scan' || scan.filter || (unit === 'rows' && size > MAX_TAKEN_ROWS)) return undefined
  const table = execution.tables[scan.table]
  const [file] = (await table.files()).filter(({ skipped }) => !skipped)
  if (!file || (await table.attempt.open(file)).numRows === undefined) return undefined
  let total = 0
  const measures = [{ name: 'count', function: 'count', args: [], type: INT64 }]
  for await (const { columns } of execution.frames({
    kind: 'aggregate',
    input: { ...scan, fields: [] },
    keys: [],
    measures,
  })) {
    total = toDoubles(INT64, columns.get('count') as Column)[0]
  }
  const count = unit === 'rows' ? Math.min(size, total) : Math.floor((total * size) / 100 + draw())
  if (count > MAX_TAKEN_ROWS) return undefined
  // Robert Floyd's way to draw distinct numbers, with one draw for each.
  const rows = new Set<number>()
  for (let last = total - count; last < total; last++) {
    const row = Math.floor(draw() * (last + 1))
    rows.add(rows.has(row) ? last : row)
  }
  const take: PlanNode = { kind: 'take', scan, rows: [...rows].sort((a, b) => a - b) }
  return steps.reduce<PlanNode>((below, step) => ({ ...step, input: below }), take)
}
