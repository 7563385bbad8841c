import { DataType, type Field } from 'apache-arrow'

export interface Completion {
  /** Where the word being typed begins. */
  from: number
  options: string[]
}

const OPERATORS = ['IN', 'LIKE', 'ILIKE', 'IS NULL', 'IS NOT NULL', 'NOT IN', 'NOT LIKE']
const RESERVED = /^(and|or|not|in|is|null|like|ilike|between|true|false)$/i
const MAX_OPTIONS = 8

/** Every name that a filter can use, as it must be typed. */
export function filterNames(fields: Field[], prefix = ''): string[] {
  return fields.flatMap(({ name, type }) => {
    const path = prefix + name
    const text = /^[a-z_][\w.]*$/i.test(path) && !RESERVED.test(path) ? path : `"${path.replaceAll('"', '""')}"`
    return DataType.isStruct(type) ? [text, ...filterNames(type.children, `${path}.`)] : [text]
  })
}

/** What could finish the last word of `text`: a column where a condition begins, an operator after one, else a joiner. */
export function complete(text: string, names: string[]): Completion {
  const word = /[\p{L}\d_.]*$/u.exec(text)?.[0] ?? ''
  const from = text.length - word.length
  const inString = text.split("'").length % 2 === 0
  if (word === '' || inString) return { from, options: [] }

  const before = text.slice(0, from).trimEnd()
  let candidates = ['AND', 'OR']
  if (/(^|\(|\b(and|or|not))$/i.test(before)) candidates = [...names, 'NOT']
  else if (names.some((name) => before.endsWith(name))) candidates = OPERATORS
  const typed = word.toLowerCase()
  const options = candidates.filter(
    (option) => option !== word && option.replace(/^"/, '').toLowerCase().startsWith(typed),
  )
  return { from, options: options.slice(0, MAX_OPTIONS) }
}
