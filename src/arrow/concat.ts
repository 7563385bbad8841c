import { sum } from '../base/sum.ts'
import { copyBits, getBit, newBitmap } from './bitmap.ts'
import { nullColumn } from './build.ts'
import { checkOffset } from './limits.ts'
import {
  bytesOf,
  byteWidth,
  childFields,
  childOf,
  dictionaryKeys,
  isNested,
  isVariable,
  newKeys,
  newValues,
  offsetsOf,
} from './storage.ts'
import { takeValues } from './take.ts'
import type { Column, DataType, Keys, Values } from './types.ts'

/** One column gives itself; more are copied. If any piece is encoded, so is the result. */
export function concatColumns(type: DataType, columns: readonly Column[]): Column {
  if (columns.length === 1) return columns[0]
  const length = sum(columns, (column) => column.length)
  if (length === 0 || type.kind === 'null') return nullColumn(type, length)
  const pieces = columns.filter((column) => column.length > 0)
  const out = pieces.some((piece) => piece.dictionary)
    ? concatEncoded(type, pieces, length)
    : concatPlain(type, pieces, length)
  if (pieces.some((piece) => piece.validity)) out.validity = concatBits(pieces, 'validity', length)
  return out
}

function concatPlain(type: DataType, pieces: Column[], length: number): Column {
  if (type.kind === 'bool') return { length, values: concatBits(pieces, 'values', length) }
  const out: Column = { length }
  if (pieces[0].offsets) out.offsets = concatOffsets(pieces, length)
  if (isNested(type)) {
    out.children = childFields(type).map((field, i) =>
      concatColumns(
        field.type,
        // The empty piece forces a copy where only one piece is left.
        [...pieces.map((piece) => childOf(piece, i)), { length: 0 }],
      ),
    )
    return out
  }
  const variable = isVariable(type)
  out.values = variable ? new Uint8Array(offsetsOf(out)[length]) : newValues(type, length)
  const bytes = bytesOf(out.values)
  let at = 0
  for (const piece of pieces) {
    const size = variable ? offsetsOf(piece)[piece.length] : piece.length * byteWidth(type)
    bytes.set(bytesOf(piece.values as Values).subarray(0, size), at)
    at += size
  }
  return out
}

function concatEncoded(type: DataType, pieces: Column[], length: number): Column {
  const dictionaries = new Set(pieces.map((piece) => piece.dictionary ?? { length: piece.length }))
  const mostEntries = sum([...dictionaries], (dictionary) => dictionary.length)
  const keys = newKeys(mostEntries, length)
  const bases = new Map<Column, number>()
  let entries = 0
  let at = 0
  for (const piece of pieces) {
    const own = keys.subarray(at, at + piece.length)
    if (piece.dictionary) own.set(dictionaryKeys(piece).subarray(0, piece.length))
    const dictionary = piece.dictionary ?? asEntries(type, piece, own)
    if (!bases.has(dictionary)) {
      bases.set(dictionary, entries)
      entries += dictionary.length
    }
    shift(own, bases.get(dictionary) as number)
    at += piece.length
  }
  return { length, values: keys, dictionary: concatColumns(type, [...bases.keys()]) }
}

/** A plain piece's values without its nulls; fills in its keys. Joining it to the other dictionaries copies it. */
function asEntries(type: DataType, piece: Column, keys: Keys): Column {
  if (!piece.validity) {
    for (let row = 0; row < keys.length; row++) keys[row] = row
    return piece
  }
  const rows = new Uint32Array(piece.length)
  let count = 0
  for (let row = 0; row < piece.length; row++) {
    if (piece.validity && !getBit(piece.validity, row)) continue
    keys[row] = count
    rows[count++] = row
  }
  return takeValues(type, piece, rows.subarray(0, count))
}

function concatOffsets(pieces: Column[], length: number): Int32Array {
  checkOffset(sum(pieces, (piece) => offsetsOf(piece)[piece.length]))
  const out = new Int32Array(length + 1)
  let at = 0
  for (const piece of pieces) {
    const own = out.subarray(at + 1, at + 1 + piece.length)
    own.set(offsetsOf(piece).subarray(1, piece.length + 1))
    shift(own, out[at])
    at += piece.length
  }
  return out
}

function concatBits(pieces: Column[], buffer: 'validity' | 'values', length: number): Uint8Array {
  const out = newBitmap(length)
  let at = 0
  for (const piece of pieces) {
    copyBits(piece[buffer] as Uint8Array | undefined, 0, out, at, piece.length)
    at += piece.length
  }
  return out
}

function shift(numbers: Keys, by: number): void {
  if (by !== 0) for (let i = 0; i < numbers.length; i++) numbers[i] += by
}
