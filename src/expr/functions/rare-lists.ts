// The kernels of the list functions that few statements use. This loads with the first of them.

import { isValid } from '../../arrow/bitmap.ts'
import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { KeyTable } from '../../arrow/key-table.ts'
import { sortRows } from '../../arrow/sort.ts'
import { childOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column } from '../../arrow/types.ts'
import { type Call, FLOAT64, INT32, INT64 } from '../expr.ts'
import { constantText, type Kernel } from '../function.ts'
import { checkGrowth, isPresent, listOffsets, overflow } from './kernels.ts'
import { assemble, itemType, parentRows } from './list-items.ts'

const BY_NAME: Record<string, (call: Call) => Kernel> = {
  list_reverse:
    ({ args, type }) =>
    ([list], length, validity) => {
      const offsets = listOffsets(args[0].type, list)
      return assemble(type, [childOf(list)], length, validity, (row, take) => {
        for (let at = offsets[row + 1] - 1; at >= offsets[row]; at--) take(at)
      })
    },
  list_sort({ args, type }) {
    const order = args.slice(1).map(constantText).join(' ')
    return ([list], length) => {
      const [offsets, items] = [listOffsets(args[0].type, list), childOf(list)]
      const byValue = {
        type: itemType(type),
        column: items,
        descending: /desc/i.test(order),
        nullsFirst: /first/i.test(order),
      }
      const sorted = sortRows([{ type: INT32, column: parentColumn(offsets, items) }, byValue])
      return { length, offsets, children: [takeColumn(byValue.type, items, sorted)] }
    }
  },
  list_distinct:
    ({ args, type }) =>
    ([list], length) => {
      const [offsets, items] = [listOffsets(args[0].type, list), childOf(list)]
      const ids = new KeyTable([INT32, itemType(type)]).add([parentColumn(offsets, items), items])
      let seen = 0
      return assemble(type, [items], length, undefined, (row, take) => {
        for (let at = offsets[row]; at < offsets[row + 1]; at++) {
          if (ids[at] === seen && isValid(items, at)) take(at)
          seen = Math.max(seen, ids[at] + 1)
        }
      })
    },
  flatten:
    ({ args, type }) =>
    ([list], length) => {
      const inner = listOffsets(type, childOf(list))
      return {
        length,
        offsets: listOffsets(args[0].type, list).map((at) => inner[at]),
        children: childOf(list).children,
      }
    },
  range:
    ({ args }) =>
    (columns, length, validity) => {
      const [starts, stops, steps] = columns.slice(0, 3).map((each) => toDoubles(INT64, each))
      const includesStop = args[3].kind === 'constant' && args[3].value
      const offsets = new Int32Array(length + 1)
      for (let row = 0; row < length; row++) {
        const span = (stops[row] - starts[row]) / steps[row]
        const count =
          !isPresent(validity, row) || steps[row] === 0
            ? 0
            : Math.max(0, includesStop ? Math.floor(span) + 1 : Math.ceil(span))
        checkGrowth(offsets[row] + count)
        if (count > 0 && Math.max(Math.abs(starts[row]), Math.abs(stops[row])) > 2 ** 52) overflow(FLOAT64)
        offsets[row + 1] = offsets[row] + count
      }
      const items = new Float64Array(offsets[length])
      for (let row = 0; row < length; row++) {
        for (let at = offsets[row]; at < offsets[row + 1]; at++)
          items[at] = starts[row] + (at - offsets[row]) * steps[row]
      }
      return { length, offsets, children: [fromDoubles(INT64, items)] }
    },
}

export function createKernel(call: Call): Kernel {
  return BY_NAME[call.name](call)
}

function parentColumn(offsets: Int32Array, items: Column): Column {
  return { length: items.length, values: new Int32Array(parentRows(offsets, items).buffer) }
}
