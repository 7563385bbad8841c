// The one table of keys: for groups, distinct values, `IN`, dictionaries, joins and equality deletes. A key is stored as
// 32-bit words: those of each column, where a text is its id in a table of its own. From the first null on, further
// words have a bit for each column that is null.

import { free } from '../base/free.ts'
import { Account } from '../base/ledger.ts'
import { newBitmap, setBit } from './bitmap.ts'
import { nullColumn } from './build.ts'
import { EntryIds } from './entry-ids.ts'
import { expandColumn } from './expand.ts'
import { listRows } from './row-lists.ts'
import { byteWidth, dictionaryKeys, evenOffsets, isBytes, isVariable, newValues, valuesOver } from './storage.ts'
import { takeColumn, takeValues } from './take.ts'
import { TextTable } from './text-table.ts'
import { freeColumns } from './transfer.ts'
import type { Column, DataType } from './types.ts'
import { type Source, WordTable } from './word-table.ts'
import { normaliseFloats, toWords, wordCount } from './words.ts'

export const NOT_FOUND = -1

/** One column's part of a key. */
interface Part {
  type: DataType
  /** Of its first word. */
  place: number
  count: number
  texts: { table: TextTable; entryIds: EntryIds } | undefined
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
  /** That of the only column, if it is text, until a null comes. Its ids are those of the keys, so `#table` stays empty. */
  #soleTexts: TextTable | undefined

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
    if (types.length === 1) this.#soleTexts = this.#parts[0].texts?.table
  }

  get size(): number {
    return (this.#soleTexts ?? this.#table).size
  }

  /** Gives each row's id, and adds the keys that are new. There is at least one column. */
  add(columns: readonly Column[]): Int32Array {
    this.#entryIds.forgetMisses()
    for (const { texts } of this.#parts) texts?.entryIds.forgetMisses()
    return this.#lookUp(columns, true)
  }

  /** Gives each row's id, or NOT_FOUND. */
  find(columns: readonly Column[]): Int32Array {
    return this.#lookUp(columns, false)
  }

  /** Gives the keys of these ids, or else all of them in order, as plain columns: all, or the first `count`. */
  keys(ids: Uint32Array = listRows(0, this.size), count?: number): Column[] {
    const width = this.#table.stride
    return this.#parts.slice(0, count).map((part, at): Column => {
      if (part.type.kind === 'null') return nullColumn(part.type, ids.length)
      if (this.#soleTexts) return takeTexts(part.type, this.#soleTexts, ids)
      const { words } = this.#table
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
    if (this.#soleTexts && columns[0].validity) {
      const { size } = this
      this.#table.lookUp([{ words: new Int32Array(listRows(0, size).buffer), stride: 1, count: 1 }], size, true)
      this.#soleTexts = undefined
    }
    const sources = this.#parts.map((part, at) => readSource(part, columns[at], adds))
    if (this.#soleTexts) return sources[0].words
    if (this.#table.stride === this.#valueWords && sources.some(({ validity }) => validity)) {
      this.#table = this.#table.widen(this.#valueWords + Math.ceil(sources.length / 32))
    }
    const ids = this.#table.lookUp(sources, columns[0].length, adds)
    free(sources.flatMap(({ words }, at) => (this.#parts[at].texts ? words.buffer : [])))
    return ids
  }
}

function readSource({ type, count, texts }: Part, column: Column, adds: boolean): Source {
  const { dictionary, validity } = column
  if (type.kind === 'null') return { words: new Int32Array(column.length), stride: 1, count }
  if (texts) {
    const lookUp = (rows: Column): Int32Array => {
      const plain = expandColumn(type, rows)
      const { length, values, offsets = evenOffsets(length, byteWidth(type)) } = plain
      const ids = texts.table.lookUp(values as Uint8Array, offsets, length, adds)
      freeColumns([plain, rows], [column])
      return ids
    }
    const words = texts.entryIds.lookUp([column], adds, (rows) => lookUp(takeColumn(type, column, rows)))
    return { words: words ?? lookUp(column), stride: 1, count, validity }
  }
  // A few rows must not pay for all the entries.
  const entries = dictionary && dictionary.length <= column.length ? dictionary : expandColumn(type, column)
  const { words, stride } = toWords(type, entries)
  return {
    words: type.kind === 'float' ? normaliseFloats(type.bits, words) : words,
    stride,
    count,
    keys: entries === dictionary ? dictionaryKeys(column) : undefined,
    validity,
  }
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
  if (texts) return takeTexts(type, texts.table, new Uint32Array(unpacked.buffer), validity)
  if (byteWidth(type) >= 4) return { length, values: valuesOver(type, unpacked.buffer) }
  const values = newValues(type, length)
  if (type.kind !== 'bool') (values as Int16Array).set(unpacked)
  else for (let row = 0; row < length; row++) if (unpacked[row]) setBit(values as Uint8Array, row)
  return { length, values }
}

function takeTexts(type: DataType, table: TextTable, ids: Uint32Array, validity?: Uint8Array): Column {
  const { offsets, ...entries } = table.entries()
  return takeValues(type, isVariable(type) ? { ...entries, offsets } : entries, ids, validity)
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
