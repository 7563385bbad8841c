// The expressions that operators join: literals, names, calls and the forms that have keywords of their own.

import { FLOAT64, STRING } from '../../expr/expr.ts'
import { INTERVAL } from '../../expr/functions/types.ts'
import { mistake, type Position, unsupported } from '../errors.ts'
import { TYPES_BY_NAME } from '../types.ts'
import { functionCall, OperatorParser, operator, textLiteral } from './operators.ts'
import type { Call, FrameEdge, Item, Ordering, Star, Term, Window } from './syntax.ts'
import { parseType } from './type.ts'

const INTERVAL_UNIT = /^(YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND|MILLISECOND|MICROSECOND|DECADE)S?$/
/** In their second argument, `x -> …` is a lambda and not JSON's operator. */
const TAKES_LAMBDA = /^((list|array)_(transform|apply|filter|reduce)|apply|filter|reduce)$/

export abstract class TermParser extends OperatorParser {
  /** The highest number of a parameter so far, which a `?` counts on from. */
  #parameters = 0

  primary(): Term {
    const at = this.peek()
    if (at.kind === 'number') return { kind: 'literal', type: 'number', text: this.next().text.replaceAll('_', ''), at }
    if (at.kind === 'string') return textLiteral(this.next().text, at)
    if (at.kind === 'parameter') {
      const name = this.next().text.slice(1) || String(this.#parameters + 1)
      this.#parameters = Math.max(this.#parameters, Number(name) || 0)
      return { kind: 'parameter', name, at }
    }
    if (this.accept('NULL')) return { kind: 'literal', type: 'null', text: 'NULL', at }
    if (this.acceptOne('TRUE', 'FALSE')) return { kind: 'literal', type: 'boolean', text: at.key.toLowerCase(), at }
    if (this.accept('*')) return this.#star(at)
    if (this.sees('(')) return this.parenthesized(() => this.#group(at))
    if (this.accept('[') || this.accept('ARRAY', '[')) return this.#list(at)
    if (this.accept('{')) {
      const entries = this.listUntil('}', () => {
        const name = this.label()
        this.expect(':')
        return { name, value: this.term() }
      })
      const values = entries.map(({ value }) => value)
      return { ...functionCall('struct_pack', values, at), argNames: entries.map(({ name }) => name) }
    }
    if (this.accept('CASE')) return this.#case(at)
    if (this.sees('MAP', '{') || this.sees('ARRAY', '(')) throw unsupported(`The constructor ${at.key}`, at)
    if (at.key === 'INTERVAL' && (this.peek(1).key === '(' || /string|number|parameter/.test(this.peek(1).kind))) {
      return this.#interval()
    }
    const isTyped = this.peek(1).kind === 'string' || (this.peek(2).key === 'TIME' && /^WITH/.test(this.peek(1).key))
    if (isTyped && (TYPES_BY_NAME.has(at.key) || /^(DECIMAL|NUMERIC|UUID)$/.test(at.key))) {
      return { kind: 'cast', type: parseType(this), operand: this.primary(), orNull: false, at }
    }
    if (this.peek(1).key === '(' && (this.seesName() || /^(LEFT|RIGHT|CAST)$/.test(at.key))) {
      return this.call(this.next().text.toLowerCase(), at)
    }
    if (!this.seesName()) throw this.unexpected('an expression')
    const name = this.name()
    return this.accept('.', '*') ? { ...this.#star(at), table: name } : { kind: 'name', parts: [name], at }
  }

  /** `first` is the `x` of `x.f(y)`. */
  call(name: string, at: Position, first?: Term): Term {
    const term = this.parenthesized(
      () => (first ? undefined : this.#keywordCall(name, at)) ?? this.#arguments(name, at, first),
    )
    if (term.kind !== 'call') return term
    if (this.accept('WITHIN', 'GROUP')) {
      const [order, ...more] = this.parenthesized(() => this.orderBy())
      const ordered = { percentile_cont: 'quantile_cont', percentile_disc: 'quantile_disc', mode: 'mode' }[name]
      if (typeof ordered !== 'string' || !order?.term || more.length > 0 || order.descending) {
        throw unsupported('This use of WITHIN GROUP', at, 'Use quantile_cont, quantile_disc or mode.')
      }
      term.name = ordered
      term.args.unshift(order.term)
    }
    if (this.accept('FILTER', '(')) {
      this.accept('WHERE')
      term.filter = this.term()
      this.expect(')')
    }
    if (this.accept('OVER')) {
      term.over = this.sees('(') ? this.window() : { base: this.name(), partitionBy: [], orderBy: [] }
    }
    return term
  }

  item(): Item {
    if (this.seesName() && this.peek(1).key === ':') {
      const alias = this.name()
      this.next()
      return { alias, term: this.term() }
    }
    const term = this.term()
    return { term, alias: this.accept('AS') ? this.label() : this.seesName() ? this.name() : undefined }
  }

  orderBy(): Ordering[] {
    if (!this.accept('ORDER')) return []
    this.expect('BY')
    return this.list(() => {
      const term = this.accept('ALL') ? undefined : this.term()
      const descending = this.acceptOne('ASC', 'DESC') === 'desc'
      return { term, descending, nullsFirst: !this.accept('NULLS', 'LAST') && this.accept('NULLS', 'FIRST') }
    })
  }

  window(): Window {
    return this.parenthesized(() => {
      const base = this.seesName() && !/^(PARTITION|ROWS|RANGE|GROUPS)$/.test(this.peek().key) ? this.name() : undefined
      const partitionBy = this.accept('PARTITION', 'BY') ? this.list(() => this.term()) : []
      const orderBy = this.orderBy()
      const at = this.peek()
      const unit = this.acceptOne('ROWS', 'RANGE', 'GROUPS')
      if (!unit) return { base, partitionBy, orderBy }
      const isPair = this.accept('BETWEEN')
      const start = this.#frameEdge('following')
      if (isPair) this.expect('AND')
      const end: FrameEdge = isPair ? this.#frameEdge('preceding') : { side: 'current' }
      const sides = ['preceding', 'current', 'following']
      if (sides.indexOf(start.side) > sides.indexOf(end.side)) throw mistake('This frame ends before it starts.', at)
      let exclude: 'row' | 'group' | 'ties' | undefined
      if (this.accept('EXCLUDE') && !this.accept('NO', 'OTHERS')) {
        exclude = this.accept('CURRENT', 'ROW') ? 'row' : this.acceptOne('GROUP', 'TIES')
        if (!exclude) throw this.unexpected('CURRENT ROW, GROUP, TIES or NO OTHERS')
      }
      return { base, partitionBy, orderBy, frame: { unit, start, end, exclude } }
    })
  }

  /** `bounded` is the side on which this edge cannot be UNBOUNDED. */
  #frameEdge(bounded: FrameEdge['side']): FrameEdge {
    const at = this.peek()
    if (this.accept('CURRENT', 'ROW')) return { side: 'current' }
    const distance = this.accept('UNBOUNDED') ? undefined : this.operand()
    const side = this.acceptOne('PRECEDING', 'FOLLOWING')
    if (!side) throw this.unexpected('PRECEDING or FOLLOWING')
    if (!distance && side === bounded) throw mistake('This frame ends before it starts.', at)
    return { side, distance }
  }

  #group(at: Position): Term {
    if (this.seesQuery()) return { kind: 'subquery', form: 'value', query: this.query(), at }
    const terms = this.list(() => this.term())
    return terms.length === 1 ? terms[0] : functionCall('row', terms, at)
  }

  /** A list, or a comprehension such as `[x + 1 FOR x IN xs IF x > 0]`. */
  #list(at: Position): Term {
    const items = this.sees(']') ? [] : this.list(() => this.term())
    let list = functionCall('list_value', items, at)
    if (items.length === 1 && this.accept('FOR')) {
      const parameters = this.list(() => this.name())
      const apply = (name: string, input: Term, body: Term): Call =>
        functionCall(name, [input, { kind: 'lambda', parameters, body, at }], at)
      this.expect('IN')
      const input = this.term()
      list = apply('list_transform', this.accept('IF') ? apply('list_filter', input, this.term()) : input, items[0])
    }
    this.expect(']')
    return list
  }

  #case(at: Position): Term {
    const subject = this.sees('WHEN') ? undefined : this.term()
    const args: Term[] = []
    do {
      this.expect('WHEN')
      const when = this.term()
      this.expect('THEN')
      args.push(subject ? operator('=', [subject, when], when.at) : when, this.term())
    } while (this.sees('WHEN'))
    args.push(this.accept('ELSE') ? this.term() : { kind: 'literal', type: 'null', text: 'NULL', at })
    this.expect('END')
    return operator('case', args, at)
  }

  #interval(): Term {
    const at = this.next()
    const amount = this.primary()
    const unit = INTERVAL_UNIT.exec(this.peek().key)?.[1].toLowerCase()
    const cast = (operand: Term, type = INTERVAL): Term => ({ kind: 'cast', operand, type, orNull: false, at })
    if (!unit) return cast(amount.kind === 'literal' ? cast(amount, STRING) : amount)
    this.next()
    const count = cast(amount, FLOAT64)
    if (unit === 'second' || unit === 'millisecond') return functionCall(`to_${unit}s`, [count], at)
    const bits = /hour|minute|micro/.test(unit) ? 64 : 32
    return functionCall(
      `to_${unit}s`,
      [cast(functionCall('trunc', [count], at), { kind: 'int', bits, signed: true })],
      at,
    )
  }

  #star(at: Position): Star {
    const some = <T>(parse: () => T): T[] => (this.sees('(') ? this.parenthesized(() => this.list(parse)) : [parse()])
    const parseRename = (): Star['rename'][number] => {
      const from = this.dottedName()
      this.expect('AS')
      return { from, to: this.label() }
    }
    const exclude = this.accept('EXCLUDE') ? some(() => this.dottedName()) : []
    const replace = this.accept('REPLACE') ? some(() => this.item()) : []
    const rename = this.accept('RENAME') ? some(parseRename) : []
    return { kind: 'star', exclude, replace, rename, at }
  }

  /** The insides of the calls that have keywords among their arguments. */
  #keywordCall(name: string, at: Position): Term | undefined {
    if (name === 'cast' || name === 'try_cast') {
      const operand = this.term()
      this.expect('AS')
      return { kind: 'cast', operand, type: parseType(this), orNull: name === 'try_cast', at }
    }
    if (name === 'exists') return { kind: 'subquery', form: 'exists', query: this.query(), at }
    if (name === 'columns') {
      const inner = this.term()
      if (inner.kind === 'star') return { ...inner, repeats: true }
      if (inner.kind !== 'literal') throw unsupported('This form of COLUMNS', at, 'Give it * or a regular expression.')
      return { kind: 'star', repeats: true, pattern: inner.text, exclude: [], replace: [], rename: [], at }
    }
    if (name === 'extract') {
      const part = textLiteral(this.label(), at)
      this.expect('FROM')
      return functionCall('date_part', [part, this.term()], at)
    }
    if (name === 'position') {
      const part = this.operand()
      this.expect('IN')
      return functionCall('strpos', [this.term(), part], at)
    }
    if (name === 'trim') {
      const side = this.acceptOne('LEADING', 'TRAILING', 'BOTH') ?? 'both'
      const args = this.sees('FROM') ? [] : this.list(() => this.term())
      if (this.accept('FROM')) args.unshift(this.term())
      return functionCall({ leading: 'ltrim', trailing: 'rtrim', both: 'trim' }[side], args, at)
    }
    if (name !== 'substring') return undefined
    const args = this.list(() => this.term())
    if (this.accept('FROM')) args.push(this.term())
    else if (this.sees('FOR')) args.push({ kind: 'literal', type: 'number', text: '1', at })
    if (this.accept('FOR')) args.push(this.term())
    return functionCall(name, args, at)
  }

  #arguments(name: string, at: Position, first: Term | undefined): Call {
    const distinct = this.acceptOne('DISTINCT', 'ALL') === 'distinct'
    const args = first ? [first] : []
    const argNames: (string | undefined)[] = args.map(() => undefined)
    const parseArgument = (): void => {
      const isNamed = this.peek(1).key === ':=' || this.peek(1).key === '=>'
      argNames.push(isNamed ? this.label() : undefined)
      if (isNamed) this.next()
      args.push((args.length === 1 && TAKES_LAMBDA.test(name) && this.#lambda()) || this.term())
    }
    if (!this.sees(')') && !this.sees('ORDER')) this.list(parseArgument)
    const orderBy = this.orderBy()
    const ignoreNulls = !this.accept('RESPECT', 'NULLS') && this.accept('IGNORE', 'NULLS')
    return { kind: 'call', name, args, argNames, distinct, orderBy, ignoreNulls, at }
  }

  #lambda(): Term {
    const at = this.peek()
    const hasKeyword = this.seesName(1) && this.accept('LAMBDA')
    const parameters = this.accept('(') ? this.listUntil(')', () => this.name()) : this.list(() => this.name())
    this.expect(hasKeyword ? ':' : '->')
    return { kind: 'lambda', parameters, body: this.term(), at }
  }
}
