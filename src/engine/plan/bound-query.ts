import type { Expr, Select } from '../../expr/expr.ts'
import type { Predicate } from '../../expr/predicate.ts'
import type * as outcomes from '../../filter/outcomes.ts'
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
  condition: Expr
  select: Select
  /** What statistics are asked. It is true wherever the filter is. */
  predicate: Predicate
  testedNames: string[]
  subjectNames: string[]
  /** The code that judges a predicate by statistics or constants, which only a query with a filter loads. */
  judge: Pick<typeof outcomes, 'outcomesOf' | 'statisticsOutcomes' | 'valueOutcomes'>
}

export async function bindQuery(table: Table, node: ScanNode, keepsKeys: boolean): Promise<BoundQuery> {
  const { options } = table.request
  const byName = (names: string[]): Map<string, QueryColumn> => new Map(names.map((name) => [name, table.column(name)]))
  const filter = node.filter && (await (await import('./filters.ts')).bindFilter(node.filter))
  const output = node.fields.map(({ name }) => table.column(name))
  const tested = byName(filter?.testedNames ?? [])
  const subjects = byName(filter?.subjectNames ?? [])
  return {
    source: table.schema,
    columns: [...new Set([...output, ...tested.values(), ...subjects.values()])],
    output,
    encoded: new Set([...(keepsKeys ? output : []), ...tested.values()]),
    wantsAll: node.wantsAll === true,
    filter,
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
