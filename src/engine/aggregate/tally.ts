// Where rows with one dictionary entry have one group, a single pass counts the entries, and only the first row of each
// is looked up. A count then needs no pass of its own.

import { isValid } from '../../arrow/bitmap.ts'
import { dictionaryKeys } from '../../arrow/storage.ts'
import type { Column, Keys } from '../../arrow/types.ts'
import type { GroupedRows } from './accumulator.ts'

/** With fewer, the entries would cost as much as the rows. */
const ROWS_PER_ENTRY = 8

/** `assign` groups some rows of the column. Undefined unless it is encoded, by a dictionary that pays. */
export function groupByEntries(
  column: Column,
  selection: Uint32Array | undefined,
  assign: (rows: Uint32Array) => GroupedRows,
): GroupedRows | undefined {
  const { dictionary } = column
  const { length } = selection ?? column
  if (!dictionary || dictionary.length * ROWS_PER_ENTRY > length) return undefined
  const keys = column.validity ? keyNulls(column, dictionary.length) : dictionaryKeys(column)
  const byEntry = new Int32Array(dictionary.length + 1)
  const found = new Uint32Array(byEntry.length)
  const firsts = found.subarray(0, tallyKeys(keys, selection, length, byEntry, found))
  const { groups: own, size } = assign(firsts)
  const counts = new Float64Array(firsts.length)
  for (let at = 0; at < firsts.length; at++) {
    counts[at] = byEntry[keys[firsts[at]]]
    byEntry[keys[firsts[at]]] = own[at]
  }
  let groups: Int32Array | undefined
  return {
    size,
    tally: { groups: own, counts },
    get groups() {
      groups ??= listGroups(keys, selection, byEntry, new Int32Array(length))
      return groups
    },
  }
}

function keyNulls(column: Column, nullKey: number): Int32Array {
  const keys = new Int32Array(dictionaryKeys(column))
  for (let row = 0; row < keys.length; row++) if (!isValid(column, row)) keys[row] = nullKey
  return keys
}

/** Counts each key's rows, lists the first of them, and gives how many keys there are. */
function tallyKeys(
  keys: Keys,
  selection: Uint32Array | undefined,
  length: number,
  counts: Int32Array,
  firsts: Uint32Array,
): number {
  let found = 0
  for (let at = 0; at < length; at++) {
    const row = selection ? selection[at] : at
    if (counts[keys[row]]++ === 0) firsts[found++] = row
  }
  return found
}

function listGroups(
  keys: Keys,
  selection: Uint32Array | undefined,
  byEntry: Int32Array,
  groups: Int32Array,
): Int32Array {
  for (let at = 0; at < groups.length; at++) groups[at] = byEntry[keys[selection ? selection[at] : at]]
  return groups
}
