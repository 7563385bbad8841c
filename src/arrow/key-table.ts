// The one hash table: for groups, distinct values, `IN`, dictionaries, joins and equality deletes.

import { free } from '../base/free.ts'
import { Account } from '../base/ledger.ts'
import { isValid } from './bitmap.ts'
import { KeyRows, type PackedKeys } from './key-rows.ts'
import { CACHED_BYTES, PREFETCH_ROWS, prefetch } from './prefetch.ts'
import { dictionaryKeys } from './storage.ts'
import { takeColumn } from './take.ts'
import type { Column, DataType, Keys } from './types.ts'

export const NOT_FOUND = -1

/** Rows are packed and looked up this many at a time, so that their keys stay in the processor's cache. */
const BLOCK_ROWS = PREFETCH_ROWS
const FIXED_SEEDS = Int32Array.of(0x9e3779b1, 0x85ebca77, 0xc2b2ae3d)
/** The most combinations of dictionary entries whose ids are remembered in an array. */
const MAX_COMBINATIONS = 1 << 21

/**
 * Numbers the distinct keys of some rows from 0, in order of first appearance. A key is one value of each of a few
 * flat columns, encoded or not. Null is a value like any other, all NaNs are one value, and −0 is 0.
 */
export class KeyTable {
  readonly #types: readonly DataType[]
  readonly #layout: KeyRows
  readonly #account: Account
  /** Drawn anew for each table, so that no file can be made to collide. Ids do not depend on them. */
  readonly #seeds = Int32Array.from({ length: 3 }, () => (Math.random() * 2 ** 32) | 1)
  /** 0 where free; else an id plus one in the bits that number the slots, and the key's hash in the bits above. */
  #slots = new Int32Array(64)
  #words = new Int32Array(0)
  /** Where each key starts in `#words`. Unused if all keys are of one length. */
  #starts = new Int32Array(1)
  #size = 0
  /** For `#prefetch`. */
  readonly #ids = new Int32Array(BLOCK_ROWS)
  /** For the latest dictionaries: each combination's id plus two, or 0 if it has not been looked up. */
  #known: { dictionaries: Column[]; ids: Int32Array; adds: boolean } | undefined

  constructor(types: readonly DataType[], account = new Account()) {
    this.#types = types
    this.#layout = new KeyRows(types)
    this.#account = account
  }

  get size(): number {
    return this.#size
  }

  /** Gives each row's id, and adds the keys that are new. There is at least one column. */
  add(columns: readonly Column[]): Int32Array {
    return this.#lookUp(columns, true)
  }

  /** Gives each row's id, or NOT_FOUND. */
  find(columns: readonly Column[]): Int32Array {
    return this.#lookUp(columns, false)
  }

  /** Gives the keys of these ids, or else all of them in order, as plain columns: all, or the first `count`. */
  keys(ids?: Uint32Array, count?: number): Column[] {
    return this.#layout.unpack({ words: this.#words, starts: this.#starts, length: this.#size }, ids, count)
  }

  #lookUp(columns: readonly Column[], adds: boolean): Int32Array {
    // What `find` has not found, `add` may add.
    if (this.#known?.adds !== adds) this.#known = undefined
    const dictionaries = columns.flatMap(({ dictionary }) => dictionary ?? [])
    if (dictionaries.length < columns.length) return this.#hash(columns, adds)
    if (!this.#known || dictionaries.some((dictionary, at) => dictionary !== this.#known?.dictionaries[at])) {
      const combinations = dictionaries.reduce((count, { length }) => count * (length + 1), 1)
      if (combinations > Math.min(MAX_COMBINATIONS, 16 * columns[0].length)) return this.#hash(columns, adds)
      this.#known = { dictionaries, ids: new Int32Array(combinations), adds }
    }
    const known = this.#known
    // Only the first row of each combination is hashed.
    const combinations = combineEntries(columns)
    const ids = new Int32Array(combinations.length)
    const firsts = translate(combinations, known.ids, ids)
    if (firsts.length === 0) return ids
    const taken = columns.map((column, at) => takeColumn(this.#types[at], column, firsts))
    const found = this.#hash(taken, adds)
    for (let at = 0; at < firsts.length; at++) known.ids[combinations[firsts[at]]] = found[at] + 2
    translate(combinations, known.ids, ids)
    return ids
  }

  #hash(columns: readonly Column[], adds: boolean): Int32Array {
    const ids = new Int32Array(columns[0].length)
    const prepared = this.#layout.prepare(columns)
    for (let start = 0; start < ids.length; start += BLOCK_ROWS) {
      const block = ids.subarray(start, start + BLOCK_ROWS)
      const keys = this.#layout.pack(prepared, start, block.length)
      if (adds) this.#makeRoom(keys)
      hashKeys(keys.words, keys.starts, 0, this.#seeds, block)
      if (this.#slots.byteLength > CACHED_BYTES) this.#prefetch(block)
      this.#probe(keys, block, adds)
    }
    return ids
  }

  /** Loads each hash's slot, and then the key that it names. */
  #prefetch(hashes: Int32Array): void {
    const [slots, ids, { width }] = [this.#slots, this.#ids.subarray(0, hashes.length), this.#layout]
    const mask = slots.length - 1
    prefetch(slots, hashes, 1, mask)
    for (let at = 0; at < ids.length; at++) {
      const entry = slots[hashes[at] & mask]
      // The first key stands in where the slot is another hash's. A branch would go wrong half the time.
      const id = entry & mask & -Number(((entry ^ hashes[at]) & ~mask) === 0)
      ids[at] = id - Number(id !== 0)
    }
    if (width === 0) for (let at = 0; at < ids.length; at++) ids[at] = this.#starts[ids[at]]
    prefetch(this.#words, ids, width || 1)
  }

  /** Turns the hashes in `ids` into ids. */
  #probe({ words: sought, starts: soughtStarts }: PackedKeys, ids: Int32Array, adds: boolean): void {
    const slots = this.#slots
    const words = this.#words
    const starts = this.#starts
    const { width } = this.#layout
    const mask = slots.length - 1
    let size = this.#size
    for (let row = 0; row < ids.length; row++) {
      const hash = ids[row]
      const from = soughtStarts[row]
      const length = soughtStarts[row + 1] - from
      let id = NOT_FOUND
      let slot = hash & mask
      for (let entry = slots[slot]; entry !== 0; entry = slots[slot]) {
        if (((entry ^ hash) & ~mask) === 0) {
          // A key states its own length, so two of different lengths differ before the shorter one ends.
          const start = width > 0 ? ((entry & mask) - 1) * width : starts[(entry & mask) - 1]
          let same = 0
          while (same < length && words[start + same] === sought[from + same]) same++
          if (same === length) id = (entry & mask) - 1
          if (same === length) break
        }
        slot = (slot + 1) & mask
      }
      if (id === NOT_FOUND && adds) {
        id = size++
        const start = width > 0 ? id * width : starts[id]
        for (let at = 0; at < length; at++) words[start + at] = sought[from + at]
        if (width === 0) starts[size] = start + length
        slots[slot] = (hash & ~mask) | size
      }
      ids[row] = id
    }
    this.#size = size
  }

  /** Grows everything as if all these keys were new. At most five eighths of the slots are taken. */
  #makeRoom({ starts, length }: PackedKeys): void {
    const { width } = this.#layout
    const size = this.#size
    this.#words = this.#account.grow(this.#words, (width > 0 ? size * width : this.#starts[size]) + starts[length])
    if (width === 0) this.#starts = this.#account.grow(this.#starts, size + length + 1)
    let count = this.#slots.length
    while ((size + length) * 8 > count * 5) count *= count < 1 << 22 ? 4 : 2
    if (count === this.#slots.length) return
    this.#account.charge((count - this.#slots.length) * 4)
    free([this.#slots.buffer])
    this.#slots = new Int32Array(count)
    const hashes = new Int32Array(BLOCK_ROWS)
    for (let first = 0; first < size; first += BLOCK_ROWS) {
      const block = hashes.subarray(0, Math.min(BLOCK_ROWS, size - first))
      hashKeys(this.#words.subarray(first * width), this.#starts.subarray(first), width, this.#seeds, block)
      prefetch(this.#slots, block, 1, count - 1)
      fillSlots(this.#slots, block, first)
    }
  }
}

/** Gives equal keys equal hashes, in every run. A file could make them collide, so they serve no table. */
export function hashRows(types: readonly DataType[], columns: readonly Column[]): Int32Array {
  const layout = new KeyRows(types)
  const prepared = layout.prepare(columns)
  const hashes = new Int32Array(columns[0].length)
  for (let start = 0; start < hashes.length; start += BLOCK_ROWS) {
    const block = hashes.subarray(start, start + BLOCK_ROWS)
    const { words, starts } = layout.pack(prepared, start, block.length)
    hashKeys(words, starts, layout.width, FIXED_SEEDS, block)
  }
  return hashes
}

/**
 * Hashes keys of `width` words each, or else those that `starts` marks. Each word's upper half is multiplied by a seed
 * of its own: a product alone would let a flip of the top bit cancel out under every seed.
 */
function hashKeys(words: Int32Array, starts: Int32Array, width: number, seeds: Int32Array, hashes: Int32Array): void {
  const [state, low, high] = seeds
  for (let key = 0, at = width > 0 ? 0 : starts[0]; key < hashes.length; key++) {
    let hash = state
    for (const end = width > 0 ? at + width : starts[key + 1]; at < end; at++) {
      const word = words[at]
      hash = (Math.imul(hash ^ (hash >>> 15), state) + Math.imul(word, low) + Math.imul(word >>> 16, high)) | 0
    }
    hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b)
    hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35)
    hashes[key] = hash ^ (hash >>> 16)
  }
}

function fillSlots(slots: Int32Array, hashes: Int32Array, firstId: number): void {
  const mask = slots.length - 1
  for (let at = 0; at < hashes.length; at++) {
    let slot = hashes[at] & mask
    while (slots[slot] !== 0) slot = (slot + 1) & mask
    slots[slot] = (hashes[at] & ~mask) | (firstId + at + 1)
  }
}

/** Numbers each row's combination of dictionary entries. Null counts as one more entry. */
function combineEntries(columns: readonly Column[]): Keys | Int32Array {
  const [{ length, validity }] = columns
  if (columns.length === 1 && !validity) return dictionaryKeys(columns[0]).subarray(0, length)
  const combined = new Int32Array(length)
  for (const column of columns) {
    const keys = dictionaryKeys(column)
    const nullKey = (column.dictionary as Column).length
    if (!column.validity)
      for (let row = 0; row < length; row++) combined[row] = Math.imul(combined[row], nullKey + 1) + keys[row]
    else {
      for (let row = 0; row < length; row++)
        combined[row] = combined[row] * (nullKey + 1) + (isValid(column, row) ? keys[row] : nullKey)
    }
  }
  return combined
}

/** Fills in the ids that are known, and gives the first row of each combination that is not. */
function translate(combinations: Keys | Int32Array, known: Int32Array, ids: Int32Array): Uint32Array {
  const firsts: number[] = []
  for (let row = 0; row < ids.length; row++) {
    const id = known[combinations[row]]
    ids[row] = id - 2
    if (id !== 0) continue
    known[combinations[row]] = 1
    firsts.push(row)
  }
  return new Uint32Array(firsts)
}
