// Finds a table's columns in a data file that was written under an earlier schema.

import { nullColumn } from '../../arrow/build.ts'
import { castColumn } from '../../arrow/cast.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { childFields, childOf, isBytes, isNested } from '../../arrow/storage.ts'
import { takeColumn } from '../../arrow/take.ts'
import { NANOS_PER_UNIT } from '../../arrow/temporal.ts'
import { sameType, typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Field, TableSchema } from '../../arrow/types.ts'
import { widens } from '../../arrow/widen.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import type { ColumnOrigin } from '../table-source.ts'
import { checkKnown, isShredded } from './types.ts'
import { unshred } from './unshred.ts'

export type Convert = (column: Column) => Column

/** How a format knows its columns again. Fields are the very objects of the table's schema. */
export interface ColumnRules {
  /**
   * The stored field that holds a column or a struct's field. `within` are the names of the stored fields above
   * `siblings`, a list's item and a map's entries included. Items, keys and values themselves go by position.
   */
  match(field: Field, siblings: Field[], within: string[]): Field | undefined
  /** One row that stands for a field that the file lacks. Undefined: null. */
  missing?(field: Field): Column | undefined
  /** A change of flat type with a rule of the format's own. Undefined: it must be a widening. */
  cast?(field: Field, stored: DataType): Convert | undefined
}

/** A field of the table, and where and as what the file holds it. */
interface Pair {
  field: Field
  stored: DataType
  path: string[]
  /** It is the struct of a map's key and value. */
  isEntries?: boolean
}

export function matchById(field: Field, siblings: Field[]): Field | undefined {
  return siblings.find(({ fieldId }) => fieldId !== undefined && fieldId === field.fieldId)
}

/** For `DataFile.locate`. `fields` are the table's, and `path` leads to one of them through structs. */
export function locateColumn(fields: Field[], path: string[], file: TableSchema, rules: ColumnRules): ColumnOrigin {
  let declared = fields
  let siblings = file.fields
  const storedPath: string[] = []
  for (let depth = 0; ; depth++) {
    const field = declared.find(({ name }) => name === path[depth]) as Field
    if (depth === path.length - 1) checkKnown(field)
    const stored = rules.match(field, siblings, storedPath)
    if (!stored) return absent(field, path.slice(depth + 1), storedPath, rules)
    if (stored.type.kind === 'null') return { constant: undefined }
    storedPath.push(stored.name)
    if (depth === path.length - 1) return present({ field, stored: stored.type, path: storedPath }, rules)
    if (isShredded(field, stored.type)) {
      const at = childFields(field.type).findIndex(({ name }) => name === path[depth + 1])
      return { path: storedPath, convert: (column, decoded) => childOf(unshred(column, decoded), at) }
    }
    if (stored.type.kind !== 'struct') throw mismatch(field, stored.type)
    declared = childFields(field.type)
    siblings = stored.type.fields
  }
}

/** `rest` leads on into the missing field, and `parent` is the stored struct that lacks it, if there is one. */
function absent(field: Field, rest: string[], parent: string[], rules: ColumnRules): ColumnOrigin {
  let constant = rules.missing?.(field)
  let { type } = field
  for (const name of rest) {
    const at = childFields(type).findIndex((child) => child.name === name)
    constant = constant && childOf(constant, at)
    type = childFields(type)[at].type
  }
  const value = constant
  if (!value || parent.length === 0) return { constant }
  // A default holds only where the struct around it is not null.
  return { path: parent, convert: (struct) => repeated(type, value, struct) }
}

function present(pair: Pair, rules: ColumnRules): ColumnOrigin {
  const { field, stored, path } = pair
  const wanted = withTableTimestamps(pair, rules)
  // Where the engine can widen it, a column keeps the use of its statistics.
  if (isSameShape(pair, rules) && widens(stored, field.type)) return { path, wanted }
  // Fails now for types that do not go together, even if no row is read.
  makeConverter(pair, rules)
  let convert: Convert | undefined
  return {
    path,
    wanted,
    convert(column, decoded) {
      convert ??= makeConverter({ ...pair, stored: decoded }, rules)
      return convert(column)
    },
  }
}

/** The table's children of a nested field. `at` is the place of the stored child that holds each, or -1. */
function pairChildren(parent: Pair, rules: ColumnRules): { field: Field; at: number; pair?: Pair }[] {
  const { stored, path } = parent
  const { type } = parent.field
  if (type.kind !== stored.kind && !(type.kind === 'list' && stored.kind === 'fixedList')) {
    throw mismatch(parent.field, stored)
  }
  const siblings = childFields(stored)
  return childFields(type).map((field, place) => {
    const match = type.kind !== 'struct' || parent.isEntries ? siblings[place] : rules.match(field, siblings, path)
    if (!match) return { field, at: -1 }
    const pair = { field, stored: match.type, path: [...path, match.name], isEntries: type.kind === 'map' }
    return { field, at: siblings.indexOf(match), pair }
  })
}

/** Whether the stored names and order are the table's at every depth, and no format's rule is needed. */
function isSameShape(parent: Pair, rules: ColumnRules): boolean {
  const { stored } = parent
  if (!isNested(stored)) return !rules.cast?.(parent.field, stored)
  if (isShredded(parent.field, stored)) return false
  const hasNames = stored.kind === 'struct' && !parent.isEntries
  const children = pairChildren(parent, rules)
  return (
    children.length === childFields(stored).length &&
    children.every(
      ({ field, at, pair }, place) =>
        pair && at === place && (!hasNames || pair.path.at(-1) === field.name) && isSameShape(pair, rules),
    )
  )
}

/** The stored type with the table's timestamps in it, since an INT96 has no unit of its own. */
function withTableTimestamps(parent: Pair, rules: ColumnRules): DataType {
  const { field, stored } = parent
  if (!isNested(stored)) return stored.kind === 'timestamp' && field.type.kind === 'timestamp' ? field.type : stored
  const fields = [...childFields(stored)]
  for (const { at, pair } of pairChildren(parent, rules)) {
    if (pair) fields[at] = { ...fields[at], type: withTableTimestamps(pair, rules) }
  }
  if (stored.kind === 'map') return { kind: 'map', entries: fields[0] }
  return 'item' in stored ? { ...stored, item: fields[0] } : { kind: 'struct', fields }
}

function makeConverter(parent: Pair, rules: ColumnRules): Convert {
  const { stored } = parent
  const { type } = parent.field
  if (stored.kind === 'null') return ({ length }) => nullColumn(type, length)
  if (!isNested(stored)) return rules.cast?.(parent.field, stored) ?? flatConverter(parent.field, stored)
  if (isShredded(parent.field, stored)) return (column) => unshred(column, stored)
  const converters = pairChildren(parent, rules).map(({ field, at, pair }): Convert => {
    const convert = pair && makeConverter(pair, rules)
    if (convert) return (column) => convert(childOf(column, at))
    const value = rules.missing?.(field)
    return (column) => (value ? repeated(field.type, value, column) : nullColumn(field.type, column.length))
  })
  return (column) => {
    const converted = { ...column, children: converters.map((convert) => convert(column)) }
    if (stored.kind !== 'fixedList' || type.kind === 'fixedList') return converted
    return { ...converted, offsets: Int32Array.from({ length: column.length + 1 }, (_, row) => row * stored.size) }
  }
}

/** Writers differ in how they store one type, such as a 16-bit integer in 32 bits, or text as bare bytes. */
function flatConverter(field: Field, stored: DataType): Convert {
  const { type } = field
  if (sameType(stored, type)) return (column) => column
  if (
    stored.kind === 'timestamp' &&
    type.kind === 'timestamp' &&
    NANOS_PER_UNIT[stored.unit] < NANOS_PER_UNIT[type.unit]
  ) {
    // A file that was taken into the table may have finer times than the table's type, whose readers drop those digits.
    const step = NANOS_PER_UNIT[type.unit] / NANOS_PER_UNIT[stored.unit]
    const roundDown = (time: bigint): bigint => time / step - (time % step < 0n ? 1n : 0n)
    return (column) => ({
      ...column,
      values: (expandColumn(stored, column).values as BigInt64Array).map(roundDown),
      dictionary: undefined,
    })
  }
  const isPromotion = widens(stored, type) || (stored.kind === 'date' && type.kind === 'timestamp')
  const isAlike = (stored.kind === type.kind && type.kind !== 'float') || (isBytes(stored) && isBytes(type))
  if (!isPromotion && !isAlike) throw mismatch(field, stored)
  return (column) =>
    castColumn(column, stored, type, (_, text) => {
      throw mismatch(field, stored, `, and its value ${text} does not fit`)
    })
}

/** One row, in every row where `parent` is not null. */
function repeated(type: DataType, value: Column, { length, validity }: Column): Column {
  const column = takeColumn(type, value, new Uint32Array(length))
  return validity && !column.validity ? { ...column, validity: validity.slice() } : column
}

function mismatch({ name, type }: Field, stored: DataType, detail = ''): ParquetFetchError {
  const cause = `column "${name}" is ${typeName(type)} in the table but ${typeName(stored)} in this file${detail}.`
  return new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Rewrite the file with the engine that wrote the table.`)
}
