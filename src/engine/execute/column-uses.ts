// Keeping a column costs memory and the use of the other cores, so outside a Dataset it waits for the column's second use.

import type { ColumnRequest } from '../../formats/file-format.ts'
import type { ScanAttempt } from '../attempt.ts'

/** Milliseconds. A file that is rewritten within one tick of the file system's clock may keep its version. */
const CLOCK_TICK = 20
const ENTRY_BYTES = 128

/** Notes that a query computes on these columns of a file. True if earlier queries have done so on all of them. */
export function noteUses({ engine, began }: ScanAttempt, file: string, columns: ColumnRequest[]): boolean {
  const { firstUses } = engine
  const times = columns.map(({ path }) => {
    const name = `${file} ${path}`
    const time = firstUses?.get(name) ?? performance.now()
    firstUses?.set(name, time, name.length + ENTRY_BYTES)
    return time
  })
  return times.every((time) => time + CLOCK_TICK < began)
}
