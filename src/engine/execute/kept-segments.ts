// Serves a file's segments from kept columns where it can, and keeps the columns that it has to read whole.

import { concatColumns } from '../../arrow/concat.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { columnBytes } from '../../arrow/size.ts'
import { sliceColumn } from '../../arrow/slice.ts'
import { takeColumn } from '../../arrow/take.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column } from '../../arrow/types.ts'
import { redactUrl } from '../../base/errors.ts'
import { quiet } from '../../base/quiet.ts'
import { type RowRange, RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { MAY_BE_TRUE } from '../../filter/types.ts'
import type { ColumnRequest, ReadRequest, RowGroupSummary, Segment } from '../../formats/file-format.ts'
import type { ScanPlan } from '../plan/scan-plan.ts'
import type { Table } from '../plan/table.ts'
import type { FileScan } from './file-scan.ts'
import { KeptColumns } from './kept-columns.ts'
import type { ScanSegment } from './matching-rows.ts'

/** Smaller row groups are kept together, since each block costs a query some fixed work. */
const LEAST_BLOCK_ROWS = 1 << 16
const LEAST_ASKED_SHARE = 3 / 4

/** The unit that is kept: one or more row groups. */
interface Block extends RowRange {
  groups: RowGroupSummary[]
  /** What is kept of it, held from now on so that it cannot be evicted under the query. */
  kept: Map<ColumnRequest, Column>
  /** What has been read of its other columns, by the first row of each piece. */
  pieces: Map<ColumnRequest, Map<number, Column>>
}

export function listKeptSegments(
  plan: ScanPlan,
  scan: FileScan,
  name: string,
  request: ReadRequest,
): AsyncIterable<ScanSegment> {
  const { engine } = plan.table.attempt
  const groups = scan.file.reader.rowGroups()
  if (!groups) return scan.file.reader.segments(request)
  engine.keptColumns ??= new KeptColumns(engine.memory)
  return new KeptFile(engine.keptColumns, plan, scan, name).segments(groups, request)
}

class KeptFile {
  readonly #cache: KeptColumns
  readonly #table: Table
  readonly #keeping: { room: number }
  readonly #scan: FileScan
  readonly #name: string

  constructor(cache: KeptColumns, { table, keeping = { room: 0 } }: ScanPlan, scan: FileScan, name: string) {
    this.#cache = cache
    this.#table = table
    this.#keeping = keeping
    this.#scan = scan
    this.#name = name
  }

  async *segments(groups: RowGroupSummary[], request: ReadRequest): AsyncGenerator<ScanSegment> {
    const columns = [...new Set([...request.columns, ...(request.filter?.columns ?? [])])]
    const blocks = joinGroups(groups).filter((block) => request.rows.overlaps(block))
    for (const block of blocks) {
      for (const column of columns) {
        const values = this.#cache.get(this.#nameColumn(column), this.#nameRows(block))
        if (!values) continue
        block.kept.set(column, values)
        this.#keeping.room -= columnBytes(values)
      }
    }
    for (let first = 0, last = 0; first < blocks.length; first = last) {
      const { kept } = blocks[first]
      // A run of blocks that lack the same columns is planned as one.
      while (last < blocks.length && columns.every((column) => blocks[last].kept.has(column) === kept.has(column)))
        last++
      const run = blocks.slice(first, last)
      if (columns.length > 0 && kept.size === columns.length)
        yield* run.flatMap((block) => this.#serveBlock(block, request))
      else yield* this.#readRun(run, request)
    }
  }

  async *#readRun(run: Block[], request: ReadRequest): AsyncGenerator<ScanSegment> {
    const [{ start, kept }] = run
    const isMissing = (column: ColumnRequest): boolean => !kept.has(column)
    const asked = request.rows.intersect({ start, end: run[run.length - 1].end })
    // A few deleted rows are read too, so that the block can be kept.
    const whole = RowSelection.ofRanges(
      run.filter((block) => asked.intersect(block).size >= (block.end - block.start) * LEAST_ASKED_SHARE),
    )
    const filter = request.filter && { ...request.filter, columns: request.filter.columns.filter(isMissing) }
    const missing = { ...request, rows: asked.union(whole), filter, columns: request.columns.filter(isMissing) }
    for await (const segment of this.#scan.file.reader.segments(missing)) {
      const all = whole.intersect(segment)
      this.#keeping.room -= all.size > 0 ? segment.memory : 0
      const values = all.size * new Set([...missing.columns, ...(filter?.columns ?? [])]).size
      const fits =
        this.#table.request.dataset || (this.#keeping.room >= 0 && this.#cache.admits(segment.memory, values))
      const keeps = fits && all.size === segment.end - segment.start
      const read = async (column: ColumnRequest, rows: RowSelection): Promise<Column> => {
        if (!isMissing(column)) return this.#serve(run, column, rows)
        if (!keeps || rows.size < asked.intersect(segment).size) return segment.read(column, rows)
        return this.#take(column, await this.#readToKeep(segment, run, column, all), segment, rows)
      }
      yield keeps || kept.size > 0 ? { ...segment, read, kept: this.#cache } : segment
    }
  }

  #serveBlock(block: Block, { filter }: ReadRequest): ScanSegment[] {
    const outcomes = filter
      ? block.groups.reduce((all, group) => all | this.#scan.file.groupOutcomes(group), 0)
      : MAY_BE_TRUE
    if (!(outcomes & MAY_BE_TRUE)) return []
    const { start, end } = block
    const read = async (column: ColumnRequest, rows: RowSelection): Promise<Column> => {
      for (const group of block.groups) group.countAsRead()
      return this.#serve([block], column, rows)
    }
    // What it holds is the list of the rows that pass.
    return [
      {
        start,
        end,
        fullyMatched: outcomes === MAY_BE_TRUE,
        lateMaterialization: false,
        memory: 4 * (end - start),
        read,
        release() {},
        kept: this.#cache,
      },
    ]
  }

  #serve(blocks: Block[], column: ColumnRequest, rows: RowSelection): Column {
    const pieces = blocks
      .filter((block) => rows.overlaps(block))
      .map((block) => this.#take(column, block.kept.get(column) as Column, block, rows.intersect(block)))
    return concatColumns(this.#scan.file.reader.typeOf(column), pieces)
  }

  /** `values` are those of all the rows in `range`. */
  #take(column: ColumnRequest, values: Column, range: RowRange, rows: RowSelection): Column {
    const type = this.#scan.file.reader.typeOf(column)
    if (!rows.contiguous) return takeColumn(type, values, rows.indices(range.start))
    return sliceColumn(type, values, rows.start - range.start, rows.end - range.start)
  }

  async #readToKeep(segment: Segment, blocks: Block[], column: ColumnRequest, rows: RowSelection): Promise<Column> {
    const values = await this.#shareRead(`${this.#nameColumn(column)}/${this.#nameRows(rows)}`, () =>
      segment.read(column, rows),
    )
    const type = this.#scan.file.reader.typeOf(column)
    for (const block of blocks) {
      const { start, end, size } = rows.intersect(block)
      if (size === 0) continue
      const pieces = block.pieces.get(column) ?? new Map<number, Column>()
      block.pieces.set(column, pieces.set(start, sliceColumn(type, values, start - rows.start, end - rows.start)))
      if (sum([...pieces.values()], ({ length }) => length) < block.end - block.start) continue
      const whole = concatColumns(
        type,
        [...pieces].sort(([a], [b]) => a - b).map(([, piece]) => piece),
      )
      const repeats = (whole.dictionary?.length ?? 0) * 2 < whole.length
      this.#cache.set(this.#nameColumn(column), this.#nameRows(block), repeats ? whole : expandColumn(type, whole))
      block.pieces.delete(column)
    }
    return values
  }

  /** The query that began a read may be aborted, and then this one reads for itself. */
  #shareRead(name: string, read: () => Promise<Column>): Promise<Column> {
    const { reads } = this.#cache
    if (!this.#table.attempt.session.limits.sharesRequests) return read()
    const shared = reads.get(name)
    if (shared) return shared.catch(read)
    const reading = read()
    reads.set(name, reading)
    quiet(reading.finally(() => reads.delete(name)))
    return reading
  }

  #nameColumn({ path, wanted, encoded }: ColumnRequest): string {
    const { dataset, entries, options } = this.#table.request
    const source = dataset?.id ?? redactUrl(entries[0].url)
    return JSON.stringify([source, path, wanted && typeName(wanted), encoded, options.verifyChecksums])
  }

  #nameRows({ start, end }: RowRange): string {
    return `${start}-${end}/${this.#name}`
  }
}

function joinGroups(groups: RowGroupSummary[]): Block[] {
  const runs: RowGroupSummary[][] = []
  for (const group of groups) {
    const run = runs.at(-1)
    if (run && group.start - run[0].start < LEAST_BLOCK_ROWS) run.push(group)
    else runs.push([group])
  }
  return runs.map((run) => ({
    start: run[0].start,
    end: run[run.length - 1].end,
    groups: run,
    kept: new Map(),
    pieces: new Map(),
  }))
}
