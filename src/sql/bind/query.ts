// Whole queries: a SELECT, VALUES, DESCRIBE or a set operation, with ORDER BY and LIMIT.

import { columnOf } from '../../arrow/build.ts'
import { isNested } from '../../arrow/storage.ts'
import type { DataType } from '../../arrow/types.ts'
import type { PlanNode } from '../../engine/plan/nodes.ts'
import { call, cast, commonType } from '../../expr/call.ts'
import { BOOL, constant, type Expr, INT32, INT64, STRING } from '../../expr/expr.ts'
import { not } from '../../expr/walk.ts'
import { locate, mistake, type Position } from '../errors.ts'
import { selectAll } from '../parse/queries.ts'
import type { Query, SetOperation, Term } from '../parse/syntax.ts'
import { formatType } from '../types.ts'
import { NULL, toCount } from './constants.ts'
import { Binding, type Context, handOn, type Output, type Relation, sameName, uniqueNames } from './context.ts'
import { bindFrom, holdRows, holdText, ONE_ROW } from './from.ts'
import { groupRows } from './grouping.ts'
import { measure } from './measures.ts'
import { bindSelect } from './select.ts'
import { TermBinder } from './terms.ts'

export function bindQuery(query: Query, context: Context): Relation {
  return context.binding.nested(query.at, () => {
    const { plan, columns } = locate(query.at, () => bindOrdered(query, context))
    const count = (term: Term | undefined, clause: string): number | undefined =>
      term && toCount(new TermBinder(context, [], bindQuery).bind(term, { clause }), clause, term.at)
    const [limit = Infinity, offset = 0] = [count(query.limit, 'LIMIT'), count(query.offset, 'OFFSET')]
    return { plan: limit === Infinity && offset === 0 ? plan : { kind: 'limit', input: plan, offset, limit }, columns }
  })
}

function bindOrdered(query: Query, context: Context): Relation {
  const { body, at } = query
  if (body.kind === 'select') return bindSelect(body, query, bindFrom(body, context, bindQuery), context, bindQuery)
  let rows: Relation
  if (body.kind === 'values') rows = bindValues(body.rows, context, at)
  else if ('inputs' in body) rows = bindSetOperation(body, context, at)
  else rows = body.kind === 'nested' ? bindQuery(body.query, context) : describe(body.query, context)
  return query.orderBy.length === 0 ? rows : bindSelect(selectAll(undefined, at), query, rows, context, bindQuery)
}

/** The query is bound apart, so that none of its subqueries runs. */
function describe(query: Query, context: Context): Relation {
  const { columns } = bindQuery(query, { ...context, binding: new Binding() })
  const rows = columns.map(({ name, expr }) => [name, formatType(expr.type), 'YES', null, null, null])
  return holdText(['column_name', 'column_type', 'null', 'key', 'default', 'extra'], rows, context.binding)
}

function bindValues(terms: Term[][], context: Context, at: Position): Relation {
  const binder = new TermBinder(context, [], bindQuery)
  const uneven = terms.find((row) => row.length !== terms[0].length)
  if (uneven) throw mistake('All rows of VALUES must have the same length.', uneven[0].at)
  const rows = terms.map((row) => row.map((term) => binder.bind(term, { clause: 'VALUES' })))
  const fields = rows[0].map((_, index) => {
    return { name: `col${index}`, type: commonType(rows.map((row) => row[index])), nullable: true }
  })
  const typed = rows.map((row) => row.map((expr, index) => cast(expr, fields[index].type)))
  if (typed.every((row) => row.every(isFlatConstant))) {
    const columns = fields.map(({ type }, index) =>
      columnOf(
        type,
        typed.map((row) => (row[index] as Constant).value),
      ),
    )
    return holdRows({ fields, batches: [{ length: rows.length, columns }] }, context.binding)
  }
  context.binding.countParts(typed.length, at)
  return stack(
    fields,
    typed.map((exprs) => ({ plan: ONE_ROW, exprs })),
    context.binding,
  )
}

type Constant = Expr & { kind: 'constant' }

function isFlatConstant(expr: Expr): boolean {
  return expr.kind === 'constant' && !isNested(expr.type)
}

/** The rows of each input in turn, under new columns. */
function stack(
  fields: { name: string; type: DataType }[],
  inputs: { plan: PlanNode; exprs: Expr[] }[],
  binding: Binding,
): Relation {
  const columns = fields.map(({ name, type }): Output => ({ name, expr: binding.newColumn(name, type) }))
  const projects = inputs.map(({ plan, exprs }): PlanNode => {
    const named = columns.map(({ expr }, index) => ({ name: expr.name, expr: cast(exprs[index], expr.type) }))
    return { kind: 'project', input: plan, columns: named }
  })
  return { plan: { kind: 'union', inputs: projects }, columns }
}

function bindSetOperation(
  { kind, all, byName, inputs: queries }: SetOperation,
  context: Context,
  at: Position,
): Relation {
  const { binding } = context
  const relations = queries.map((query) => bindQuery(query, context))
  let names = relations[0].columns.map(({ name }) => name)
  if (byName) {
    const every = relations.flatMap(({ columns }) => columns.map(({ name }) => name))
    names = every.filter((name, index) => every.findIndex((other) => sameName(other, name)) === index)
  }
  const inputs = relations.map(({ plan, columns }, side) => {
    const own = columns.map(({ name }) => name)
    if (byName ? uniqueNames(own).some((name, index) => name !== own[index]) : own.length !== names.length) {
      throw mistake(
        `Each side of ${kind.toUpperCase()} needs ${byName ? 'unique names' : 'as many columns'}.`,
        queries[side].at,
      )
    }
    const find = (name: string, index: number): Expr =>
      (byName ? columns.find((other) => sameName(other.name, name)) : columns[index])?.expr ?? NULL
    return { plan, exprs: names.map(find) }
  })
  const fields = names.map((name, index) => {
    const exprs = inputs.map((input) => input.exprs[index])
    // Unlike a comparison, a set operation turns anything into text.
    const isText = exprs.some(({ type }) => type.kind === 'string')
    return { name, type: isText ? STRING : locate(at, () => commonType(exprs)) }
  })
  if (kind === 'union') {
    const { plan, columns } = stack(fields, inputs, binding)
    return { plan: all ? plan : groupRows(plan, handOn(columns)), columns }
  }

  // The rows of both sides are marked and grouped, so that nulls are equal. With ALL, each group is then repeated.
  const marked = inputs.map(({ plan, exprs }, side) => ({ plan, exprs: [...exprs, constant(side === 1, BOOL)] }))
  const stacked = stack([...fields, { name: 'is_right', type: BOOL }], marked, binding)
  const columns = stacked.columns.slice(0, -1)
  const isRight = stacked.columns[columns.length].expr
  const [lefts, rights] = [binding.newColumn('lefts', INT64), binding.newColumn('rights', INT64)]
  const groups = groupRows(stacked.plan, handOn(columns), [
    { ...measure('count_if', [not(isRight)]), name: lefts.name },
    { ...measure('count_if', [isRight]), name: rights.name },
  ])
  const shared = call('least', [lefts, rights])
  if (all) {
    const copies = cast(kind === 'except' ? call('-', [lefts, shared]) : shared, INT32)
    return { plan: { kind: 'unnest', input: groups, lists: [], copies }, columns }
  }
  const isAbsent = (count: Expr): Expr => call('=', [count, constant(0n, INT64)])
  const condition = kind === 'except' ? isAbsent(rights) : not(isAbsent(shared))
  return { plan: { kind: 'filter', input: groups, condition }, columns }
}
