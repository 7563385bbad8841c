// FROM: tables, subqueries, joins and samples.

import { columnOf } from '../../arrow/build.ts'
import type { PlanNode, ValuesNode } from '../../engine/plan/nodes.ts'
import { call } from '../../expr/call.ts'
import { column, constant, type Expr, FLOAT64, STRING } from '../../expr/expr.ts'
import { allOf } from '../../expr/walk.ts'
import { locate, mistake, type Position, unsupported } from '../errors.ts'
import { isRandom } from '../optimize/tree.ts'
import type { From, Join, Sample, Select, Source, Subquery, TableCall } from '../parse/syntax.ts'
import { TRUE } from './constants.ts'
import {
  type Binding,
  type Context,
  type MemoryTable,
  type Output,
  project,
  type Relation,
  sameName,
  type Table,
  uniqueNames,
} from './context.ts'
import { findColumn, unknownColumn } from './names.ts'
import { bindSeries } from './series.ts'
import { type BindQuery, TermBinder } from './terms.ts'
import { WORD_LISTS } from './vocabulary.ts'

/** What a SELECT without FROM reads. */
export const ONE_ROW: ValuesNode = { kind: 'values', fields: [], batches: [{ length: 1, columns: [] }] }

/** The table functions that read no file. */
export const GENERATORS = ['range', 'generate_series', 'unnest', ...WORD_LISTS.keys()]

export function bindFrom({ from, sample }: Select, context: Context, bindQuery: BindQuery): Relation {
  const relation = from ? new FromBinder(context, bindQuery).bind(from) : { plan: ONE_ROW, columns: [] }
  return takeSample(relation, sample, context.binding)
}

export function holdRows({ fields, batches }: Omit<MemoryTable, 'kind'>, binding: Binding): Relation {
  const columns = fields.map((origin) => ({
    name: origin.name,
    expr: binding.newColumn(origin.name, origin.type),
    origin,
  }))
  const renamed = columns.map(({ origin, expr }) => ({ ...origin, name: expr.name }))
  return { plan: { kind: 'values', fields: renamed, batches }, columns }
}

export function holdText(names: string[], rows: (string | null)[][], binding: Binding): Relation {
  const fields = names.map((name) => ({ name, type: STRING, nullable: true }))
  const pick = (index: number): (string | null)[] => rows.map((row) => row[index])
  const columns = names.map((_, index) => columnOf(STRING, pick(index)))
  return holdRows({ fields, batches: [{ length: rows.length, columns }] }, binding)
}

export function renameColumns(columns: Output[], names: readonly string[], at: Position): Output[] {
  if (names.length > columns.length) throw mistake(`There are ${names.length} names for ${columns.length} columns.`, at)
  return columns.map((output, index) => ({ ...output, name: names[index] ?? output.name }))
}

class FromBinder {
  readonly #context: Context
  readonly #bindQuery: BindQuery

  constructor(context: Context, bindQuery: BindQuery) {
    this.#context = context
    this.#bindQuery = bindQuery
  }

  /** `left` holds the columns that stand before it in FROM. */
  bind(from: From, left: Output[] = []): Relation {
    const { binding } = this.#context
    if (from.kind === 'join') return binding.nested(from.at, () => this.#join(from, left))
    binding.countTable(from.at)
    const relation = locate(from.at, () =>
      this.#source(from, { ...this.#context, outer: [...left, ...this.#context.outer] }),
    )
    binding.countParts(relation.columns.length, from.at)
    return takeSample({ plan: relation.plan, columns: nameColumns(relation.columns, from) }, from.sample, binding)
  }

  #source(source: Source, context: Context): Relation {
    if (source.kind === 'subquery') return this.#subquery(source, context)
    if (source.kind === 'function' && source.call.name === 'unnest') {
      return this.#unnest(source, { plan: ONE_ROW, columns: [] }, context)
    }
    const [title, listWords] = (source.kind === 'function' && WORD_LISTS.get(source.call.name)) || []
    if (title && listWords)
      return holdText(
        [title],
        listWords().map((word) => [word]),
        context.binding,
      )
    if (source.kind === 'function' && GENERATORS.includes(source.call.name)) {
      const binder = new TermBinder(context, [], this.#bindQuery)
      const args = source.call.args.map((arg) => binder.bind(arg, { clause: 'a table function' }))
      const series = bindSeries(source.call, args, context.binding)
      if (series) return series
      const { name } = source.call
      const list = call(name, args)
      const expr = binder.addList(list, source.at)
      return { plan: { kind: 'unnest', input: ONE_ROW, lists: binder.lists }, columns: [{ name, expr }] }
    }
    const found = context.tables.get(source) as PromiseSettledResult<Table>
    if (found.status === 'rejected') throw found.reason
    const table = found.value
    const { binding } = context
    if (table.kind === 'memory') return holdRows(table, binding)
    if (table.kind === 'view') {
      const { plan, columns } = this.#bindQuery(table.query, { ...table, binding, outer: [] })
      return { plan, columns: renameColumns(columns, table.columns, source.at) }
    }
    binding.sources[table.index] = table
    const columns = table.fields.map((origin) => ({
      name: origin.name,
      expr: binding.newColumn(origin.name, origin.type),
      origin,
    }))
    const scan: PlanNode = { kind: 'scan', table: table.index, fields: table.fields }
    const renamed = columns.map(({ name, expr }) => ({ name: expr.name, expr: column(name, expr.type) }))
    return { plan: { kind: 'project', input: scan, columns: renamed }, columns }
  }

  /** A CTE is computed at each use, with that use's filters. One with random rows must be the same each time. */
  #subquery({ query, cte, at }: Subquery, context: Context): Relation {
    const { binding } = context
    if (!cte) return this.#bindQuery(query, context)
    let shared = binding.sharedCtes.get(cte)
    if (!shared) {
      const { plan, columns: own } = this.#bindQuery(query, context)
      const columns = renameColumns(own, cte.columns.slice(0, own.length), at)
      if (cte.uses === 1 || !isRandom(plan)) return { plan, columns }
      const fields = columns.map(({ name, expr, origin }) => ({ ...origin, name, type: expr.type, nullable: true }))
      shared = { kind: 'memory', fields, batches: [] }
      binding.sharedCtes.set(cte, shared)
      binding.prerequisites.push({ kind: 'rows', relation: { plan, columns }, target: shared.batches })
    }
    return holdRows(shared, binding)
  }

  /** Gives the column of items alone, over a plan that still has the input's columns. */
  #unnest({ call: { args }, at }: TableCall, input: Relation, context: Context, keepsEmpty = false): Relation {
    if (args.length !== 1) throw unsupported('In FROM, UNNEST with other than one list', at)
    const binder = new TermBinder(context, input.columns, this.#bindQuery)
    const expr = binder.addList(binder.bind(args[0], { clause: 'FROM' }), at)
    // The longest list decides how many rows there are.
    if (keepsEmpty) binder.addList(call('list_value', [TRUE]), at)
    return { plan: { kind: 'unnest', input: input.plan, lists: binder.lists }, columns: [{ name: 'unnest', expr }] }
  }

  #join(join: Join, before: Output[]): Relation {
    const { type, at } = join
    const left = this.bind(join.left, before)
    const bindOn = (columns: Output[]): Expr[] =>
      join.on ? [new TermBinder(this.#context, columns, this.#bindQuery).bindCondition(join.on, { clause: 'ON' })] : []
    const keepsEmpty = type === 'left' && join.on?.kind === 'literal' && join.on.text === 'true'
    if (
      join.right.kind === 'function' &&
      join.right.call.name === 'unnest' &&
      (type === 'inner' || keepsEmpty) &&
      !join.using
    ) {
      const items = this.#unnest(join.right, left, this.#context, keepsEmpty)
      const columns = [...left.columns, ...nameColumns(items.columns, join.right)]
      return { plan: { kind: 'filter', input: items.plan, condition: allOf(bindOn(columns)) }, columns }
    }
    const right = this.bind(join.right, [...left.columns, ...before])
    const columns = [...left.columns, ...right.columns]
    const pairs = pairColumns(join, left.columns, right.columns)
    const equalities = pairs.map(([ours, theirs]) => locate(at, () => call('=', [ours.expr, theirs.expr])))
    const condition = allOf([...bindOn(columns), ...equalities])
    const plan: PlanNode = { kind: 'join', type, probe: left.plan, build: right.plan, keys: [], condition }
    if (type === 'semi' || type === 'anti') return { plan, columns: left.columns }

    // A USING column appears once, in the place of the left one, with the value of the side whose rows are all kept.
    const merged = columns.flatMap((output): (Omit<Output, 'expr'> & { expr: Expr })[] => {
      const [ours, theirs] = pairs.find((pair) => pair.includes(output)) ?? []
      if (!ours || !theirs || (output === ours && type !== 'right' && type !== 'full')) return [output]
      if (output === theirs) return [{ ...output, isHidden: true }]
      const expr = type === 'right' ? theirs.expr : call('coalesce', [ours.expr, theirs.expr])
      return [
        { name: ours.name, expr },
        { ...ours, isHidden: true },
      ]
    })
    if (type === 'full' && pairs.length > 0) return project(this.#context.binding, plan, merged)
    return { plan, columns: merged as Output[] }
  }
}

/** The columns that USING or NATURAL makes equal. */
function pairColumns({ using = [], at }: Join, left: Output[], right: Output[]): Output[][] {
  const visible = (columns: Output[]): string[] => columns.flatMap(({ name, isHidden }) => (isHidden ? [] : name))
  const isShared = (name: string): boolean => visible(right).some((other) => sameName(other, name))
  const names = using === 'natural' ? visible(left).filter(isShared) : using
  if (using === 'natural' && names.length === 0) throw mistake('The sides of this NATURAL JOIN share no column.', at)
  return names.map((name) =>
    [left, right].map((columns) => {
      const found = findColumn(columns, [name], at)
      if (!found) throw unknownColumn(columns, [], [name], at)
      return found.column
    }),
  )
}

function nameColumns(columns: Output[], source: Exclude<From, Join>): Output[] {
  let table = source.alias
  if (source.kind === 'function') table ??= source.call.name
  // A file is known by its name without folders and endings.
  if (source.kind === 'table')
    table ??= source.isText ? /([^/\\.]*)[^/\\]*$/.exec(source.parts[0].slice(-255))?.[1] : source.parts.at(-1)
  const renamed = renameColumns(columns, source.columnAliases ?? [], source.at)
  const own = renamed.map(({ name }) => name)
  const names = source.kind === 'subquery' ? uniqueNames(own) : uniqueNames(own, String)
  return renamed.map(({ expr, origin }, index) => ({ name: names[index], expr, origin, table }))
}

/** Each row draws a number. A sample of so many rows keeps those with the lowest, and a share those below it. */
function takeSample(relation: Relation, sample: Sample | undefined, binding: Binding): Relation {
  if (!sample) return relation
  const { size, unit, seed = Math.floor(Math.random() * 2 ** 32) } = sample
  const expr = binding.newColumn('draw', FLOAT64)
  const input: PlanNode = { kind: 'draw', input: relation.plan, name: expr.name, seed, size, unit }
  const plan: PlanNode =
    unit === 'percent'
      ? { kind: 'filter', input, condition: call('<', [expr, constant(size / 100, FLOAT64)]) }
      : {
          kind: 'limit',
          input: { kind: 'sort', input, keys: [{ expr, descending: false, nullsFirst: false }] },
          offset: 0,
          limit: size,
        }
  return { plan, columns: relation.columns }
}
