// Turns the expressions of one SELECT into typed ones. Aggregates, window functions and UNNEST become columns, and are
// gathered for the plan nodes that compute them.

import type { Measure, NamedExpr, SortKey } from '../../engine/plan/nodes.ts'
import { call, cast, isFunction } from '../../expr/call.ts'
import { BOOL, type ColumnExpr, type Expr, INT64, lambda, STRING, textConstant } from '../../expr/expr.ts'
import { isVolatile, sameData } from '../../expr/walk.ts'
import { locate, mistake, type Position, unsupported } from '../errors.ts'
import type { Call, Ordering, Query, Term, Window } from '../parse/syntax.ts'
import { formatType } from '../types.ts'
import { bindLiteral, bindValue, findParameter, readClock, toCount } from './constants.ts'
import { type Context, type Output, type Relation, sameName } from './context.ts'
import { expandMacro, listExtremes, MACROS } from './macros.ts'
import { AGGREGATE_NAMES, measure } from './measures.ts'
import { extractFields, findColumn, unknownColumn } from './names.ts'
import { bindSubquery } from './subqueries.ts'
import { unknownFunction } from './vocabulary.ts'
import { type BoundWindow, bindWindowCall, WINDOW_FUNCTIONS } from './windows.ts'

/** Where an expression stands, and what it may hold there. */
export interface Place {
  /** For messages, such as "WHERE". */
  clause: string
  aggregates?: boolean
  windows?: boolean
  unnest?: boolean
  /** Whether an alias wins over this column of the same name. */
  yieldsToAlias?(column: Output): boolean
  /** What COLUMNS(…) stands for this time. */
  starColumn?: Expr
  /** Innermost first. */
  lambdaParameters?: { name: string; expr: Expr }[]
}

export type BindQuery = (query: Query, context: Context) => Relation

export class TermBinder {
  readonly context: Context
  readonly columns: Output[]
  readonly bindQuery: BindQuery
  /** The select list's terms by alias, in lower case. */
  readonly aliases = new Map<string, Term>()
  namedWindows = new Map<string, Window>()
  readonly measures: Measure[] = []
  /** The calls of GROUPING(…). */
  readonly groupings: { name: string; keys: Expr[]; at: Position }[] = []
  readonly windows: BoundWindow[] = []
  readonly lists: NamedExpr[] = []
  readonly #subqueries = new Map<Query, Expr>()
  readonly #expanding = new Set<Term>()

  constructor(context: Context, columns: Output[], bindQuery: BindQuery) {
    this.context = context
    this.columns = columns
    this.bindQuery = bindQuery
  }

  bind(term: Term, place: Place): Expr {
    return this.context.binding.nested(term.at, () => locate(term.at, () => this.#bind(term, place)))
  }

  bindCondition(term: Term, place: Place): Expr {
    return locate(term.at, () => cast(this.bind(term, place), BOOL))
  }

  bindOrder(orderings: Ordering[], place: Place, at: Position): SortKey[] {
    return orderings.map(({ term, ...order }) => {
      if (!term) throw unsupported('ORDER BY ALL within a call', at)
      return { expr: this.bind(term, place), ...order }
    })
  }

  /** Binds an aggregate's call, with or without OVER. */
  bindMeasure(term: Call, place: Place): Omit<Measure, 'name'> {
    const countsRows = term.name === 'count' && term.args.every((arg) => arg.kind === 'star' && !arg.repeats)
    const args = countsRows ? [] : term.args.map((arg) => this.bind(arg, place))
    const bound: Omit<Measure, 'name'> = measure(term.name, args)
    if (term.distinct && args.length === 0) throw mistake('DISTINCT needs a column.', term.at)
    if (term.distinct) bound.distinct = true
    if (term.filter) bound.filter = this.bindCondition(term.filter, place)
    if (term.orderBy?.length) bound.orderBy = this.bindOrder(term.orderBy, place, term.at)
    return bound
  }

  /** Equal calls share one column. */
  addMeasure(bound: Omit<Measure, 'name'>): ColumnExpr {
    const known = this.measures.find((other) => sameData(other, { ...bound, name: other.name }))
    if (known) return { kind: 'column', name: known.name, type: known.type }
    const column = this.context.binding.newColumn(bound.function, bound.type)
    this.measures.push({ ...bound, name: column.name })
    return column
  }

  /** Gives the column of a list's items. */
  addList(list: Expr, at: Position): ColumnExpr {
    const { type } = list
    if (type.kind !== 'list' && type.kind !== 'fixedList') throw mistake('Here UNNEST takes a list.', at)
    const known = this.lists.find(({ expr }) => sameData(expr, list))
    const column = this.context.binding.newColumn('unnest', type.item.type)
    if (!known) this.lists.push({ name: column.name, expr: list })
    return { ...column, name: known?.name ?? column.name }
  }

  #bind(term: Term, place: Place): Expr {
    switch (term.kind) {
      case 'literal':
        return bindLiteral(term)
      case 'parameter':
        return bindValue(findParameter(term.name, this.context.params, term.at))
      case 'name':
        return this.#name(term.parts, place, term.at)
      case 'cast':
        return cast(this.bind(term.operand, place), term.type, { try: term.orNull })
      case 'subquery':
        return bindSubquery(term, this, place, this.#subqueries)
      case 'call':
        return this.#call(term, place)
      default:
        if (term.kind === 'star' && term.repeats && place.starColumn) return place.starColumn
        throw mistake(`A ${term.kind} cannot stand here.`, term.at)
    }
  }

  #name(parts: string[], place: Place, at: Position): Expr {
    const [first, ...fields] = parts
    const parameter = place.lambdaParameters?.find(({ name }) => sameName(name, first))
    if (parameter) return extractFields(parameter.expr, fields)
    const found = findColumn(this.columns, parts, at)
    const isBare = !found || found.rest.length === fields.length
    const alias = this.aliases.get(first.toLowerCase())
    if (alias && !this.#expanding.has(alias) && isBare && (!found || place.yieldsToAlias?.(found.column))) {
      this.#expanding.add(alias)
      const expr = this.bind(alias, { ...place, yieldsToAlias: undefined, lambdaParameters: undefined })
      this.#expanding.delete(alias)
      if (isVolatile(expr)) throw unsupported(`Using the random "${first}" again`, at, 'Compute it in a subquery.')
      return extractFields(expr, fields)
    }
    if (found) return extractFields(found.column.expr, found.rest)
    const row = fields.length > 0 ? [] : this.columns.filter(({ table }) => sameName(table, first))
    if (row.length > 0)
      return call(
        'struct_pack',
        row.flatMap(({ name, expr }) => [textConstant(name), expr]),
      )
    const time = /^(current_|local)/i.test(first) && readClock(parts.join('.').toLowerCase(), this.context.now)
    if (time) return time
    if (findColumn(this.context.outer, parts, at)) {
      throw unsupported(`A correlated subquery, which uses "${parts.join('.')}" from outside,`, at, 'Use a join.')
    }
    throw unknownColumn(this.columns, [...this.aliases.keys()], parts, at)
  }

  #call(term: Call, place: Place): Expr {
    const { name, args, at } = term
    const refuseUnless = (isAllowed: boolean | undefined, what: string): void => {
      if (!isAllowed) throw mistake(`${what} cannot stand in ${place.clause}.`, at)
    }
    if (args.length === (/^m..$/.test(name) ? 2 : 3) && /^(arg_?)?m(in|ax)(_by)?$/.test(name)) {
      const count = this.bind(args[args.length - 1], place)
      if (count.kind === 'constant' && !toCount(count, 'The count', at)) throw mistake('The count must be above 0.', at)
      return this.bind(listExtremes(term), place)
    }
    if (term.over) {
      refuseUnless(place.windows, 'A window function')
      return bindWindowCall(term, this, { ...place, clause: 'a window function', windows: false, unnest: false })
    }
    if (term.ignoreNulls) throw mistake('IGNORE NULLS needs OVER.', at)
    if (name !== 'struct_pack' && term.argNames?.some(Boolean)) throw unsupported(`A named argument of ${name}`, at)
    const inner = { clause: `the arguments of ${name}`, starColumn: place.starColumn }
    if (AGGREGATE_NAMES.includes(name)) {
      refuseUnless(place.aggregates, `The aggregate ${name}`)
      return this.addMeasure(this.bindMeasure(term, inner))
    }
    if (WINDOW_FUNCTIONS.has(name)) throw mistake(`${name} needs OVER.`, at)
    if (name === 'grouping' || name === 'grouping_id') {
      refuseUnless(place.aggregates, 'GROUPING')
      const column = this.context.binding.newColumn(name, INT64)
      this.groupings.push({ name: column.name, keys: args.map((arg) => this.bind(arg, inner)), at })
      return column
    }
    if (name === 'unnest' || name === 'unlist') {
      refuseUnless(place.unnest, 'UNNEST')
      if (args.length !== 1) throw mistake('UNNEST takes one list.', at)
      return this.addList(this.bind(args[0], { ...place, ...inner, unnest: false }), at)
    }
    if (MACROS.has(name)) return this.bind(expandMacro(term), place)
    if (name === 'typeof' && args.length === 1)
      return cast(textConstant(formatType(this.bind(args[0], place).type)), STRING)
    if (name === 'row')
      return call('struct_pack', this.#fields({ ...term, argNames: args.map((_, index) => `v${index + 1}`) }, place))
    const time = args.length === 0 && readClock(name, this.context.now)
    if (time) return time
    if (!isFunction(name)) throw unknownFunction(name, at)
    if (term.distinct || term.filter || term.orderBy?.length) throw mistake(`${name} is not an aggregate.`, at)
    if (name === 'struct_pack') return call(name, this.#fields(term, place))
    // As a list of constants after IN, an array from `params` prunes.
    const listed = term.isOperator && name === 'contains' && args[0].kind === 'parameter'
    const items = listed && findParameter((args[0] as Term & { kind: 'parameter' }).name, this.context.params, at)
    if (Array.isArray(items) && items.length > 0 && !items.includes(null)) {
      return call('in', [this.bind(args[1], place), ...items.map(bindValue)])
    }
    const bound: Expr[] = []
    for (const arg of args)
      bound.push(arg.kind === 'lambda' ? this.#lambda(arg, bound[0], place) : this.bind(arg, place))
    return call(name, bound)
  }

  #fields({ args, argNames, at }: Call, place: Place): Expr[] {
    return args.flatMap((arg, index) => {
      const name = argNames?.[index] ?? (arg.kind === 'name' ? arg.parts.at(-1) : undefined)
      if (name === undefined) throw mistake('Name each field, as in struct_pack(a := 1).', at)
      return [textConstant(name), this.bind(arg, place)]
    })
  }

  #lambda({ parameters, body, at }: Term & { kind: 'lambda' }, { type }: Expr, place: Place): Expr {
    if (type.kind !== 'list' && type.kind !== 'fixedList') throw mistake('A lambda goes over a list.', at)
    const own = parameters.map((name, index) => {
      return { name, expr: this.context.binding.newColumn(name, index === 0 ? type.item.type : INT64) }
    })
    const lambdaParameters = [...own, ...(place.lambdaParameters ?? [])]
    return lambda(
      own.map(({ expr }) => expr.name),
      this.bind(body, { ...place, lambdaParameters }),
    )
  }
}
