import { copyBits, newBitmap } from './bitmap.ts'
import { byteWidth, childFields, childOf, isNested } from './storage.ts'
import type { Column, DataType } from './types.ts'

/** Copies, and keeps any encoding. The whole range gives the same column. */
export function sliceColumn(type: DataType, column: Column, start: number, end: number): Column {
  return start === 0 && end === column.length ? column : copyRows(type, column, start, end)
}

/** Like `sliceColumn`, but shares no buffer at any depth, dictionaries aside. */
export function copyRows(type: DataType, column: Column, start: number, end: number): Column {
  const { validity, values, offsets, dictionary } = column
  const out: Column = { length: end - start }
  if (validity) out.validity = sliceBits(validity, start, end)
  if (type.kind === 'null') return out
  if (dictionary) return { ...out, values: values?.slice(start, end), dictionary }

  let step = type.kind === 'fixedList' ? type.size : 1
  if (values && byteWidth(type) > 0) step = byteWidth(type) / values.BYTES_PER_ELEMENT
  const from = offsets ? offsets[start] : start * step
  const to = offsets ? offsets[end] : end * step
  if (offsets) out.offsets = rebase(offsets.slice(start, end + 1))
  if (isNested(type)) out.children = childFields(type).map((f, i) => copyRows(f.type, childOf(column, i), from, to))
  else out.values = type.kind === 'bool' ? sliceBits(values as Uint8Array, from, to) : values?.slice(from, to)
  return out
}

/** Shares dictionaries, and nothing else. */
export function cloneColumn(column: Column): Column {
  const out = { ...column }
  if (column.validity) out.validity = column.validity.slice()
  if (column.values) out.values = column.values.slice()
  if (column.offsets) out.offsets = column.offsets.slice()
  if (column.children) out.children = column.children.map(cloneColumn)
  return out
}

function sliceBits(bits: Uint8Array, start: number, end: number): Uint8Array {
  const out = newBitmap(end - start)
  copyBits(bits, start, out, 0, end - start)
  return out
}

function rebase(offsets: Int32Array): Int32Array {
  const base = offsets[0]
  if (base !== 0) for (let i = 0; i < offsets.length; i++) offsets[i] -= base
  return offsets
}
