// Rows of a scan by their positions. Only the pages that hold them are read, as far as the files' lengths are known.

import { takeColumn } from '../../arrow/take.ts'
import { invalidQuery } from '../../base/errors.ts'
import { quiet } from '../../base/quiet.ts'
import { RowSelection } from '../../base/row-selection.ts'
import { firstWhere } from '../../base/search.ts'
import { wave } from '../../base/wave.ts'
import type { Frame } from '../../expr/expr.ts'
import { FileScan } from '../execute/file-scan.ts'
import { readSegments } from '../execute/read-segments.ts'
import type { Execution } from '../execution.ts'
import { HeldRows } from '../held-rows.ts'
import type { TakeNode } from '../plan/nodes.ts'
import { knownMatches, type PlannedFile, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import { makeFrame, takeSelected } from './frames.ts'

export interface TakePlan {
  plan: ScanPlan
  /** The positions that are asked for, ascending and without repeats. */
  sorted: number[]
  /** Which of the rows that the plan reads they are. That is all of them, up to the first file of unknown length. */
  kept: RowSelection
}

export async function planTake(execution: Execution, { scan: node, rows }: TakeNode): Promise<TakePlan> {
  const all = await planScan(execution.tables[node.table], node, { computes: true })
  const sorted = [...new Set(rows)].sort((a, b) => a - b)
  const open = async (planned: PlannedFile): Promise<FileScan> => FileScan.open(all, planned)
  const measure = async (planned: PlannedFile): Promise<{ planned: PlannedFile; length: number | undefined }> => {
    const scan = knownMatches(planned) === undefined ? await open(planned) : undefined
    return { planned, length: scan ? (scan.countable ? scan.rows.size : undefined) : knownMatches(planned) }
  }
  const width = (taken: number): number =>
    Math.min(4 + 3 * taken, all.policy.filesAhead(all.reads[taken]?.file, taken, taken))
  const picks: Promise<PlannedFile>[] = []
  let [passed, found, files] = [0, 0, 0]
  for await (const { planned, length } of sorted.length > 0 ? wave(all.reads, measure, width) : []) {
    if (length === undefined) break
    const ranks = sorted
      .slice(
        found,
        firstWhere(sorted.length, (at) => sorted[at] >= passed + length),
      )
      .map((row) => row - passed)
    // A table's deleted rows have no position.
    const pick = (scan: FileScan): PlannedFile => ({
      ...planned,
      rows: RowSelection.ofRows(ranks.map((rank) => scan.rows.at(rank))),
    })
    if (ranks.length > 0) picks.push(quiet(open(planned).then(pick)))
    passed += length
    found += ranks.length
    files++
    if (found === sorted.length) break
  }
  const streamed = found < sorted.length ? all.reads.slice(files) : []
  if (found < sorted.length && streamed.length === 0) throw beyondEnd(sorted[found], passed)
  const kept = RowSelection.ofRows(sorted.map((row, at) => (at < found ? at : row - passed + found)))
  const reads = [...(await Promise.all(picks)), ...streamed]
  return { plan: { ...all, reads, window: { offset: 0, limit: kept.end } }, sorted, kept }
}

export async function* takeFrames(execution: Execution, node: TakeNode): AsyncGenerator<Frame> {
  const { fields } = node.scan
  const { plan, sorted, kept } = await planTake(execution, node)
  const account = execution.openAccount('The rows of this `take`', 'Take fewer rows or columns, or raise `memory`.')
  const held = new HeldRows(
    fields.map(({ type }) => type),
    account,
  )
  let seen = 0
  for await (const matches of readSegments(plan)) {
    const { length } = matches.selection ?? matches
    const ranks = kept.intersect({ start: seen, end: seen + length }).indices(seen)
    const selection =
      ranks.length === length ? matches.selection : ranks.map((rank) => matches.selection?.[rank] ?? rank)
    if (fields.length > 0 && ranks.length > 0)
      held.add(takeSelected(fields, makeFrame(fields, { ...matches, selection })).columns)
    seen += length
  }
  if (seen < kept.end) throw beyondEnd(sorted[sorted.length - 1], sorted[sorted.length - 1] + 1 - (kept.end - seen))
  const order = Uint32Array.from(node.rows, (row) => firstWhere(sorted.length, (at) => sorted[at] >= row))
  const columns = held.columns().map((column, at) => takeColumn(fields[at].type, column, order))
  yield makeFrame(fields, { length: order.length, columns })
  account.close()
}

function beyondEnd(row: number, rows: number): Error {
  return invalidQuery(`\`take\` asks for row ${row}, but the source has ${rows} rows, which are counted from 0.`)
}
