// One SELECT, clause by clause in the order in which they act.

import type { PlanNode, SortKey } from '../../engine/plan/nodes.ts'
import { call } from '../../expr/call.ts'
import { column, type Expr } from '../../expr/expr.ts'
import { allOf, sameExpr, usedColumns } from '../../expr/walk.ts'
import { mistake, type Position, unsupported } from '../errors.ts'
import { mapExprs } from '../optimize/tree.ts'
import type { Call, Item, Query, Select, Term } from '../parse/syntax.ts'
import { integer } from './constants.ts'
import { type Context, handOn, type Output, project, type Relation, sameName } from './context.ts'
import { Grouping, groupRows } from './grouping.ts'
import { measure } from './measures.ts'
import { expandStar, extractFields, findRepeatingStar, nameTerm } from './names.ts'
import { type BindQuery, type Place, TermBinder } from './terms.ts'
import { numberRows } from './windows.ts'

/** A column of the result, or one that only ORDER BY or DISTINCT ON needs. */
type Result = Omit<Output, 'expr'> & { expr: Expr; at: Position; isAlias?: boolean }

const SELECT_LIST: Place = { clause: 'the select list', aggregates: true, windows: true, unnest: true }

export function bindSelect(
  select: Select,
  query: Query,
  from: Relation,
  context: Context,
  bindQuery: BindQuery,
): Relation {
  const binder = new TermBinder(context, from.columns, bindQuery)
  binder.namedWindows = select.windows
  for (const { alias, term } of select.items) if (alias !== undefined) binder.aliases.set(alias.toLowerCase(), term)
  let plan = from.plan
  if (select.where)
    plan = { kind: 'filter', input: plan, condition: bindFilter(select.where, binder, { clause: 'WHERE' }) }

  const results = select.items.flatMap((item) => bindItem(item, binder))
  const width = results.length
  context.binding.countParts(width, query.at)
  const grouping = new Grouping(binder, bindGroupBy(select, results, binder))
  const aggregates = (): boolean =>
    binder.measures.length > 0 || binder.groupings.length > 0 || !!select.groupBy || !!select.having
  const above = { aggregates: true, yieldsToAlias: ({ expr }: Output) => aggregates() && !grouping.hasKey(expr) }
  const having = select.having && bindFilter(select.having, binder, { ...above, clause: 'HAVING' })
  const qualify = select.qualify && bindFilter(select.qualify, binder, { ...above, clause: 'QUALIFY', windows: true })
  if (select.qualify && binder.windows.length === 0)
    throw mistake('QUALIFY needs a window function.', select.qualify.at)

  const placeKey = (term: Term, clause: string): number => {
    const named = findResult(term, results.slice(0, width), clause, binder)
    if (named !== undefined) return named
    const expr = binder.bind(term, { ...SELECT_LIST, ...above, clause })
    const known = results.findIndex((result) => sameExpr(result.expr, expr))
    return known >= 0 ? known : results.push({ name: 'key', expr, at: term.at }) - 1
  }
  const order = query.orderBy.flatMap(({ term, ...direction }) => {
    const indexes = term ? [placeKey(term, 'ORDER BY')] : [...Array(width).keys()]
    return indexes.map((index) => ({ index, ...direction }))
  })
  const distinctOn = select.distinct?.map((term) => placeKey(term, 'DISTINCT ON'))

  const isGrouped = aggregates()
  const lift = (expr: Expr, at = query.at): Expr => (isGrouped ? grouping.rewrite(expr, at) : expr)
  if (isGrouped) plan = grouping.plan(plan)
  if (having) plan = { kind: 'filter', input: plan, condition: lift(having, select.having?.at) }
  for (const window of binder.windows) plan = mapExprs({ kind: 'window', input: plan, ...window }, (expr) => lift(expr))
  if (qualify) plan = { kind: 'filter', input: plan, condition: lift(qualify, select.qualify?.at) }
  if (binder.lists.length > 0)
    plan = mapExprs({ kind: 'unnest', input: plan, lists: binder.lists }, (expr) => lift(expr))

  const lifted = results.map(({ name, expr, origin, at }) => ({ name, origin, expr: lift(expr, at) }))
  const computed = project(context.binding, plan, lifted)
  const keys = order.map(({ index, ...direction }): SortKey => ({ expr: computed.columns[index].expr, ...direction }))
  plan = distinctOn ? keepDistinct(computed, width, distinctOn, keys, context) : computed.plan
  if (keys.length > 0) plan = { kind: 'sort', input: plan, keys }
  const columns = computed.columns.slice(0, width)
  return { plan: { kind: 'project', input: plan, columns: handOn(columns) }, columns }
}

/** With COLUMNS(…), the condition must hold for each of them. */
function bindFilter(term: Term, binder: TermBinder, place: Place): Expr {
  const star = findRepeatingStar(term)
  if (!star) return binder.bindCondition(term, place)
  return allOf(expandStar(star, binder).map(({ expr }) => binder.bindCondition(term, { ...place, starColumn: expr })))
}

function bindItem({ term, alias }: Item, binder: TermBinder): Result[] {
  const { at } = term
  const star = term.kind === 'star' ? term : findRepeatingStar(term)
  if (star) {
    if (alias !== undefined) throw unsupported('An alias for several columns', at, 'Use RENAME.')
    return expandStar(star, binder).map(({ name, expr, origin }) => {
      const replacement = star.replace.find((item) => sameName(item.alias, name))
      const starColumn = replacement ? binder.bind(replacement.term, SELECT_LIST) : expr
      if (star !== term) return { name, expr: binder.bind(term, { ...SELECT_LIST, starColumn }), at }
      return { name, expr: starColumn, origin: replacement ? undefined : origin, at }
    })
  }
  const spread = term.kind === 'call' && term.name === 'unnest' && term.args.length > 0 && !term.over
  const expr = spread ? bindUnnest(term, binder) : binder.bind(term, SELECT_LIST)
  if (Array.isArray(expr)) return expr
  const source = binder.columns.find((input) => input.expr === expr)
  const isRenamed = term.kind !== 'name' || !sameName(source?.name, nameTerm(term))
  const name = alias ?? (source && !isRenamed ? source.name : nameTerm(term))
  return [{ name, expr, origin: source?.origin, at, isAlias: alias !== undefined }]
}

/** As a whole item of the select list, UNNEST also spreads a struct over columns. */
function bindUnnest({ args, argNames, at }: Call, binder: TermBinder): Expr | Result[] {
  const [input, option] = args.map((arg) => binder.bind(arg, { ...SELECT_LIST, clause: 'UNNEST', unnest: false }))
  if (args.length > 2 || (option && (!sameName(argNames?.[1], 'recursive') || option.kind !== 'constant'))) {
    throw unsupported('An argument of UNNEST other than recursive', at)
  }
  const isRecursive = option?.kind === 'constant' && option.value === true
  const expr = input.type.kind === 'struct' ? input : binder.addList(input, at)
  if (isRecursive && expr.type.kind === 'list') throw unsupported('A recursive UNNEST of lists in lists', at)
  const spread = (name: string, part: Expr): Result[] =>
    part.type.kind === 'struct' && (isRecursive || part === input)
      ? part.type.fields.flatMap((field) => spread(field.name, extractFields(part, [field.name])))
      : [{ name, expr: part, at }]
  return expr === input || (isRecursive && expr.type.kind === 'struct') ? spread('', expr) : expr
}

function bindGroupBy({ groupBy = [[]] }: Select, results: Result[], binder: TermBinder): Expr[][] {
  const computed = new Set([
    ...[...binder.measures, ...binder.groupings, ...binder.lists].map(({ name }) => name),
    ...binder.windows.flatMap(({ calls }) => calls.map(({ name }) => name)),
  ])
  const isOfRows = (expr: Expr): boolean => ![...usedColumns(expr).keys()].some((name) => computed.has(name))
  if (groupBy === 'all')
    return [results.map(({ expr }) => expr).filter((expr) => expr.kind !== 'constant' && isOfRows(expr))]
  return groupBy.map((set) =>
    set.map((term) => {
      // Here a column wins over an alias.
      const isColumn = term.kind === 'name' && binder.columns.some(({ name }) => sameName(name, term.parts[0]))
      const isText = term.kind === 'literal' && term.type !== 'number'
      const index = isColumn || isText ? undefined : findResult(term, results, 'GROUP BY', binder)
      const expr = index === undefined ? binder.bind(term, { clause: 'GROUP BY' }) : results[index].expr
      if (!isOfRows(expr)) throw mistake('GROUP BY cannot hold an aggregate, a window function or UNNEST.', term.at)
      return expr
    }),
  )
}

/** The result column that a term names by its number or its name. */
function findResult(term: Term, results: Result[], clause: string, binder: TermBinder): number | undefined {
  if (term.kind === 'literal') {
    if (/^\d+$/.test(term.text) && term.type === 'number' && results[Number(term.text) - 1])
      return Number(term.text) - 1
    if (term.type === 'null') return undefined
    throw mistake(
      `${clause} takes a column, or its number from 1 to ${results.length}. Names go in double quotes.`,
      term.at,
    )
  }
  if (term.kind === 'parameter') throw unsupported(`A parameter as a key of ${clause}`, term.at)
  if (term.kind !== 'name' || term.parts.length > 1) return undefined
  const named = results.filter(({ name }) => sameName(name, term.parts[0]))
  const isAmbiguous = named.length > 1 && binder.columns.some(({ name }) => sameName(name, term.parts[0]))
  const result = named.findLast(({ isAlias }) => isAlias) ?? (isAmbiguous ? undefined : named[0])
  return result && results.indexOf(result)
}

/** `on` is empty for a plain DISTINCT. The columns past `width` are there only to be sorted by. */
function keepDistinct(
  { plan, columns }: Relation,
  width: number,
  on: number[],
  order: SortKey[],
  context: Context,
): PlanNode {
  if (on.length > 0) {
    const numbered = numberRows(
      context.binding,
      plan,
      on.map((index) => columns[index].expr),
      order.filter(({ expr }) => !on.some((index) => columns[index].expr === expr)),
    )
    return { kind: 'filter', input: numbered.plan, condition: call('=', [numbered.number, integer(1)]) }
  }
  const keys = handOn(columns.slice(0, width))
  const others = handOn(columns.slice(width)).filter(({ name }) => !keys.some((key) => key.name === name))
  return groupRows(
    plan,
    keys,
    others.map(({ name, expr }) => ({ ...measure('first', [column(name, expr.type)]), name })),
  )
}
