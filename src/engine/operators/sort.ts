import { freeColumns } from '../../arrow/transfer.ts'
import type { Batch } from '../../arrow/types.ts'
import { compileValue } from '../../expr/compile.ts'
import type { Frame } from '../../expr/expr.ts'
import { isVolatile } from '../../expr/walk.ts'
import type { Execution } from '../execution.ts'
import { outputFields } from '../plan/fields.ts'
import type { ScanNode, SortKey, SortNode } from '../plan/nodes.ts'
import { ALL_ROWS, type Window } from '../plan/policy.ts'
import { sortBatches } from '../sort/sort-batches.ts'
import { compileBestRows } from './best-rows.ts'
import { cutFrames, makeFrame } from './frames.ts'
import { compileSteps, inlineSteps, type Step, splitPipeline } from './pipeline.ts'
import { placeKeys, SortBuffer } from './sort-buffer.ts'
import { topRowsOfScan } from './top-k.ts'

export function sortFrames(execution: Execution, node: SortNode, window: Window = ALL_ROWS): AsyncIterable<Frame> {
  if (Number.isFinite(window.limit)) return topFrames(execution, node, window)
  return cutFrames(allFrames(execution, node), window)
}

async function* allFrames(execution: Execution, { input, keys }: SortNode): AsyncGenerator<Frame> {
  const fields = outputFields(input)
  const { exprs, placed } = placeKeys(fields, keys)
  const evaluators = await Promise.all(exprs.map(compileValue))
  async function* batches(): AsyncGenerator<Batch> {
    for await (const frame of execution.frames(input)) {
      yield { length: (frame.selection ?? frame).length, columns: evaluators.map((evaluate) => evaluate(frame)) }
    }
  }
  const space = { ...execution.run.engine, signal: execution.signal }
  for await (const batch of sortBatches(
    exprs.map(({ type }) => type),
    placed,
    batches(),
    space,
  ))
    yield makeFrame(fields, batch)
}

async function* topFrames(execution: Execution, node: SortNode, window: Window): AsyncGenerator<Frame> {
  const account = execution.openAccount('The rows of this sort', 'Ask for fewer rows or columns, or raise `memory`.')
  const size = window.offset + window.limit
  const parts = await execution.run.scatter?.(execution, { kind: 'limit', input: node, offset: 0, limit: size })
  const ranked = parts ? undefined : findRankedScan(node, window)
  if (ranked) {
    const apply = await compileSteps(ranked.steps)
    for await (const frame of topRowsOfScan(execution, ranked.scan, ranked.keys, window, account)) yield apply(frame)
  } else {
    const fields = outputFields(node.input)
    const buffer = await SortBuffer.create(fields, node.keys, size, account)
    if (parts) for await (const { batches } of parts) for (const batch of batches) buffer.add(makeFrame(fields, batch))
    else for await (const frame of findContenders(execution, node, buffer)) buffer.add(frame)
    for (const batch of buffer.finish(window.offset)) yield makeFrame(fields, batch)
  }
  account.close()
}

/** The rows of a sort's input, but for the groups of an aggregate that cannot be among the buffer's. */
async function* findContenders(
  execution: Execution,
  { input, keys }: SortNode,
  buffer: SortBuffer,
): AsyncGenerator<Frame> {
  const { source, steps } = splitPipeline(input, 'project')
  const own = keys.map((key) => ({ ...key, expr: inlineSteps(key.expr, steps) }))
  const [{ expr, ...order }] = own
  const at =
    source.kind === 'aggregate' && expr.kind === 'column'
      ? source.measures.findIndex(({ name }) => name === expr.name)
      : -1
  if (source.kind !== 'aggregate' || at < 0 || own.some((key) => isVolatile(key.expr)))
    return yield* execution.frames(input, { borrows: true })
  const [{ aggregateFrames }, apply, selectBest] = await Promise.all([
    import('./aggregate.ts'),
    compileSteps(steps),
    compileBestRows(own),
  ])
  const { size } = buffer
  for await (const frame of aggregateFrames(execution, source, { at, order, size })) {
    yield apply(selectBest(frame, size, buffer.boundKey))
    freeColumns(frame.columns.values())
    await execution.rest()
  }
}

/** Where a top-k can rank a scan's own rows: the scan, the keys over its columns, and the projections that follow. */
export function findRankedScan(
  node: SortNode,
  window: Window,
): { scan: ScanNode; keys: SortKey[]; steps: Step[] } | undefined {
  const { source: scan, steps } = splitPipeline(node.input, 'project')
  if (scan.kind !== 'scan' || !Number.isFinite(window.limit)) return undefined
  const keys = node.keys.map((key) => ({ ...key, expr: inlineSteps(key.expr, steps) }))
  return keys.some(({ expr }) => isVolatile(expr)) ? undefined : { scan, keys, steps }
}
