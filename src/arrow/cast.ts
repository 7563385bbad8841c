import { ParquetFetchError } from '../base/errors.ts'
import { firstWhere } from '../base/search.ts'
import { isValid, newBitmap, setBit } from './bitmap.ts'
import { columnOf, nullColumn } from './build.ts'
import { formatUuid } from './bytes-text.ts'
import { concatColumns } from './concat.ts'
import { type Converter, converterOf, textOf } from './convert.ts'
import { expandColumn } from './expand.ts'
import { checkOffset } from './limits.ts'
import { scalarAt } from './scalar.ts'
import { childFields, childOf, isNested, isUuid, isVariable, newValues, offsetsOf } from './storage.ts'
import { takeColumn, takeValues } from './take.ts'
import { sameType, typeName } from './type-names.ts'
import type { Column, DataType, Field, Scalar } from './types.ts'
import { widens } from './widen.ts'

export type Misfit = (row: number, valueText: string) => never

const MISFIT_TEXT_LENGTH = 80

/** Whether some values could fit. Struct fields go by name: missing ones are null, and others are dropped. */
export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'null' || sameType(from, to)) return true
  if (!isNested(from)) return converterOf(from, to) !== undefined
  if ('item' in from && 'item' in to) return canCast(from.item.type, to.item.type)
  if (from.kind === 'map' && to.kind === 'map') {
    return childFields(from.entries.type).every((field, i) => canCast(field.type, childFields(to.entries.type)[i].type))
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return false
  return to.fields.every(({ name, type }) => from.fields.every((f) => f.name !== name || canCast(f.type, type)))
}

/** Calls `misfit` for a value that would change. The result may share buffers with the column. */
export function castColumn(column: Column, from: DataType, to: DataType, misfit: Misfit): Column {
  if (sameType(from, to)) return column
  if (!canCast(from, to)) {
    throw new ParquetFetchError('SCHEMA_MISMATCH', `${typeName(from)} cannot be read as ${typeName(to)}.`)
  }
  if (from.kind === 'null') return nullColumn(to, column.length)
  if (column.dictionary) return castEncoded(column, column.dictionary, from, to, misfit)
  const out = isNested(from) ? castNested(column, from, to, misfit) : castFlat(column, from, to, misfit)
  return column.validity ? { ...out, validity: column.validity } : out
}

/** Like `castColumn`, but knows from the field that a UUID becomes its standard text, and checks what becomes JSON. */
export function castField(column: Column, from: Field, to: DataType, misfit: Misfit): Column {
  if (to.kind === 'string' && to.extension) {
    const text = castColumn(column, from.type, to, misfit)
    const read = textOf(to)
    return convertRows(text, to, to, (value) => (isJson(read(value)) ? value : undefined), misfit)
  }
  if (!isUuid(from) || to.kind !== 'string') return castColumn(column, from.type, to, misfit)
  return convertRows(column, from.type, to, (value) => formatUuid(value as Uint8Array), misfit)
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** Casts each entry once, and only those that some row uses. */
function castEncoded(column: Column, dictionary: Column, from: DataType, to: DataType, misfit: Misfit): Column {
  const oldKeys = column.values as Int32Array
  const keys = new Int32Array(column.length)
  const keyOf = new Int32Array(dictionary.length).fill(-1)
  const firstRows: number[] = []
  for (let row = 0; row < column.length; row++) {
    if (!isValid(column, row)) continue
    if (keyOf[oldKeys[row]] < 0) keyOf[oldKeys[row]] = firstRows.push(row) - 1
    keys[row] = keyOf[oldKeys[row]]
  }
  const used = takeValues(
    from,
    dictionary,
    Uint32Array.from(firstRows, (row) => oldKeys[row]),
  )
  const entries = castColumn(used, from, to, (entry, text) => misfit(firstRows[entry], text))
  const out = { ...column, values: keys, dictionary: entries }
  return isVariable(to) ? out : expandColumn(to, out)
}

function castFlat(column: Column, from: DataType, to: DataType, misfit: Misfit): Column {
  const { length } = column
  const relabelled =
    (from.kind === 'string' && to.kind === 'binary') ||
    (from.kind === 'timestamp' && to.kind === 'timestamp' && from.unit === to.unit) ||
    (from.kind === 'binary' && to.kind === 'string' && (column.values as Uint8Array).every((byte) => byte < 128))
  if (relabelled) return column
  const isNative = (type: DataType): boolean => type.kind === 'int' || (type.kind === 'float' && type.bits > 16)
  if (!isNative(from) || !isNative(to) || !widens(from, to)) {
    return convertRows(column, from, to, converterOf(from, to) as Converter, misfit)
  }
  const source = (column.values as Int32Array).subarray(0, length)
  const values = newValues(to, length)
  if (to.kind === 'int' && to.bits === 64) {
    const words = new Int32Array(values.buffer)
    for (let row = 0; row < length; row++) {
      words[row * 2] = source[row]
      words[row * 2 + 1] = source[row] < 0 ? -1 : 0
    }
  } else {
    ;(values as Float64Array).set(source)
  }
  return { length, values }
}

function convertRows(column: Column, from: DataType, to: DataType, convert: Converter, misfit: Misfit): Column {
  const values: (Scalar | string | null)[] = []
  for (let row = 0; row < column.length; row++) {
    const value = scalarAt(from, column, row)
    values.push(
      value === null ? null : (convert(value) ?? misfit(row, textOf(from)(value).slice(0, MISFIT_TEXT_LENGTH))),
    )
  }
  return columnOf(to, values)
}

function castNested(column: Column, from: DataType, to: DataType, misfit: Misfit): Column {
  const { length } = column
  if (from.kind === 'struct') {
    const children = childFields(to).map(({ name, type }) => {
      const i = from.fields.findIndex((field) => field.name === name)
      if (i < 0) return nullColumn(type, length)
      return castChild(column, childOf(column, i), from.fields[i], type, (row) => row, misfit)
    })
    return { length, children }
  }
  const offsets =
    from.kind === 'fixedList' ? Int32Array.from({ length: length + 1 }, (_, row) => row * from.size) : offsetsOf(column)
  const [source] = childFields(from)
  const target = childFields(to)[0].type
  // A map's key and value go by position, whatever the writer named them.
  const renamed = childFields(source.type).map((field, i) => ({ ...field, name: childFields(target)[i]?.name }))
  const item: Field = from.kind === 'map' ? { ...source, type: { kind: 'struct', fields: renamed } } : source
  const items = castChild(column, childOf(column), item, target, (index) => rowOfItem(offsets, index), misfit)
  if (to.kind !== 'fixedList') return { length, offsets, children: [items] }
  return { length, children: [toFixedItems(column, offsets, items, to, misfit)] }
}

/** What lies below a null parent is no value, so it cannot be a misfit. */
function castChild(
  parent: Column,
  child: Column,
  from: Field,
  to: DataType,
  rowOf: (item: number) => number,
  misfit: Misfit,
): Column {
  if (sameType(from.type, to)) return child
  let visible = child
  if (parent.validity && !parent.offsets) {
    const validity = newBitmap(child.length)
    for (let item = 0; item < child.length; item++) {
      if (isValid(child, item) && isValid(parent, rowOf(item))) setBit(validity, item)
    }
    visible = { ...child, validity }
  }
  return castField(visible, from, to, (item, text) => misfit(rowOf(item), text))
}

function rowOfItem(offsets: Int32Array, item: number): number {
  return firstWhere(offsets.length - 1, (row) => offsets[row + 1] > item)
}

function toFixedItems(
  column: Column,
  offsets: Int32Array,
  items: Column,
  { size, item }: { size: number; item: Field },
  misfit: Misfit,
): Column {
  for (let row = 0; row < column.length; row++) {
    const count = offsets[row + 1] - offsets[row]
    if (isValid(column, row) && count !== size) misfit(row, `a list of ${count}`)
  }
  if (!column.validity) return items
  checkOffset(column.length * size)
  // A null row still takes its slots, which all repeat one null item.
  const indices = new Uint32Array(column.length * size).fill(items.length)
  for (let row = 0; row < column.length; row++) {
    if (isValid(column, row)) for (let i = 0; i < size; i++) indices[row * size + i] = offsets[row] + i
  }
  return takeColumn(item.type, concatColumns(item.type, [items, nullColumn(item.type, 1)]), indices)
}
