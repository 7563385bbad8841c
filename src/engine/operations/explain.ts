import { inFile, redactUrl } from '../../base/errors.ts'
import { Account } from '../../base/ledger.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import { wave } from '../../base/wave.ts'
import { usedColumns } from '../../expr/walk.ts'
import type { DataFile } from '../../sources/table-source.ts'
import { Grouping } from '../aggregate/grouping.ts'
import { FileScan } from '../execute/file-scan.ts'
import type { Execution } from '../execution.ts'
import { planUnanswered, withoutRenaming } from '../operators/aggregate.ts'
import { splitPipeline } from '../operators/pipeline.ts'
import { findRankedScan } from '../operators/sort.ts'
import { childNodes } from '../plan/fields.ts'
import type { AggregateNode, PlanNode, ScanNode } from '../plan/nodes.ts'
import { RowWindow } from '../plan/row-window.ts'
import { type PlannedFile, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import type { QueryColumn } from '../plan/table.ts'
import type { FilePlan, Plan, RowGroupPlan, SkipReason } from '../reports.ts'

/** Plans each scan as it would run, and reads no data page. Where only the rows can tell, it gives the most that may be read. */
export async function explainPlan(execution: Execution, node: PlanNode): Promise<Plan> {
  const files = await explainNode(execution, node, true)
  return { bytes: files.reduce((bytes, file) => bytes + file.bytes, 0), files }
}

async function explainNode(execution: Execution, node: PlanNode, streams: boolean): Promise<FilePlan[]> {
  const { source } = splitPipeline(node.kind === 'limit' ? node.input : node, 'project')
  const window = node.kind === 'limit' ? node : undefined
  if (source.kind === 'scan')
    return explainScan(await planScan(execution.tables[source.table], source, { streams }, window))
  const ranked = source.kind === 'sort' && window && findRankedScan(source, window)
  if (ranked) {
    const plan = await planScan(execution.tables[ranked.scan.table], ranked.scan, {})
    const keys = ranked.keys.flatMap(({ expr }) => [...usedColumns(expr).keys()].map((name) => plan.table.column(name)))
    return explainScan(plan, [...keys, ...plan.query.tested.values()])
  }
  const direct = source.kind === 'aggregate' ? withoutRenaming(source) : undefined
  if (direct?.input.kind === 'scan') return explainAggregate(execution, direct, direct.input)
  const files: FilePlan[][] = []
  for (const child of childNodes(source)) files.push(await explainNode(execution, child, false))
  return files.flat()
}

async function explainAggregate(execution: Execution, node: AggregateNode, scan: ScanNode): Promise<FilePlan[]> {
  const { plan, answered } = await planUnanswered(execution, node, scan, await Grouping.create(node, new Account()))
  const files = await explainScan(plan)
  for (const [index, file] of files.entries()) {
    const byStart = new Map(answered[index]?.map(({ start, by }) => [start, by]))
    for (const group of file.rowGroups) {
      const by = group.numRows > 0 ? byStart.get(group.firstRow) : undefined
      if (by) Object.assign(group, { skipped: by, answeredBy: by })
    }
    const by = file.rowGroups.find((group) => group.answeredBy)?.answeredBy
    if (by && file.bytes === 0) Object.assign(file, { skipped: by, answeredBy: by })
  }
  return files
}

/** `early` are the columns that a top-k reads for all rows. It reads the others for the winners. */
async function explainScan(plan: ScanPlan, early?: QueryColumn[]): Promise<FilePlan[]> {
  const { attempt } = plan.table
  const { reads, policy } = plan
  const window = new RowWindow(plan.window)
  const explained = new Map<number, Promise<FilePlan>>()
  const open = (planned: PlannedFile): Promise<FileScan> => FileScan.open(plan, planned)
  const width = (started: number): number => policy.filesAhead(reads[started]?.file, started, started)
  for await (const scan of wave(reads, open, width, policy.stopsEarly ? undefined : attempt.abort)) {
    const { file, index } = scan.planned
    const rows = scan.countable ? window.narrow(scan.rows) : scan.rows
    if (scan.mayMatch) window.add(scan.countable ? rows.size : undefined)
    const explaining = Promise.all([explainFile(scan, rows, early), attempt.confirmAhead(file)]).then(
      ([filePlan]) => filePlan,
    )
    explaining.then(() => attempt.close(file), attempt.abort)
    explained.set(index, explaining)
    if (window.full) break
  }

  const inShard = new Set(plan.candidates.map(({ index }) => index))
  const firstRead = reads[0]?.index ?? (plan.window.limit > 0 ? plan.files.length : (plan.start?.file ?? 0))
  const unopened = (file: DataFile, index: number): FilePlan => {
    const passed = index < firstRead ? 'offset' : 'limit'
    const skipped = file.skipped ?? (inShard.has(index) ? passed : 'shard')
    return { url: redactUrl(file.ref.url), size: file.ref.size, skipped, bytes: 0, rowGroups: [] }
  }
  return Promise.all(plan.files.map((file, index) => explained.get(index) ?? unopened(file, index)))
}

async function explainFile(scan: FileScan, rows: RowSelection, early?: QueryColumn[]): Promise<FilePlan> {
  const { reader, url } = scan.file
  const head = { url: redactUrl(url), size: reader.identity.size }
  const rowGroups = await reader.explain(scan.request(rows)).catch((error) => Promise.reject(inFile(error, url)))
  if (reader.numRows === undefined && scan.mayMatch) return { ...head, bytes: head.size, rowGroups }
  let bytes = 0
  for (const group of rowGroups) {
    const range = { start: group.firstRow, end: group.firstRow + group.numRows }
    if (scan.planned.shard && !scan.shardRows.overlaps(range)) group.skipped = 'shard'
    else if (!scan.mayMatch) group.skipped = 'statistics'
    // A reader puts unwanted rows down to the window, and cannot tell on which side of an empty one they lie.
    else if (rows.size === 0 && scan.rows.size > 0) group.skipped = 'offset'
    if (early) markLate(group, early)
    for (const column of group.columns) for (const { length } of column.read) bytes += length
  }
  const skipped: SkipReason | undefined = rowGroups.every((group) => group.skipped) ? rowGroups[0]?.skipped : undefined
  return {
    ...head,
    ...(bytes === 0 && { skipped: skipped ?? (scan.mayMatch ? undefined : 'statistics') }),
    bytes,
    rowGroups,
  }
}

function markLate(group: RowGroupPlan, columns: QueryColumn[]): void {
  const early = columns.map(({ path }) => `${path.join('.')}.`)
  for (const plan of group.columns) {
    plan.late = plan.read.length > 0 && !early.some((prefix) => `${plan.column}.`.startsWith(prefix))
  }
}
