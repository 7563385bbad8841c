import { inFile } from '../../base/errors.ts'
import { Account } from '../../base/ledger.ts'
import { reportUrl } from '../../base/report-url.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { wave } from '../../base/wave.ts'
import { usedColumns } from '../../expr/walk.ts'
import type { DataFile } from '../../sources/table-source.ts'
import { Grouping } from '../aggregate/grouping.ts'
import { FileScan } from '../execute/file-scan.ts'
import type { Execution } from '../execution.ts'
import { planUnanswered, withoutRenaming } from '../operators/aggregate.ts'
import { splitPipeline } from '../operators/pipeline.ts'
import { findRankedScan } from '../operators/sort.ts'
import { planTake } from '../operators/take.ts'
import { childNodes } from '../plan/fields.ts'
import type { AggregateNode, PlanNode, ScanNode } from '../plan/nodes.ts'
import { RowWindow } from '../plan/row-window.ts'
import { type PlannedFile, planScan, type ScanPlan } from '../plan/scan-plan.ts'
import type { QueryColumn } from '../plan/table.ts'
import type { Cost, FilePlan, Plan, SkipReason } from '../reports.ts'
import { summarizePlan } from './plan-summary.ts'

/** A top-k reads `columns` for all rows, and the others for its winners. */
interface Ranking {
  columns: QueryColumn[]
  /** The first key, if it is a column. */
  key: QueryColumn | undefined
  descending: boolean
  limit: number
}

/** Plans each scan as it would run, and reads no data page. */
export async function explainPlan(execution: Execution, node: PlanNode): Promise<Plan> {
  const files = await explainNode(execution, node, true)
  const cost = { bytes: sum(files, (file) => file.bytes), likely: addCosts(files) }
  return { ...cost, summary: summarizePlan(cost, files), files }
}

async function explainNode(execution: Execution, node: PlanNode, streams: boolean): Promise<FilePlan[]> {
  const { source } = splitPipeline(node.kind === 'limit' ? node.input : node, 'project')
  const window = node.kind === 'limit' ? node : undefined
  if (source.kind === 'scan')
    return explainScan(await planScan(execution.tables[source.table], source, { streams }, window))
  if (source.kind === 'take') return explainScan((await planTake(execution, source)).plan)
  const ranked = source.kind === 'sort' && window && findRankedScan(source, window)
  if (ranked) {
    const plan = await planScan(execution.tables[ranked.scan.table], ranked.scan, {})
    const keys = ranked.keys.flatMap(({ expr }) => [...usedColumns(expr).keys()].map((name) => plan.table.column(name)))
    const [{ expr, descending }] = ranked.keys
    const columns = [...keys, ...plan.query.tested.values()]
    const key = expr.kind === 'column' ? keys[0] : undefined
    return explainScan(plan, { columns, key, descending, limit: window.offset + window.limit })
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

async function explainScan(plan: ScanPlan, ranking?: Ranking): Promise<FilePlan[]> {
  const { attempt } = plan.table
  const { reads, policy } = plan
  const window = new RowWindow(plan.window)
  const limit = plan.window.offset + plan.window.limit
  const explained = new Map<number, Promise<FilePlan>>()
  const open = (planned: PlannedFile): Promise<FileScan> => FileScan.open(plan, planned)
  const width = (started: number): number => policy.filesAhead(reads[started]?.file, started, started)
  for await (const scan of wave(reads, open, width, policy.stopsEarly ? undefined : attempt.abort)) {
    const { file, index } = scan.planned
    const rows = scan.countable ? window.narrow(scan.rows) : scan.rows
    if (scan.mayMatch) window.add(scan.countable ? rows.size : undefined)
    // The winners are taken to lie in all files alike.
    const wanted = ranking ? Math.ceil(ranking.limit / reads.length) : limit
    const explaining = Promise.all([explainFile(scan, rows, wanted, ranking), attempt.confirmAhead(file)]).then(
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
    return { ...reportUrl(file.ref.url), size: file.ref.size, skipped, bytes: 0, likely: addCosts([]), rowGroups: [] }
  }
  const files = await Promise.all(plan.files.map((file, index) => explained.get(index) ?? unopened(file, index)))
  let found = 0
  for (const file of files) {
    if (found >= limit) expectNothing(file)
    found += sum(file.rowGroups, ({ likely }) => likely.rows)
  }
  return files
}

async function explainFile(scan: FileScan, rows: RowSelection, limit: number, ranking?: Ranking): Promise<FilePlan> {
  const { file } = scan
  const { reader, url } = file
  const head = { ...reportUrl(url), size: reader.identity.size }
  const key = ranking?.key && file.withStatistics(ranking.key)
  const outlook = {
    limit,
    ranking: ranking && { columns: file.requests(ranking.columns), key, descending: ranking.descending },
  }
  const rowGroups = await reader
    .explain(scan.request(rows), outlook)
    .catch((error) => Promise.reject(inFile(error, url)))
  if (reader.numRows === undefined && scan.mayMatch) {
    const requests = reader.predictRequests?.() ?? [{ length: head.size }]
    const likely = { bytes: sum(requests, ({ length }) => length), requests: requests.length }
    return { ...head, bytes: head.size, likely, rowGroups }
  }
  for (const group of rowGroups) {
    const range = { start: group.firstRow, end: group.firstRow + group.numRows }
    if (scan.planned.shard && !scan.shardRows.overlaps(range)) group.skipped = 'shard'
    else if (!scan.mayMatch) group.skipped = 'statistics'
    // A reader puts unwanted rows down to the window, and cannot tell on which side of an empty one they lie.
    else if (rows.size === 0 && scan.rows.size > 0) group.skipped = 'offset'
  }
  const isRead = rowGroups.some((group) => group.columns.some(({ read }) => read.length > 0))
  const skipped: SkipReason | undefined = rowGroups.every((group) => group.skipped) ? rowGroups[0]?.skipped : undefined
  return {
    ...head,
    ...(!isRead && { skipped: skipped ?? (scan.mayMatch ? undefined : 'statistics') }),
    bytes: sum(rowGroups, (group) => group.bytes),
    likely: addCosts(rowGroups),
    rowGroups,
  }
}

function addCosts(parts: { likely: Cost }[]): Cost {
  return { bytes: sum(parts, ({ likely }) => likely.bytes), requests: sum(parts, ({ likely }) => likely.requests) }
}

/** For a file that the scan will probably not reach, since the files before it fill its limit. */
function expectNothing(file: FilePlan): void {
  file.likely = addCosts([])
  for (const group of file.rowGroups) {
    group.likely = { ...file.likely, rows: 0 }
    for (const column of group.columns) column.likelyBytes = 0
  }
}
