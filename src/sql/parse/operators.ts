// Expressions with operators, parsed by precedence climbing.

import { mistake, type Position, unsupported } from '../errors.ts'
import { MAX_SQL_DEPTH } from '../limits.ts'
import type { Call, Query, Term } from './syntax.ts'
import { Tokens } from './tokens.ts'
import { parseType } from './type.ts'

/** How tightly operators bind, loosest first, as in PostgreSQL. */
const [OR, AND, NOT, IS, COMPARISON, PATTERN, OTHER, SUM, PRODUCT, POWER, ZONE, SIGN, SUFFIX] = Array(13).keys()
const LEVELS = new Map(
  Object.entries({
    OR,
    AND,
    'IS ISNULL NOTNULL': IS,
    '= == <> != < <= > >=': COMPARISON,
    'NOT BETWEEN IN LIKE ILIKE SIMILAR GLOB': PATTERN,
    '|| -> ->> & | << >> ~ !~ ~~ !~~ ~~* !~~* ^@ && @> <@ <-> <=>': OTHER,
    '+ -': SUM,
    '* / // %': PRODUCT,
    '^ **': POWER,
    'AT COLLATE': ZONE,
    ':: [ .': SUFFIX,
  }).flatMap(([keys, level]) => keys.split(' ').map((key) => [key, level])),
)
/** Operators that are other spellings of an operator or a function. */
const SPELLINGS: Record<string, string> = {
  '==': '=',
  '!=': '<>',
  '^': '**',
  '~': 'regexp_full_match',
  '~~': 'like',
  '~~*': 'ilike',
  '^@': 'starts_with',
  '&&': 'list_has_any',
  '@>': 'list_has_all',
  '<->': 'list_distance',
  '<=>': 'list_cosine_distance',
}

export function operator(name: string, args: Term[], at: Position): Call {
  return { kind: 'call', name, args, at, isOperator: true }
}

export function functionCall(name: string, args: Term[], at: Position): Call {
  return { kind: 'call', name, args, at }
}

export function textLiteral(text: string, at: Position): Term {
  return { kind: 'literal', type: 'string', text, at }
}

/** The grammar is recursive, so its layers are classes, each of which leaves the next one's methods abstract. */
export abstract class OperatorParser extends Tokens {
  abstract query(): Query
  abstract primary(): Term
  /** The rest of a call, after its name. */
  abstract call(name: string, at: Position, first?: Term): Term

  /** Whether a query starts there, perhaps as `(SELECT …) UNION …`, and not as `(SELECT …) + 1`. */
  seesQuery(ahead = 0): boolean {
    let first = ahead
    for (; this.peek(first).key === '(' && first < MAX_SQL_DEPTH; first++) {
      if (!/^(\)|UNION|EXCEPT|INTERSECT|ORDER|LIMIT|OFFSET|;)$/.test(this.peekPastGroup(first).key || ';')) return false
    }
    const { key } = this.peek(first)
    return (
      /^(SELECT|FROM|WITH|DESC|DESCRIBE|TABLE|PIVOT|UNPIVOT)$/.test(key) ||
      (key === 'VALUES' && this.peek(first + 1).key === '(')
    )
  }

  /** Takes operators that bind at least as tightly as `loosest`. */
  term(loosest = OR): Term {
    return this.nested(() => {
      let left = this.#prefixed()
      for (let previous = -1; ; ) {
        const level = LEVELS.get(this.peek().key)
        if (level === undefined || level < loosest) return left
        if (level === COMPARISON && previous === level) throw mistake('Join comparisons with AND.', this.peek())
        this.deepen()
        left = level === SUFFIX ? this.#suffixed(left) : this.#infixed(left, level)
        previous = level
      }
    })
  }

  /** A term that stops before IN, LIKE and the comparisons. */
  operand(): Term {
    return this.term(OTHER)
  }

  #prefixed(): Term {
    const at = this.peek()
    if (this.accept('NOT')) return operator('not', [this.term(NOT)], at)
    if (this.accept('~')) return operator('~', [this.term(SUM)], at)
    if (this.accept('@')) return functionCall('abs', [this.term(SUM)], at)
    if (this.accept('+')) return operator('+', [this.term(SIGN)], at)
    if (!this.accept('-')) return this.primary()
    const operand = this.term(SIGN)
    const isNumber = operand.kind === 'literal' && operand.type === 'number' && !operand.text.startsWith('-')
    return isNumber ? { ...operand, text: `-${operand.text}`, at } : operator('-', [operand], at)
  }

  #suffixed(left: Term): Term {
    const at = this.next()
    if (at.key === '::') return { kind: 'cast', operand: left, type: parseType(this), orNull: false, at }
    if (at.key === '.') {
      const name = this.label()
      if (this.sees('(')) return this.call(name.toLowerCase(), at, left)
      if (left.kind === 'name') return { ...left, parts: [...left.parts, name] }
      return operator('struct_extract', [left, textLiteral(name, at)], at)
    }
    const bound = (text: string): Term =>
      this.sees(':') || this.sees(']') ? { kind: 'literal', type: 'number', text, at } : this.term()
    if (this.sees(']')) throw this.unexpected('an index')
    const args = [left, bound('1')]
    if (this.accept(':')) args.push(bound('-1'))
    if (this.sees(':')) throw unsupported('A slice with a step', at)
    this.expect(']')
    return operator(args.length === 2 ? 'list_extract' : 'list_slice', args, at)
  }

  #infixed(left: Term, level: number): Term {
    const at = this.peek()
    if (level === OR || level === AND) {
      const args = [left]
      while (this.accept(at.key)) args.push(this.term(level + 1))
      return operator(at.key.toLowerCase(), args, at)
    }
    if (level === IS) return this.#is(left)
    if (level === PATTERN) return negatedIf(this.accept('NOT'), this.#pattern(left))
    if (level === ZONE) {
      this.refuse('COLLATE')
      this.expect('AT', 'TIME', 'ZONE')
      return functionCall('timezone', [this.term(SIGN), left], at)
    }
    this.next()
    const isNegated = at.key.startsWith('!~')
    const key = isNegated ? at.key.slice(1) : at.key
    const name = SPELLINGS[key] ?? key
    const quantifier = level === COMPARISON && this.acceptOne('ANY', 'SOME', 'ALL')
    if (quantifier) {
      if (name !== (quantifier === 'all' ? '<>' : '=')) {
        throw unsupported(`${key} ${quantifier.toUpperCase()}`, at, 'Compare with a min() or a max().')
      }
      if (this.seesQuery(1)) return negatedIf(quantifier === 'all', this.#in(left, at))
      const list = this.parenthesized(() => this.term())
      const isGiven = list.kind === 'parameter'
      return negatedIf(
        quantifier === 'all',
        isGiven ? operator('contains', [list, left], at) : operator('=any', [left, list], at),
      )
    }
    const right = this.term(level + 1)
    if (key === '<@') return functionCall('list_has_all', [right, left], at)
    return negatedIf(
      isNegated,
      level === COMPARISON ? compare(name, left, right, at) : operator(name, [left, right], at),
    )
  }

  #is(left: Term): Term {
    const at = this.next()
    if (at.key !== 'IS') return negatedIf(at.key === 'NOTNULL', operator('is_null', [left], at))
    const isNegated = this.accept('NOT')
    if (this.acceptOne('NULL', 'UNKNOWN')) return negatedIf(isNegated, operator('is_null', [left], at))
    if (this.accept('DISTINCT', 'FROM')) {
      return negatedIf(isNegated, operator('is_distinct_from', [left, this.term(COMPARISON)], at))
    }
    const text = this.acceptOne('TRUE', 'FALSE')
    if (!text) throw this.unexpected('NULL, TRUE, FALSE or DISTINCT FROM')
    const truth: Term = { kind: 'cast', operand: left, type: { kind: 'bool' }, orNull: false, at }
    return negatedIf(
      !isNegated,
      operator('is_distinct_from', [truth, { kind: 'literal', type: 'boolean', text, at }], at),
    )
  }

  #pattern(left: Term): Term {
    const at = this.peek()
    if (this.accept('NULL')) return operator('is_null', [left], at)
    if (this.accept('IN')) return this.#in(left, at)
    if (this.accept('SIMILAR', 'TO')) return functionCall('regexp_full_match', [left, this.operand()], at)
    if (this.accept('BETWEEN')) {
      this.refuse('SYMMETRIC')
      const low = this.operand()
      this.expect('AND')
      return operator('and', [operator('>=', [left, low], at), operator('<=', [left, this.operand()], at)], at)
    }
    this.refuse('GLOB')
    const name = this.acceptOne('LIKE', 'ILIKE')
    if (!name) throw this.unexpected('IN, BETWEEN or LIKE')
    const args = [left, this.operand()]
    if (this.accept('ESCAPE')) args.push(this.operand())
    return operator(name, args, at)
  }

  #in(left: Term, at: Position): Term {
    if (!this.sees('(')) return operator('contains', [this.operand(), left], at)
    if (this.seesQuery(1)) {
      return { kind: 'subquery', form: 'in', operand: left, query: this.parenthesized(() => this.query()), at }
    }
    const items = this.parenthesized(() => this.list(() => this.term()))
    if (!isRow(left)) return operator('in', [left, ...items], at)
    return operator(
      'or',
      items.map((item) => compare('=', left, item, at)),
      at,
    )
  }
}

export function isRow(term: Term): term is Call & { name: 'row' } {
  return term.kind === 'call' && term.name === 'row'
}

/** Two rows such as `(a, b)` are equal column by column, nulls too, so that each column can prune or be a join's key. */
function compare(name: string, left: Term, right: Term, at: Position): Term {
  if (!isRow(left) || !isRow(right)) return operator(name, [left, right], at)
  if (left.args.length !== right.args.length) throw mistake('These two rows differ in length.', at)
  if (name !== '=' && name !== '<>') return operator(name, [left, right], at)
  const isSame = (arg: Term, index: number): Term =>
    negatedIf(true, operator('is_distinct_from', [arg, right.args[index]], at))
  return negatedIf(name === '<>', operator('and', left.args.map(isSame), at))
}

function negatedIf(isNegated: boolean, term: Term): Term {
  return isNegated ? operator('not', [term], term.at) : term
}
