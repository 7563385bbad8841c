// How a KeyTable stores a key, in 32-bit words: a bit for each column that is null, then each column's words, and last
// the bytes of its strings. A string's own word is its length, and its bytes are padded with zeros to a whole word.

import { isValid, newBitmap, setBit } from './bitmap.ts'
import { nullColumn } from './build.ts'
import { checkOffset } from './limits.ts'
import { byteWidth, dictionaryKeys, isBytes, isVariable, newValues, viewOf, wordsOf } from './storage.ts'
import type { Column, DataType, Keys, Values } from './types.ts'
import { normaliseFloats, toWords, type Words, wordCount } from './words.ts'

export interface PackedKeys {
  length: number
  words: Int32Array
  starts: Int32Array
}

interface Slot {
  type: DataType
  /** Of its first word within a key. */
  place: number
  count: number
}

/** A column as `pack` reads it. For strings, `words` are the offsets into `bytes`. */
interface Source extends Words {
  column: Column
  keys: Keys | undefined
  bytes: DataView | undefined
}

export class KeyRows {
  /** The words in every key; 0 if keys differ in length. */
  readonly width: number
  readonly #slots: Slot[]
  readonly #fixedWords: number
  #words = new Int32Array(0)
  #starts = new Int32Array(0)

  constructor(types: readonly DataType[]) {
    let place = Math.ceil(types.length / 32)
    this.#slots = types.map((type) => {
      const slot = { type, place, count: isBytes(type) ? 1 : wordCount(type) }
      place += slot.count
      return slot
    })
    this.#fixedWords = place
    this.width = types.some(isBytes) ? 0 : place
  }

  prepare(columns: readonly Column[]): Source[] {
    return this.#slots.map(({ type }, at): Source => {
      const column = columns[at]
      const entries = column.dictionary ?? column
      const keys = column.dictionary && dictionaryKeys(column)
      if (isBytes(type)) {
        const words = entries.offsets ?? new Int32Array(entries.length + 1).map((_, row) => row * byteWidth(type))
        return { words, stride: 1, column, keys, bytes: viewOf(entries.values as Values) }
      }
      const { words, stride } = toWords(type, entries)
      const normal = type.kind === 'float' ? normaliseFloats(type.bits, words) : words
      return { words: normal, stride, column, keys, bytes: undefined }
    })
  }

  /** Packs `length` rows from `first` on. The result lasts until the next call. */
  pack(sources: Source[], first: number, length: number): PackedKeys {
    const isNew = this.#starts.length <= length
    if (isNew) this.#starts = new Int32Array(length + 1)
    const starts = this.#starts
    // Keys of one width start where they did before.
    if (isNew || this.width === 0) {
      starts.fill(this.#fixedWords, 1, length + 1)
      for (const source of sources) if (source.bytes) addTextWords(source, first, length, starts)
      for (let row = 0; row < length; row++) starts[row + 1] += starts[row]
    }
    if (this.#words.length < starts[length]) this.#words = new Int32Array(starts[length] * 2)
    const keys = { length, starts, words: this.#words.fill(0, 0, starts[length]) }
    let ends: Int32Array | undefined
    for (const [at, source] of sources.entries()) {
      const slot = this.#slots[at]
      if (source.column.validity) packNulls(source.column, first, at, keys)
      if (source.bytes) {
        ends ??= starts.map((start) => start + this.#fixedWords)
        packText(source, first, slot.place, ends, keys)
      } else if (slot.count > 0) packWords(source, first, slot, keys)
    }
    return keys
  }

  unpack({ words, starts, length }: PackedKeys, ids?: Uint32Array, count?: number): Column[] {
    const rows = new Int32Array(ids?.length ?? length)
    for (let at = 0; at < rows.length; at++) {
      const id = ids ? ids[at] : at
      rows[at] = this.width > 0 ? id * this.width : starts[id]
    }
    const ends = this.width > 0 ? rows : rows.map((start) => start + this.#fixedWords)
    return this.#slots.slice(0, count).map((slot, at): Column => {
      if (slot.type.kind === 'null') return nullColumn(slot.type, rows.length)
      const column = isBytes(slot.type) ? unpackText(words, rows, slot, ends) : unpackWords(words, rows, slot)
      const validity = unpackValidity(words, rows, at)
      return validity ? { ...column, validity } : column
    })
  }
}

function addTextWords(
  { column, keys, words: offsets }: Source,
  first: number,
  length: number,
  sizes: Int32Array,
): void {
  for (let row = 0; row < length; row++) {
    if (!isValid(column, first + row)) continue
    const entry = keys ? keys[first + row] : first + row
    sizes[row + 1] += (offsets[entry + 1] - offsets[entry] + 3) >>> 2
  }
}

function packNulls(column: Column, first: number, at: number, { words, starts, length }: PackedKeys): void {
  for (let row = 0; row < length; row++) if (!isValid(column, first + row)) words[starts[row] + (at >>> 5)] |= 1 << at
}

function packWords(source: Source, first: number, { place, count }: Slot, { words, starts, length }: PackedKeys): void {
  const { column, keys, stride, words: values } = source
  for (let at = 0; at < count; at++) {
    const to = place + at
    if (column.validity) {
      for (let row = 0; row < length; row++) {
        if (isValid(column, first + row))
          words[starts[row] + to] = values[(keys ? keys[first + row] : first + row) * stride + at]
      }
    } else if (keys)
      for (let row = 0; row < length; row++) words[starts[row] + to] = values[keys[first + row] * stride + at]
    else for (let row = 0; row < length; row++) words[starts[row] + to] = values[(first + row) * stride + at]
  }
}

/** `ends` says where each key's next string goes, and is moved on. */
function packText(source: Source, first: number, place: number, ends: Int32Array, packed: PackedKeys): void {
  const { column, keys, words: offsets } = source
  const { words, starts, length } = packed
  const bytes = source.bytes as DataView
  for (let row = 0; row < length; row++) {
    if (!isValid(column, first + row)) continue
    const entry = keys ? keys[first + row] : first + row
    const end = offsets[entry + 1]
    let from = offsets[entry]
    let to = ends[row]
    words[starts[row] + place] = end - from
    for (; from + 4 <= end; from += 4) words[to++] = bytes.getInt32(from, true)
    ends[row] = from < end ? to + 1 : to
    for (let shift = 0; from < end; shift += 8) words[to] |= bytes.getUint8(from++) << shift
  }
}

function unpackValidity(words: Int32Array, rows: Int32Array, at: number): Uint8Array | undefined {
  const validity = newBitmap(rows.length)
  let hasNulls = false
  for (let row = 0; row < rows.length; row++) {
    if (words[rows[row] + (at >>> 5)] & (1 << at)) hasNulls = true
    else setBit(validity, row)
  }
  return hasNulls ? validity : undefined
}

function unpackWords(words: Int32Array, rows: Int32Array, { type, place, count }: Slot): Column {
  const { length } = rows
  const values = newValues(type, length)
  if (type.kind === 'bool') {
    for (let row = 0; row < length; row++) if (words[rows[row] + place]) setBit(values as Uint8Array, row)
    return { length, values }
  }
  const stride = Math.ceil(byteWidth(type) / 4)
  const out = byteWidth(type) < 4 ? (values as Int16Array) : wordsOf(values)
  for (let row = 0; row < length; row++) {
    const from = rows[row] + place
    for (let at = 0; at < stride; at++)
      out[row * stride + at] = at < count ? words[from + at] : words[from + count - 1] >> 31
  }
  return { length, values }
}

function unpackText(words: Int32Array, rows: Int32Array, { type, place }: Slot, ends: Int32Array): Column {
  const { length } = rows
  const offsets = new Int32Array(length + 1)
  let total = 0
  for (let row = 0; row < length; row++) {
    total += byteWidth(type) || words[rows[row] + place]
    offsets[row + 1] = total
  }
  checkOffset(total)
  // Whole words are written, so the last may reach past the end.
  const values = new Uint8Array(total + 3)
  const view = viewOf(values)
  for (let row = 0; row < length; row++) {
    const end = offsets[row] + words[rows[row] + place]
    for (let to = offsets[row]; to < end; to += 4) view.setInt32(to, words[ends[row]++], true)
  }
  return { length, values: values.subarray(0, total), ...(isVariable(type) && { offsets }) }
}
