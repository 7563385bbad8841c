// Decides for each block of a file which columns are served from memory, and whether the others will be kept.

import { columnBytes } from '../../arrow/size.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column } from '../../arrow/types.ts'
import type { RowRange, RowSelection } from '../../base/row-selection.ts'
import { sum } from '../../base/sum.ts'
import { MAY_BE_TRUE, type Outcomes } from '../../filter/types.ts'
import type { ColumnRequest, RowGroupSummary } from '../../formats/file-format.ts'
import type { ScanPlan } from '../plan/scan-plan.ts'
import type { BoundFile } from './bound-file.ts'
import type { FileUse } from './column-uses.ts'
import { isWide, type KeptColumns, type Room } from './kept-columns.ts'

/** Smaller row groups are kept together, since each block costs a query some fixed work. Joining them copies them. */
const LEAST_BLOCK = { rows: 1 << 16, bytes: 8 << 20 }
/** The other rows of such a block, deleted ones as a rule, are read too, so that it can be kept. */
const LEAST_ASKED_SHARE = 3 / 4
/** Keeping a wide column takes as long as decoding it about so many times. */
const WIDE_USES = 3

/** The unit that is kept: one or more row groups. */
export interface Block extends RowRange {
  groups: RowGroupSummary[]
  /** Of the query's filter on its rows. */
  outcomes: Outcomes
  /** What is kept of it, held from now on so that it cannot be evicted under the query. */
  kept: Map<ColumnRequest, Column>
  /** Whether its other columns are to be kept. */
  keeps: boolean
}

/** What a query wants of one file. */
export interface FileWish extends FileUse {
  file: BoundFile
  groups: RowGroupSummary[]
  rows: RowSelection
  columns: ColumnRequest[]
}

/** What the blocks will hold is taken off `room`. */
export function planBlocks(cache: KeptColumns, plan: ScanPlan, wish: FileWish, room: Room): Block[] {
  const { attempt, request } = plan.table
  return joinGroups(wish.groups).flatMap((groups): Block[] => {
    const range = { start: groups[0].start, end: groups[groups.length - 1].end }
    const [asked, length] = [wish.rows.intersect(range).size, range.end - range.start]
    if (asked === 0) return []
    const kept = new Map<ColumnRequest, Column>()
    for (const column of wish.columns) {
      const values = cache.get(nameBlock(plan, wish, column, range), attempt.began)
      if (values) kept.set(column, values)
    }
    const missing = wish.columns.filter((column) => !kept.has(column))
    const sizes = missing.map((column) => sum(groups, (group) => group.decodedBytes(column)))
    const bytes = sum(sizes, (size) => size)
    const hasWide = sizes.some((size) => isWide(size, length))
    const isWorth = hasWide ? wish.earlier >= WIDE_USES && bytes <= room.wide : bytes <= room.narrow
    const outcomes = groups.map((group) => wish.file.groupOutcomes(group))
    const isRead = asked >= length * LEAST_ASKED_SHARE && outcomes.every((own) => own & MAY_BE_TRUE)
    const keeps = isRead && (isWorth || request.dataset !== undefined)
    if (keeps) Object.assign(room, { narrow: room.narrow - bytes, wide: room.wide - bytes })
    // The workers are quicker with all of a local file's columns than this thread is with the wide ones.
    else if (hasWide && wish.file.reader.isLocal && !request.dataset) kept.clear()
    room.narrow -= sum(kept.values(), columnBytes)
    return [{ ...range, groups, outcomes: outcomes.reduce((all, own) => all | own), kept, keeps }]
  })
}

export function nameBlock({ table }: ScanPlan, file: FileUse, column: ColumnRequest, { start, end }: RowRange): string {
  const { path, wanted, encoded } = column
  const { dataset, options } = table.request
  const decoding = [path, wanted && typeName(wanted), encoded, options.verifyChecksums]
  return JSON.stringify([dataset?.id, file.name, start, end, decoding])
}

function joinGroups(groups: RowGroupSummary[]): RowGroupSummary[][] {
  const runs: RowGroupSummary[][] = []
  let bytes = 0
  for (const group of groups) {
    const run = runs.at(-1)
    const isShort = run && group.start - run[0].start < LEAST_BLOCK.rows && bytes < LEAST_BLOCK.bytes
    if (isShort) run.push(group)
    else runs.push([group])
    bytes = (isShort ? bytes : 0) + group.bytes
  }
  return runs
}
