import { freeColumns } from '../../arrow/transfer.ts'
import { hasCode, inFile } from '../../base/errors.ts'
import { lazyModule } from '../../base/lazy-module.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { primed, wave } from '../../base/wave.ts'
import { RowWindow } from '../plan/row-window.ts'
import type { PlannedFile, ScanPlan } from '../plan/scan-plan.ts'
import { FileScan } from './file-scan.ts'
import {
  countRows,
  listPartialColumns,
  type Matches,
  readMatches,
  type ScanSegment,
  type SegmentRead,
} from './matching-rows.ts'
import { runAhead, type Step } from './run-ahead.ts'

/** What an open file holds until the consumer is through with it. */
const FILE_BYTES = 64 << 10
/** Decoded. A smaller segment does not repay compiling the plan once more. */
const LEAST_OFFLOADED_BYTES = 256 << 10
/** More rows are cut into fragments even for this thread, since their columns would each take fresh memory. */
const MOST_UNCUT_ROWS = 1 << 18
/** A worker decodes deleted rows too. */
const LEAST_LIVE_SHARE = 1 / 2

const loadOffloading = lazyModule(() => import('./offloaded-matches.ts'))

/** The rows of one segment that pass the filter and lie in the window. There is at least one. */
export interface SegmentRows extends Matches {
  scan: FileScan
}

interface StepResult {
  planned: PlannedFile
  matches?: SegmentRows[]
  isKept?: boolean
  endsFile?: boolean
}

/**
 * The one loop of the engine. It opens the plan's files in a wave, starts their segments ahead of the consumer within
 * the memory budget, and gives their rows in order. A segment's memory is charged until the next is asked for.
 * `isNeeded` is asked just before a file is planned and before each of its segments is read.
 */
export async function* readSegments(
  plan: ScanPlan,
  isNeeded: (planned: PlannedFile) => boolean = () => true,
): AsyncGenerator<SegmentRows> {
  const { policy, columns, reads } = plan
  const { attempt } = plan.table
  const { metrics } = attempt
  const onError = policy.stopsEarly ? () => {} : attempt.abort
  const window = new RowWindow(plan.window)
  let finished = 0

  async function open(
    planned: PlannedFile,
  ): Promise<{ scan: FileScan; segments?: AsyncIterable<ScanSegment> } | undefined> {
    if (!isNeeded(planned)) return undefined
    const scan = await FileScan.open(plan, planned)
    // The rows of a countable file depend on the files before it. Any other can fetch its indexes right away.
    const waits = scan.countable && (plan.window.offset > 0 || policy.stopsEarly)
    return { scan, segments: waits ? undefined : primed(scan.segments(scan.rows), onError) }
  }

  function stepOf(scan: FileScan, segment: ScanSegment, rows: RowSelection): Step<StepResult> {
    const { planned } = scan
    const fullyMatched = scan.fullyMatched || segment.fullyMatched
    const place = window.add(fullyMatched ? rows.size : undefined)
    const memory = segment.memory + scan.addedRowBytes() * rows.size
    let giveBack = (): void => {}
    async function read(): Promise<StepResult> {
      if (rows.size === 0 || !isNeeded(planned)) return place(0).then(() => ({ planned }))
      giveBack = await attempt.admit(memory)
      if (columns.length > 0 || !fullyMatched) metrics.filesRead.add(planned.index)
      const wanted = { segment, rows, columns, fullyMatched, selects: policy.computes }
      const offloaded =
        paysWorkers(plan, wanted) && (await (await loadOffloading()).offloadMatches(plan, scan.file, wanted))
      if (offloaded) await place(sum(offloaded, countRows))
      const parts = offloaded || [await readMatches(scan.file, wanted, place)]
      // As a rule the responses above have done this, at no cost. Kept columns have none, and are computed on meanwhile.
      if (segment.kept && scan.file.reader.unverified) attempt.confirmLater(planned.file)
      else await attempt.confirmAhead(planned.file)
      const matches = parts.filter((part) => countRows(part) > 0).map((part) => ({ ...part, scan }))
      return { planned, matches, isKept: segment.kept !== undefined }
    }
    async function fail(error: unknown): Promise<never> {
      // It may quote what a Dataset holds for another user. A cached footer gets a second attempt instead.
      if (plan.table.request.dataset && (hasCode(error, 'SCHEMA_MISMATCH') || hasCode(error, 'INVALID_QUERY')))
        await attempt.confirmAhead(planned.file)
      throw inFile(error, scan.file.url)
    }
    return {
      memory,
      threads: scan.file.reader.isLocal ? attempt.engine.offload.threads : undefined,
      run: () => read().catch(fail),
      release() {
        segment.release()
        giveBack()
      },
      trim: segment.trim,
    }
  }

  async function* steps(): AsyncGenerator<Step<StepResult>> {
    const width = (started: number): number => policy.filesAhead(reads[started]?.file, started, finished)
    for await (const opened of wave(reads, open, width, onError)) {
      if (!opened) continue
      const { scan } = opened
      const { planned } = scan
      const rows = opened.segments ? scan.rows : window.narrow(scan.rows)
      for await (const segment of opened.segments ?? scan.segments(rows)) {
        yield stepOf(scan, segment, rows.intersect(segment))
        if (window.full) return
      }
      // No response will show the version of a file that is ruled out, so that takes a request of its own.
      yield {
        memory: FILE_BYTES,
        run: () => attempt.confirmAhead(planned.file).then(() => ({ planned, endsFile: true })),
      }
    }
  }

  const pace = { budget: attempt.memory, maxBytes: policy.readAheadBytes, width: policy.segmentsAhead }
  let rowsLeft = plan.window.limit
  for await (const { planned, matches = [], isKept, endsFile } of runAhead(steps(), {
    ...pace,
    signal: attempt.signal,
    onError,
  })) {
    if (endsFile) {
      finished++
      metrics.filesPassed = Math.max(metrics.filesPassed, planned.index + 1)
      if (!policy.revisits) attempt.close(planned.file)
    }
    rowsLeft -= sum(matches, countRows)
    for (const rows of matches) {
      yield rows
      if (policy.borrows && !isKept)
        freeColumns([...rows.columns, { length: 0, values: rows.selection }, ...listPartialColumns(rows.partial)])
    }
    if (rowsLeft <= 0) break
  }
  metrics.filesPassed = plan.files.length
}

/** Whether a segment's rows should be filtered and reduced where they are decoded. Kept columns stay on this thread. */
function paysWorkers(plan: ScanPlan, { segment, rows, columns, fullyMatched }: SegmentRead): boolean {
  const { table, query, policy, window, reduction } = plan
  const { offload } = table.attempt.engine
  if (offload.threads < 2 || !(offload.repaysWorkers() || rows.size > MOST_UNCUT_ROWS)) return false
  if (segment.kept || policy.stopsEarly || window.offset > 0) return false
  if (segment.memory < LEAST_OFFLOADED_BYTES || rows.size < LEAST_LIVE_SHARE * (rows.end - rows.start)) return false
  if (fullyMatched) return reduction !== undefined
  return !segment.lateMaterialization || columns.every(({ field }) => query.tested.has(field.name))
}
