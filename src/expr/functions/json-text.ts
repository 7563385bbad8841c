// A value is cut out of JSON text, so that it keeps its digits and its keys' order. This loads with the first JSON function.

import { isJson } from '../../arrow/cast.ts'
import { misfit, type RowValue } from './kernels.ts'

/** A key, a place in an array (from its end if negative), either of them, or every member. */
export type Step = { key?: string; index?: number; all?: boolean }

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"[\]{},:]+|\s+/g

/** What each function makes of the text of a value that its path leads to. */
export const CONVERTERS: Record<string, (value: string) => RowValue> = {
  json_extract: minify,
  json_extract_string: (value) => (value === 'null' ? null : value[0] === '"' ? unquote(value) : minify(value)),
  json_value: (value) => (/^[[{n]/.test(value) ? null : minify(value)),
  json_type(value) {
    const kinds = { '"': 'VARCHAR', '{': 'OBJECT', '[': 'ARRAY', t: 'BOOLEAN', f: 'BOOLEAN', n: 'NULL' }
    return kinds[value[0] as '"'] ?? (/[.e]/i.test(value) ? 'DOUBLE' : value[0] === '-' ? 'BIGINT' : 'UBIGINT')
  },
  json_array_length: (value) => (value[0] === '[' ? members(value).length : 0),
  json_keys: (value) =>
    value[0] === '{' ? members(value).flatMap((member, at) => (at % 2 === 0 ? unquote(member) : [])) : [],
}

/** The text of each value that the path leads to. */
export function follow(text: string, steps: Step[]): string[] {
  if (!isJson(text)) misfit(text, 'JSON', 'Leave such rows out with json_valid.')
  let found = [text.trim()]
  for (const { key, index, all } of steps) {
    found = found.flatMap((value) => {
      if (value[0] === '[' && index !== undefined) return all ? members(value) : (members(value).at(index) ?? [])
      if (value[0] !== '{' || key === undefined) return []
      const values = members(value).filter((_, at, parts) => at % 2 === 1 && (all || unquote(parts[at - 1]) === key))
      return all ? values : values.slice(0, 1)
    })
  }
  return found
}

/** The items of a valid array, or the keys and values of an object in turn. */
function members(text: string): string[] {
  const parts: string[] = []
  let depth = 0
  let start = 1
  for (let at = 1; at < text.length; at++) {
    const sign = text[at]
    if (sign === '"') for (at++; text[at] !== '"'; at++) at += Number(text[at] === '\\')
    else if (sign === '[' || sign === '{') depth++
    else if (depth > 0) depth -= Number(sign === ']' || sign === '}')
    else if (sign === ',' || sign === ':' || at === text.length - 1) {
      parts.push(text.slice(start, at).trim())
      start = at + 1
    }
  }
  return parts[0] === '' ? [] : parts
}

function unquote(text: string): string {
  return text.includes('\\') ? JSON.parse(text) : text.slice(1, -1)
}

/** Takes out the spaces, and spells strings and fractions in one way. */
function minify(value: string): string {
  return value.replace(TOKEN, (token) => {
    if (token[0] === '"') return token.includes('\\') ? JSON.stringify(JSON.parse(token)) : token
    if (!/^-?\d+[.e]/i.test(token)) return token.trim()
    return `${Number(token)}`.replace('e+', 'e').replace(/^-?\d+$/, '$&.0')
  })
}
