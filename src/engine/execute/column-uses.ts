// Keeping a column costs memory and the use of the other cores, so outside a Dataset it has to be in use first.

import type { ColumnRequest } from '../../formats/file-format.ts'
import type { ScanAttempt } from '../attempt.ts'

/** Milliseconds. A file that is rewritten within one tick of the file system's clock may keep its version. */
const CLOCK_TICK = 20
const ENTRY_BYTES = 160

export interface FileUse {
  /** The file's name among the kept columns. */
  name: string
  /** How many earlier queries have computed on the same columns. */
  earlier: number
}

/** Notes that a query computes on these columns of a file, and tells how many earlier ones did on the least used. */
export function noteUses({ engine, began }: ScanAttempt, file: string, columns: ColumnRequest[]): number {
  const { columnUses } = engine
  const counts = columns.map(({ path }) => {
    const name = `${file} ${path}`
    const uses = columnUses?.get(name) ?? { since: performance.now(), latest: began, earlier: 0 }
    if (began > uses.latest) Object.assign(uses, { latest: began, earlier: uses.earlier + 1 })
    columnUses?.set(name, uses, name.length + ENTRY_BYTES)
    return uses.since + CLOCK_TICK < began ? uses.earlier : 0
  })
  return Math.min(...counts)
}
