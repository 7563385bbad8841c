// Binds a query's filter. Only a query that has one loads this, and with it all the code that tests rows and statistics.

import type { Field } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import { compileCondition } from '../../expr/compile.ts'
import { BOOL, type Expr } from '../../expr/expr.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import { usedColumns } from '../../expr/walk.ts'
import { bindWhere, leafPredicatesOf, mentions } from '../../filter/bind.ts'
import { MAX_FILTER_DEPTH } from '../../filter/limits.ts'
import { lowerPredicate } from '../../filter/lower.ts'
import { outcomesOf, statisticsOutcomes, valueOutcomes } from '../../filter/outcomes.ts'
import { pruningPredicate } from '../../filter/pruning.ts'
import type { FilterField, Where } from '../../filter/types.ts'
import type { SourceFilter } from '../../sources/table-source.ts'
import type { BoundFilter } from './bound-query.ts'
import { pathOf } from './field-path.ts'
import type { Table } from './table.ts'

/** Stands in a predicate for the part of a filter that only rows can answer. It names no column, so nothing is known of it. */
const UNKNOWN: LeafPredicate = { kind: 'isNull', column: '\0', type: BOOL }

export async function lowerWhere(table: Table, where: Where): Promise<Expr> {
  const { schema } = table
  const findField = (name: string): FilterField =>
    schema.partitions.find((field) => field.name === name) ?? table.column(name).field
  const findIfAny = (name: string): Field | undefined => {
    const path = pathOf(schema.fields, name)
    return path && !schema.conflicts.has(path[0]) ? table.column(name).field : undefined
  }
  const bindBox = mentions(where, '$bbox')
    ? (await import('../../geo/bbox-filter.ts')).boxBinder(schema.metadata, findIfAny)
    : undefined
  return lowerPredicate(bindWhere(where, findField, bindBox))
}

export async function bindFilter(filter: Expr): Promise<BoundFilter> {
  const [select, { predicate, exact }] = await Promise.all([compileCondition(filter), pruningPredicate(filter)])
  return {
    condition: filter,
    select,
    predicate: exact ? predicate : { kind: 'and', parts: [predicate, UNKNOWN] },
    testedNames: [...usedColumns(filter).keys()],
    subjectNames: leafPredicatesOf(predicate).map((leaf) => leaf.column),
    judge: { outcomesOf, statisticsOutcomes, valueOutcomes },
  }
}

/**
 * A filter on the given columns alone that is true wherever `where` is. It is needed before any file is open, when the
 * types of the other columns, and so the whole filter, cannot be bound yet. `exact`: nothing had to be left out.
 */
function relax(where: unknown, names: Map<string, FilterField>, depth: number): { where: Where; exact: boolean } {
  if (!isRecord(where) || depth > MAX_FILTER_DEPTH) return { where: {}, exact: false }
  const kept: [string, unknown][] = []
  let exact = true
  for (const [key, value] of Object.entries(where)) {
    if ((key === '$and' || key === '$or') && Array.isArray(value)) {
      const parts = value.map((part) => relax(part, names, depth + 1))
      kept.push([key, parts.map((part) => part.where)])
      exact &&= parts.every((part) => part.exact)
    } else if (key === '$not' ? relax(value, names, depth + 1).exact : names.has(key)) kept.push([key, value])
    else exact = false
  }
  return { where: Object.fromEntries(kept) as Where, exact }
}

/** As much of a filter as folder names can answer. */
export function partitionFilter(where: Where, fields: FilterField[]): SourceFilter | undefined {
  const byName = new Map(fields.map((field) => [field.name, field]))
  try {
    const predicate = bindWhere(relax(where, byName, 0).where, (name) => byName.get(name) as FilterField)
    return { predicate, pathOf: (leaf) => [leaf.column] }
  } catch (error) {
    // A file may have a column of this name and of another type. If not, binding the whole filter says the same.
    if (error instanceof ParquetFetchError) return undefined
    throw error
  }
}
