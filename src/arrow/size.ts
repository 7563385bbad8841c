import { MAX_OFFSET } from './limits.ts'
import { byteWidth, childFields, childOf, isEncodedField, isVariable, offsetsOf } from './storage.ts'
import type { Column, Field, Keys } from './types.ts'

/** The bytes that a column holds now, its dictionaries included. */
export function columnBytes({ validity, values, offsets, children, dictionary }: Column): number {
  let bytes = (validity?.byteLength ?? 0) + (values?.byteLength ?? 0) + (offsets?.byteLength ?? 0)
  for (const child of children ?? []) bytes += columnBytes(child)
  return dictionary ? bytes + columnBytes(dictionary) : bytes
}

/** The bytes that some rows take once laid out. Fields' dictionaries are not counted. */
export function laidOutBytes(fields: readonly Field[], columns: readonly Column[], start: number, end: number): number {
  return fields.reduce((sum, field, i) => sum + rowBytes(field, columns[i], start, end, exactText), 0)
}

/** How many rows from `start` fit once laid out: at least one, if any is left. Fields' dictionaries are not counted. */
export function rowsWithin(
  fields: readonly Field[],
  columns: readonly Column[],
  start: number,
  maxRows: number,
  maxBytes: number,
): number {
  const most = Math.min(maxRows, (columns[0]?.length ?? Infinity) - start)
  if (most <= 1 || columns.length === 0) return most
  const bytesOf = (from: number, to: number, textBytes: TextBytes): number =>
    fields.reduce((sum, field, i) => sum + rowBytes(field, columns[i], start + from, start + to, textBytes), 0)
  let room = fields.reduce((left, field, i) => left - fixedBytes(field, columns[i]), Math.min(maxBytes, MAX_OFFSET))
  if (bytesOf(0, most, textBound) <= room) return most

  // Steps double and then halve, so the work follows the rows that fit and not the rows that are left.
  let rows = 0
  for (let step = 1, growing = true; step >= 1 && rows < most; step = growing ? step * 2 : step / 2) {
    const end = Math.min(most, rows + step)
    const bytes = bytesOf(rows, end, exactText)
    if (bytes > room) {
      growing = false
    } else {
      room -= bytes
      rows = end
    }
  }
  return Math.max(1, rows)
}

/** The bytes that rows of an encoded string column take once expanded. */
type TextBytes = (column: Column, dictionary: Column, start: number, end: number) => number

function rowBytes(field: Field, column: Column, start: number, end: number, textBytes: TextBytes): number {
  const { type } = field
  const { offsets, dictionary } = column
  const rows = end - start
  if (type.kind === 'null') return rows / 8
  let bytes = column.validity ? rows / 8 : 0
  if (isEncodedField(field)) return bytes + rows * 4
  if (type.kind === 'bool') return bytes + rows / 8
  if (dictionary && isVariable(type)) return bytes + rows * 4 + textBytes(column, dictionary, start, end)

  const step = type.kind === 'fixedList' ? type.size : 1
  const from = offsets ? offsets[start] : start * step
  const to = offsets ? offsets[end] : end * step
  bytes += rows * (offsets ? 4 : byteWidth(type)) + (isVariable(type) ? to - from : 0)
  return childFields(type).reduce(
    (sum, child, i) => sum + rowBytes(child, childOf(column, i), from, to, textBytes),
    bytes,
  )
}

/** The extra offset, and the most that rounding bitmaps up to whole bytes can add. */
function fixedBytes(field: Field, column: Column): number {
  const { type } = field
  let bytes = column.validity || type.kind === 'null' ? 7 / 8 : 0
  if (isEncodedField(field)) return bytes
  if (type.kind === 'bool') bytes += 7 / 8
  if (isVariable(type) || column.offsets) bytes += 4
  return childFields(type).reduce((sum, child, i) => sum + fixedBytes(child, childOf(column, i)), bytes)
}

function exactText({ values, validity }: Column, dictionary: Column, start: number, end: number): number {
  const keys = values as Keys
  const offsets = offsetsOf(dictionary)
  let bytes = 0
  for (let row = start; row < end; row++) {
    if (!validity || (validity[row >>> 3] >>> (row & 7)) & 1) bytes += offsets[keys[row] + 1] - offsets[keys[row]]
  }
  return bytes
}

const longestEntries = /* @__PURE__ */ new WeakMap<Column, number>()

function textBound(_column: Column, dictionary: Column, start: number, end: number): number {
  let longest = longestEntries.get(dictionary)
  if (longest === undefined) {
    const offsets = offsetsOf(dictionary)
    longest = 0
    for (let i = 0; i < dictionary.length; i++) longest = Math.max(longest, offsets[i + 1] - offsets[i])
    longestEntries.set(dictionary, longest)
  }
  return longest * (end - start)
}
