import type { ParquetFetchError } from '../../base/errors.ts'
import { nearestName } from '../../base/nearest.ts'
import { mistake, sqlError, unsupported } from '../errors.ts'
import { MAX_SQL_DEPTH } from '../limits.ts'
import { type Token, tokenize } from './lexer.ts'

/** Words that are names only in double quotes, after a dot or after AS. */
export const RESERVED = new Set(
  `ALL AND ANTI ANY ARRAY AS ASC ASOF AT BOTH BY CASE CAST COLLATE CREATE CROSS DESC DESCRIBE DISTINCT ELSE END EXCEPT
  FALSE FETCH FOR FROM FULL GLOB GROUP HAVING ILIKE IN INNER INTERSECT INTO IS ISNULL JOIN LATERAL LEADING LEFT LIKE LIMIT
  NATURAL NOT NOTNULL NULL OFFSET ON OR ORDER OUTER PIVOT POSITIONAL QUALIFY RIGHT SELECT SEMI SIMILAR SOME TABLE
  TABLESAMPLE THEN TO TRAILING TRUE UNION UNPIVOT USING WHEN WHERE WINDOW WITH`.split(/\s+/),
)

/** The parser's place among the tokens. */
export class Tokens {
  readonly #tokens: Token[]
  /** Where each opening parenthesis is closed. */
  readonly #closes = new Map<Token, number>()
  #index = 0
  #depth = 0

  constructor(sql: string) {
    this.#tokens = tokenize(sql)
    const open: Token[] = []
    for (const [index, token] of this.#tokens.entries()) {
      if (token.key === '(') open.push(token)
      else if (token.key === ')') this.#closes.set(open.pop() as Token, index)
    }
  }

  peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#index + ahead, this.#tokens.length - 1)]
  }

  /** The token after the parentheses that open there. */
  peekPastGroup(ahead: number): Token {
    return this.peek((this.#closes.get(this.peek(ahead)) ?? Infinity) + 1 - this.#index)
  }

  next(): Token {
    const token = this.peek()
    this.#index++
    return token
  }

  /** Whether these keywords or symbols come next, in this order. */
  sees(...keys: string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead).key === key)
  }

  accept(...keys: string[]): boolean {
    const found = this.sees(...keys)
    if (found) this.#index += keys.length
    return found
  }

  /** Takes whichever of the keywords comes next, and gives it in lower case. */
  acceptOne<Key extends string>(...keys: Key[]): Lowercase<Key> | undefined {
    return keys.find((key) => this.accept(key))?.toLowerCase() as Lowercase<Key> | undefined
  }

  expect(...keys: string[]): void {
    for (const key of keys) if (!this.accept(key)) throw this.unexpected(key)
  }

  /** Names the SQL that we lack, if one of these keywords comes next. */
  refuse(...keys: string[]): void {
    if (keys.includes(this.peek().key)) throw unsupported(this.peek().key, this.peek())
  }

  seesName(ahead = 0): boolean {
    const { kind, key } = this.peek(ahead)
    return kind === 'quoted' || (kind === 'word' && !RESERVED.has(key))
  }

  name(): string {
    if (!this.seesName()) throw this.unexpected('a name')
    return this.next().text
  }

  /** A name in a place where even a reserved word or a string can be nothing else. */
  label(): string {
    if (!['word', 'quoted', 'string'].includes(this.peek().kind)) throw this.unexpected('a name')
    return this.next().text
  }

  /** The first part may be a string too. */
  dottedName(): string[] {
    const parts = [this.peek().kind === 'string' ? this.label() : this.name()]
    while (this.accept('.')) parts.push(this.label())
    return parts
  }

  number(): number {
    if (this.peek().kind !== 'number') throw this.unexpected('a number')
    return Number(this.next().text.replaceAll('_', ''))
  }

  /** One item or more, with commas between them and perhaps one after the last. */
  list<T>(parseItem: () => T): T[] {
    const items = [parseItem()]
    while (this.accept(',') && !this.#seesListEnd()) items.push(parseItem())
    return items
  }

  /** A list that may be empty, and the symbol that closes it. */
  listUntil<T>(close: string, parseItem: () => T): T[] {
    const items = this.sees(close) ? [] : this.list(parseItem)
    this.expect(close)
    return items
  }

  parenthesized<T>(parse: () => T): T {
    this.expect('(')
    const result = this.nested(parse)
    this.expect(')')
    return result
  }

  /** Parses one level deeper. The levels that `deepen` adds meanwhile end with it. */
  nested<T>(parse: () => T): T {
    const depth = this.#depth
    this.deepen()
    const result = parse()
    this.#depth = depth
    return result
  }

  deepen(): void {
    if (++this.#depth <= MAX_SQL_DEPTH) return
    throw sqlError('LIMIT_EXCEEDED', `The SQL nests more than ${MAX_SQL_DEPTH} levels deep. Simplify it.`, this.peek())
  }

  unexpected(wanted: string): ParquetFetchError {
    const token = this.peek()
    const found = { end: 'the end', string: 'a string' }[token.kind as string] ?? `"${token.text.slice(0, 60)}"`
    // A misspelt keyword is often taken for an alias, so that the word after it is the first to be refused.
    const suspects = [token, this.#tokens[this.#index - 1] ?? token].filter(({ kind, key }) => {
      return kind === 'word' && key.length > 3 && !RESERVED.has(key)
    })
    const meant = suspects.map(({ key }) => nearestName(key, ['FROM', ...RESERVED])).find(Boolean)
    const hint =
      wanted === 'a name' && RESERVED.has(token.key)
        ? ' Put a name that is a keyword in double quotes.'
        : meant && ` Did you mean ${meant}?`
    return mistake(`Expected ${wanted}, but found ${found}.${hint ?? ''}`, token)
  }

  #seesListEnd(): boolean {
    const { kind, key } = this.peek()
    return kind === 'end' || /^([)\]};]|FROM|WHERE|GROUP|HAVING|QUALIFY|ORDER|LIMIT|UNION)$/.test(key)
  }
}
