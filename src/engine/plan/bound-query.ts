import { typeName } from '../../arrow/type-names.ts'
import type { DataType, Field, TableSchema } from '../../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { nearestName } from '../../base/nearest.ts'
import { bindWhere, leafPredicatesOf, mentions, type Predicate, testedLeavesOf } from '../../filter/bind.ts'
import type { FilterField } from '../../filter/types.ts'
import type { SourceFilter } from '../../sources/table-source.ts'
import type { QueryOptions, ReadOptions } from '../query.ts'
import { dottedNames, fieldAt, pathOf } from './field-path.ts'
import type { ResolvedSchema } from './schema-resolution.ts'
import { ordersOf } from './validate.ts'

/** One object for each name in a query, wherever the name appears. */
export interface QueryColumn {
  field: Field
  path: string[]
  /** It tells where each row is, and no file holds it. */
  locates?: 'file' | 'row'
}

export interface OrderKey {
  column: QueryColumn
  descending: boolean
}

/** A query whose names and literals have been checked against the source's schema. */
export interface BoundQuery {
  source: ResolvedSchema
  schema: TableSchema
  /** Every column that the query names. */
  columns: QueryColumn[]
  output: QueryColumn[]
  /** No `columns` were given, so a file's extra column would be lost. */
  wantsAll: boolean
  predicate: Predicate | undefined
  /** The columns that the row filter reads. */
  tested: Map<string, QueryColumn>
  /** Those, and the ones whose statistics alone it uses. */
  subjects: Map<string, QueryColumn>
  order: OrderKey[]
  prune: boolean
  ignoreCase: boolean
}

const UNORDERED = new Set(['list', 'fixedList', 'map', 'struct', 'interval'])
const NAMES_SHOWN = 12

export async function bindQuery(
  query: QueryOptions & ReadOptions,
  source: ResolvedSchema,
  hasUnseenFiles: boolean,
): Promise<BoundQuery> {
  const added = addedColumns(query, source)
  const columns = new Map(added.map((column) => [column.field.name, column]))
  const column = (name: string): QueryColumn => {
    const known = columns.get(name) ?? lookUp(name, source, hasUnseenFiles)
    columns.set(name, known)
    return known
  }
  const named = (query.columns ?? source.fields.map((field) => field.name)).map(column)
  const output = [...named, ...added.filter((other) => !named.includes(other))]
  const filterField = (name: string): FilterField =>
    source.partitions.find((field) => field.name === name) ?? column(name).field
  const fieldIfAny = (name: string): Field | undefined => {
    const path = pathOf(source.fields, name)
    return path && !source.conflicts.has(path[0]) ? column(name).field : undefined
  }
  const bindBox = mentions(query.where, '$bbox')
    ? (await import('../../geo/bbox-filter.ts')).boxBinder(source.metadata, fieldIfAny)
    : undefined
  const predicate = query.where === undefined ? undefined : bindWhere(query.where, filterField, bindBox)
  const columnsOf = (leavesOf: typeof leafPredicatesOf): Map<string, QueryColumn> =>
    new Map((predicate ? leavesOf(predicate) : []).map((test) => [test.column, column(test.column)]))
  // A partition column that only the filter names is first looked up here, so this comes before `columns` is listed.
  const [tested, subjects] = [columnsOf(testedLeavesOf), columnsOf(leafPredicatesOf)]
  const order = ordersOf(query).map(({ column: name, direction }) => {
    const { type } = column(name).field
    if (UNORDERED.has(type.kind)) throw invalidQuery(`Column "${name}" is ${typeName(type)}, which has no order.`)
    return { column: column(name), descending: direction === 'desc' }
  })
  return {
    source,
    schema: { fields: output.map(({ field }) => field), metadata: source.metadata },
    columns: [...columns.values()],
    output,
    wantsAll: query.columns === undefined,
    predicate,
    tested,
    subjects,
    order,
    prune: query.prune !== false,
    ignoreCase: query.ignoreCase === true,
  }
}

/** The filter for a source that states its schema. */
export function sourceFilterOf({ predicate, subjects, prune, source }: BoundQuery): SourceFilter | undefined {
  if (!predicate || !prune) return undefined
  return {
    predicate,
    pathOf(leaf) {
      const { path, locates } = subjects.get(leaf.column) as QueryColumn
      return locates || source.overridden.has(path[0]) ? undefined : path
    },
  }
}

function addedColumns({ fileColumn, rowColumn }: QueryOptions, source: ResolvedSchema): QueryColumn[] {
  const added = (name: string | undefined, locates: 'file' | 'row', type: DataType): QueryColumn[] => {
    if (name === undefined) return []
    if (source.byName.has(name) || fileColumn === rowColumn) {
      throw invalidQuery(`There is a column "${name}" already. Give \`${locates}Column\` another name.`)
    }
    return [{ field: { name, type, nullable: true }, path: [name], locates }]
  }
  return [
    ...added(fileColumn, 'file', { kind: 'string' }),
    ...added(rowColumn, 'row', { kind: 'int', bits: 64, signed: true }),
  ]
}

function lookUp(name: string, source: ResolvedSchema, hasUnseenFiles: boolean): QueryColumn {
  const exact = source.byName.get(name)
  const path = exact ? [name] : pathOf(source.fields, name)
  const field = exact ?? (path && fieldAt(source.fields, path))
  const conflict = source.conflicts.get(path?.[0] ?? name)
  if (conflict) throw conflict
  if (!path || !field) throw unknownColumn(name, source, hasUnseenFiles)
  return { field: { ...field, name, nullable: true }, path }
}

function unknownColumn(name: string, source: ResolvedSchema, hasUnseenFiles: boolean): ParquetFetchError {
  const names = dottedNames(source.fields)
  const nearest = nearestName(name, names)
  const shown = names.slice(0, NAMES_SHOWN).join(', ') + (names.length > NAMES_SHOWN ? ', …' : '')
  const hint = nearest === undefined ? `Its columns are: ${shown}.` : `Did you mean "${nearest}"?`
  const later = hasUnseenFiles
    ? ' If only later files have it, set `unionByName: true` or give its type in `types`.'
    : ''
  return new ParquetFetchError('INVALID_QUERY', `there is no column "${name}". ${hint}${later}`, { url: source.url })
}
