// A KeyTable compares the bytes of flat columns. A list or a struct is not flat, and equal intervals may differ in their
// bytes, as a month and 30 days do. Such keys are looked up in another form, from which they cannot be read back.

import { expandColumn } from './expand.ts'
import { encodeSortKeys, orderIntervals } from './sort-key.ts'
import { isNested, valuesOver } from './storage.ts'
import type { Column, DataType } from './types.ts'
import { toWords } from './words.ts'

export function isFlatKey(type: DataType): boolean {
  return !isNested(type) && type.kind !== 'interval'
}

export function flatKeyType(type: DataType): DataType {
  return isNested(type) ? { kind: 'binary' } : type
}

export function flattenKey(type: DataType, column: Column): Column {
  if (isFlatKey(type)) return column
  const { length, validity } = column
  if (isNested(type)) return { ...encodeSortKeys([{ type, column }]), validity }
  const { words } = toWords(type, expandColumn(type, column))
  return { length, validity, values: valuesOver(type, orderIntervals(words).buffer) }
}
