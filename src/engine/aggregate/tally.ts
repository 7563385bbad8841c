// Where rows with one dictionary entry have one group, a single pass counts the entries, and only the first row of each
// is looked up. A count then needs no pass of its own.

import { isValid } from '../../arrow/bitmap.ts'
import { gatherByKey, tallyKeys } from '../../arrow/blocks.ts'
import { dictionaryKeys } from '../../arrow/storage.ts'
import type { Column } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { GroupedRows } from './accumulator.ts'

/** With fewer, the entries would cost as much as the rows. */
const ROWS_PER_ENTRY = 8

/** `assign` groups some rows of the column. Undefined unless it is encoded, by a dictionary that pays. */
export function groupByEntries(
  column: Column,
  selection: Uint32Array | undefined,
  assign: (rows: Uint32Array) => GroupedRows,
): GroupedRows | undefined {
  const { dictionary, validity } = column
  if (!dictionary || dictionary.length * ROWS_PER_ENTRY > (selection ?? column).length) return undefined
  const [keys, rows] = [dictionaryKeys(column), selection ?? column.length]
  const byEntry = new Int32Array(dictionary.length + 1)
  const firsts = tallyKeys(byEntry, keys, validity, rows)
  const { groups: own, size } = assign(firsts)
  const counts = new Float64Array(firsts.length)
  for (let at = 0; at < firsts.length; at++) {
    const entry = isValid(column, firsts[at]) ? keys[firsts[at]] : dictionary.length
    counts[at] = byEntry[entry]
    byEntry[entry] = own[at]
  }
  let groups: Int32Array | undefined
  return {
    size,
    tally: { groups: own, counts },
    free: () => groups && free([groups.buffer]),
    get groups() {
      groups ??= gatherByKey(byEntry, keys, validity, rows)
      return groups
    },
  }
}
