import { DataType, type Field } from 'apache-arrow'
import { quoteName } from './sql-text.ts'

export interface Completion {
  /** Where the word being typed begins. */
  from: number
  options: string[]
}

const OPERATORS = ['IN', 'LIKE', 'ILIKE', 'IS NULL', 'IS NOT NULL', 'NOT IN', 'NOT LIKE']
const MAX_OPTIONS = 8

/** Every name that a filter can use, as it must be typed. */
export function filterNames(fields: Field[], prefix = ''): string[] {
  return fields.flatMap(({ name, type }) => {
    const inner = DataType.isStruct(type) ? filterNames(type.children, `${prefix}${quoteName(name)}.`) : []
    return [prefix + quoteName(name), ...inner]
  })
}

/** What could finish the last word of `text`. */
export function complete(text: string, names: string[]): Completion {
  const word = /[\p{L}\d_.]*$/u.exec(text)?.[0] ?? ''
  const from = text.length - word.length
  // Whole strings become a digit, which is a value too. What is left of a quote is still open.
  const before = text.slice(0, from).replace(/("[^"]*")|'[^']*'/g, (_, name) => name ?? '0')
  if (word === '' || /['"]/.test(before.replace(/"[^"]*"/g, ''))) return { from, options: [] }
  const typed = word.toLowerCase()
  const options = candidatesAfter(before.trimEnd(), names).filter(
    (option) => option !== word && option.replace(/^"/, '').toLowerCase().startsWith(typed),
  )
  return { from, options: options.slice(0, MAX_OPTIONS) }
}

function candidatesAfter(before: string, names: string[]): string[] {
  const endsInName = (text: string): boolean =>
    names.some((name) => text.endsWith(name) && !/[\w.]$/.test(text.slice(0, -name.length)))
  if (/\bis\s+not$/i.test(before)) return ['NULL']
  if (/\bis$/i.test(before)) return ['NULL', 'NOT NULL']
  // A value comes next, and only the user knows it.
  if (/(\bin\s*\([^)]*|\b(in|i?like|between)|\bbetween\s+(\w+\s+)?\S+\s+and|[=<>])$/i.test(before)) return []
  if (/\snot$/i.test(before) && endsInName(before.slice(0, -3).trimEnd())) return ['IN', 'LIKE', 'ILIKE']
  if (/\bnot$/i.test(before)) return names
  if (/(^|\(|\b(and|or))$/i.test(before)) return [...names, 'NOT']
  return endsInName(before) ? OPERATORS : ['AND', 'OR']
}
