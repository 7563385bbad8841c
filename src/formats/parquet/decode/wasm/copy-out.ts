import { getBit } from '../../../../arrow/bitmap.ts'
import { nullColumn } from '../../../../arrow/build.ts'
import type { Column, DataType, Values } from '../../../../arrow/types.ts'
import { damaged } from '../../damaged.ts'
import type { Leaf } from '../../types.ts'
import { convertByteDecimals, keepsLayout, logicalValues, physicalWidth } from '../convert.ts'
import type { CArray } from './c-array.ts'

/** Copies a decoded slice out of wasm memory, and gives its physical values their logical type on the way. */
export function copyOut(array: CArray, type: DataType, leaf: Leaf): Column {
  if (type.kind === 'null') return { length: array.length }
  const column: Column = { length: array.length }
  const validity = array.validity()
  if (validity !== undefined) column.validity = validity

  if (type.kind === 'struct' || type.kind === 'list') {
    if (type.kind === 'list') column.offsets = array.offsets()
    const child = copyOut(array.child(), type.kind === 'list' ? type.item.type : type.fields[0].type, leaf)
    if (child.length !== (column.offsets?.[array.length] ?? array.length))
      throw damaged('a page has inconsistent levels')
    column.children = [child]
  } else if (type.kind === 'string' || type.kind === 'binary') {
    const dictionary = array.dictionary()
    if (dictionary?.length === 0) return allNulls(type, column)
    if (dictionary === undefined) return Object.assign(column, copyStrings(array))
    column.values = new Int32Array(array.bytes(1, 4 * array.length).slice().buffer)
    column.dictionary = { length: dictionary.length, ...copyStrings(dictionary) }
  } else {
    column.values = copyValues(array, leaf, column)
  }
  return column
}

/** The decoder checks keys against every dictionary but an empty one. */
function allNulls(type: DataType, { length, validity }: Column): Column {
  for (let row = 0; row < length; row++) {
    if (validity === undefined || getBit(validity, row)) throw damaged('a page refers to an empty dictionary')
  }
  return nullColumn(type, length)
}

function copyStrings(array: CArray): { offsets: Int32Array; values: Uint8Array } {
  const offsets = array.offsets()
  return { offsets, values: array.bytes(2, offsets[array.length]).slice() }
}

function copyValues(array: CArray, leaf: Leaf, column: Column): Values {
  const { length } = array
  if (leaf.physicalType === 'BOOLEAN') return array.bytes(1, Math.ceil(length / 8)).slice()
  if (leaf.physicalType === 'BYTE_ARRAY') {
    const offsets = array.offsets()
    return convertByteDecimals(array.bytes(2, offsets[length]), (row) => offsets[row], column, leaf)
  }
  const bytes = array.bytes(1, length * physicalWidth(leaf))
  return logicalValues(keepsLayout(leaf) ? bytes.slice() : bytes, leaf, column)
}
