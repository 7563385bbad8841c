// What partition values, row counts and exact statistics tell of an aggregate, so that those rows need not be read.

import { columnOf, nullColumn } from '../../arrow/build.ts'
import { compareScalars, scalarAt } from '../../arrow/scalar.ts'
import { isNested } from '../../arrow/storage.ts'
import type { Column, Scalar } from '../../arrow/types.ts'
import type { RowRange } from '../../base/row-selection.ts'
import { collect, wave } from '../../base/wave.ts'
import type { Evaluate, Expr } from '../../expr/expr.ts'
import { hasIrregularBound } from '../../expr/functions/buckets.ts'
import { isCall } from '../../expr/walk.ts'
import { MAY_BE_TRUE, type Statistics } from '../../filter/types.ts'
import type { ColumnRequest, RowGroupSummary } from '../../formats/file-format.ts'
import type { BoundFile } from '../execute/bound-file.ts'
import type { OpenedRows } from '../plan/scan-plan.ts'
import type { QueryColumn } from '../plan/table.ts'
import type { State } from './accumulator.ts'
import type { Grouping, GroupingSpec, GroupingState } from './grouping.ts'

/** A row group whose share of an aggregate is known without reading it. */
export interface AnsweredRows extends RowRange {
  by: 'partition' | 'statistics'
  state: GroupingState
}

/** Row groups that complete their statistics at once. */
const GROUPS_AT_ONCE = 64

/** The grouping's expressions are over the scan's own columns. */
export async function findAnsweredRows(
  scan: OpenedRows,
  spec: GroupingSpec,
  grouping: Grouping,
): Promise<AnsweredRows[]> {
  const { file } = scan
  const { output, prune } = file.query
  const columns = new Map(
    output.map((column) => [
      column.field.name,
      { constant: constantStatistics(file, column), stored: file.withStatistics(column) },
    ]),
  )
  const floats = output.flatMap(({ field: { name, type } }) => {
    const { stored } = columns.get(name) ?? {}
    return stored && type.kind === 'float' ? [[name, stored] as const] : []
  })
  const by = output.length > 0 && [...columns.values()].every(({ constant }) => constant) ? 'partition' : 'statistics'

  async function answer(group: RowGroupSummary): Promise<AnsweredRows[]> {
    const { start, end } = group
    const rows = scan.rows.intersect(group).size
    if (rows === 0 || !(scan.fullyMatched || file.groupOutcomes(group) === MAY_BE_TRUE)) return []
    const findState = (known: Map<string, Statistics>): GroupingState | undefined =>
      stateFromStatistics(spec, grouping, rows, (name) => {
        const { constant, stored } = columns.get(name) as { constant?: Statistics; stored?: ColumnRequest }
        const statistics = known.get(name) ?? (stored && group.statistics(stored)) ?? {}
        return constant ?? (rows === end - start ? statistics : ofSomeRows(statistics))
      })
    let state = findState(new Map())
    const doubtful = state ? [] : floats.filter(([, stored]) => isIncomplete(group.statistics(stored)))
    // Nothing is fetched unless the best that it could show would settle the row group.
    const best = new Map(doubtful.map(([name, stored]) => [name, assumeBest(group.statistics(stored))]))
    if (doubtful.length > 0 && findState(best)) {
      const complete = doubtful.map(
        async ([name, stored]) => [name, (await group.completeStatistics?.(stored)) ?? {}] as const,
      )
      state = findState(new Map(await Promise.all(complete)))
    }
    return state ? [{ start, end, by, state }] : []
  }
  const groups = (prune && file.reader.rowGroups()) || []
  return (await collect(wave(groups, answer, () => GROUPS_AT_ONCE))).flat()
}

function isIncomplete({ hasNaNs, lacksSign }: Statistics): boolean {
  return hasNaNs === undefined || lacksSign === true
}

function assumeBest(statistics: Statistics): Statistics {
  return { hasNaNs: false, ...statistics, ...(statistics.lacksSign && { minExact: true, maxExact: true }) }
}

/** The state of so many rows, if the statistics of their columns prove one group and settle every measure. */
export function stateFromStatistics(
  spec: GroupingSpec,
  grouping: Grouping,
  rows: number,
  findStatistics: (column: string) => Statistics,
): GroupingState | undefined {
  const measures: State[] = []
  for (const [at, { args, filter }] of spec.measures.entries()) {
    const [arg] = args
    if (filter || args.length > 1 || (arg && arg.kind !== 'column')) return undefined
    const statistics = arg ? findStatistics(arg.name) : { hasNulls: false }
    const columns = grouping.measures[at].accumulator.fromStatistics?.(statistics, rows)
    if (!columns) return undefined
    measures.push({ groups: new Int32Array(columns[0].length), types: [], columns })
  }
  const keys = spec.keys.map(({ expr }, at) => findSoleKey(expr, grouping.keys[at], findStatistics))
  return keys.every((key) => key !== undefined) ? { keys, measures } : undefined
}

/** The one key of all the rows, if they have only one. A larger value never gives a smaller bin or bucket. */
function findSoleKey(
  key: Expr,
  evaluate: Evaluate,
  findStatistics: (column: string) => Statistics,
): Column | undefined {
  const input = isCall(key, 'bin') || isCall(key, 'bucket') ? key.args[0] : key
  if (input.kind !== 'column' || isNested(input.type)) return undefined
  const { name, type } = input
  const { min, max, hasNulls, allNulls, hasNaNs } = findStatistics(name)
  if (allNulls) return nullColumn(key.type, 1)
  const isBounded = hasNulls === false && (type.kind !== 'float' || hasNaNs === false)
  if (!isBounded || min === undefined || max === undefined) return undefined
  if (type.kind === 'fixedBinary' && [min, max].some((bound) => (bound as Uint8Array).length !== type.size))
    return undefined
  const bounds = columnOf(type, [min, max])
  if (hasIrregularBound(key, bounds)) return undefined
  const keys = evaluate({ length: 2, columns: new Map([[name, bounds]]) })
  const [low, high] = [0, 1].map((row) => scalarAt(key.type, keys, row) as Scalar)
  return compareScalars(low, high) === 0 ? columnOf(key.type, [low]) : undefined
}

/** Undefined unless the column is the same in all of the file's rows. */
function constantStatistics(file: BoundFile, column: QueryColumn): Statistics | undefined {
  const { type } = column.field
  const constant = isNested(type) ? undefined : file.constant(column)
  if (!constant) return undefined
  const value = scalarAt(type, constant, 0)
  if (value === null) return { allNulls: true }
  if (Number.isNaN(value)) return { hasNulls: false, hasNaNs: true }
  return { min: value, max: value, minExact: true, maxExact: true, hasNulls: false, hasNaNs: false }
}

/** What still holds once a shard or deletions have taken rows away: bounds, but no count and no extreme. */
function ofSomeRows({ min, max, hasNulls, allNulls, hasNaNs }: Statistics): Statistics {
  return { min, max, hasNulls: hasNulls === false ? false : undefined, allNulls, hasNaNs }
}
