// An expression of one encoded column is computed for the dictionary's entries, and not for the rows.

import { isValid } from '../arrow/bitmap.ts'
import { nullColumn } from '../arrow/build.ts'
import { concatColumns } from '../arrow/concat.ts'
import { dictionaryKeys } from '../arrow/storage.ts'
import { takeValues } from '../arrow/take.ts'
import type { Column, DataType, Keys } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { Frame } from './expr.ts'

/** A whole dictionary is computed once the rows asked for reach this share of its entries. */
const WORTHWHILE_SHARE = 1 / 4

/** What was computed, and each row's place in it. The place of a null row is the last, whatever its key. */
export interface ByEntry<T> {
  result: T
  keys: Keys
}

/** What is remembered of one dictionary. */
interface Known<T> {
  rows: number
  result?: T
  hasNull?: boolean
  /** Some entry is an error, which counts only if a row uses it. */
  fails?: boolean
}

/** The function takes an encoded column and its selected rows. `compute` gets a frame of entries. */
export function entryComputer<T>(
  name: string,
  type: DataType,
  compute: (entries: Frame) => T,
): (column: Column, rows: Uint32Array | undefined) => ByEntry<T> {
  const dictionaries = new WeakMap<Column, Known<T>>()
  const computeFor = (entries: Column, hasNull: boolean): T => {
    const all = hasNull ? concatColumns(type, [entries, nullColumn(type, 1)]) : entries
    return compute({ length: all.length, columns: new Map([[name, all]]) })
  }
  return (column, rows) => {
    const dictionary = column.dictionary as Column
    const known = dictionaries.get(dictionary) ?? { rows: 0 }
    dictionaries.set(dictionary, known)
    known.rows += (rows ?? column).length
    if (column.validity && !known.hasNull) Object.assign(known, { hasNull: true, result: undefined })
    if (!known.fails && known.rows >= dictionary.length * WORTHWHILE_SHARE) {
      try {
        known.result ??= computeFor(dictionary, known.hasNull === true)
        return { result: known.result, keys: dictionaryKeys(column) }
      } catch (error) {
        if (!(error instanceof ParquetFetchError)) throw error
        known.fails = true
      }
    }
    const { used, keys, hasNull } = usedEntries(column, rows)
    return { result: computeFor(takeValues(type, dictionary, used), hasNull), keys }
  }
}

function usedEntries(column: Column, rows?: Uint32Array): { used: Uint32Array; keys: Keys; hasNull: boolean } {
  const { length } = rows ?? column
  const oldKeys = dictionaryKeys(column)
  const keys = new Int32Array(column.length)
  const used = new Uint32Array(length)
  // Counted from 1, so that 0 means unseen.
  const places = new Int32Array((column.dictionary as Column).length)
  let count = 0
  let hasNull = false
  for (let i = 0; i < length; i++) {
    const row = rows ? rows[i] : i
    const key = oldKeys[row]
    if (!isValid(column, row)) hasNull = true
    else {
      if (places[key] === 0) {
        used[count] = key
        places[key] = ++count
      }
      keys[row] = places[key] - 1
    }
  }
  return { used: used.subarray(0, count), keys, hasNull }
}
