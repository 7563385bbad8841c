// What each method of a Scan or a Dataset asks of the engine.

import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import { lowerRequest } from '../plan/lower.ts'
import type { ScanNode } from '../plan/nodes.ts'
import { knownMatches, planScan } from '../plan/scan-plan.ts'
import type { Table } from '../plan/table.ts'
import type { Results, RunRequest } from '../types.ts'
import { describeFile, openDataset } from './dataset.ts'
import type { Output } from './output.ts'
import { scanRows } from './rows.ts'

type Single = Exclude<keyof Results, 'rows'>
type Answer<Name extends Single> = (execution: Execution, request: RunRequest) => Promise<Results[Name]>

const ANSWERS: { [Name in Single]: Answer<Name> } = {
  schema: async (execution, request) => (await lowerRequest(execution, request)).schema,
  async count(execution, request) {
    const options = { ...request.options, offset: undefined, limit: undefined, orderBy: undefined }
    const { plan } = await lowerRequest(execution, { ...request, options })
    if (plan.kind === 'scan') return countMatches(execution.tables[plan.table], plan)
    let count = 0
    for await (const frame of execution.frames(plan)) count += (frame.selection ?? frame).length
    return count
  },
  async explain(execution, request) {
    const [{ plan }, { explainPlan }] = await Promise.all([lowerRequest(execution, request), import('./explain.ts')])
    return explainPlan(execution, plan)
  },
  async snapshot(execution, { from, options }) {
    const table = await execution.openSource(from, { ...options, shard: undefined })
    return (await import('../plan/snapshot.ts')).takeSnapshot(table)
  },
  open: openDataset,
  metadata: describeFile,
  async history(execution, { from, options }) {
    const { attempt, request } = await execution.openSource(from, options)
    return request.source.snapshot?.history(attempt.sourceContext) ?? []
  },
}

export async function* answer(execution: Execution, request: RunRequest): AsyncGenerator<Output<unknown>> {
  if (request.operation !== 'rows') return yield { value: await ANSWERS[request.operation](execution, request) }
  const query = await lowerRequest(execution, request)
  const { plan } = query
  const [node, window] = plan.kind === 'limit' ? [plan.input, plan] : [plan]
  if (node.kind === 'scan' && node.fields.length === query.schema.fields.length) {
    yield* scanRows(execution.tables[node.table], node, window, request.rowCursors)
  } else yield* (await import('./query-rows.ts')).queryRows(execution, query, request.options)
}

/** Reads only the filter's columns, and only where metadata leaves the answer open. */
async function countMatches(table: Table, node: ScanNode): Promise<number> {
  const plan = await planScan(table, node, {})
  let count = plan.reads.reduce((rows, planned) => rows + (knownMatches(planned) ?? 0), 0)
  const reads = plan.reads.filter((planned) => knownMatches(planned) === undefined)
  for await (const { length } of readSegments({ ...plan, reads, columns: [] })) count += length
  return count
}
