// Window functions. All rows are held and sorted, and come out in that order.

import { pickRows } from '../../arrow/row-lists.ts'
import { columnBytes } from '../../arrow/size.ts'
import { sliceColumn } from '../../arrow/slice.ts'
import { takeColumn } from '../../arrow/take.ts'
import { takeParts } from '../../arrow/take-dense.ts'
import type { Column } from '../../arrow/types.ts'
import { compileCondition, compileValue } from '../../expr/compile.ts'
import type { Frame } from '../../expr/expr.ts'
import { listArguments } from '../aggregate/functions.ts'
import type { Execution } from '../execution.ts'
import { HeldRows } from '../held-rows.ts'
import { takeSelected } from '../operators/frames.ts'
import { outputFields } from '../plan/fields.ts'
import type { WindowCall, WindowNode } from '../plan/nodes.ts'
import { fitRows, WHOLE } from './rows.ts'
import { pickValues, RANKS, rankRows } from './window-functions.ts'
import { type EvaluateAll, findFrames, layOutRows } from './window-layout.ts'

/** What the sort, the layout and one call's frames take for each row. */
const WORK_BYTES = 48
const REMEDY = 'Filter or aggregate the rows first, or select fewer columns.'

export async function* windowFrames(execution: Execution, node: WindowNode): AsyncGenerator<Frame> {
  const openAccount = () => execution.openAccount('The rows of this window function', REMEDY)
  const account = openAccount()
  try {
    const inputs = outputFields(node.input)
    const held = new HeldRows(
      inputs.map(({ type }) => type),
      account,
    )
    let length = 0
    for await (const frame of execution.frames(node.input, WHOLE)) {
      const rows = takeSelected(inputs, frame)
      length += rows.length
      account.charge(WORK_BYTES * rows.length)
      if (inputs.length > 0) held.add(rows.columns)
    }
    if (length === 0) return
    const all: Frame = { length, columns: new Map(held.columns().map((column, at) => [inputs[at].name, column])) }
    const evaluate: EvaluateAll = async (expr) => {
      await execution.rest()
      return (await compileValue(expr))(all)
    }
    const layout = await layOutRows(node, length, evaluate, account)
    const { order } = layout

    async function compute(call: WindowCall): Promise<Column> {
      const exprs = listArguments(call)
      const args = await Promise.all(exprs.map(async (expr) => takeParts(expr.type, await evaluate(expr), [order])[0]))
      if (Object.hasOwn(RANKS, call.function)) return rankRows(call, args, layout)
      if (call.function === 'lag' || call.function === 'lead') return pickValues(call, args, layout, [])
      const frames = await findFrames(call.frame, node.orderBy, layout, evaluate)
      if (call.function.match(/^(first|last|nth)_value$/)) return pickValues(call, args, layout, frames)
      let passes: Uint8Array | undefined
      if (call.filter) {
        const byRow = new Uint8Array(length)
        for (const row of (await compileCondition(call.filter))(all)) byRow[row] = 1
        passes = byRow.map((_, place) => byRow[order[place]])
      }
      const { aggregateSpans } = await import('./window-aggregates.ts')
      return aggregateSpans({ call, args, passes, openAccount, rest: () => execution.rest() }, frames)
    }

    const results: Column[] = []
    for (const call of node.calls) {
      results.push(await compute(call))
      account.charge(columnBytes(results[results.length - 1]))
      await execution.rest()
    }
    const passed = outputFields(node).filter(({ name }) => all.columns.has(name))
    const select = node.filter && (await compileCondition(node.filter))
    for (let first = 0, size = fitRows([...all.columns.values(), ...results]); first < length; first += size) {
      let rows = order.subarray(first, first + size)
      const columns = new Map(
        node.calls.map(({ name, type }, at) => [name, sliceColumn(type, results[at], first, first + rows.length)]),
      )
      const kept = select?.({ length: rows.length, columns })
      if (kept) {
        for (const { name, type } of node.calls) columns.set(name, takeColumn(type, columns.get(name) as Column, kept))
        rows = pickRows(rows, kept, new Uint32Array(kept.length))
      }
      for (const { name, type } of passed) columns.set(name, takeColumn(type, all.columns.get(name) as Column, rows))
      if (rows.length > 0) yield { length: rows.length, columns }
    }
  } finally {
    account.close()
  }
}
