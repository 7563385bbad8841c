// The one table of keys: for groups, distinct values, `IN`, dictionaries, joins and equality deletes. A key is stored as
// 32-bit words: those of each column, where a text is its id in a table of its own. From the first null on, further
// words have a bit for each column that is null.

import { Account } from '../base/ledger.ts'
import { getBit, newBitmap, setBit } from './bitmap.ts'
import { nullColumn } from './build.ts'
import { EntryIds } from './entry-ids.ts'
import { expandColumn } from './expand.ts'
import { listRows } from './row-lists.ts'
import { BLOCK_ROWS } from './slots.ts'
import { byteWidth, dictionaryKeys, evenOffsets, isBytes, isVariable, newValues, valuesOver } from './storage.ts'
import { takeColumn, takeValues } from './take.ts'
import { TextTable } from './text-table.ts'
import type { Column, DataType, Keys } from './types.ts'
import { WordTable } from './word-table.ts'
import { normaliseFloats, toWords, type Words, wordCount } from './words.ts'

export { NOT_FOUND } from './slots.ts'

/** One column's part of a key. */
interface Part {
  type: DataType
  /** Of its first word. */
  place: number
  count: number
  texts: { table: TextTable; entryIds: EntryIds } | undefined
}

/** A column's words, and which of them each row has. */
interface Source extends Words {
  keys: Keys | undefined
  validity: Uint8Array | undefined
}

/**
 * Numbers the distinct keys of some rows from 0, in order of first appearance. A key is one value of each of a few
 * flat columns, encoded or not. Null is a value like any other, all NaNs are one value, and −0 is 0.
 */
export class KeyTable {
  readonly #parts: Part[]
  readonly #valueWords: number
  readonly #entryIds = new EntryIds()
  #table: WordTable
  #packed = new Int32Array(0)

  constructor(types: readonly DataType[], account = new Account()) {
    let place = 0
    this.#parts = types.map((type) => {
      const texts = isBytes(type) ? { table: new TextTable(account), entryIds: new EntryIds() } : undefined
      const part = { type, place, count: texts ? 1 : Math.max(1, wordCount(type)), texts }
      place += part.count
      return part
    })
    this.#valueWords = place
    this.#table = new WordTable(place, account)
  }

  get size(): number {
    return this.#table.size
  }

  /** Gives each row's id, and adds the keys that are new. There is at least one column. */
  add(columns: readonly Column[]): Int32Array {
    this.#entryIds.forgetMisses()
    for (const { texts } of this.#parts) texts?.entryIds.forgetMisses()
    this.#table.expect(columns[0].length)
    return this.#lookUp(columns, true)
  }

  /** Gives each row's id, or NOT_FOUND. */
  find(columns: readonly Column[]): Int32Array {
    return this.#lookUp(columns, false)
  }

  /** Gives the keys of these ids, or else all of them in order, as plain columns: all, or the first `count`. */
  keys(ids: Uint32Array = listRows(0, this.size), count?: number): Column[] {
    const { words, width } = this.#table
    return this.#parts.slice(0, count).map((part, at): Column => {
      if (part.type.kind === 'null') return nullColumn(part.type, ids.length)
      const nulls = this.#valueWords + (at >>> 5)
      const validity = nulls < width ? unpackValidity(words.subarray(nulls), width, 1 << at, ids) : undefined
      const column = unpackValues(part, words.subarray(part.place), width, ids, validity)
      return validity ? { ...column, validity } : column
    })
  }

  #lookUp(columns: readonly Column[], adds: boolean): Int32Array {
    const take = (rows: Uint32Array): Column[] => this.#parts.map(({ type }, at) => takeColumn(type, columns[at], rows))
    return (
      this.#entryIds.lookUp(columns, adds, (rows) => this.#lookUpRows(take(rows), adds)) ??
      this.#lookUpRows(columns, adds)
    )
  }

  #lookUpRows(columns: readonly Column[], adds: boolean): Int32Array {
    const sources = this.#parts.map((part, at) => readSource(part, columns[at], adds))
    if (this.#table.width === this.#valueWords && sources.some(({ validity }) => validity)) {
      this.#table = this.#table.widen(this.#valueWords + Math.ceil(sources.length / 32))
    }
    const table = this.#table
    const { width } = table
    const ids = new Int32Array(columns[0].length)
    const [{ words, stride, keys }] = sources
    const isPacked = sources.length === 1 && !keys && stride === width && width === this.#valueWords
    for (let first = 0; first < ids.length; first += BLOCK_ROWS) {
      const end = Math.min(ids.length, first + BLOCK_ROWS)
      const packed = isPacked ? words.subarray(first * width, end * width) : this.#pack(sources, first, end)
      table.lookUp(packed, ids.subarray(first, end), adds)
    }
    return ids
  }

  /** The keys of some rows. They last until the next call. */
  #pack(sources: Source[], first: number, end: number): Int32Array {
    const { width } = this.#table
    const length = (end - first) * width
    if (this.#packed.length < length) this.#packed = new Int32Array(length)
    const packed = this.#packed.subarray(0, length)
    if (width > this.#valueWords) packed.fill(0)
    for (const [at, { words, stride, keys, validity }] of sources.entries()) {
      const { place, count } = this.#parts[at]
      for (let word = 0; word < count; word++) {
        if (validity) packPresent(words, stride, word, keys, validity, first, packed, width, place + word)
        else if (keys) packEntries(words, stride, word, keys, first, packed, width, place + word)
        else packWords(words, stride, first * stride + word, packed, width, place + word)
      }
      if (validity) packNulls(validity, first, packed, width, this.#valueWords + (at >>> 5), 1 << at)
    }
    return packed
  }
}

function readSource({ type, texts }: Part, column: Column, adds: boolean): Source {
  const { dictionary, validity } = column
  if (type.kind === 'null') return { words: new Int32Array(1), stride: 0, keys: undefined, validity: undefined }
  if (texts) {
    const lookUp = (rows: Column): Int32Array => {
      const { length, values, offsets = evenOffsets(length, byteWidth(type)) } = expandColumn(type, rows)
      return texts.table.lookUp(values as Uint8Array, offsets, length, adds)
    }
    const words = texts.entryIds.lookUp([column], adds, (rows) => lookUp(takeColumn(type, column, rows)))
    return { words: words ?? lookUp(column), stride: 1, keys: undefined, validity }
  }
  // A few rows must not pay for all the entries.
  const entries = dictionary && dictionary.length <= column.length ? dictionary : expandColumn(type, column)
  const { words, stride } = toWords(type, entries)
  return {
    words: type.kind === 'float' ? normaliseFloats(type.bits, words) : words,
    stride,
    keys: entries === dictionary ? dictionaryKeys(column) : undefined,
    validity,
  }
}

function packWords(
  words: Int32Array,
  stride: number,
  start: number,
  packed: Int32Array,
  width: number,
  place: number,
): void {
  for (let from = start, to = place; to < packed.length; from += stride, to += width) packed[to] = words[from]
}

function packEntries(
  words: Int32Array,
  stride: number,
  word: number,
  keys: Keys,
  first: number,
  packed: Int32Array,
  width: number,
  place: number,
): void {
  for (let row = first, to = place; to < packed.length; row++, to += width)
    packed[to] = words[keys[row] * stride + word]
}

function packPresent(
  words: Int32Array,
  stride: number,
  word: number,
  keys: Keys | undefined,
  validity: Uint8Array,
  first: number,
  packed: Int32Array,
  width: number,
  place: number,
): void {
  for (let row = first, to = place; to < packed.length; row++, to += width) {
    if (getBit(validity, row)) packed[to] = words[(keys ? keys[row] : row) * stride + word]
  }
}

function packNulls(
  validity: Uint8Array,
  first: number,
  packed: Int32Array,
  width: number,
  place: number,
  bit: number,
): void {
  for (let row = first, to = place; to < packed.length; row++, to += width)
    if (!getBit(validity, row)) packed[to] |= bit
}

function unpackValidity(words: Int32Array, width: number, bit: number, ids: Uint32Array): Uint8Array | undefined {
  const validity = newBitmap(ids.length)
  let hasNulls = false
  for (let row = 0; row < ids.length; row++) {
    if (words[ids[row] * width] & bit) hasNulls = true
    else setBit(validity, row)
  }
  return hasNulls ? validity : undefined
}

function unpackValues(
  { type, count, texts }: Part,
  words: Int32Array,
  width: number,
  ids: Uint32Array,
  validity: Uint8Array | undefined,
): Column {
  const { length } = ids
  const stride = texts ? 1 : Math.max(1, byteWidth(type) / 4)
  const unpacked = new Int32Array(length * stride)
  for (let word = 0; word < stride; word++) {
    // A short decimal's further words repeat its sign.
    unpackWords(words.subarray(Math.min(word, count - 1)), width, word < count ? 0 : 31, ids, unpacked, stride, word)
  }
  if (texts) {
    const { offsets, ...entries } = texts.table.entries()
    return takeValues(
      type,
      isVariable(type) ? { ...entries, offsets } : entries,
      new Uint32Array(unpacked.buffer),
      validity,
    )
  }
  if (byteWidth(type) >= 4) return { length, values: valuesOver(type, unpacked.buffer) }
  const values = newValues(type, length)
  if (type.kind !== 'bool') (values as Int16Array).set(unpacked)
  else for (let row = 0; row < length; row++) if (unpacked[row]) setBit(values as Uint8Array, row)
  return { length, values }
}

function unpackWords(
  words: Int32Array,
  width: number,
  shift: number,
  ids: Uint32Array,
  out: Int32Array,
  stride: number,
  word: number,
): void {
  for (let row = 0; row < ids.length; row++) out[row * stride + word] = words[ids[row] * width] >> shift
}
