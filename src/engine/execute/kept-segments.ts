// Serves a file's segments from kept columns where it can, and keeps the columns that it has to read whole.

import { concatColumns } from '../../arrow/concat.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { sliceColumn } from '../../arrow/slice.ts'
import { takeColumn } from '../../arrow/take.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column } from '../../arrow/types.ts'
import { quiet } from '../../base/quiet.ts'
import type { RowRange, RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { MAY_BE_TRUE } from '../../filter/types.ts'
import type { ColumnRequest, ReadRequest, RowGroupSummary, Segment } from '../../formats/file-format.ts'
import type { Table } from '../plan/table.ts'
import type { Engine } from '../types.ts'
import type { FileScan } from './file-scan.ts'
import { KeptColumns } from './kept-columns.ts'

/** Smaller row groups are kept together, since each block costs a query some fixed work. */
const LEAST_BLOCK_ROWS = 1 << 16

/** The unit that is kept: one or more row groups. */
interface Block extends RowRange {
  groups: RowGroupSummary[]
  /** What is kept of it, held from now on so that it cannot be evicted under the query. */
  kept: Map<ColumnRequest, Column>
  /** What has been read of its other columns, by the first row of each piece. */
  pieces: Map<ColumnRequest, Map<number, Column>>
}

export function keepSegments(
  engine: Engine,
  table: Table,
): (scan: FileScan, request: ReadRequest) => AsyncIterable<Segment> {
  engine.keptColumns ??= new KeptColumns(engine.memory)
  const cache = engine.keptColumns
  return (scan, request) => new KeptFile(cache, table, scan).segments(request)
}

class KeptFile {
  readonly #cache: KeptColumns
  readonly #table: Table
  readonly #scan: FileScan

  constructor(cache: KeptColumns, table: Table, scan: FileScan) {
    this.#cache = cache
    this.#table = table
    this.#scan = scan
  }

  async *segments(request: ReadRequest): AsyncGenerator<Segment> {
    const { reader } = this.#scan.file
    const groups = reader.rowGroups()
    if (!groups) return yield* reader.segments(request)
    const columns = [...new Set([...request.columns, ...(request.filter?.columns ?? [])])]
    const blocks = joinGroups(groups).filter((block) => request.rows.overlaps(block))
    for (const block of blocks) {
      for (const column of columns) {
        const values = this.#cache.get(this.#nameColumn(column), this.#nameRows(block))
        if (values) block.kept.set(column, values)
      }
    }
    for (let first = 0, last = 0; first < blocks.length; first = last) {
      const { kept } = blocks[first]
      const isMissing = (column: ColumnRequest): boolean => !kept.has(column)
      // A run of blocks that lack the same columns is planned as one.
      while (last < blocks.length && columns.every((column) => blocks[last].kept.has(column) === kept.has(column)))
        last++
      const run = blocks.slice(first, last)
      if (columns.length > 0 && kept.size === columns.length) {
        yield* run.flatMap((block) => this.#serveBlock(block, request))
        continue
      }
      const rows = request.rows.intersect({ start: run[0].start, end: run[run.length - 1].end })
      const filter = request.filter && { ...request.filter, columns: request.filter.columns.filter(isMissing) }
      for await (const segment of reader.segments({
        ...request,
        rows,
        filter,
        columns: request.columns.filter(isMissing),
      })) {
        yield {
          ...segment,
          read: async (column, wanted) =>
            isMissing(column) ? this.#read(segment, run, column, wanted) : this.#serve(run, column, wanted),
        }
      }
    }
  }

  #serveBlock(block: Block, { filter }: ReadRequest): Segment[] {
    const outcomes = filter
      ? block.groups.reduce((all, group) => all | this.#scan.file.groupOutcomes(group), 0)
      : MAY_BE_TRUE
    if (!(outcomes & MAY_BE_TRUE)) return []
    const { start, end } = block
    const read = async (column: ColumnRequest, rows: RowSelection): Promise<Column> =>
      this.#serve([block], column, rows)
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
      },
    ]
  }

  #serve(blocks: Block[], column: ColumnRequest, rows: RowSelection): Column {
    const type = this.#scan.file.reader.typeOf(column)
    const pieces = blocks.flatMap((block) => {
      const own = rows.intersect(block)
      const values = block.kept.get(column) as Column
      if (own.size === 0) return []
      if (!own.contiguous) return takeColumn(type, values, own.indices(block.start))
      return sliceColumn(type, values, own.start - block.start, own.end - block.start)
    })
    return concatColumns(type, pieces)
  }

  async #read(segment: Segment, blocks: Block[], column: ColumnRequest, rows: RowSelection): Promise<Column> {
    if (!rows.contiguous) return segment.read(column, rows)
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
    return JSON.stringify([this.#table.request.dataset?.id, path, wanted && typeName(wanted), encoded])
  }

  /** A table's list of files depends on the filter, so a file goes by its address. Only Blobs can share one. */
  #nameRows({ start, end }: RowRange): string {
    const { file, index } = this.#scan.planned
    return `${start}-${end}/${file.ref.blob ? index : file.ref.url}`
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
