// From an expression to a function of frames. The function remembers what it learns of dictionaries, so an operator
// compiles once and keeps it. Compiling loads only the code that the expression needs.

import { countFrom } from '../arrow/row-lists.ts'
import { lazyModule } from '../base/lazy-module.ts'
import { type Building, conditionBuilder } from './conditions.ts'
import type { Evaluate, Expr, Select } from './expr.ts'
import { isLogic, someNode } from './walk.ts'

/** Rows that are filtered at a time, so that their list stays in the processor's cache. */
const BLOCK_ROWS = 1 << 16
const BUCKETS = ['bin', 'bucket']

const loadValueBuilder = lazyModule(() => import('./values.ts'))
const loadFunctions = lazyModule(() => import('./functions/all.ts'))

export async function compileValue(expr: Expr): Promise<Evaluate> {
  const { buildValue, pending } = await loadValues(expr)
  const evaluate = buildValue(expr)
  await Promise.all(pending)
  return evaluate
}

export async function compileCondition(condition: Expr): Promise<Select> {
  const computes = someNode(condition, (node) => node.kind !== 'column' && node.kind !== 'check' && !isLogic(node))
  const checksLogic = someNode(condition, (node) => node.kind === 'check' && node.args[0].kind !== 'column')
  const building = computes || checksLogic ? await loadValues(condition) : { pending: [] }
  const narrow = conditionBuilder(building)(condition)
  await Promise.all(building.pending)
  // Fresh memory costs more than testing a number, so every block is narrowed in this one list.
  let scratch = new Uint32Array(0)
  return (frame) => {
    const { selection } = frame
    const { length } = selection ?? frame
    if (scratch.length < Math.min(BLOCK_ROWS, length)) scratch = new Uint32Array(Math.min(BLOCK_ROWS, length))
    let rows: Uint32Array | undefined
    let count = 0
    for (let start = 0; start < length; start += BLOCK_ROWS) {
      const block = scratch.subarray(0, Math.min(BLOCK_ROWS, length - start))
      if (selection) block.set(selection.subarray(start, start + block.length))
      else countFrom(start, block)
      const kept = narrow(frame, block, true)
      rows ??= new Uint32Array(kept.length + length - block.length)
      rows.set(kept, count)
      count += kept.length
    }
    return rows?.subarray(0, count) ?? new Uint32Array(0)
  }
}

async function loadValues(expr: Expr): Promise<Required<Building>> {
  const calls = (isAmong: (name: string) => boolean): boolean =>
    someNode(expr, (node) => node.kind === 'call' && !isLogic(node) && isAmong(node.name))
  const [{ valueBuilder }, group] = await Promise.all([
    loadValueBuilder(),
    calls((name) => !BUCKETS.includes(name))
      ? loadFunctions()
      : calls((name) => BUCKETS.includes(name))
        ? import('./functions/buckets.ts')
        : undefined,
  ])
  return valueBuilder(group?.FUNCTIONS ?? {})
}
