import { childFields, childOf, dictionaryKeys, isNested } from './storage.ts'
import { takeValues } from './take.ts'
import type { Column, DataType } from './types.ts'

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
