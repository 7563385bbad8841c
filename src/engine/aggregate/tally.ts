// Where rows with one dictionary entry have one group, a single pass counts the entries, and only the first row of each
// is looked up. A count then needs no pass of its own.

import { isValid } from '../../arrow/bitmap.ts'
import { gatherByKey, tallyKeys } from '../../arrow/blocks.ts'
import { dictionaryKeys, wordsOf } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import type { Column, DataType } from '../../arrow/types.ts'
import { free } from '../../base/free.ts'
import type { Entries, GroupedRows } from './accumulator.ts'

/** With fewer, the entries would cost as much as the rows. */
const ROWS_PER_ENTRY = 8

/** Undefined unless the rows are all of one group, and the column has no nulls and a dictionary that pays. */
export function tallyEntries(rows: GroupedRows, column: Column): Entries | undefined {
  const { dictionary, validity, length } = column
  if (rows.size > 1 || !dictionary || validity || dictionary.length * 2 > length) return undefined
  const keys = dictionaryKeys(column)
  rows.entries ??= new Map()
  let entries = rows.entries.get(keys)
  if (entries?.counts.length !== dictionary.length) {
    const counts = new Int32Array(dictionary.length)
    entries = { counts, firsts: tallyKeys(counts, keys, undefined, length) }
    rows.entries.set(keys, entries)
  }
  return entries
}

/** Leaves out the rows that only repeat an earlier one's value, where that is cheap to tell. */
export function dropRepeats(rows: GroupedRows, types: readonly DataType[], args: Column[]): [GroupedRows, Column[]] {
  const firsts = args.length === 1 ? tallyEntries(rows, args[0])?.firsts : undefined
  if (!firsts) return [rows, args]
  return [{ groups: new Int32Array(firsts.length), size: 1 }, [takeColumn(types[0], args[0], firsts)]]
}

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
  const counts = new BigInt64Array(firsts.length)
  const words = wordsOf(counts)
  for (let at = 0; at < firsts.length; at++) {
    const entry = isValid(column, firsts[at]) ? keys[firsts[at]] : dictionary.length
    words[2 * at] = byEntry[entry]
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
