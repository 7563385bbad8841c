import { fixedRowBytes } from '../../arrow/storage.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { RowSelection } from '../../base/row-selection.ts'
import type { FileReader } from '../../formats/file-format.ts'
import type { DataFile } from '../../sources/table-source.ts'
import type { ScanAttempt } from '../attempt.ts'
import type { BoundFile } from '../execute/bound-file.ts'
import type { Reduction } from '../execute/fragment-task.ts'
import type { Room } from '../execute/kept-columns.ts'
import { MAX_TYPED_ROW_BYTES } from '../limits.ts'
import { type BoundQuery, bindQuery, makeSourceFilter } from './bound-query.ts'
import type { ScanPosition } from './cursor.ts'
import type { ScanNode } from './nodes.ts'
import { ALL_ROWS, choosePolicy, type Demand, type ScanPolicy, type Window } from './policy.ts'
import { checkCursor } from './position.ts'
import { type ShardPart, shardParts } from './shard.ts'
import type { OpenedSource, QueryColumn, Table } from './table.ts'

/** All that `readSegments` needs. Nothing assigns to it: an operator that wants other rows makes a changed copy. */
export interface ScanPlan {
  readonly table: Table
  readonly query: BoundQuery
  /** Every file that the source gave, skipped or not. A cursor counts these. */
  readonly files: DataFile[]
  /** An operator may plan many reads of one file, which is bound only once. */
  readonly boundFiles: WeakMap<FileReader, Promise<BoundFile>>
  /** The files of the shard that may match, whatever the window. */
  readonly candidates: readonly PlannedFile[]
  /** The files to read, in order. */
  readonly reads: readonly PlannedFile[]
  readonly columns: readonly QueryColumn[]
  /** Of the matching rows, counted from the start of `reads`. */
  readonly window: Window
  /** Where a cursor or an earlier attempt left off. */
  readonly start: ScanPosition | undefined
  readonly policy: ScanPolicy
  /** Given where columns may be kept. The files share its room. */
  readonly keeping?: { room?: Room }
  /** What a worker may do with the matching rows before the operator gets them. */
  readonly reduction?: () => Reduction
  /** Asked once as each file opens, by an operator that can account for some rows without reading them. */
  readonly rowsToRead?: (file: OpenedRows) => Promise<RowSelection>
}

/** A planned file once it is open. */
export interface OpenedRows {
  readonly planned: PlannedFile
  readonly file: BoundFile
  readonly rows: RowSelection
  readonly fullyMatched: boolean
}

export interface PlannedFile {
  readonly file: DataFile
  /** Its place in `files`. */
  readonly index: number
  /** At most these rows are read. The file's length, its deleted rows and its part of a shard narrow them. */
  readonly rows: RowSelection
  readonly shard: ShardPart | undefined
  /** All of `rows` are known to pass the filter. */
  readonly fullyMatched: boolean
}

/** Plans from the source's metadata and one file's schema. Row groups and pages are pruned later, by each file's format. */
export async function planScan(table: Table, node: ScanNode, demand: Demand, window = ALL_ROWS): Promise<ScanPlan> {
  const { attempt, request } = table
  const { options, cursor, resume } = request
  const stopsEarly = demand.stopsEarly || Number.isFinite(window.limit)
  const policy = choosePolicy(request, attempt.memory.total, { ...demand, stopsEarly }, node.filter !== undefined)
  const start = resume?.position ?? cursor
  const limit = resume?.limit ?? window.limit
  const offset = start ? 0 : window.offset

  const query = await bindQuery(table, node, policy.computes || policy.keepsDictionaries)
  const files = await table.files(makeSourceFilter(query))
  checkRowBytes(query, attempt.memory.total)
  const matching = files.flatMap((file, index): PlannedFile[] => {
    const fullyMatched = !query.filter || file.fullyMatched === true
    return file.skipped ? [] : [{ file, index, rows: RowSelection.ALL, shard: undefined, fullyMatched }]
  })
  const sharded = options.shard && (limit > 0 || cursor) ? options.shard : undefined
  const candidates = sharded ? await inShard(attempt, matching, sharded) : matching
  if (cursor && !resume) await checkCursor(attempt, request, cursor, files, candidates)

  const reads = start ? from(start, candidates) : candidates
  const boundFiles = new WeakMap()
  const keeps = policy.computes && !policy.stopsEarly && attempt.engine.caches && (request.dataset || query.prune)
  return {
    table,
    files,
    query,
    boundFiles,
    keeping: keeps ? {} : undefined,
    candidates,
    columns: query.output,
    start,
    policy,
    ...withinWindow(reads, { offset, limit }),
  }
}

/** The number of matching rows, where the source has told it. */
export function knownMatches({ file, rows, shard, fullyMatched }: PlannedFile): number | undefined {
  return fullyMatched && !shard && rows === RowSelection.ALL ? file.numRows : undefined
}

/** A type in `types` can make a row of nulls as large as it likes. */
function checkRowBytes({ columns, source }: BoundQuery, memory: number): void {
  const given = columns.filter(({ path }) => source.overridden.has(path[0]))
  const bytes = given.reduce((sum, { field }) => sum + fixedRowBytes(field.type), 0)
  const most = Math.max(MAX_TYPED_ROW_BYTES, memory)
  if (bytes <= most) return
  const message = `The types in \`types\` take ${bytes} bytes a row, over the limit of ${most}. Give smaller ones, or raise \`memory\`.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', message)
}

/** Opens the first files of a listing beside the one that gives the schema. */
export function openFirstWave({ attempt, request }: OpenedSource, files: DataFile[], limit = ALL_ROWS.limit): void {
  const { options, cursor, resume } = request
  if (options.shard || (resume?.limit ?? limit) === 0) return
  const policy = choosePolicy(request, attempt.memory.total, { stopsEarly: Number.isFinite(limit) }, false)
  const ahead = files.slice((resume?.position ?? cursor)?.file).filter(({ skipped }) => !skipped)
  for (const file of ahead.slice(0, policy.filesAhead(ahead[0], 0, 0))) {
    const opening = attempt.openAhead(file)
    if (!policy.stopsEarly) opening.catch(attempt.abort)
  }
}

async function inShard(
  attempt: ScanAttempt,
  candidates: PlannedFile[],
  shard: { index: number; count: number },
): Promise<PlannedFile[]> {
  const parts = await shardParts(
    attempt,
    candidates.map(({ file }) => file),
    shard,
  )
  return candidates.flatMap((planned, at) => (parts[at] ? [{ ...planned, shard: parts[at] }] : []))
}

function from({ file, row }: ScanPosition, reads: PlannedFile[]): PlannedFile[] {
  const rest = RowSelection.range(row, Number.POSITIVE_INFINITY)
  return reads
    .filter(({ index }) => index >= file)
    .map((read) => (read.index === file ? { ...read, rows: rest } : read))
}

/** Leaves out the files that the source's row counts put before or after the window, so that they are never opened. */
function withinWindow(reads: PlannedFile[], { offset, limit }: Window): Pick<ScanPlan, 'reads' | 'window'> {
  // Plain sums: a RowWindow makes promises for each step, and a table may have a million files.
  let [first, end, passed, seen] = [0, 0, 0, 0]
  for (; end < reads.length && limit > 0 && seen < offset + limit; end++) {
    const matches = knownMatches(reads[end])
    if (matches === undefined) return { reads: reads.slice(first), window: { offset: offset - passed, limit } }
    seen += matches
    if (seen <= offset) [first, passed] = [end + 1, seen]
  }
  return { reads: reads.slice(first, end), window: { offset: offset - passed, limit } }
}
