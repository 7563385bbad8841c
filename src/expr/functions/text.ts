// Functions of text. Positions and lengths count code points, from 1.

import { fromDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { offsetsOf, viewOf } from '../../arrow/storage.ts'
import { type Expr, STRING, textConstant } from '../expr.ts'
import type { FunctionTable, MakeCall, ScalarFunction } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { castTo } from './cast.ts'
import { checkGrowth, MAX_GROWTH, mapRows, misfit, rowReader } from './kernels.ts'
import { perRow, signature } from './signature.ts'

/** Unicode's space separators, which is what `trim` takes away by default. */
const SPACES = ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000'
const rareKernel = loadKernels(() => import('./rare-text.ts'))

export const FUNCTIONS: FunctionTable = {
  length: measure('length len char_length character_length', true),
  strlen: measure('strlen octet_length', false),
  lower: perRow('text -> text', (text: string) => changeCase(text, false), 'lower lcase'),
  upper: perRow('text -> text', (text: string) => changeCase(text, true), 'upper ucase'),
  trim: perRow('text text? -> text', (text: string, set = SPACES) => trim(text, set, true, true)),
  ltrim: perRow('text text? -> text', (text: string, set = SPACES) => trim(text, set, true, false)),
  rtrim: perRow('text text? -> text', (text: string, set = SPACES) => trim(text, set, false, true)),
  substring: perRow('text int int? -> text', substring, 'substring substr'),
  left: perRow('text int -> text', (text: string, count: number) => slice(text, 0, count)),
  right: perRow('text int -> text', (text: string, count: number) => (count === 0 ? '' : slice(text, -count))),
  text_extract: perRow(
    'text int -> text',
    (text: string, at: number) => substring(text, at, 1),
    'list_extract list_element array_extract',
  ),
  text_slice: perRow(
    'text int int -> text',
    (text: string, first: number, last: number) =>
      slice(text, first > 0 ? first - 1 : first, last === -1 ? undefined : last < 0 ? last + 1 : last),
    'list_slice array_slice',
  ),
  strpos: perRow(
    'text text -> int',
    (text: string, part: string) => {
      const at = text.indexOf(part)
      return at < 0 ? 0 : codePoints(text.slice(0, at)).length + 1
    },
    'strpos instr position',
  ),
  replace: perRow('text text text -> text', (text: string, old: string, next: string) => {
    let [out, end] = ['', 0]
    for (let at = old === '' ? -1 : text.indexOf(old); at >= 0; at = text.indexOf(old, end)) {
      out += text.slice(end, at) + next
      end = at + old.length
      checkGrowth(out.length - end, MAX_GROWTH + text.length)
    }
    return out + text.slice(end)
  }),
  lpad: perRow(
    'text int text -> text',
    (text: string, size: number, fill: string) => padding(text, size, fill) + slice(text, 0, Math.max(0, size)),
  ),
  rpad: perRow(
    'text int text -> text',
    (text: string, size: number, fill: string) => slice(text, 0, Math.max(0, size)) + padding(text, size, fill),
  ),
  string_split: {
    ...perRow('text text -> texts', (text: string | null, separator: string | null) =>
      text === null ? null : separator === null ? [text] : split(text, separator),
    ),
    names: 'string_split str_split string_to_array split',
    takesNulls: true,
  },
  split_part: perRow('text text int -> text', splitPart),
  translate: rare('text text text -> text'),
  reverse: rare('text -> text'),
  repeat: rare('text int -> text'),
  unicode: rare('text -> int32', 'unicode ord'),
  ascii: rare('text -> int32'),
  chr: rare('int -> text'),
  regexp_escape: rare('text -> text'),
  url_encode: rare('text -> text'),
  url_decode: rare('text -> text'),
  md5: rare('text -> text'),
  strip_accents: rare('text -> text'),
  nfc_normalize: rare('text -> text'),
  '||': {
    ...perRow('text text -> text', (a: string, b: string) => a + b),
    bind: (args) => (args.length === 2 && !args.some(({ type }) => 'item' in type) ? asText(args) : undefined),
  },
  concat: {
    bind: (args, call: MakeCall) =>
      args.some(({ type }) => 'item' in type)
        ? call('list_concat', ...args)
        : call('concat_ws', textConstant(''), ...args),
  },
  /** It passes over nulls, but for its separator. */
  concat_ws: {
    bind: (args) => (args.length > 1 ? asText(args) : undefined),
    takesNulls: true,
    kernel: () => (columns, length) => {
      const [separator, ...parts] = columns.map((column) => rowReader(STRING, column))
      return mapRows(STRING, columns, length, columns[0].validity, (row) => {
        let text: string | undefined
        for (const read of parts) {
          const part = read(row) as string | null
          if (part !== null) text = text === undefined ? part : text + separator(row) + part
        }
        return text ?? ''
      })
    },
  },
}

function rare(types: string, names?: string): ScalarFunction {
  return { names, bind: signature(types), kernel: rareKernel }
}

function asText(args: Expr[]): { args: Expr[]; type: typeof STRING } {
  return { args: args.map((arg) => castTo(arg, STRING)), type: STRING }
}

/** Counts each value's bytes, or those that start a character. */
function measure(names: string, countsCharacters: boolean): ScalarFunction {
  const bindText = signature('text -> int')
  return {
    names,
    bind: (args, call, name) =>
      name === 'octet_length' && args.length === 1 && args[0].type.kind === 'binary'
        ? { args, type: { kind: 'int', bits: 64, signed: true } }
        : bindText(args, call, name),
    kernel:
      ({ type }) =>
      ([column], length) => {
        const plain = expandColumn(STRING, column)
        const offsets = offsetsOf(plain)
        const counts = new Float64Array(length)
        for (let row = 0; row < length; row++) counts[row] = offsets[row + 1] - offsets[row]
        if (countsCharacters) dropContinuations(viewOf(plain.values as Uint8Array), offsets, counts)
        return fromDoubles(type, counts)
      },
  }
}

/** Takes the bytes that only continue a character off each row's count. Most text has few, and is passed eight bytes at a time. */
function dropContinuations(view: DataView, offsets: Int32Array, counts: Float64Array): void {
  const end = offsets[counts.length]
  for (let at = 0, row = 0; at < end; at += 8) {
    if (at + 8 <= end && ((view.getInt32(at, true) | view.getInt32(at + 4, true)) & 0x80808080) === 0) continue
    for (let byte = at; byte < Math.min(end, at + 8); byte++) {
      while (offsets[row + 1] <= byte) row++
      counts[row] -= Number((view.getUint8(byte) & 0xc0) === 0x80)
    }
  }
}

/** The text itself, where each of its units is a code point. */
function codePoints(text: string): string | string[] {
  return /[\ud800-\udbff]/.test(text) ? [...text] : text
}

function slice(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end)
  return typeof part === 'string' ? part : part.join('')
}

/** A negative start counts from the end, and a negative count takes what comes before the start. */
function substring(text: string, start: number, count = Infinity): string {
  const from = start < 0 ? codePoints(text).length + start : start - 1
  return slice(text, Math.max(0, Math.min(from, from + count)), Math.max(0, from, from + count))
}

function split(text: string, separator: string): string[] {
  return separator === '' && text !== '' ? [...text] : text === '' ? [text] : text.split(separator)
}

function splitPart(text: string, separator: string, place: number): string {
  if (place === 0) return ''
  if (place < 0 || separator === '') return split(text, separator).at(place - Number(place > 0)) ?? ''
  // Counting from the start makes no list.
  let start = 0
  for (let passed = 1; passed < place; passed++) {
    const at = text.indexOf(separator, start)
    if (at < 0) return ''
    start = at + separator.length
  }
  const end = text.indexOf(separator, start)
  return text.slice(start, end < 0 ? undefined : end)
}

/** One code point for one, as DuckDB does it. */
function changeCase(text: string, isUpper: boolean): string {
  const changed = isUpper ? text.toUpperCase() : text.toLowerCase()
  if (changed.length === text.length && !text.includes('Σ')) return changed
  return Array.from(text, (each) => {
    if (!isUpper) return [...each.toLowerCase()][0]
    return each === 'ß' ? 'ẞ' : each.toUpperCase().length === each.length ? each.toUpperCase() : each
  }).join('')
}

function trim(text: string, set: string, atStart: boolean, atEnd: boolean): string {
  const points = codePoints(text)
  let [start, end] = [0, points.length]
  while (atStart && start < end && set.includes(points[start])) start++
  while (atEnd && end > start && set.includes(points[end - 1])) end--
  return slice(text, start, end)
}

function padding(text: string, size: number, fill: string): string {
  const missing = size - codePoints(text).length
  if (missing <= 0) return ''
  checkGrowth(missing)
  if (fill === '') misfit(fill, 'padding', 'Give at least one character.')
  return slice(fill.repeat(Math.ceil(missing / codePoints(fill).length)), 0, missing)
}
