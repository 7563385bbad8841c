import { expandColumn } from './expand.ts'
import { rowsWithin } from './size.ts'
import { sliceColumn } from './slice.ts'
import { childFields, isEncodedField } from './storage.ts'
import type { Batch, Column, Field } from './types.ts'

type LayOut = (field: Field, column: Column) => Column

/** How to lay out these fields for the user. The hash table that encodes a field is loaded only if one needs it. */
export async function loadLayout(fields: Field[]): Promise<LayOut> {
  const encodes = (field: Field): boolean => isEncodedField(field) || childFields(field.type).some(encodes)
  return fields.some(encodes)
    ? (await import('./dictionary.ts')).layOut
    : ({ type }, column) => expandColumn(type, column)
}

/** Cuts rows into batches within both bounds. Each is laid out on its own, so that strings are expanded a batch at a time. */
export function* laidOutBatches(
  fields: Field[],
  rows: Batch,
  maxRows: number,
  maxBytes: number,
  layOut: LayOut,
): Generator<Batch> {
  const { length, columns } = rows
  for (let start = 0, end = 0; start < length; start = end) {
    end = start + rowsWithin(fields, columns, start, Math.min(maxRows, length - start), maxBytes)
    const sliced = fields.map((field, index) => sliceColumn(field.type, columns[index], start, end))
    yield {
      length: end - start,
      columns: sliced.map((column, at) => layOut(fields[at], column)),
    }
  }
}
