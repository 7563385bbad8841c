// SELECT with its clauses, joins, set operations and CTEs.

import { mistake, type Position, sqlError, unsupported } from '../errors.ts'
import { MAX_GROUPING_SETS } from '../limits.ts'
import { isRow } from './operators.ts'
import type { From, Join, Query, Sample, Select, SetOperation, Source, Statement, Subquery, Term } from './syntax.ts'
import { TermParser } from './terms.ts'

export class QueryParser extends TermParser {
  /** The tables that the current statement has named so far. */
  protected tables: Statement['tables'] = []
  /** The CTEs in scope, innermost last. One that is still being defined under WITH RECURSIVE has no source. */
  readonly #ctes: { name: string; source?: Subquery }[] = []

  query(): Query {
    return this.nested(() => {
      const inScope = this.#ctes.length
      if (this.accept('WITH')) this.#with()
      const at = this.peek()
      const inner = this.#setOperations(['UNION', 'EXCEPT'], () =>
        this.#setOperations(['INTERSECT'], () => this.#simple()),
      )
      const orderBy = this.orderBy()
      const window = this.#limits()
      this.#ctes.length = inScope
      if (orderBy.length === 0 && !window.limit && !window.offset) return inner
      const isPlain = inner.orderBy.length === 0 && !inner.limit && !inner.offset
      return { at, body: isPlain ? inner.body : { kind: 'nested', query: inner }, orderBy, ...window }
    })
  }

  columnNames(): string[] {
    return this.accept('(') ? this.listUntil(')', () => this.label()) : []
  }

  #with(): void {
    const isRecursive = this.accept('RECURSIVE')
    const first = this.#ctes.length
    this.list(() => {
      const at = this.peek()
      const name = this.name().toLowerCase()
      if (this.#ctes.slice(first).some((cte) => cte.name === name)) throw mistake(`Two CTEs are named "${name}".`, at)
      const columns = this.columnNames()
      this.expect('AS')
      if (!this.accept('NOT', 'MATERIALIZED')) this.accept('MATERIALIZED')
      if (isRecursive) this.#ctes.push({ name })
      const query = this.parenthesized(() => this.query())
      this.#ctes.push({ name, source: { kind: 'subquery', query, cte: { columns, uses: 0 }, at } })
    })
  }

  #limits(): Pick<Query, 'limit' | 'offset'> {
    const parseOffset = (): Term | undefined => {
      const offset = this.accept('OFFSET') ? this.term() : undefined
      if (offset) this.acceptOne('ROWS', 'ROW')
      return offset
    }
    const offset = parseOffset()
    let limit: Term | undefined
    if (this.accept('LIMIT')) {
      const isShare = this.peek(1).key === 'PERCENT' || (this.peek(1).key === '%' && this.peek(2).kind !== 'number')
      if (isShare) throw unsupported('LIMIT with a percentage', this.peek())
      limit = this.accept('ALL') ? undefined : this.term()
    } else if (this.accept('FETCH', 'FIRST') || this.accept('FETCH', 'NEXT')) {
      limit = /^ROWS?$/.test(this.peek().key)
        ? { kind: 'literal', type: 'number', text: '1', at: this.peek() }
        : this.term()
      this.acceptOne('ROWS', 'ROW')
      this.expect('ONLY')
    }
    return { limit, offset: offset ?? parseOffset() }
  }

  #setOperations(keys: ('UNION' | 'EXCEPT' | 'INTERSECT')[], parseInput: () => Query): Query {
    let left = parseInput()
    let chain: SetOperation | undefined
    for (let at = this.peek(), kind = this.acceptOne(...keys); kind; at = this.peek(), kind = this.acceptOne(...keys)) {
      const all = this.acceptOne('ALL', 'DISTINCT') === 'all'
      const byName = kind === 'union' && this.accept('BY', 'NAME')
      if (kind !== 'union' || chain?.kind !== kind || chain.all !== all || chain.byName !== byName) {
        this.deepen()
        chain = { kind, all, byName, inputs: [left] }
        left = { at, body: chain, orderBy: [] }
      }
      chain.inputs.push(parseInput())
    }
    return left
  }

  #simple(): Query {
    const at = this.peek()
    const query = (body: Query['body']): Query => ({ at, body, orderBy: [] })
    this.refuse('PIVOT', 'UNPIVOT', 'SUMMARIZE', 'SHOW', 'INSERT', 'UPDATE', 'DELETE')
    if (this.sees('(')) return this.parenthesized(() => this.query())
    if (this.accept('VALUES')) {
      return query({ kind: 'values', rows: this.list(() => this.parenthesized(() => this.list(() => this.term()))) })
    }
    if (this.acceptOne('DESCRIBE', 'DESC')) {
      const isQuery = !this.accept('TABLE') && this.seesQuery()
      return query({ kind: 'describe', query: isQuery ? this.query() : query(selectAll(this.#table(), at)) })
    }
    return query(this.accept('TABLE') ? selectAll(this.#table(), at) : this.#select())
  }

  #select(): Select {
    const at = this.peek()
    const select = selectAll(this.accept('FROM') ? this.#from() : undefined, at)
    if (this.accept('SELECT')) {
      if (this.acceptOne('DISTINCT', 'ALL') === 'distinct') {
        select.distinct = this.accept('ON') ? this.parenthesized(() => this.list(() => this.term())) : []
      }
      select.items = this.list(() => this.item())
      this.refuse('INTO')
      if (!select.from && this.accept('FROM')) select.from = this.#from()
    } else if (!select.from) throw this.unexpected('SELECT')
    if (this.accept('USING', 'SAMPLE')) select.sample = this.#sample()
    if (this.accept('WHERE')) select.where = this.term()
    if (this.accept('GROUP')) {
      this.expect('BY')
      select.groupBy = this.acceptOne('ALL', '*') ? 'all' : this.#groupBy()
    }
    if (this.accept('HAVING')) select.having = this.term()
    if (this.accept('WINDOW')) {
      this.list(() => {
        const name = this.name().toLowerCase()
        this.expect('AS')
        select.windows.set(name, this.window())
      })
    }
    if (this.accept('QUALIFY')) select.qualify = this.term()
    if (!select.sample && this.accept('USING', 'SAMPLE')) select.sample = this.#sample()
    return select
  }

  #groupBy(): Term[][] {
    return this.list(() => this.#groupings()).reduce((sets, more) => this.#combine(sets, more))
  }

  #combine(sets: Term[][], more: Term[][]): Term[][] {
    if (sets.length * more.length > MAX_GROUPING_SETS) {
      throw sqlError('LIMIT_EXCEEDED', `A query may have ${MAX_GROUPING_SETS} grouping sets.`, this.peek())
    }
    return sets.flatMap((set) => more.map((other) => [...set, ...other]))
  }

  /** The grouping sets that one entry of GROUP BY stands for. */
  #groupings(): Term[][] {
    const parseSet = (): Term[] => {
      if (this.accept('(', ')')) return []
      const term = this.term()
      return isRow(term) ? term.args : [term]
    }
    if (this.accept('GROUPING', 'SETS')) {
      return this.#combine([[]], this.parenthesized(() => this.list(() => this.#groupings())).flat())
    }
    const form = this.peek(1).key === '(' && this.acceptOne('ROLLUP', 'CUBE')
    if (!form) return [parseSet()]
    const parts = this.parenthesized(() => this.list(parseSet))
    if (form === 'cube') return parts.reduce<Term[][]>((sets, part) => this.#combine(sets, [part, []]), [[]])
    const prefixes = [
      ...parts.slice(0, MAX_GROUPING_SETS).map((_, dropped) => parts.slice(0, parts.length - dropped).flat()),
      [],
    ]
    return this.#combine([[]], prefixes)
  }

  #sample(): Sample {
    const at = this.peek()
    const methods = ['RESERVOIR', 'BERNOULLI', 'SYSTEM']
    this.acceptOne(...methods)
    const isEnclosed = this.accept('(')
    const size = this.number()
    const unit = this.acceptOne('%', 'PERCENT') ? 'percent' : 'rows'
    this.acceptOne('ROWS', 'ROW')
    if (isEnclosed) this.expect(')')
    if (unit === 'percent' && size > 100) throw mistake('A sample is at most 100 percent.', at)
    let seed: number | undefined
    if (this.accept('(')) {
      if (!this.acceptOne(...methods)) throw this.unexpected('reservoir, bernoulli or system')
      if (this.accept(',')) seed = this.number()
      this.expect(')')
    }
    if (this.accept('REPEATABLE')) seed = this.parenthesized(() => this.number())
    return { size: unit === 'rows' ? Math.floor(size) : size, unit, seed }
  }

  #from(): From {
    const parseJoined = (): From => {
      this.deepen()
      return this.#joined()
    }
    const at = this.peek()
    return this.list(parseJoined).reduce((left, right) => ({ kind: 'join', type: 'inner', left, right, at }))
  }

  #joined(): From {
    for (let left = this.#table(); ; this.deepen()) {
      const at = this.peek()
      if (at.key === 'ASOF' || at.key === 'POSITIONAL') throw unsupported(`${at.key} JOIN`, at)
      const form = this.acceptOne('CROSS', 'NATURAL')
      const type = form === 'cross' ? 'inner' : this.acceptOne('INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI')
      if (!form && !type && !this.sees('JOIN')) return left
      this.accept('OUTER')
      this.expect('JOIN')
      const join: Join = { kind: 'join', type: type ?? 'inner', left, right: this.#table(), at }
      if (form) join.using = form === 'natural' ? form : undefined
      else if (this.accept('USING')) join.using = this.parenthesized(() => this.list(() => this.name()))
      else if (this.accept('ON')) join.on = this.term()
      else throw this.unexpected('ON or USING')
      left = join
    }
  }

  #table(): From {
    this.accept('LATERAL')
    const at = this.peek()
    let source: From
    if (!this.sees('(')) source = this.#source()
    else if (this.seesQuery(1)) {
      source = { kind: 'subquery', query: this.parenthesized(() => this.query()), at }
    } else {
      source = this.parenthesized(() => this.#joined())
      if (!this.sees('AS') && !this.seesName()) return source
      source = { kind: 'subquery', query: { at, body: selectAll(source, at), orderBy: [] }, at }
    }
    if (this.sees('WITH', 'ORDINALITY')) throw unsupported('WITH ORDINALITY', this.peek())
    if (this.accept('AS') || this.seesName()) {
      source.alias = this.label()
      source.columnAliases = this.columnNames()
    }
    this.refuse('PIVOT', 'UNPIVOT', 'AT')
    if (this.accept('TABLESAMPLE')) source.sample = this.#sample()
    return source
  }

  #source(): Source & { alias?: string } {
    const at = this.peek()
    if (this.sees('VALUES', '(')) return { kind: 'subquery', query: this.#simple(), at }
    const isText = at.kind === 'string'
    const parts = isText ? [this.next().text] : this.dottedName()
    const name = parts.join('.').toLowerCase()
    const cte = isText ? undefined : this.#ctes.findLast((cte) => cte.name === name)
    let source: Statement['tables'][number] = { kind: 'table', parts, isText, at }
    if (!isText && this.sees('(')) {
      const call = this.call(name, at)
      if (call.kind !== 'call') throw mistake('Expected a table.', at)
      source = { kind: 'function', call, at }
    } else if (cte) {
      if (!cte.source?.cte) throw unsupported('A recursive CTE', at)
      cte.source.cte.uses++
      return { ...cte.source, alias: parts[0] }
    }
    this.tables.push(source)
    return source
  }
}

export function selectAll(from: From | undefined, at: Position): Select {
  const term: Term = { kind: 'star', exclude: [], replace: [], rename: [], at }
  return { kind: 'select', items: [{ term }], from, windows: new Map() }
}
