// Makes a column of the cells of a text, without a string for each.

import { bitmapBytes } from '../../arrow/bitmap.ts'
import { valueStorer } from '../../arrow/build.ts'
import { utf8Decoder } from '../../arrow/bytes-text.ts'
import { newValues, viewOf } from '../../arrow/storage.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { createShortcut } from './shortcuts.ts'

/** The start of a cell that is null. Any negative start means the same. */
export const NULL_CELL = -1
/** From this length on, one call copies a cell faster than a loop. */
const LONG_CELL_BYTES = 128

/** One cell for each row of a column. */
export interface Cells {
  bytes: Uint8Array
  /** Two entries a row: where its cell starts in `bytes`, and where it ends. */
  spans: Int32Array
}

/** Reads any spelling of a value. Null: the cell counts as empty. Undefined: it does not fit. */
export type CellParser = (text: string, row: number) => Scalar | null | undefined

const decoder = utf8Decoder()

export function readText(bytes: Uint8Array, start: number, end: number): string {
  return decoder.decode(bytes.subarray(start, end))
}

/** A longer copy of `spans`, whose new cells are null. */
export function growSpans(spans: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const longer = new Int32Array(length).fill(NULL_CELL, spans.length)
  longer.set(spans)
  return longer
}

/** Undefined where no cell is null. */
export function findValidity(spans: Int32Array): Uint8Array | undefined {
  let validity: Uint8Array | undefined
  const length = spans.length / 2
  for (let row = 0; row < length; row++) {
    if (spans[2 * row] >= 0) continue
    validity ??= new Uint8Array(bitmapBytes(length)).fill(255)
    validity[row >>> 3] &= ~(1 << (row & 7))
  }
  return validity
}

export function copyCells({ bytes, spans }: Cells): Column {
  const length = spans.length / 2
  const offsets = new Int32Array(length + 1)
  for (let row = 0, size = 0; row < length; row++) {
    if (spans[2 * row] >= 0) size += spans[2 * row + 1] - spans[2 * row]
    offsets[row + 1] = size
  }
  const values = new Uint8Array(offsets[length])
  const [source, target] = [viewOf(bytes), viewOf(values)]
  for (let row = 0; row < length; row++) {
    let from = spans[2 * row]
    let to = offsets[row]
    const end = offsets[row + 1]
    if (end - to >= LONG_CELL_BYTES) {
      values.set(bytes.subarray(from, from + end - to), to)
      continue
    }
    for (; to + 4 <= end; from += 4, to += 4) target.setInt32(to, source.getInt32(from, true), true)
    while (to < end) values[to++] = bytes[from++]
  }
  return { length, offsets, values, validity: findValidity(spans) }
}

/**
 * For a flat type other than text. The usual spellings are read from the bytes, with `point` as their decimal mark, and
 * `parse` reads the others. Gives the first row that does not fit, if there is one, in place of the column.
 */
export function parseCells(type: DataType, { bytes, spans }: Cells, parse: CellParser, point = '.'): Column | number {
  const length = spans.length / 2
  const values = newValues(type, length)
  const shortcut = createShortcut(type, bytes, values, point)
  const store = valueStorer(type, values)
  for (let row = 0; row < length; row++) {
    const start = spans[2 * row]
    const end = spans[2 * row + 1]
    if (start < 0 || (start < end && shortcut(start, end, row))) continue
    const value = parse(readText(bytes, start, end), row)
    if (value === undefined) return row
    if (value === null) spans[2 * row] = NULL_CELL
    else store(row, value)
  }
  return { length, values, validity: findValidity(spans) }
}
