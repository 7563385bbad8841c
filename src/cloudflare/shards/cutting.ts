// How an aggregate or a top-k is cut into shards, and into how many.

import { sum } from '../../base/sum.ts'
import type { Execution } from '../../engine/execution.ts'
import { splitPlan } from '../../engine/fragments.ts'
import { explainPlan } from '../../engine/operations/explain.ts'
import { childNodes } from '../../engine/plan/fields.ts'
import type { AggregateNode, LimitNode, PlanNode, ScanNode } from '../../engine/plan/nodes.ts'
import { knownMatches, planScan } from '../../engine/plan/scan-plan.ts'
import type { Table } from '../../engine/plan/table.ts'
import { isRandom, mapInputs } from '../../sql/optimize/tree.ts'
import { MAX_SHARDS, SHARD_BYTES, SHARD_FILES } from '../limits.ts'

/** Up to this many files, their footers tell what a plan reads. Of more, only the sizes are looked at. */
const MAX_EXPLAINED_FILES = 64

export interface Cut {
  /** Over `tables`. */
  plan: PlanNode
  /** The first is cut. Each shard reads the others whole, so a table that is joined with itself stands twice. */
  tables: Table[]
}

/** Undefined unless the results of the parts of one table make that of the whole. */
export function cutPlan(execution: Execution, whole: AggregateNode | LimitNode): Cut | undefined {
  const fragment = splitPlan(whole)?.fragment
  const isWhole = fragment && childNodes(fragment.plan)[0] === whole.input
  // Each shard would draw other numbers for the side of a join that all must see alike.
  if (!isWhole || isRandom(whole)) return undefined
  const tables: Table[] = [execution.tables[fragment.table]]
  function renumber(node: PlanNode, isCut: boolean): PlanNode {
    if (node.kind === 'join') return { ...node, probe: renumber(node.probe, isCut), build: renumber(node.build, false) }
    if (node.kind !== 'scan') return mapInputs(node, (input) => renumber(input, isCut))
    const table = execution.tables[node.table]
    if (!isCut && !tables.includes(table, 1)) tables.push(table)
    return { ...node, table: isCut ? 0 : tables.indexOf(table, 1) }
  }
  return { plan: renumber(whole, true), tables }
}

/** As many shards as the plan's size is worth. */
export async function countShards(execution: Execution, whole: PlanNode, { plan, tables }: Cut): Promise<number> {
  const measure = (scan: ScanNode): Promise<Size> => measureScan(tables[scan.table], scan)
  const [cut, ...others] = await Promise.all(listScans(plan).map(measure))
  const byFiles = cut.files / SHARD_FILES
  const isUnsure = cut.fileBytes >= 2 * SHARD_BYTES && cut.files <= MAX_EXPLAINED_FILES
  const bytes = isUnsure ? (await explainPlan(execution, whole)).likely.bytes : cut.fileBytes
  // The sides that every shard reads whole may at most double the reading.
  const byOthers =
    cut.fileBytes /
    Math.max(
      1,
      sum(others, ({ fileBytes }) => fileBytes),
    )
  return Math.floor(Math.min(MAX_SHARDS, byOthers, Math.max(bytes / SHARD_BYTES, byFiles)))
}

interface Size {
  files: number
  fileBytes: number
}

/** Of the files that have to be opened. A table's metadata may answer a count. */
async function measureScan(table: Table, scan: ScanNode): Promise<Size> {
  const { reads } = await planScan(table, scan, {})
  const files = reads.filter((read) => scan.fields.length > 0 || knownMatches(read) === undefined)
  const findSize = async ({ file }: (typeof reads)[number]): Promise<number> =>
    file.ref.size ?? (await table.attempt.open(file)).identity.size
  return { files: files.length, fileBytes: sum(await Promise.all(files.map(findSize)), (size) => size) }
}

/** The one that is cut comes first. */
function listScans(node: PlanNode): ScanNode[] {
  return node.kind === 'scan' ? [node] : childNodes(node).flatMap(listScans)
}
