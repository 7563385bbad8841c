// Serves a file's segments from kept columns where it can, and keeps the columns that it has to read whole.

import { concatColumns } from '../../arrow/concat.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { sliceColumn } from '../../arrow/slice.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column } from '../../arrow/types.ts'
import { quiet } from '../../base/quiet.ts'
import { type RowRange, RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { MAY_BE_TRUE } from '../../filter/types.ts'
import type { ColumnRequest, ReadRequest, Segment } from '../../formats/file-format.ts'
import type { ScanPlan } from '../plan/scan-plan.ts'
import type { BoundFile } from './bound-file.ts'
import type { FileUse } from './column-uses.ts'
import { type Block, nameBlock, planBlocks } from './kept-blocks.ts'
import { KeptColumns } from './kept-columns.ts'
import type { ScanSegment } from './matching-rows.ts'

export class KeptFile {
  readonly #cache: KeptColumns
  readonly #plan: ScanPlan
  readonly #file: BoundFile
  readonly #use: FileUse
  /** What has been read of the blocks that are to be kept: by column, and by the first row of each piece. */
  readonly #pieces = new Map<Block, Map<ColumnRequest, Map<number, Column>>>()

  constructor(plan: ScanPlan, file: BoundFile, use: FileUse) {
    const { engine } = plan.table.attempt
    engine.keptColumns ??= new KeptColumns(engine.memory)
    this.#cache = engine.keptColumns
    this.#plan = plan
    this.#file = file
    this.#use = use
  }

  async *segments(request: ReadRequest): AsyncGenerator<ScanSegment> {
    const { reader } = this.#file
    const groups = reader.rowGroups()
    const columns = [...new Set([...request.columns, ...(request.filter?.columns ?? [])])]
    if (!groups || columns.length === 0) return yield* reader.segments(request)
    const wish = { ...this.#use, file: this.#file, groups, columns, rows: request.rows }
    const { keeping = {} } = this.#plan
    // The files of a scan share the room that there was when the first was planned.
    keeping.room ??= this.#cache.measureRoom()
    const blocks = planBlocks(this.#cache, this.#plan, wish, keeping.room)
    const areAlike = (a: Block, b: Block): boolean =>
      a.keeps === b.keeps && columns.every((column) => a.kept.has(column) === b.kept.has(column))
    for (let first = 0, last = 0; first < blocks.length; first = last) {
      while (last < blocks.length && areAlike(blocks[first], blocks[last])) last++
      const run = blocks.slice(first, last)
      if (run[0].kept.size === columns.length) yield* run.flatMap((block) => this.#serveBlock(block, request))
      else yield* this.#readRun(run, request)
    }
  }

  /** Blocks that lack the same columns are planned as one. */
  async *#readRun(run: Block[], request: ReadRequest): AsyncGenerator<ScanSegment> {
    const [{ kept, keeps }] = run
    const isMissing = (column: ColumnRequest): boolean => !kept.has(column)
    const whole = RowSelection.ofRanges(run)
    const asked = request.rows.intersect(whole)
    const filter = request.filter && { ...request.filter, columns: request.filter.columns.filter(isMissing) }
    const missing = { ...request, rows: keeps ? whole : asked, filter, columns: request.columns.filter(isMissing) }
    for await (const segment of this.#file.reader.segments(missing)) {
      const isWhole = keeps && whole.intersect(segment).size === segment.end - segment.start
      const read = async (column: ColumnRequest, rows: RowSelection): Promise<Column> => {
        if (!isMissing(column)) return this.#serve(run, column, rows)
        if (!isWhole || rows.size < asked.intersect(segment).size) return segment.read(column, rows)
        return this.#take(column, await this.#readToKeep(segment, run, column), segment, rows)
      }
      const release = (): void => {
        segment.release()
        // A block of which some pages were skipped is never finished.
        for (const block of this.#pieces.keys()) if (block.end <= segment.end) this.#pieces.delete(block)
      }
      yield isWhole || kept.size > 0 ? { ...segment, read, release, kept: this.#cache } : segment
    }
  }

  #serveBlock(block: Block, { filter }: ReadRequest): ScanSegment[] {
    const { start, end, groups } = block
    const outcomes = filter ? block.outcomes : MAY_BE_TRUE
    if (!(outcomes & MAY_BE_TRUE)) return []
    const read = async (column: ColumnRequest, rows: RowSelection): Promise<Column> => {
      for (const group of groups) group.countAsRead()
      return this.#serve([block], column, rows)
    }
    // What it holds is the list of the rows that pass.
    const memory = 4 * (end - start)
    const fullyMatched = outcomes === MAY_BE_TRUE
    return [{ start, end, fullyMatched, lateMaterialization: false, memory, read, release() {}, kept: this.#cache }]
  }

  #serve(blocks: Block[], column: ColumnRequest, rows: RowSelection): Column {
    const pieces = blocks
      .filter((block) => rows.overlaps(block))
      .map((block) => this.#take(column, block.kept.get(column) as Column, block, rows.intersect(block)))
    return concatColumns(this.#file.reader.typeOf(column), pieces)
  }

  /** `values` are those of all the rows in `range`. */
  #take(column: ColumnRequest, values: Column, range: RowRange, rows: RowSelection): Column {
    const type = this.#file.reader.typeOf(column)
    if (!rows.contiguous) return takeColumn(type, values, rows.indices(range.start))
    return sliceColumn(type, values, rows.start - range.start, rows.end - range.start)
  }

  async #readToKeep(segment: Segment, blocks: Block[], column: ColumnRequest): Promise<Column> {
    const rows = RowSelection.range(segment.start, segment.end)
    const values = await this.#shareRead(this.#name(column, rows), () => segment.read(column, rows))
    const type = this.#file.reader.typeOf(column)
    for (const block of blocks.filter((block) => rows.overlaps(block))) {
      const [own, columns] = [rows.intersect(block), this.#pieces.get(block) ?? new Map()]
      const pieces: Map<number, Column> = columns.get(column) ?? new Map()
      this.#pieces.set(block, columns.set(column, pieces.set(own.start, this.#take(column, values, rows, own))))
      if (sum(pieces.values(), ({ length }) => length) < block.end - block.start) continue
      const inOrder = [...pieces].sort(([a], [b]) => a - b).map(([, piece]) => piece)
      const whole = concatColumns(type, inOrder)
      const repeats = (whole.dictionary?.length ?? 0) * 2 < whole.length
      this.#cache.set(
        this.#name(column, block),
        repeats ? whole : expandColumn(type, whole),
        this.#plan.table.attempt.began,
      )
      columns.delete(column)
    }
    return values
  }

  /** The query that began a read may be aborted, and then this one reads for itself. */
  #shareRead(name: string, read: () => Promise<Column>): Promise<Column> {
    const { reads } = this.#cache
    if (!this.#plan.table.attempt.session.limits.sharesRequests) return read()
    const shared = reads.get(name)
    if (shared) return shared.catch(read)
    const reading = read()
    reads.set(name, reading)
    quiet(reading.finally(() => reads.delete(name)))
    return reading
  }

  #name(column: ColumnRequest, rows: RowRange): string {
    return nameBlock(this.#plan, this.#use, column, rows)
  }
}
