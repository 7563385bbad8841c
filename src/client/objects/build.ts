// Columns from JavaScript values.

import { stringify } from 'lossless-json'
import { newBitmap, setBit } from '../../arrow/bitmap.ts'
import { columnOf } from '../../arrow/build.ts'
import { isJson } from '../../arrow/cast.ts'
import { type Converter, converterOf } from '../../arrow/convert.ts'
import { checkOffset } from '../../arrow/limits.ts'
import { childFields } from '../../arrow/storage.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Field, Scalar } from '../../arrow/types.ts'
import { describe } from '../../filter/checks.ts'
import { FLAT_TYPES, type FlatKind, kindOf } from './infer.ts'

/** Where some values are, and how they are judged. */
export interface Place {
  /** Dotted, as in a query. */
  column: string
  /** The user gave the type, so a value of another kind is cast to it, such as text to a date. */
  declared: boolean
  /** The user's, by dotted name. */
  types: ReadonlyMap<string, DataType>
  /** Reports the value at this index. */
  misfit(index: number, column: string, fault: string): never
}

const isMissing = (value: unknown): value is null | undefined => value === null || value === undefined

function buildColumn(type: DataType, values: unknown[], place: Place): Column {
  const misfit = (index: number): never =>
    place.misfit(
      index,
      place.column,
      `${describe(values[index])} does not fit ${('extension' in type && type.extension?.slice('arrow.'.length)) || typeName(type)}`,
    )
  if (type.kind !== 'struct' && childFields(type).length === 0) {
    const convert = flatConverter(type, place.declared)
    return columnOf(
      type,
      values.map((value, i) => (isMissing(value) ? null : (convert(value) ?? misfit(i)))),
    )
  }
  const validity = newBitmap(values.length)
  for (const [i, value] of values.entries()) {
    if (isMissing(value)) continue
    const kind = kindOf(value)
    if (type.kind === 'struct' ? kind !== 'object' : kind !== 'array' && !(kind === 'Map' && type.kind === 'map'))
      misfit(i)
    setBit(validity, i)
  }
  const parts =
    type.kind === 'struct'
      ? { children: buildFields(type.fields, values, (name) => placeWithin(place, name)) }
      : buildItems(type, values, place, misfit)
  return { length: values.length, validity, ...parts }
}

function placeWithin(struct: Place, name: string): Place {
  const column = `${struct.column}.${name}`
  return { ...struct, column, declared: struct.declared || struct.types.has(column) }
}

/** A key that no field has would be lost, so it is a misfit. */
export function buildFields(fields: Field[], objects: unknown[], placeOf: (name: string) => Place): Column[] {
  const columns = new Map(fields.map(({ name }) => [name, new Array<unknown>(objects.length).fill(null)]))
  for (const [i, object] of objects.entries()) {
    for (const name of Object.keys(object ?? {})) {
      const value = (object as Record<string, unknown>)[name]
      const column = columns.get(name)
      if (column) column[i] = value
      else if (!isMissing(value)) placeOf(name).misfit(i, placeOf(name).column, 'the schema has no such field')
    }
  }
  return fields.map(({ name, type }) => buildColumn(type, columns.get(name) as unknown[], placeOf(name)))
}

function buildItems(type: DataType, lists: unknown[], place: Place, misfit: (index: number) => never): Partial<Column> {
  const size = type.kind === 'fixedList' ? type.size : undefined
  checkOffset(lists.length * (size ?? 0))
  const offsets = new Int32Array(lists.length + 1)
  const items: unknown[] = []
  for (const [i, list] of lists.entries()) {
    // A null still takes the slots of a list of fixed size.
    for (const item of (list ?? new Array(size ?? 0)) as Iterable<unknown>) {
      if (type.kind !== 'map') items.push(item)
      else if (Array.isArray(item) && item.length === 2 && !isMissing(item[0]))
        items.push({ key: item[0], value: item[1] })
      else misfit(i)
    }
    if (size !== undefined && items.length - offsets[i] !== size) misfit(i)
    offsets[i + 1] = items.length
  }
  const inList: Place['misfit'] = (item, ...rest) =>
    place.misfit(offsets.findIndex((start) => start > item) - 1, ...rest)
  const children = [buildColumn(childFields(type)[0].type, items, { ...place, misfit: inList })]
  return size === undefined ? { offsets, children } : { children }
}

/** The function gives undefined for a value that would change. */
function flatConverter(type: DataType, declared: boolean): (value: unknown) => Scalar | string | undefined {
  if (type.kind === 'string' && type.extension) return convertToJson
  const encoder = new TextEncoder()
  const converters = new Map<FlatKind, Converter | undefined>()
  const isNumeric = (each: DataType): boolean => each.kind === 'int' || each.kind === 'float' || each.kind === 'decimal'
  for (const [kind, from] of Object.entries(FLAT_TYPES) as [FlatKind, DataType][]) {
    const allowed = declared || from.kind === type.kind || (isNumeric(from) && isNumeric(type))
    // A bigint may also count days or ticks.
    const source: DataType = kind === 'bigint' && !isNumeric(type) ? { kind: 'int', bits: 64, signed: true } : from
    if (allowed) converters.set(kind, converterOf(source, type))
  }
  return (value) => {
    const convert = converters.get(kindOf(value) as FlatKind)
    if (value instanceof Date) return Number.isNaN(+value) ? undefined : convert?.(BigInt(+value))
    if (typeof value !== 'string') return convert?.(value as Scalar)
    // Half of a surrogate pair has no UTF-8.
    if (/\p{Surrogate}/u.test(value)) return undefined
    return type.kind === 'string' ? value : convert?.(encoder.encode(value))
  }
}

/** Text is taken for JSON, as a scan gives it. Undefined for a value that JSON would change, such as NaN or a Map. */
function convertToJson(value: unknown): string | undefined {
  if (typeof value === 'string') return isJson(value) && !/\p{Surrogate}/u.test(value) ? value : undefined
  const fits = (inner: unknown): boolean => {
    const kind = kindOf(inner)
    if (kind === 'object' || Array.isArray(inner)) return Object.values(inner as object).every(fits)
    if (kind === 'number' || kind === 'Date') return Number.isFinite(Number(inner))
    return isMissing(inner) || kind === 'string' || kind === 'boolean' || kind === 'bigint'
  }
  return fits(value) ? stringify(value) : undefined
}
