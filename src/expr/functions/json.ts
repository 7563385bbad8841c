// Functions of JSON, which is text. A value is cut out of that text, so that it keeps its digits and its keys' order.

import { sameType } from '../../arrow/type-names.ts'
import type { DataType } from '../../arrow/types.ts'
import { invalidQuery } from '../../base/errors.ts'
import { INT64, STRING } from '../expr.ts'
import { constantText, type FunctionTable, type ScalarFunction } from '../function.ts'
import { isCall } from '../walk.ts'
import { coerceAll } from './coercion.ts'
import { misfit, type RowValue, rowKernel } from './kernels.ts'
import { perRow } from './signature.ts'
import { listType } from './types.ts'

/** A key, a place in an array (from its end if negative), either of them, or every member. */
type Step = { key?: string; index?: number; all?: boolean }

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"[\]{},:]+|\s+/g
const STEP = /\.(?:(\*)|"([^"]*)"|([^.[]+))|\[(?:(\*)|#?(-?\d+))\]/y

export const FUNCTIONS: FunctionTable = {
  json_extract: atPath('json_extract json_extract_path -> json', STRING, minify),
  json_extract_string: atPath('json_extract_string json_extract_path_text ->>', STRING, (value) =>
    value === 'null' ? null : value[0] === '"' ? unquote(value) : minify(value),
  ),
  json_value: atPath('json_value', STRING, (value) => (/^[[{n]/.test(value) ? null : minify(value))),
  json_type: atPath('json_type', STRING, (value) => {
    const kinds = { '"': 'VARCHAR', '{': 'OBJECT', '[': 'ARRAY', t: 'BOOLEAN', f: 'BOOLEAN', n: 'NULL' }
    return kinds[value[0] as '"'] ?? (/[.e]/i.test(value) ? 'DOUBLE' : value[0] === '-' ? 'BIGINT' : 'UBIGINT')
  }),
  json_array_length: atPath('json_array_length', INT64, (value) => (value[0] === '[' ? members(value).length : 0)),
  json_keys: atPath('json_keys', listType(STRING), (value) =>
    value[0] === '{' ? members(value).flatMap((member, at) => (at % 2 === 0 ? unquote(member) : [])) : [],
  ),
  json_exists: perRow('text text -> bool', (text: string, path: string) => follow(text, parsePath(path)).length > 0),
  json_valid: perRow('text -> bool', isJson),
}

/** A path with a wildcard gives a list, so it must be constant. */
function atPath(names: string, type: DataType, convert: (value: string) => RowValue): ScalarFunction {
  return {
    names,
    bind(given, call, name) {
      if (given.length === 2 && isCall(given[1], 'list_value')) {
        const values = call('list_value', ...given[1].args.map((path) => call(name, given[0], path)))
        return call('case', call('not', call('is_null', given[0])), values)
      }
      const pathType = given[1]?.type.kind === 'int' ? INT64 : STRING
      const args = coerceAll(given, given.length === 1 ? [STRING] : [STRING, pathType])
      const isMany = parsePath(constantText(given[1]) ?? '$').some((step) => step.all)
      return args && { args, type: isMany ? listType(type) : type }
    },
    kernel(call) {
      const isMany = !sameType(call.type, type)
      let last: { path: string | number; steps: Step[] } = { path: '$', steps: [] }
      return rowKernel(call, (text: string, path: string | number = '$') => {
        if (path !== last.path) last = { path, steps: typeof path === 'number' ? [{ index: path }] : parsePath(path) }
        const found = follow(text, last.steps).map(convert)
        return isMany ? (found as string[]) : (found[0] ?? null)
      })
    },
  }
}

/** Reads a JSONPath such as `$.a[0]`, a JSON Pointer such as `/a/0`, or else a key. */
function parsePath(path: string): Step[] {
  if (path[0] === '/') {
    const keys = path.split('/').slice(1)
    return keys.map((key) => ({
      key: key.replaceAll('~1', '/').replaceAll('~0', '~'),
      index: /^\d+$/.test(key) ? Number(key) : undefined,
    }))
  }
  if (path[0] !== '$') return [{ key: path }]
  const steps: Step[] = []
  for (STEP.lastIndex = 1; STEP.lastIndex < path.length; ) {
    const match = STEP.exec(path)
    if (!match) throw invalidQuery(`${JSON.stringify(path.slice(0, 80))} is not a JSON path. Write one like '$.a[0]'.`)
    const [, anyKey, quoted, key, anyIndex, index] = match
    steps.push(
      anyKey || key || quoted !== undefined
        ? { key: quoted ?? key ?? '', all: !!anyKey }
        : { index: Number(index), all: !!anyIndex },
    )
  }
  return steps
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text)
    return true
  } catch {
    return false
  }
}

/** The text of each value that the path leads to. */
function follow(text: string, steps: Step[]): string[] {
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
