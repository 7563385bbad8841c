import { ParquetFetchError } from '../../base/errors.ts'
import { mistake, type Position, unsupported } from '../errors.ts'
import { MAX_SQL_LENGTH } from '../limits.ts'

export interface Token extends Position {
  kind: 'word' | 'quoted' | 'string' | 'number' | 'parameter' | 'symbol' | 'end'
  /** Without quotes and escapes. */
  text: string
  /** What the grammar compares: a word in upper case, or a symbol. Empty for other tokens. */
  key: string
}

const SPACE = /\s+|--[^\r\n]*/y
const DOLLAR_QUOTE = /\$(?:[a-z_]\w*)?\$/iy
const PATTERNS = [
  ['number', /(?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:e[+-]?\d+)?/iy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_$]*/uy],
  ['parameter', /\$[\p{L}\p{N}_]+|\?\d*/uy],
  [
    'symbol',
    /->>|<->|<=>|!?~~\*?|->|::|:=|=>|<=|>=|<>|!=|==|\|\||&&|@>|<@|\^@|\/\/|\*\*|<<|>>|!~|[-+*/%^=<>()[\]{},.;:&|~@]/y,
  ],
] as const
const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' }

/** The last token is of the kind `end`. */
export function tokenize(sql: string): Token[] {
  if (sql.length > MAX_SQL_LENGTH) {
    const message = `The SQL has ${sql.length} characters, and may have ${MAX_SQL_LENGTH}. Pass long lists as tables.`
    throw new ParquetFetchError('LIMIT_EXCEEDED', message)
  }
  const tokens: Token[] = []
  for (let offset = 0; offset < sql.length; ) {
    const space = matchAt(SPACE, sql, offset)
    if (space) offset += space.length
    else if (sql.startsWith('/*', offset)) offset = skipComment({ sql, offset })
    else {
      const [kind, text, end] = readToken({ sql, offset })
      tokens.push({ kind, text, key: kind === 'word' || kind === 'symbol' ? text.toUpperCase() : '', sql, offset })
      offset = end
    }
  }
  tokens.push({ kind: 'end', text: '', key: '', sql, offset: sql.length })
  return tokens
}

type Read = [kind: Token['kind'], text: string, end: number]

function readToken(at: Position): Read {
  const { sql, offset } = at
  if (sql[offset] === "'" || sql[offset] === '"') return readQuoted(at, offset, false)
  if (sql[offset + 1] === "'" && /e/i.test(sql[offset])) return readQuoted(at, offset + 1, true)
  if (sql[offset + 1] === "'" && /[bx]/i.test(sql[offset])) throw unsupported('A bit or hexadecimal string', at)
  const tag = matchAt(DOLLAR_QUOTE, sql, offset)
  if (tag) {
    const close = sql.indexOf(tag, offset + tag.length)
    if (close < 0) throw mistake(`This ${tag} is never closed.`, at)
    return ['string', sql.slice(offset + tag.length, close), close + tag.length]
  }
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, sql, offset)
    if (text) return [kind, text, offset + text.length]
  }
  const character = String.fromCodePoint(sql.codePointAt(offset) as number)
  const hint = /[`‘’“”]/.test(character) ? ` Put text in 'straight single quotes', and names in "double quotes".` : ''
  throw mistake(`The character ${character} has no meaning here.${hint}`, at)
}

function readQuoted(at: Position, start: number, hasEscapes: boolean): Read {
  const { sql } = at
  const quote = sql[start]
  let text = ''
  for (let next = start + 1; next < sql.length; next++) {
    if (hasEscapes && sql[next] === '\\') {
      const escaped = sql[++next] ?? ''
      if (/[0-7xu]/i.test(escaped)) throw unsupported('An escape by number', at, 'Use chr().')
      text += ESCAPES[escaped] ?? escaped
    } else if (sql[next] !== quote) text += sql[next]
    else if (sql[next + 1] === quote) text += sql[next++]
    else if (quote === '"' && text === '') throw mistake("A name cannot be empty. Empty text is ''.", at)
    else return [quote === '"' ? 'quoted' : 'string', text, next + 1]
  }
  throw mistake(`This ${quote} is never closed.`, at)
}

/** Comments nest. */
function skipComment(at: Position): number {
  const marks = /\/\*|\*\//g
  marks.lastIndex = at.offset
  for (let depth = 0, mark = marks.exec(at.sql); mark; mark = marks.exec(at.sql)) {
    depth += mark[0] === '/*' ? 1 : -1
    if (depth === 0) return marks.lastIndex
  }
  throw mistake('This comment is never closed.', at)
}

function matchAt(pattern: RegExp, sql: string, offset: number): string | undefined {
  pattern.lastIndex = offset
  return pattern.exec(sql)?.[0]
}
