import { isValid } from './bitmap.ts'
import { dictionaryKeys } from './storage.ts'
import type { Column, Keys } from './types.ts'

/** One column's dictionary often serves later rows too, so it may have this many entries for each row. */
const ENTRIES_PER_ROW = 16
/** The combinations of several must repeat within these rows. */
const ROWS_PER_COMBINATION = 4
const MAX_COMBINATIONS = 1 << 21
/** Most entries turn up early, so the first rows are a block of their own. */
const FIRST_ROWS = 2048
const BLOCK_ROWS = 1 << 15
/** In `known`, beside an id plus two: not seen yet, and seen in this block. */
const UNSEEN = 0
const PENDING = -1

let missed: Uint32Array | undefined

/** Remembers the ids of the latest dictionaries' entries, so that only the first row of each combination is looked up. */
export class EntryIds {
  #dictionaries: Column[] = []
  #known = new Int32Array(0)
  #adds = false

  /** `lookUp` gives the ids of some rows. Undefined unless all columns are encoded, by dictionaries that pay. */
  lookUp(columns: readonly Column[], adds: boolean, lookUp: (rows: Uint32Array) => Int32Array): Int32Array | undefined {
    const dictionaries = columns.flatMap(({ dictionary }) => dictionary ?? [])
    const [{ length }] = columns
    if (dictionaries.length < columns.length) return undefined
    // What was not found may since have been added.
    if (adds !== this.#adds || dictionaries.some((dictionary, at) => dictionary !== this.#dictionaries[at])) {
      const combinations = dictionaries.reduce((count, dictionary) => count * (dictionary.length + 1), 1)
      const most = columns.length === 1 ? length * ENTRIES_PER_ROW : length / ROWS_PER_COMBINATION
      if (combinations > Math.min(MAX_COMBINATIONS, most)) return undefined
      this.#dictionaries = dictionaries
      this.#known = new Int32Array(combinations)
      this.#adds = adds
    }
    const known = this.#known
    const combined = combineEntries(columns)
    const ids = new Int32Array(length)
    missed ??= new Uint32Array(BLOCK_ROWS)
    for (let start = 0, end = 0; start < length; start = end) {
      end = Math.min(length, start + (start === 0 ? FIRST_ROWS : BLOCK_ROWS))
      const count = translate(combined, known, ids, start, end, missed)
      if (count === 0) continue
      const rows = missed.slice(0, count)
      const firsts = findFirsts(combined, known, rows)
      learn(combined, known, firsts, lookUp(firsts))
      translateRows(combined, known, ids, rows)
    }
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
  const combined = new Int32Array(length)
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

/** Fills in the ids that are known. Lists the other rows, and counts them. */
function translate(
  combined: Keys,
  known: Int32Array,
  ids: Int32Array,
  start: number,
  end: number,
  others: Uint32Array,
): number {
  let count = 0
  for (let row = start; row < end; row++) {
    const id = known[combined[row]]
    ids[row] = id - 2
    if (id === UNSEEN) others[count++] = row
  }
  return count
}

function findFirsts(combined: Keys, known: Int32Array, rows: Uint32Array): Uint32Array {
  const firsts = new Uint32Array(Math.min(rows.length, known.length + 1))
  let count = 0
  for (let at = 0; at < rows.length; at++) {
    const combination = combined[rows[at]]
    firsts[count] = rows[at]
    count += 1 + known[combination]
    known[combination] = PENDING
  }
  return firsts.subarray(0, count)
}

function learn(combined: Keys, known: Int32Array, rows: Uint32Array, ids: Int32Array): void {
  for (let at = 0; at < rows.length; at++) known[combined[rows[at]]] = ids[at] + 2
}

function translateRows(combined: Keys, known: Int32Array, ids: Int32Array, rows: Uint32Array): void {
  for (let at = 0; at < rows.length; at++) ids[rows[at]] = known[combined[rows[at]]] - 2
}
