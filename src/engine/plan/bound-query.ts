import { compileCondition } from '../../expr/compile.ts'
import { BOOL, type Select } from '../../expr/expr.ts'
import type { LeafPredicate, Predicate } from '../../expr/predicate.ts'
import { usedColumns } from '../../expr/walk.ts'
import { leafPredicatesOf } from '../../filter/bind.ts'
import { pruningPredicate } from '../../filter/pruning.ts'
import type { SourceFilter } from '../../sources/table-source.ts'
import { countNamesToList } from './field-path.ts'
import type { ScanNode } from './nodes.ts'
import type { ResolvedSchema } from './schema-resolution.ts'
import type { QueryColumn, Table } from './table.ts'

/** A scan node, bound to its table. */
export interface BoundQuery {
  source: ResolvedSchema
  /** Every column that it names. */
  columns: QueryColumn[]
  output: QueryColumn[]
  /** Those that are read with their dictionary keys kept. */
  encoded: Set<QueryColumn>
  wantsAll: boolean
  filter: BoundFilter | undefined
  /** The columns that the row filter reads. */
  tested: Map<string, QueryColumn>
  /** The columns whose statistics the predicate uses. */
  subjects: Map<string, QueryColumn>
  prune: boolean
  ignoreCase: boolean
}

export interface BoundFilter {
  select: Select
  /** What statistics are asked. It is true wherever the filter is. */
  predicate: Predicate
}

/** Stands in a predicate for the part of a filter that only rows can answer. It names no column, so nothing is known of it. */
const UNKNOWN: LeafPredicate = { kind: 'isNull', column: '\0', type: BOOL }

export async function bindQuery(table: Table, node: ScanNode, keepsKeys: boolean): Promise<BoundQuery> {
  const { options } = table.request
  const byName = (names: string[]): Map<string, QueryColumn> => new Map(names.map((name) => [name, table.column(name)]))
  const [select, derived] = node.filter
    ? await Promise.all([compileCondition(node.filter), pruningPredicate(node.filter)])
    : []
  const predicate: Predicate | undefined =
    derived?.exact === false ? { kind: 'and', parts: [derived.predicate, UNKNOWN] } : derived?.predicate
  const output = node.fields.map(({ name }) => table.column(name))
  const tested = byName(node.filter ? [...usedColumns(node.filter).keys()] : [])
  const subjects = byName(derived ? leafPredicatesOf(derived.predicate).map((leaf) => leaf.column) : [])
  return {
    source: table.schema,
    columns: [...new Set([...output, ...tested.values(), ...subjects.values()])],
    output,
    encoded: new Set([...(keepsKeys ? output : []), ...tested.values()]),
    wantsAll: node.wantsAll === true,
    filter: select && predicate && { select, predicate },
    tested,
    subjects,
    prune: options.prune !== false,
    ignoreCase: options.ignoreCase === true,
  }
}

/** What the source may rule files out by: a table's own columns, or else its folders. */
export function makeSourceFilter({ filter, subjects, prune, source }: BoundQuery): SourceFilter | undefined {
  if (!filter || !prune) return undefined
  return {
    predicate: filter.predicate,
    pathOf(leaf) {
      const { path, locates } = subjects.get(leaf.column) ?? {}
      if (!path || countNamesToList(source.fields, path) < path.length) return undefined
      if (!source.declared) return source.partitions.some(({ name }) => name === leaf.column) ? path : undefined
      return locates || source.overridden.has(path[0]) ? undefined : path
    },
  }
}
