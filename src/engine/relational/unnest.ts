import { isValid } from '../../arrow/bitmap.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { pickRows } from '../../arrow/row-lists.ts'
import { childFields, childOf, evenOffsets } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { compileValue } from '../../expr/compile.ts'
import { type Frame, INT32 } from '../../expr/expr.ts'
import type { Execution } from '../execution.ts'
import { outputColumns } from '../plan/fields.ts'
import type { UnnestNode } from '../plan/nodes.ts'
import type { Demand } from '../plan/policy.ts'
import { fitRows, NO_ROW, repeatRows, selectedRows, takeOrNull } from './rows.ts'

/** The items of a column of lists, and where each list has its own. */
interface Items {
  type: DataType
  items: Column
  starts: Int32Array
  lengths: Int32Array
}

export async function* unnestFrames(execution: Execution, node: UnnestNode, demand: Demand): AsyncGenerator<Frame> {
  const evaluators = await Promise.all(node.lists.map(({ expr }) => compileValue(expr)))
  const countCopies = node.copies && (await compileValue(node.copies))
  const repeated = [...outputColumns(node).values()].filter(
    ({ name }) => !node.lists.some((list) => list.name === name),
  )
  // A column of text becomes the dictionary of its repeats, and even a borrower may keep a dictionary.
  for await (const frame of execution.frames(node.input, { ...demand, borrows: false })) {
    const rows = selectedRows(frame)
    const lists = evaluators.map((evaluate, at) => locateItems(node.lists[at].expr.type, evaluate(frame)))
    const longest = countCopies
      ? (expandColumn(INT32, countCopies(frame)).values as Int32Array).subarray(0, rows.length)
      : lists.map(({ lengths }) => lengths).reduce((a, b) => a.map((length, at) => Math.max(length, b[at])))
    const size = fitRows(repeated.map(({ name }) => frame.columns.get(name) as Column))
    const next = { parent: 0, place: 0 }
    for (let left = longest.reduce((total, length) => total + length, 0); left > 0; left -= size) {
      const { parents, places } = listItems(longest, next, Math.min(size, left))
      const sources = pickRows(rows, parents, new Uint32Array(parents.length))
      const columns = new Map(
        repeated.map(({ name, type }) => [name, repeatRows(type, frame.columns.get(name) as Column, sources)]),
      )
      for (const [index, list] of lists.entries()) {
        const take = lists.length > 1 ? takeOrNull : takeColumn
        columns.set(node.lists[index].name, take(list.type, list.items, findItems(list, parents, places)))
      }
      yield { length: parents.length, columns }
    }
  }
}

/** For each of the next new rows: the selected row that it comes from, and its place in that row's lists. */
function listItems(
  lengths: Int32Array,
  next: { parent: number; place: number },
  count: number,
): Record<'parents' | 'places', Uint32Array> {
  const [parents, places] = [new Uint32Array(count), new Uint32Array(count)]
  for (let to = 0; to < count; to++) {
    for (; next.place === lengths[next.parent]; next.place = 0) next.parent++
    parents[to] = next.parent
    places[to] = next.place++
  }
  return { parents, places }
}

function findItems({ starts, lengths }: Items, parents: Uint32Array, places: Uint32Array): Uint32Array {
  const rows = new Uint32Array(parents.length)
  for (let to = 0; to < rows.length; to++)
    rows[to] = places[to] < lengths[parents[to]] ? starts[parents[to]] + places[to] : NO_ROW
  return rows
}

function locateItems(type: DataType, list: Column): Items {
  const size = type.kind === 'fixedList' ? type.size : 0
  const starts = list.offsets ?? evenOffsets(list.length, size)
  const lengths = new Int32Array(list.length)
  for (let row = 0; row < list.length; row++) if (isValid(list, row)) lengths[row] = starts[row + 1] - starts[row]
  return { type: childFields(type)[0].type, items: childOf(list), starts, lengths }
}
