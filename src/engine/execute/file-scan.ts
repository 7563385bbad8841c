import { inFile } from '../../base/errors.ts'
import { RowSelection } from '../../base/row-selection.ts'
import { MAY_BE_TRUE } from '../../filter/types.ts'
import type { FileReader, ReadRequest } from '../../formats/file-format.ts'
import { DEFAULT_BATCH_ROWS } from '../limits.ts'
import type { PlannedFile, ScanPlan } from '../plan/scan-plan.ts'
import { rowsInShard } from '../plan/shard.ts'
import { BoundFile } from './bound-file.ts'
import { type FileUse, noteUses } from './column-uses.ts'
import type { ScanSegment } from './matching-rows.ts'

async function bindFile(
  { table, query, policy }: ScanPlan,
  { file }: PlannedFile,
  reader: FileReader,
): Promise<BoundFile> {
  const { declared, metadata } = query.source
  if (reader.numRows !== 0 && !declared)
    policy.checkFile?.({ fields: query.output.map(({ field }) => field), metadata }, reader.schema)
  return new BoundFile(file, reader, query, await table.findOverruled(file, reader))
}

/** One planned file, open: its columns are mapped to the query's, and its rows are known. */
export class FileScan {
  readonly planned: PlannedFile
  readonly file: BoundFile
  /** The rows of the shard, from the cursor on. Empty if the file's folder or its missing columns rule out a match. */
  rows: RowSelection
  readonly shardRows: RowSelection
  readonly #plan: ScanPlan

  static async open(plan: ScanPlan, planned: PlannedFile): Promise<FileScan> {
    const { attempt } = plan.table
    try {
      const [reader, deleted] = await Promise.all([attempt.openAhead(planned.file), attempt.deletedRows(planned.file)])
      const binding = plan.boundFiles.get(reader) ?? bindFile(plan, planned, reader)
      plan.boundFiles.set(reader, binding)
      const scan = new FileScan(plan, planned, await binding, deleted)
      if (plan.rowsToRead) scan.rows = await plan.rowsToRead(scan)
      return scan
    } catch (error) {
      throw inFile(error, planned.file.ref.url)
    }
  }

  private constructor(plan: ScanPlan, planned: PlannedFile, file: BoundFile, deleted: RowSelection) {
    this.#plan = plan
    this.planned = planned
    this.file = file
    this.shardRows = rowsInShard(file.reader, planned.shard)
    this.rows = this.mayMatch ? this.shardRows.intersect(planned.rows).subtract(deleted) : RowSelection.NONE
  }

  get mayMatch(): boolean {
    return this.planned.fullyMatched || (this.file.outcomes & MAY_BE_TRUE) !== 0
  }

  get fullyMatched(): boolean {
    return this.planned.fullyMatched || this.file.outcomes === MAY_BE_TRUE
  }

  /** The number of matching rows is known without reading: it is the size of `rows`. */
  get countable(): boolean {
    return this.fullyMatched && this.file.reader.numRows !== undefined
  }

  request(rows: RowSelection): ReadRequest {
    const { table, columns, policy, reads } = this.#plan
    const { segmentBytes, stopsEarly } = policy
    // A segment that is one batch is handed over as it was decoded; cutting it would copy every value.
    const isBatch = policy.streams && this.fullyMatched
    const batchRows = isBatch ? Math.max(policy.batchRows, DEFAULT_BATCH_ROWS) : Number.POSITIVE_INFINITY
    return {
      columns: this.file.requests(columns),
      rows,
      filter: this.fullyMatched ? undefined : this.file.filter(),
      maxRows: Math.max(1, Math.min(batchRows, Math.floor(segmentBytes / this.addedRowBytes()))),
      segmentBytes,
      prefetchBytes: policy.readAheadBytes / 4,
      // Many files are pruned at once, and a limit may need only the first row group.
      pruneBytes: segmentBytes / (stopsEarly ? 16 : Math.min(32, reads.length)),
      stopsEarly,
      expectsMatches: policy.expectsMatches,
      maxRequests: policy.maxRequests,
      first: policy.streams && this.planned === reads[0],
      keepPages: policy.revisits && table.request.dataset !== undefined,
    }
  }

  /** The bytes that each row takes beyond what the file holds. */
  addedRowBytes(): number {
    const { columns, query } = this.#plan
    return this.file.addedRowBytes(new Set([...columns, ...(this.fullyMatched ? [] : query.tested.values())]))
  }

  async *segments(rows: RowSelection): AsyncGenerator<ScanSegment> {
    if (rows.size === 0) return
    try {
      const request = this.request(rows)
      const use = this.#noteUse(request)
      if (!use) return yield* this.file.reader.segments(request)
      const { KeptFile } = await import('./kept-segments.ts')
      yield* new KeptFile(this.#plan, this.file, use).segments(request)
    } catch (error) {
      throw inFile(error, this.file.url)
    }
  }

  /** Undefined if this read should neither use kept columns nor keep any. */
  #noteUse({ columns, filter }: ReadRequest): FileUse | undefined {
    const { table, keeping, policy } = this.#plan
    const { reader } = this.file
    const { file, index } = this.planned
    if (!keeping) return undefined
    // A table's list of files depends on the filter, so a file goes by its address. Only Blobs can share one.
    if (table.request.dataset) return { name: String(file.ref.blob ? index : file.ref.url), earlier: Infinity }
    const name = table.attempt.engine.columnUses && reader.cacheKey?.()
    if (name === undefined) return undefined
    const earlier = noteUses(table.attempt, name, [...columns, ...(filter?.columns ?? [])])
    // An aggregate of a remote file waits for the link, so keeping costs it no time.
    return earlier > 0 || (!reader.isLocal && policy.expectsMatches) ? { name, earlier } : undefined
  }
}
