// From `groupBy`, `select` and `orderBy` to a plan. Their shape is checked before any file is opened.

import { isNested } from '../../arrow/storage.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Field, TableSchema } from '../../arrow/types.ts'
import { invalidQuery, type ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import { column as columnExpr, type Expr, INT64 } from '../../expr/expr.ts'
import { binExpr, bucketExpr, TIME_UNITS } from '../../expr/functions/buckets.ts'
import { GEO_KEY, geoMetadataOf } from '../../geo/columns.ts'
import { outputFields } from '../plan/fields.ts'
import type { Query } from '../plan/lower.ts'
import type { AggregateNode, Measure, ScanNode } from '../plan/nodes.ts'
import type { Table } from '../plan/table.ts'
import { checkOrders, listOrders } from '../plan/validate.ts'
import type { Aggregation, Bin, TimeBucket } from '../query.ts'
import { bindMeasure } from './functions.ts'

/** With their names in the table of aggregate functions. */
const FUNCTIONS: Record<string, string> = {
  $count: 'count',
  $countDistinct: 'count',
  $sum: 'sum',
  $avg: 'avg',
  $min: 'min',
  $max: 'max',
}
const KEY_FORMS =
  "An entry of `groupBy` is a column's name, { column, unit, timeZone?, as? } or { column, width, origin?, as? }."

type KeySpec = Partial<TimeBucket & Bin> & { column: string; as: string }

interface MeasureSpec {
  as: string
  function: string
  /** Undefined for a count of rows. */
  column: string | undefined
}

/** Gives the function that makes the plan, once the table is open. */
export function checkAggregation(
  aggregation: Aggregation,
): (table: Table, scan: (fields: Field[]) => ScanNode) => Query {
  const { groupBy = [], select = {} } = aggregation
  if (!isRecord(select)) throw invalidQuery("`select` maps names to functions, such as { rows: { $count: '*' } }.")
  const keys = [groupBy].flat().map(checkKey)
  const measures = Object.entries(select).map(([as, entry]) => checkMeasure(as, entry))
  const names = [...keys, ...measures].map(({ as }) => as)
  if (names.length === 0) throw invalidQuery('An aggregate needs `groupBy`, `select`, or both.')
  const repeated = names.find((name, at) => names.indexOf(name) !== at)
  if (repeated !== undefined) {
    throw invalidQuery(`Two columns of the result are named "${repeated}". Rename one in \`select\`, or with \`as\`.`)
  }
  const orders = listOrders(aggregation)
  checkOrders(orders)
  const stray = orders.find(({ column }) => !names.includes(column))
  if (stray) {
    throw invalidQuery(
      `\`orderBy\` names "${stray.column}", which is not in the result. Its columns are: ${names.join(', ')}.`,
    )
  }

  return (table, scan) => {
    const findField = (name: string): Field => table.column(name).field
    const input: AggregateNode = {
      kind: 'aggregate',
      input: scan([...new Set([...keys, ...measures].flatMap(({ column }) => column ?? []))].map(findField)),
      keys: keys.map((key) => ({ name: key.as, expr: lowerKey(key, findField(key.column)) })),
      measures: measures.map((measure) =>
        lowerMeasure(measure, measure.column === undefined ? undefined : findField(measure.column)),
      ),
    }
    const fields = outputFields(input)
    // The keys settle ties.
    const sortKeys = [...orders, ...keys.map(({ as }) => ({ column: as, direction: 'asc' }))].map(
      ({ column, direction }) => ({
        expr: columnExpr(column, fields[names.indexOf(column)].type),
        descending: direction === 'desc',
        nullsFirst: false,
        nanLast: true,
      }),
    )
    return {
      plan: keys.length > 0 ? { kind: 'sort', input, keys: sortKeys } : input,
      schema: { fields, metadata: describeGeometries(keys, table.schema) },
    }
  }
}

function checkKey(entry: unknown): KeySpec {
  if (typeof entry === 'string') return { column: entry, as: entry }
  if (!isRecord(entry)) throw invalidQuery(KEY_FORMS)
  const { column, as = column, unit, timeZone = 'UTC', width, origin = 0 } = entry
  const own = unit !== undefined ? ['unit', 'timeZone'] : width !== undefined ? ['width', 'origin'] : []
  const stray = Object.keys(entry).some((name) => entry[name] !== undefined && !['column', 'as', ...own].includes(name))
  if (stray || [column, as, timeZone].some((text) => typeof text !== 'string')) throw invalidQuery(KEY_FORMS)
  if (unit !== undefined && !TIME_UNITS.includes(unit as string)) {
    throw invalidQuery(`\`unit\` is one of ${TIME_UNITS.join(', ')}; not ${String(unit)}.`)
  }
  if (width !== undefined && !(Number.isFinite(width) && (width as number) > 0 && Number.isFinite(origin))) {
    throw invalidQuery('`width` must be a number above 0, and `origin` a number.')
  }
  return { ...entry, as } as KeySpec
}

function checkMeasure(as: string, entry: unknown): MeasureSpec {
  const [[name, column] = [], ...more] = isRecord(entry) ? Object.entries(entry) : []
  const known = Object.keys(FUNCTIONS).find((other) => other === name)
  if (!known || typeof column !== 'string' || more.length > 0) {
    throw invalidQuery(
      `"${as}" in \`select\` must be one of ${Object.keys(FUNCTIONS).join(', ')} with a column, such as { $sum: 'total' }.`,
    )
  }
  return { as, function: known, column: known === '$count' && column === '*' ? undefined : column }
}

function lowerKey({ width, origin, unit, timeZone }: KeySpec, field: Field): Expr {
  if (isNested(field.type)) throw unfitType('`groupBy`', field, 'Group by one of its fields, or by another column.')
  const input = columnExpr(field.name, field.type)
  const key =
    width !== undefined ? binExpr(input, { width, origin }) : unit ? bucketExpr(input, { unit, timeZone }) : input
  if (key) return key
  if (!unit) throw notNumeric('`width`', field)
  const remedy = `It takes a date or a timestamp, and one of ${TIME_UNITS.join(', ')}. Give the column such a type in \`types\`.`
  throw unfitType(`\`unit: '${unit}'\``, field, remedy)
}

function lowerMeasure({ as: name, function: called }: MeasureSpec, field: Field | undefined): Measure {
  const distinct = called === '$countDistinct'
  if (field && (called === '$sum' || called === '$avg')) {
    if (!['int', 'float', 'decimal', 'null'].includes(field.type.kind)) throw notNumeric(`\`${called}\``, field)
  } else if (field && called !== '$count' && (isNested(field.type) || (field.type.kind === 'interval' && !distinct))) {
    throw unfitType(`\`${called}\``, field, 'Name one of its fields, or another column.')
  }
  const measure = bindMeasure(FUNCTIONS[called], field ? [columnExpr(field.name, field.type)] : []) as Measure
  return { ...measure, name, distinct, ...(called === '$sum' && field?.type.kind === 'int' && { type: INT64 }) }
}

function unfitType(what: string, { name, type }: Field, remedy: string): ParquetFetchError {
  return invalidQuery(`${what} does not apply to column "${name}", which is ${typeName(type)}. ${remedy}`)
}

function notNumeric(what: string, field: Field): ParquetFetchError {
  return unfitType(what, field, 'It takes numbers. If the column holds them, give it a numeric type in `types`.')
}

/** GeoParquet names its geometries in the file's metadata. Without that, a key that is one would be mere bytes. */
function describeGeometries(keys: KeySpec[], { metadata }: TableSchema): TableSchema['metadata'] {
  const geo = geoMetadataOf(metadata)
  const geometries = keys.filter(({ column }) => geo?.columns[column])
  if (!geo || geometries.length === 0) return new Map()
  const primary = geometries.find(({ column }) => column === geo.primary_column) ?? geometries[0]
  // A covering names columns of the input.
  const described = geometries.map(({ as, column }) => [as, { ...geo.columns[column], covering: undefined }])
  const ofKeys = { ...geo, primary_column: primary.as, columns: Object.fromEntries(described) }
  return new Map([[GEO_KEY, JSON.stringify(ofKeys)]])
}
