import { viewOf } from '../../../arrow/storage.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { growSpans, NULL_CELL, readText } from '../cells.ts'
import type { Block, Description, ParsedBlock, TextFormat, TextInput } from '../format.ts'
import { BACKSLASH, excerpt, findLine, findStop, hasBytesAt, QUOTE, SPACE, takeWholeLines } from '../lines.ts'
import { COMBINED, COMMON, compileFormat, type LineFormat, VHOST_COMBINED } from './layout.ts'
import type { LogOptions } from './options.ts'

const SAMPLE_BYTES = 64 * 1024
const [DASH, QUESTION_MARK] = new TextEncoder().encode('-?')

interface LogLayout {
  /** A LogFormat string. */
  format: string
  newline: number
}

export const format: TextFormat<LogOptions, LogLayout> = { name: 'log', typesInferred: false, describe, parse }

async function describe({ source, options, expected }: TextInput<LogOptions>): Promise<Description<LogLayout>> {
  const newline = await source.findNewline()
  const { bytes, isLast } = await source.sample(SAMPLE_BYTES, newline)
  const [line] = /\S.*/.exec(readText(bytes, 0, bytes.length)) ?? []
  const named = options.format === 'common' ? COMMON : options.format === 'combined' ? COMBINED : options.format
  const layout = { format: String(named ?? recogniseFormat(line, expected)), newline }
  return { fields: compileFormat(layout.format).fields, layout, newline, firstLine: 1, isEmpty: isLast && !line }
}

function recogniseFormat(line: string | undefined, expected: ReadonlyMap<string, unknown>): string {
  if (line === undefined) return expected.size > 0 && !expected.has('referer') ? COMMON : COMBINED
  if (/^[^\s:]+:\d+ \S+ \S+ \S+ \[/.test(line)) return VHOST_COMBINED
  return /" \S+ (?:\d+|-)\s*$/.test(line) ? COMMON : COMBINED
}

function parse(block: Block, { format, newline }: LogLayout, wanted: number[]): ParsedBlock {
  const lineFormat = compileFormat(format)
  const text = takeWholeLines(block, newline)
  const splitter = new LineSplitter(text, lineFormat)
  const starts: number[] = []

  function refuseLine(start: number): never {
    // A query string can hold a secret.
    const shown = excerpt(readText(text, start, text.indexOf(newline, start)).trim().replace(/\?\S*/g, '?'))
    const cause = `Line ${findLine(block, start, newline)} does not fit the log format '${format}': ${shown}`
    throw new ParquetFetchError('INVALID_FILE', `${cause}. Give the server's LogFormat as log.format.`)
  }

  const view = viewOf(text)
  let lines = 0
  for (let next = 0; next < text.length; lines++) {
    let start = next
    let end = findStop(view, start, text.length, newline)
    if (text[end] !== newline) end = text.indexOf(newline, end)
    next = end + 1
    while (start < end && text[start] <= SPACE) start++
    while (start < end && text[end - 1] <= SPACE) end--
    if (start === end) continue
    if (!splitter.split(start, end, starts.length)) refuseLine(start)
    starts.push(start)
  }
  const columns = wanted.map((index) => {
    const { step, read } = lineFormat.columns[index]
    const column = read({ bytes: splitter.bytes, spans: splitter.spans[step].subarray(0, 2 * starts.length) })
    return typeof column === 'number' ? refuseLine(starts[column]) : column
  })
  return { length: starts.length, columns, consumed: text.length, lines }
}

/** Finds the value of each directive in one pass: it runs to the first unescaped occurrence of the text after it. */
class LineSplitter {
  /** The text, or a copy in which escapes are undone. */
  bytes: Uint8Array
  /** The cells of each step. */
  readonly spans: Int32Array[]
  readonly #text: Uint8Array
  readonly #view: DataView
  readonly #format: LineFormat
  #sawBackslash = false

  constructor(text: Uint8Array, format: LineFormat) {
    this.bytes = this.#text = text
    this.#view = viewOf(text)
    this.#format = format
    this.spans = format.steps.map(() => new Int32Array(64))
  }

  /** False if the line does not fit. */
  split(start: number, lineEnd: number, row: number): boolean {
    const { prefix, steps } = this.#format
    if (!hasBytesAt(this.#text, start, prefix)) return false
    let at = start + prefix.length
    for (let index = 0; index < steps.length; index++) {
      const { until, skips } = steps[index]
      this.#sawBackslash = false
      let end = this.#find(until, at, lineEnd)
      for (let i = 0; i < skips && end >= 0; i++) end = this.#find(until, end + 1, lineEnd)
      if (until.length === 0 && index + 1 < steps.length) end = this.#findQuery(steps[index + 1].until, at, lineEnd)
      if (end < at) return false
      if (2 * row === this.spans[index].length) this.spans[index] = growSpans(this.spans[index], 4 * row)
      const spans = this.spans[index]
      spans[2 * row] = end === at + 1 && this.#text[at] === DASH ? NULL_CELL : at
      spans[2 * row + 1] = this.#sawBackslash ? this.#unescape(at, end) : end
      at = end + until.length
    }
    return at === lineEnd
  }

  /** Where `token` next starts, or -1. An empty token stands at the end of the line. */
  #find(token: Uint8Array, from: number, lineEnd: number): number {
    const text = this.#text
    const first = token.length > 0 ? token[0] : -1
    for (let at = from; at < lineEnd; at++) {
      if (first < 128) at = findStop(this.#view, at, lineEnd, Math.max(first, 0))
      const byte = text[at]
      if (byte === first && at < lineEnd && hasBytesAt(text, at, token)) return at
      if (byte !== BACKSLASH) continue
      this.#sawBackslash = true
      if (first === QUOTE) at++
    }
    return first < 0 ? lineEnd : -1
  }

  /** In `%U%q` the query is empty or starts with a question mark. */
  #findQuery(afterQuery: Uint8Array, from: number, lineEnd: number): number {
    const end = this.#find(afterQuery, from, lineEnd)
    for (let at = from; at < end; at++) if (this.#text[at] === QUESTION_MARK) return at
    return end
  }

  /** Undoes `\"` and `\\` in place, and gives the value's new end. */
  #unescape(start: number, end: number): number {
    if (this.bytes === this.#text) this.bytes = new Uint8Array(this.#text)
    const { bytes } = this
    let to = start
    for (let from = start; from < end; from++) {
      if (bytes[from] === BACKSLASH && from + 1 < end && (bytes[from + 1] === QUOTE || bytes[from + 1] === BACKSLASH))
        from++
      bytes[to++] = bytes[from]
    }
    return to
  }
}
