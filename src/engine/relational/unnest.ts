import { isValid } from '../../arrow/bitmap.ts'
import { childFields, childOf, evenOffsets } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { compileValue } from '../../expr/compile.ts'
import type { Frame } from '../../expr/expr.ts'
import type { Execution } from '../execution.ts'
import { outputColumns } from '../plan/fields.ts'
import type { UnnestNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { fitRows, NO_ROW, repeatRows, selectedRows, takeOrNull } from './rows.ts'

export async function* unnestFrames(execution: Execution, node: UnnestNode, demand: Demand): AsyncGenerator<Frame> {
  const evaluators = await Promise.all(node.lists.map(({ expr }) => compileValue(expr)))
  const repeated = [...outputColumns(node).values()].filter(
    ({ name }) => !node.lists.some((list) => list.name === name),
  )
  // A column of text becomes the dictionary of its repeats, and even a borrower may keep a dictionary.
  for await (const frame of execution.frames(node.input, { ...demand, borrows: false })) {
    const rows = selectedRows(frame)
    const lists = evaluators.map((evaluate, at) => locateItems(node.lists[at].expr.type, evaluate(frame)))
    const longest = lists.map(({ lengths }) => lengths).reduce((a, b) => a.map((length, at) => Math.max(length, b[at])))
    const size = fitRows(repeated.map(({ name }) => frame.columns.get(name) as Column))
    for (let left = longest.reduce((total, length) => total + length, 0), at = 0, item = 0; left > 0; left -= size) {
      // For each new row: the selected row that it comes from, and its place in that row's lists.
      const parents = new Uint32Array(Math.min(size, left))
      const places = new Uint32Array(parents.length)
      for (let to = 0; to < parents.length; to++) {
        for (; item === longest[at]; item = 0) at++
        parents[to] = at
        places[to] = item++
      }
      const sources = parents.map((parent) => rows[parent])
      const columns = new Map(
        repeated.map(({ name, type }) => [name, repeatRows(type, frame.columns.get(name) as Column, sources)]),
      )
      for (const [index, { type, items, starts, lengths }] of lists.entries()) {
        const chosen = parents.map((parent, to) =>
          places[to] < lengths[parent] ? starts[parent] + places[to] : NO_ROW,
        )
        columns.set(node.lists[index].name, (lists.length > 1 ? takeOrNull : takeColumn)(type, items, chosen))
      }
      yield { length: parents.length, columns }
    }
  }
}

function locateItems(
  type: DataType,
  list: Column,
): { type: DataType; items: Column; starts: Int32Array; lengths: Int32Array } {
  const size = type.kind === 'fixedList' ? type.size : 0
  const starts = list.offsets ?? evenOffsets(list.length, size)
  const lengths = new Int32Array(list.length).map((_, row) => (isValid(list, row) ? starts[row + 1] - starts[row] : 0))
  return { type: childFields(type)[0].type, items: childOf(list), starts, lengths }
}
