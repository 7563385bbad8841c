import { allocate, free } from '../base/free.ts'
import { isValid } from './bitmap.ts'
import { gatherByKey, tallyKeys } from './blocks.ts'
import { dictionaryKeys } from './storage.ts'
import type { Column, Keys } from './types.ts'

/** One column's dictionary often serves later rows too, so it may have this many entries for each row. */
const ENTRIES_PER_ROW = 16
/** The combinations of several must repeat within these rows. */
const ROWS_PER_COMBINATION = 4
const MAX_COMBINATIONS = 1 << 20

/** Remembers the ids of the latest dictionaries' entries, so that only the first row of each combination is looked up. */
export class EntryIds {
  #dictionaries: Column[] = []
  /** By combination: its id, and how many rows have had it. */
  #ids = new Int32Array(0)
  #counts = new Int32Array(0)
  #adds = false

  /** `lookUp` gives the ids of some rows. Undefined unless all columns are encoded, by dictionaries that pay. */
  lookUp(columns: readonly Column[], adds: boolean, lookUp: (rows: Uint32Array) => Int32Array): Int32Array | undefined {
    const dictionaries = columns.flatMap(({ dictionary }) => dictionary ?? [])
    const [{ length }] = columns
    if (dictionaries.length < columns.length) return undefined
    const combinations = dictionaries.reduce((count, dictionary) => count * (dictionary.length + 1), 1)
    const most = columns.length === 1 ? length * ENTRIES_PER_ROW : length / ROWS_PER_COMBINATION
    if (combinations > Math.min(MAX_COMBINATIONS, most)) return undefined
    // What was not found may since have been added.
    if (adds !== this.#adds || dictionaries.some((dictionary, at) => dictionary !== this.#dictionaries[at])) {
      this.#dictionaries = dictionaries
      this.#ids = new Int32Array(combinations)
      this.#counts = new Int32Array(combinations)
      this.#adds = adds
    }
    const combined = combineEntries(columns)
    const firsts = tallyKeys(this.#counts, combined, undefined, length)
    if (firsts.length > 0) learn(combined, this.#ids, firsts, lookUp(firsts))
    const ids = gatherByKey(this.#ids, combined, undefined, length)
    if (combined !== columns[0].values) free([combined.buffer])
    return ids
  }

  /** To be called when keys are added in any other way. */
  forgetMisses(): void {
    if (!this.#adds) this.#dictionaries = []
  }
}

/** Numbers each row's combination of dictionary entries. Null counts as one more entry. */
function combineEntries(columns: readonly Column[]): Keys {
  const [{ length, validity }] = columns
  if (columns.length === 1 && !validity) return dictionaryKeys(columns[0])
  const combined = allocate(Int32Array, length)
  for (const column of columns) {
    const [keys, nullKey] = [dictionaryKeys(column), (column.dictionary as Column).length]
    if (column.validity) addNullableKeys(combined, column, keys, nullKey)
    else addKeys(combined, keys, nullKey + 1)
  }
  return combined
}

function addKeys(combined: Int32Array, keys: Keys, factor: number): void {
  for (let row = 0; row < combined.length; row++) combined[row] = Math.imul(combined[row], factor) + keys[row]
}

function addNullableKeys(combined: Int32Array, column: Column, keys: Keys, nullKey: number): void {
  for (let row = 0; row < combined.length; row++) {
    combined[row] = Math.imul(combined[row], nullKey + 1) + (isValid(column, row) ? keys[row] : nullKey)
  }
}

function learn(combined: Keys, known: Int32Array, rows: Uint32Array, ids: Int32Array): void {
  for (let at = 0; at < rows.length; at++) known[combined[rows[at]]] = ids[at]
}
