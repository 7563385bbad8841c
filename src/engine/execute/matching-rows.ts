import { takeColumn } from '../../arrow/take.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import type { Batch, Column } from '../../arrow/types.ts'
import { quiet } from '../../base/quiet.ts'
import type { RowSelection } from '../../base/row-selection.ts'
import type { Segment } from '../../formats/file-format.ts'
import type { Place } from '../plan/row-window.ts'
import type { QueryColumn } from '../plan/table.ts'
import type { BoundFile, Stored } from './bound-file.ts'
import type { FragmentOutput } from './fragment-task.ts'
import type { KeptColumns } from './kept-columns.ts'

/** Decoded. Writers aim at a hundred times as much. */
const LEAST_PAGE_BYTES = 8192

/** Rows of a segment, and their numbers in the file. Without rows, there are no columns. */
export interface Matches extends Batch {
  rows: RowSelection
  /** Only for an operator: the columns hold other rows too, and these are the ones that match. */
  selection?: Uint32Array
  /** Stands for the rows and their columns, where a worker has begun the plan's aggregate. */
  partial?: FragmentOutput['partial']
}

export function countRows({ length, selection }: Matches): number {
  return selection?.length ?? length
}

export function listPartialColumns(partial: Matches['partial']): Column[] {
  if (!partial) return []
  if ('columns' in partial) return [...partial.columns.values(), { length: 0, values: partial.selection }]
  return [...partial.keys, ...partial.measures.flatMap((state) => state.columns)]
}

export interface ScanSegment extends Segment {
  /** Given where what it reads is shared with these columns, so that nobody may free it. */
  readonly kept?: KeptColumns
}

export interface SegmentRead {
  segment: ScanSegment
  rows: RowSelection
  columns: readonly QueryColumn[]
  fullyMatched: boolean
  /** The result may have a selection. */
  selects: boolean
}

/** Reads the filter's columns, then `columns` for the rows that pass it and lie in the window. */
export async function readMatches(file: BoundFile, read: SegmentRead, place: Place): Promise<Matches> {
  const { segment, columns } = read
  const { filter, tested, source } = file.query
  if (read.fullyMatched || !filter) {
    const { start, end } = await place(read.rows.size)
    const rows = read.rows.slice(start, end)
    return collectMatches(rows, columns, (column) => file.read(column, segment, rows))
  }

  const testing = Promise.all(
    [...tested].map(async ([name, column]) => [name, await file.read(column, segment, read.rows)] as const),
  )
  const others = columns.filter((column) => !tested.has(column.field.name))
  const early = new Map(
    (segment.lateMaterialization ? [] : others).map((column) => [
      column,
      quiet(file.readStored(column, segment, read.rows)),
    ]),
  )
  const values = new Map(await testing)
  const select = (): Uint32Array => filter.select({ length: read.rows.size, columns: values })
  const passed = segment.kept?.recallSelection(filter.condition, [...values.values()], select) ?? select()
  const { start, end } = await place(passed.length)
  const ranks = end - start === read.rows.size ? undefined : passed.subarray(start, end)
  const rows = ranks ? read.rows.pick(ranks) : read.rows
  // Their memory counts against the budget only as long as this step lasts.
  if (rows.size === 0) await Promise.all(early.values())
  const readsAll = !segment.lateMaterialization || (ranks !== undefined && meetsEveryPage(ranks, read))

  const decoded = [...values.values()]
  const freeDecoded = (matches: Matches): Matches => {
    if (!segment.kept) freeColumns(decoded, matches.columns)
    return matches
  }
  // A cast must not see the rows that are left out.
  const casts = columns.some(({ path }) => source.overridden.has(path[0]))
  if (read.selects && ranks && rows.size > 0 && !casts && (readsAll || others.length === 0)) {
    const all = await collectMatches(read.rows, columns, async (column) => {
      const stored = async (): Promise<Stored | undefined> =>
        early.get(column) ?? file.readStored(column, segment, read.rows)
      return values.get(column.field.name) ?? file.conform(column, await stored(), read.rows)
    })
    return freeDecoded({ ...all, selection: ranks })
  }

  return collectMatches(rows, columns, async (column) => {
    const known = values.get(column.field.name)
    if (known) return ranks ? takeColumn(column.field.type, known, ranks) : known
    if (!readsAll) return file.read(column, segment, rows)
    // Cast after the filter, so that a value in a row that is left out is never an error.
    const stored = await (early.get(column) ?? file.readStored(column, segment, read.rows))
    const taken = stored && ranks ? { ...stored, column: takeColumn(stored.type, stored.column, ranks) } : stored
    if (stored) decoded.push(stored.column)
    return file.conform(column, taken, rows)
  }).then(freeDecoded)
}

/** Whether every page is likely to hold one of these rows. Reading all rows then costs less than picking them out. */
function meetsEveryPage(ranks: Uint32Array, { segment, rows }: SegmentRead): boolean {
  const longestGap = Math.floor((LEAST_PAGE_BYTES * rows.size) / segment.memory)
  let next = 0
  for (let at = 0; at < ranks.length; next = ranks[at++] + 1) if (ranks[at] - next > longestGap) return false
  return rows.size - next <= longestGap
}

async function collectMatches(
  rows: RowSelection,
  columns: readonly QueryColumn[],
  read: (column: QueryColumn) => Promise<Column>,
): Promise<Matches> {
  return { rows, length: rows.size, columns: rows.size > 0 ? await Promise.all(columns.map(read)) : [] }
}
