// Functions of text. Positions and lengths count code points, from 1.

import { fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { offsetsOf, viewOf } from '../../arrow/storage.ts'
import type { Column } from '../../arrow/types.ts'
import { Account } from '../../base/ledger.ts'
import { type Expr, INT64, STRING, textConstant } from '../expr.ts'
import type { FunctionTable, MakeCall, ScalarFunction } from '../function.ts'
import { loadKernels } from '../loading.ts'
import { castTo } from './cast.ts'
import { checkGrowth, isPresent, misfit } from './kernels.ts'
import { signature } from './signature.ts'
import { isContinuation, Texts, TextWriter, type WriteRow, writeTexts } from './text-bytes.ts'
import { createCaseWriter } from './text-case.ts'

/** Unicode's space separators, which is what `trim` takes away by default. */
const SPACES = ' \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000'
const rareKernel = loadKernels(() => import('./rare-text.ts'))

export const FUNCTIONS: FunctionTable = {
  length: measure('length len char_length character_length', true),
  strlen: measure('strlen octet_length', false),
  lower: writing('text', (texts: Texts) => createCaseWriter(texts, false), 'lower lcase'),
  upper: writing('text', (texts: Texts) => createCaseWriter(texts, true), 'upper ucase'),
  trim: trimming(true, true),
  ltrim: trimming(true, false),
  rtrim: trimming(false, true),
  substring: writing(
    'text int int?',
    (texts: Texts, starts: Float64Array, counts?: Float64Array) => (row, out) =>
      copySubstring(texts, row, out, starts[row], counts ? counts[row] : Infinity),
    'substring substr',
  ),
  left: writing(
    'text int',
    (texts: Texts, counts: Float64Array) => (row, out) => copySlice(texts, row, out, 0, counts[row]),
  ),
  right: writing(
    'text int',
    (texts: Texts, counts: Float64Array) => (row, out) =>
      copySlice(texts, row, out, -counts[row] || Infinity, Infinity),
  ),
  text_extract: writing(
    'text int',
    (texts: Texts, places: Float64Array) => (row, out) => copySubstring(texts, row, out, places[row], 1),
    'list_extract list_element array_extract',
  ),
  text_slice: writing(
    'text int int',
    (texts: Texts, firsts: Float64Array, lasts: Float64Array) => (row, out) => {
      const [first, last] = [firsts[row], lasts[row]]
      copySlice(texts, row, out, first > 0 ? first - 1 : first, last < 0 ? last + 1 || Infinity : last)
    },
    'list_slice array_slice',
  ),
  strpos: {
    names: 'strpos instr position',
    bind: signature('text text -> int'),
    kernel: () => (columns, length, validity) => {
      const [texts, parts] = columns.map((column) => new Texts(column))
      const places = new Float64Array(length)
      for (let row = 0; row < length; row++) {
        const start = texts.findStart(row)
        const at = isPresent(validity, row) ? texts.findRow(start, texts.findEnd(row), parts, row) : -1
        if (at >= 0) places[row] = texts.countCharacters(start, at) + 1
      }
      return fromDoubles(INT64, places)
    },
  },
  replace: writing('text text text', (texts: Texts, olds: Texts, nexts: Texts) => (row, out) => {
    const [end, size] = [texts.findEnd(row), olds.measure(row)]
    let start = texts.findStart(row)
    while (size > 0) {
      const at = texts.findRow(start, end, olds, row)
      if (at < 0) break
      out.copy(texts, start, at)
      out.copyRow(nexts, row)
      start = at + size
    }
    out.copy(texts, start, end)
  }),
  lpad: padding(true),
  rpad: padding(false),
  string_split: {
    names: 'string_split str_split string_to_array split',
    bind: signature('text text -> texts'),
    takesNulls: true,
    kernel: () => splitTexts,
  },
  split_part: writing('text text int', (texts: Texts, separators: Texts, places: Float64Array) => (row, out) => {
    const place = places[row] < 0 ? places[row] + 1 + copyPart(texts, separators, row, out, Infinity) : places[row]
    if (place > 0) copyPart(texts, separators, row, out, place)
  }),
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
    ...writing('text text', (a: Texts, b: Texts) => (row, out) => {
      out.copyRow(a, row)
      out.copyRow(b, row)
    }),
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
      const texts = columns.map((column) => new Texts(column))
      return writeTexts(columns, length, columns[0].validity, (row, out) => {
        for (let at = 1, count = 0; at < texts.length; at++) {
          if (!isPresent(columns[at].validity, row)) continue
          if (count++ > 0) out.copyRow(texts[0], row)
          out.copyRow(texts[at], row)
        }
      })
    },
  },
}

/** A function that gives text. `prepare` gets each argument as `Texts` or as doubles. */
function writing(types: string, prepare: (...args: never[]) => WriteRow, names?: string): ScalarFunction {
  return {
    names,
    bind: signature(`${types} -> text`),
    kernel:
      ({ args }) =>
      (columns, length, validity) => {
        const given = columns.map((column, at) =>
          args[at].type.kind === 'string' ? new Texts(column) : toDoubles(INT64, column),
        )
        return writeTexts(columns, length, validity, prepare(...(given as never[])))
      },
  }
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
        const counts = countBytes(offsets, length)
        if (countsCharacters) dropContinuations(viewOf(plain.values as Uint8Array), offsets, counts)
        return fromDoubles(type, counts)
      },
  }
}

function countBytes(offsets: Int32Array, length: number): Float64Array {
  const counts = new Float64Array(length)
  for (let row = 0; row < length; row++) counts[row] = offsets[row + 1] - offsets[row]
  return counts
}

/** Takes the bytes that only continue a character off each row's count. Most text has few, and is passed eight bytes at a time. */
function dropContinuations(view: DataView, offsets: Int32Array, counts: Float64Array): void {
  const end = offsets[counts.length]
  for (let at = 0, row = 0; at < end; at += 8) {
    if (at + 8 <= end && ((view.getInt32(at, true) | view.getInt32(at + 4, true)) & 0x80808080) === 0) continue
    for (let byte = at; byte < Math.min(end, at + 8); byte++) {
      while (offsets[row + 1] <= byte) row++
      counts[row] -= Number(isContinuation(view.getUint8(byte)))
    }
  }
}

/** The characters from `first` to before `last`, which count as those of an array's `slice` do. */
function copySlice(texts: Texts, row: number, out: TextWriter, first: number, last: number): void {
  const [start, end] = [texts.findStart(row), texts.findEnd(row)]
  out.copy(texts, texts.skip(start, end, first), texts.skip(start, end, last))
}

/** A negative start counts from the end, and a negative count takes what comes before the start. */
function copySubstring(texts: Texts, row: number, out: TextWriter, start: number, count: number): void {
  const from = start < 0 ? start : start - 1
  const [first, last] = [Math.min(from, from + count), Math.max(from, from + count)]
  if (start < 0) copySlice(texts, row, out, first, last < 0 ? last : Infinity)
  else copySlice(texts, row, out, Math.max(0, first), Math.max(0, last))
}

/** Where the part that starts at `start` ends, or -1 if it is the last. An empty separator parts the characters. */
function findSeparator(texts: Texts, start: number, end: number, separators: Texts, row: number): number {
  if (separators.measure(row) > 0) return texts.findRow(start, end, separators, row)
  const next = texts.skip(start, end, 1)
  return next < end ? next : -1
}

/** Copies the part at a place, if there is one. Gives how many parts it has come to. */
function copyPart(texts: Texts, separators: Texts, row: number, out: TextWriter, place: number): number {
  const end = texts.findEnd(row)
  for (let start = texts.findStart(row), count = 1; ; count++) {
    const at = findSeparator(texts, start, end, separators, row)
    if (count === place) out.copy(texts, start, at < 0 ? end : at)
    if (count === place || at < 0) return count
    start = at + separators.measure(row)
  }
}

/** A null separator leaves the text whole. */
function splitTexts(columns: Column[], length: number): Column {
  const [texts, separators] = columns.map((column) => new Texts(column))
  const [{ validity }, { validity: hasSeparator }] = columns
  const out = new TextWriter(columns, length)
  const offsets = new Int32Array(length + 1)
  const account = new Account()
  let ends = new Int32Array(length + 1)
  let count = 0
  for (let row = 0; row < length; offsets[++row] = count) {
    const end = texts.findEnd(row)
    for (let start = texts.findStart(row), at = 0; at >= 0 && isPresent(validity, row); ) {
      at = isPresent(hasSeparator, row) ? findSeparator(texts, start, end, separators, row) : -1
      out.copy(texts, start, at < 0 ? end : at)
      ends = account.grow(ends, ++count + 1)
      ends[count] = out.size
      start = at + separators.measure(row)
    }
  }
  return { length, validity, offsets, children: [out.finish(ends.subarray(0, count + 1))] }
}

function trimming(atStart: boolean, atEnd: boolean): ScalarFunction {
  const entry = writing('text text', (texts: Texts, sets: Texts) => {
    // Most characters are ruled out by their first byte.
    const isUsed = new Uint8Array(256)
    for (let at = 0; at < sets.bytes.length; at++) isUsed[sets.bytes[at]] = 1
    const isInSet = (row: number, from: number, to: number): boolean =>
      isUsed[texts.bytes[from]] === 1 && sets.find(sets.findStart(row), sets.findEnd(row), texts, from, to) >= 0
    return (row, out) => {
      let [start, end] = [texts.findStart(row), texts.findEnd(row)]
      while (atStart && start < end && isInSet(row, start, texts.skip(start, end, 1))) start = texts.skip(start, end, 1)
      while (atEnd && start < end && isInSet(row, texts.skip(start, end, -1), end)) end = texts.skip(start, end, -1)
      out.copy(texts, start, end)
    }
  })
  return {
    ...entry,
    bind: (args, call, name) => entry.bind?.(args.length === 1 ? [...args, textConstant(SPACES)] : args, call, name),
  }
}

function padding(atStart: boolean): ScalarFunction {
  return writing('text int text', (texts: Texts, sizes: Float64Array, fills: Texts) => (row, out) => {
    const size = Math.max(0, sizes[row])
    const missing = size - texts.countCharacters(texts.findStart(row), texts.findEnd(row))
    const step = fills.countCharacters(fills.findStart(row), fills.findEnd(row))
    checkGrowth(missing)
    if (missing > 0 && step === 0) misfit('', 'padding', 'Give at least one character.')
    if (!atStart) copySlice(texts, row, out, 0, size)
    for (let left = missing; left > 0; left -= step) copySlice(fills, row, out, 0, left)
    if (atStart) copySlice(texts, row, out, 0, size)
  })
}
