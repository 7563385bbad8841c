// Where each of a query's columns comes from in one file.

import { columnOf } from '../../arrow/build.ts'
import { canCast, castColumn, castField } from '../../arrow/cast.ts'
import { findField, takePath } from '../../arrow/field-path.ts'
import { childFields } from '../../arrow/storage.ts'
import { sameType, typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Field } from '../../arrow/types.ts'
import { widens } from '../../arrow/widen.ts'
import { ParquetFetchError, redactUrl } from '../../base/errors.ts'
import type { ColumnRequest, FileReader } from '../../formats/file-format.ts'
import { partitionValue } from '../../sources/hive-partitions.ts'
import type { ColumnOrigin, DataFile } from '../../sources/table-source.ts'
import type { BoundQuery } from '../plan/bound-query.ts'
import { countNamesToList } from '../plan/field-path.ts'
import { respeltFields, respeltType } from '../plan/names.ts'
import { caseMismatch, typeMismatch } from '../plan/schema-resolution.ts'
import type { QueryColumn } from '../plan/table.ts'

/** A column is read from the file, or is the same in every row: a folder's value, a default, or null. */
export type Origin =
  StoredOrigin | { constant: Column | undefined; type: DataType; metadata?: Map<string, string> } | { rowNumbers: true }

export interface StoredOrigin {
  request: ColumnRequest
  /** Of what `request` gives, after `convert`. */
  type: DataType
  /** Tells a cast that bytes are a UUID. */
  metadata?: Map<string, string>
  convert?(column: Column): Column
}

/** For `fileColumn` and `rowColumn`. */
export function locatorOrigin({ locates, field: { type } }: QueryColumn, { ref }: DataFile): Origin {
  return locates === 'row' ? { rowNumbers: true } : { constant: columnOf(type, [redactUrl(ref.url)]), type }
}

/** Gives the function that finds a column's origin. Both throw SCHEMA_MISMATCH where the file does not fit the schema.
 * The folders give the values of the `overruled` columns. */
export function originFinder(
  file: DataFile,
  reader: FileReader,
  query: BoundQuery,
  overruled: string[],
): (column: QueryColumn) => Origin {
  const { source } = query
  const { url } = file.ref
  // A file without rows is no evidence of any type.
  if (reader.numRows === 0) return ({ field }) => ({ constant: undefined, type: field.type })
  const urlOf = (top: string): string => source.origins.get(top) ?? source.url
  const mismatch = (name: string, top: string, here: DataType, there: DataType): ParquetFetchError =>
    typeMismatch(name, { url, type: here, typesInferred: reader.typesInferred }, { url: urlOf(top), type: there })

  function checked({ field, path }: QueryColumn, origin: StoredOrigin): StoredOrigin {
    if (!source.overridden.has(path[0])) {
      if (widens(origin.type, field.type)) return origin
      throw mismatch(field.name, path[0], origin.type, field.type)
    }
    if (canCast(origin.type, field.type)) return origin
    const cause = `column "${field.name}" is ${typeName(origin.type)}, which cannot become ${typeName(field.type)}.`
    throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Change its entry in \`types\`.`, { url })
  }

  function byLocation(column: QueryColumn, locate: (path: string[]) => ColumnOrigin, declared: Field[]): Origin {
    const { type, metadata } = findField(declared, column.path) ?? {}
    if (!type) return { constant: undefined, type: column.field.type }
    const found = locate(column.path)
    if ('constant' in found) return { constant: found.constant, type, metadata }
    const request = { path: found.path, wanted: found.wanted }
    const stored = reader.typeOf(request)
    const widen = (values: Column): Column =>
      castColumn(values, stored, type, (_, text) => {
        const cause = `the value ${text} in column "${column.field.name}" does not fit the table's ${typeName(type)}.`
        throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Leave it out of \`columns\`.`, { url })
      })
    // A cast starts from the table's type, or one value would give other text in an older file than in a newer one.
    const needsWidening = source.overridden.has(column.path[0]) && !sameType(type, column.field.type)
    const convert = found.convert ?? (needsWidening ? widen : undefined)
    const encoded = !convert && query.encoded.has(column)
    const converted = convert && { type, convert: (values: Column) => convert(values, stored) }
    return checked(column, { request: { ...request, encoded }, type: stored, metadata, ...converted })
  }

  /**
   * Adds the fields inside lists to what `find` finds. Only that field is read where the file holds it as the schema
   * has it. Otherwise the whole list is read and converted, and the field is taken from that.
   */
  function throughLists(
    find: (column: QueryColumn) => Origin,
    findPlain: (path: string[]) => ColumnRequest | undefined,
  ): typeof find {
    return (column) => {
      const { field, path } = column
      const head = path.slice(0, countNamesToList(source.fields, path))
      const rest = path.slice(head.length)
      if (rest.length === 0) return find(column)
      const plain = reader.reachesIntoLists && !source.overridden.has(path[0]) ? findPlain(head) : undefined
      if (plain && findField(reader.schema.fields, [...plain.path, ...rest])) {
        const wanted = plain.wanted && findField([{ ...field, type: plain.wanted }], [field.name, ...rest])?.type
        const request = { path: [...plain.path, ...rest], wanted }
        const type = reader.typeOf(request)
        if (widens(type, field.type)) return { request, type }
      }
      const list = findField(source.fields, head) as Field
      const whole = find({ field: { ...list, name: head.join('.') }, path: head })
      if ('rowNumbers' in whole) return whole
      const pick = (values: Column): Column => {
        const cast = castField(values, { ...list, type: whole.type }, list.type, (_, text) => {
          const cause = `the value ${text} in column "${list.name}" does not fit ${typeName(list.type)}.`
          throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} Give a wider type in \`types\`.`, { url })
        })
        return takePath(list.type, cast, rest)
      }
      if ('constant' in whole) return { constant: whole.constant && pick(whole.constant), type: field.type }
      return { request: whole.request, type: field.type, convert: (values) => pick(whole.convert?.(values) ?? values) }
    }
  }

  const locate = file.locate?.bind(file)
  const { declared } = source
  if (locate && declared) {
    const locateIn = (path: string[]): ColumnOrigin => locate(path, reader.schema)
    return throughLists(
      (column) => byLocation(column, locateIn, declared.fields),
      (path) => {
        const found = locateIn(path)
        return 'constant' in found || found.convert ? undefined : found
      },
    )
  }

  const own = reader.schema.fields.filter(({ name }) => !overruled.includes(name))
  const fields = respeltFields(own, source.fields)
  const places = new Map(fields.map(({ name }, at) => [name, at]))
  const extra = query.wantsAll ? fields.find(({ name }) => !source.byName.has(name)) : undefined
  if (extra) {
    const cause = `it has a column "${extra.name}" that ${redactUrl(source.url)} lacks.`
    const remedy = 'Set `unionByName: true`, add the column in `types`, or name the `columns` that you want.'
    throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} ${remedy}`, { url })
  }

  function byName(column: QueryColumn): Origin {
    const { field, path } = column
    const [top] = path
    const checkCase = (here: string, there: string): void => {
      if (here !== there && !query.ignoreCase) throw caseMismatch({ url, name: here }, { url: urlOf(top), name: there })
    }
    const at = places.get(top)
    if (at === undefined) {
      return { constant: path.length === 1 ? partitionValue(file, top, field.type) : undefined, type: field.type }
    }
    let [found, stored] = [fields[at], own[at]]
    const storedPath = [stored.name]
    for (const name of path.slice(1)) {
      // A struct that lacks the field reads as nulls; an ancestor that is no struct at all is another schema.
      if (found.type.kind === 'null') return { constant: undefined, type: field.type }
      if (found.type.kind !== 'struct') throw mismatch(top, top, own[at].type, (source.byName.get(top) as Field).type)
      const inner = found.type.fields.findIndex((child) => child.name === name)
      if (inner < 0) return { constant: undefined, type: field.type }
      stored = childFields(stored.type)[inner]
      found = found.type.fields[inner]
      storedPath.push(stored.name)
    }
    checkCase(storedPath.join('.'), path.join('.'))
    const cast = source.overridden.has(top)
    const request = { path: storedPath, wanted: cast ? field.type : undefined, encoded: query.encoded.has(column) }
    const type = respeltType(reader.typeOf(request), field.type, checkCase)
    return checked(column, { request, type, metadata: cast ? stored.metadata : undefined })
  }
  return throughLists(byName, (path) => ({ path }))
}
