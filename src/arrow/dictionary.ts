import { isValid } from './bitmap.ts'
import { expandColumn } from './expand.ts'
import { KeyTable } from './key-table.ts'
import { childFields, childOf, dictionaryKeys, isEncodedField, isNested } from './storage.ts'
import { takeValues } from './take.ts'
import type { Column, DataType, Field } from './types.ts'

/** A dictionary up to this size is kept whole, so that a category which a batch does not use is still listed. */
const SMALL_DICTIONARY = 4096

/** The layout that the user gets. It keeps the buffers that already have it, but never a shared dictionary. */
export function layOut(field: Field, column: Column): Column {
  const { type } = field
  if (isNested(type)) {
    return { ...column, children: childFields(type).map((child, i) => layOut(child, childOf(column, i))) }
  }
  return isEncodedField(field) ? encodeColumn(type, column) : expandColumn(type, column)
}

/** Encodes with int32 keys and a new dictionary of distinct entries, in the old one's order, or else as they appear. */
export function encodeColumn(type: DataType, column: Column): Column {
  const { length, validity, dictionary } = column
  const source = dictionary ?? column
  const oldKeys = dictionary && dictionaryKeys(column)
  const isUsed = new Uint8Array(source.length)
  if (dictionary && dictionary.length <= SMALL_DICTIONARY) isUsed.fill(1)
  else for (let row = 0; row < length; row++) if (isValid(column, row)) isUsed[oldKeys ? oldKeys[row] : row] = 1
  const used = new Uint32Array(source.length).map((_, entry) => entry).filter((entry) => isUsed[entry])

  // Floats are told apart by their bits here, or −0 would become 0.
  const table = new KeyTable([type.kind === 'float' ? { kind: 'int', bits: type.bits, signed: false } : type])
  const ids = table.add([takeValues(type, source, used)])
  const newKeys = new Int32Array(source.length)
  const distinct = new Uint32Array(table.size)
  for (let at = 0; at < used.length; at++) {
    newKeys[used[at]] = ids[at]
    distinct[ids[at]] = used[at]
  }

  const keys = new Int32Array(length)
  for (let row = 0; row < length; row++) if (isValid(column, row)) keys[row] = newKeys[oldKeys ? oldKeys[row] : row]
  return { length, values: keys, dictionary: takeValues(type, source, distinct), ...(validity && { validity }) }
}
