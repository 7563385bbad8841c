import { encodeColumn } from './dictionary.ts'
import { rowsWithin } from './size.ts'
import { sliceColumn } from './slice.ts'
import { childFields, childOf, dictionaryKeys, isEncodedField, isNested } from './storage.ts'
import { takeValues } from './take.ts'
import type { Batch, Column, DataType, Field } from './types.ts'

/** The layout that the user gets. It keeps the buffers that already have it, but never a shared dictionary. */
export function layOut(field: Field, column: Column): Column {
  const { type } = field
  if (isNested(type)) {
    return { ...column, children: childFields(type).map((child, i) => layOut(child, childOf(column, i))) }
  }
  return isEncodedField(field) ? encodeColumn(type, column) : expandColumn(type, column)
}

/** Cuts rows into batches within both bounds. Dictionary strings are expanded a batch at a time, or stay as they are. */
export function* laidOutBatches(
  fields: Field[],
  rows: Batch,
  maxRows: number,
  maxBytes: number,
  keepsDictionaries = false,
): Generator<Batch> {
  const { length, columns } = rows
  for (let start = 0, end = 0; start < length; start = end) {
    end = start + rowsWithin(fields, columns, start, Math.min(maxRows, length - start), maxBytes)
    const sliced = fields.map((field, index) => sliceColumn(field.type, columns[index], start, end))
    yield {
      length: end - start,
      columns: keepsDictionaries ? sliced : sliced.map((column, at) => layOut(fields[at], column)),
    }
  }
}

/** Undoes encoding at every depth. */
export function expandColumn(type: DataType, column: Column): Column {
  if (isNested(type)) {
    return { ...column, children: childFields(type).map((child, i) => expandColumn(child.type, childOf(column, i))) }
  }
  const { length, validity, dictionary } = column
  if (!dictionary) return column
  const keys = dictionaryKeys(column).subarray(0, length)
  const indices =
    keys instanceof Int32Array ? new Uint32Array(keys.buffer, keys.byteOffset, length) : new Uint32Array(keys)
  // A null row's key may lie outside the dictionary, where a typed array reads as undefined and is stored as 0.
  const out = takeValues(type, dictionary, indices, validity)
  if (validity) out.validity = validity
  return out
}
