// Which column a name means, and which name an expression gets.

import { call } from '../../expr/call.ts'
import { type Expr, textConstant } from '../../expr/expr.ts'
import { locate, mistake, type Position, unknownName } from '../errors.ts'
import type { Call, Star, Term } from '../parse/syntax.ts'
import { formatType, quoteName } from '../types.ts'
import { type Context, type Output, sameName } from './context.ts'

/** The column that a dotted name starts with, and the struct fields that follow it. */
export function findColumn(
  columns: readonly Output[],
  parts: readonly string[],
  at: Position,
): { column: Output; rest: string[] } | undefined {
  // `schema.table.column` is tried first, then `table.column`, then `column`.
  for (let index = Math.min(2, parts.length - 1); index >= 0; index--) {
    const named = columns.filter(({ name, table, isHidden }) => {
      return sameName(name, parts[index]) && (index === 0 ? !isHidden : sameName(table, parts[index - 1]))
    })
    // A file may have columns that differ only in case.
    const isOneTable = named.every(({ table }) => table === named[0].table)
    const exact = isOneTable ? named.filter(({ name }) => name === parts[index]) : []
    const [column, other] = exact.length > 0 ? exact : named
    if (other) {
      const choices = [column, other].map(({ table, name }) => (table ? `${table}.${name}` : name))
      const remedy = choices[0] === choices[1] ? 'Give each table an alias.' : `Write ${choices.join(' or ')}.`
      throw mistake(`The column "${parts[index]}" is ambiguous. ${remedy}`, at)
    }
    if (column) return { column, rest: parts.slice(index + 1) }
  }
  return undefined
}

export function extractFields(expr: Expr, path: readonly string[]): Expr {
  return path.reduce((struct, name) => call('struct_extract', [struct, textConstant(name)]), expr)
}

export function unknownColumn(columns: readonly Output[], aliases: string[], parts: string[], at: Position): Error {
  const [first, second] = parts
  const names = columns.map(({ name }) => name)
  if (second === undefined) return unknownName('column', first, [...names, ...aliases], at)
  const own = columns.filter(({ table }) => sameName(table, first)).map(({ name }) => name)
  if (own.length > 0) return unknownName(`column in "${first}" named`, second, own, at)
  return unknownName('table or column', first, [...columns.flatMap(({ table }) => table ?? []), ...names], at)
}

/** The columns that a star stands for, before REPLACE. */
export function expandStar(
  star: Star,
  { columns, context }: { columns: readonly Output[]; context: Context },
): (Omit<Output, 'expr'> & { expr: Expr })[] {
  const { table, pattern, at } = star
  let chosen: ReturnType<typeof expandStar> = columns.filter((column) => {
    return table === undefined ? !column.isHidden : sameName(column.table, table)
  })
  if (table !== undefined && chosen.length === 0) {
    const struct = findColumn(columns, [table], at)?.column.expr
    if (struct?.type.kind !== 'struct') throw unknownColumn(columns, [], [table, '*'], at)
    chosen = struct.type.fields.map(({ name }) => ({ name, expr: extractFields(struct, [name]) }))
  }
  const matches = (column: Pick<Output, 'name' | 'table'>, parts: string[]): boolean =>
    sameName(column.name, parts[parts.length - 1]) &&
    (parts.length === 1 || sameName(column.table, parts[parts.length - 2]))
  const mentioned = [
    ...star.exclude,
    ...star.rename.map(({ from }) => from),
    ...star.replace.map(({ alias }) => [alias ?? '']),
  ]
  const missing = mentioned.find((parts) => !chosen.some((column) => matches(column, parts)))
  if (missing) throw unknownColumn(columns, [], missing, at)
  chosen = chosen.filter((column) => !star.exclude.some((parts) => matches(column, parts)))
  if (pattern !== undefined) {
    const regex = locate(at, () => context.compileRegex?.({ pattern, options: '', whole: false }))
    chosen = chosen.filter(({ name }) => regex?.test(name))
  }
  if (chosen.length === 0) throw mistake('This stands for no column.', at)
  return chosen.map((column) => {
    return { ...column, name: star.rename.find(({ from }) => matches(column, from))?.to ?? column.name }
  })
}

/** The COLUMNS(…) within an expression. */
export function findRepeatingStar(term: Term, seen = new Set<Term>()): Star | undefined {
  // BETWEEN and CASE share their operand among their parts.
  if (seen.has(term)) return undefined
  seen.add(term)
  if (term.kind === 'star') return term.repeats ? term : undefined
  for (const part of term.kind === 'call' ? term.args : term.kind === 'cast' ? [term.operand] : []) {
    const star = findRepeatingStar(part, seen)
    if (star) return star
  }
  return undefined
}

/** The name of a result column without an alias. For the common forms it is DuckDB's. */
export function nameTerm(term: Term): string {
  return term.kind === 'name' ? term.parts[term.parts.length - 1] : formatTerm(term)
}

function formatTerm(term: Term): string {
  switch (term.kind) {
    case 'name':
      return term.parts.map(quoteName).join('.')
    case 'literal':
      return term.type === 'string' ? `'${term.text.replaceAll("'", "''")}'` : term.text
    case 'parameter':
      return `$${term.name}`
    case 'cast':
      return `${term.orNull ? 'TRY_' : ''}CAST(${formatTerm(term.operand)} AS ${formatType(term.type)})`
    case 'lambda':
      return `(lambda ${term.parameters.join(', ')}: ${formatTerm(term.body)})`
    case 'subquery':
      return '(SELECT …)'
    case 'star':
      return '*'
    default:
      return formatCall(term)
  }
}

function formatCall({ name, args, isOperator, distinct, filter, over }: Call): string {
  const parts = args.map(formatTerm)
  const [first, ...rest] = parts
  if (isOperator) {
    if (name === 'list_extract') return `${first}[${rest[0]}]`
    if (name === 'struct_extract') return `(${first}).${rest[0].slice(1, -1)}`
    if (name === 'is_null') return `(${first} IS NULL)`
    if (name === 'not') return `(NOT ${first})`
    if (name === 'in') return `(${first} IN (${rest.join(', ')}))`
    const symbol = { '<>': '!=', and: 'AND', or: 'OR', like: '~~', ilike: '~~*' }[name] ?? name
    if (rest.length > 0 && !/[a-z]/.test(symbol)) return `(${parts.join(` ${symbol} `)})`
  }
  const isCountStar = name === 'count' && (first ?? '*') === '*'
  const text = isCountStar ? 'count_star()' : `${name}(${distinct ? 'DISTINCT ' : ''}${parts.join(', ')})`
  return `${text}${filter ? ` FILTER (WHERE ${formatTerm(filter)})` : ''}${over ? ' OVER (…)' : ''}`
}
