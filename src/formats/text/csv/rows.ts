// Splits CSV text into rows and cells. A cell is a span of the bytes; only a sample's cells become strings.

import { growSpans, NULL_CELL, readText } from '../cells.ts'
import { MAX_CSV_COLUMNS } from '../limits.ts'
import { CARRIAGE_RETURN, countLines, hasBytesAt, SPACE, takeWholeLines } from '../lines.ts'
import type { Stretch } from '../source.ts'

export interface Dialect {
  delimiter: string
  /** Empty: no quoting. */
  quote: string
  /** A carriage return before a line feed is dropped, so files may mix the two endings. */
  newline: number
  nulls: string[]
  /** Spaces after a delimiter are layout. */
  padded?: boolean
  /** Every field is quoted, so `""` is the file's only way to write a null. */
  quotesAll?: boolean
}

/** The start of a cell that holds one of the `nulls`. Its row is not an empty one. */
export const MARKED_NULL = -2

export interface Split {
  /** The text, or a copy in which doubled quotes are single. */
  bytes: Uint8Array
  /** The start and end of each cell, row after row. An unquoted field that is empty is null. */
  spans: Int32Array
  /** Where each row starts in `spans` and in the text. Both have a last entry for where the next row would. */
  rowSpans: number[]
  rowBytes: number[]
  lines: number
  /** What is wrong with the row that follows. */
  fault?: 'quotes' | 'columns'
}

/** One array serves block after block, since a new one for each keeps the garbage collector busy. */
let scratch = new Int32Array(1024)
const MOST_SCRATCH = 2 ** 20

/** Splits the whole rows at the start of a text. The result's `spans` last until the next call. */
export function splitCells(stretch: Stretch, dialect: Dialect, maxRows = Infinity): Split {
  const { newline, padded = false, quotesAll = false } = dialect
  const encoder = new TextEncoder()
  const [delimiter, quote, ...nulls] = [dialect.delimiter, dialect.quote, ...dialect.nulls].map((token) =>
    encoder.encode(token),
  )
  const [delimiterByte, quoteByte] = [delimiter[0], quote[0] ?? -1]
  // The text ends with a line break, which stops the loops outside quotes.
  const text = takeWholeLines(stretch, newline)
  const split: Split = { bytes: text, spans: new Int32Array(0), rowSpans: [0], rowBytes: [0], lines: 0 }
  let spans = scratch
  let [at, count, rowStart, lines] = [0, 0, 0, 0]

  while (at < text.length) {
    if (padded) while (text[at] === SPACE) at++
    let start = at
    let end: number
    const isQuoted = text[at] === quoteByte && hasBytesAt(text, at, quote)
    if (isQuoted) {
      start += quote.length
      let isDoubled = false
      for (at = start; at < text.length; at++) {
        const byte = text[at]
        if (byte === newline) lines++
        if (byte !== quoteByte || !hasBytesAt(text, at, quote)) continue
        if (!hasBytesAt(text, at + quote.length, quote)) break
        isDoubled = true
        at += 2 * quote.length - 1
      }
      if (at >= text.length) {
        if (stretch.isLast) split.fault = 'quotes'
        break
      }
      if (isDoubled && split.bytes === text) split.bytes = new Uint8Array(text)
      end = isDoubled ? undouble(split.bytes, start, at, quote) : at
      at += quote.length
      while (text[at] <= SPACE && text[at] !== newline && text[at] !== delimiterByte) at++
      if (text[at] !== newline && !hasBytesAt(text, at, delimiter)) {
        split.fault = 'quotes'
        break
      }
    } else {
      for (; ; at++) {
        const byte = text[at]
        if (byte === newline || (byte === delimiterByte && (delimiter.length === 1 || hasBytesAt(text, at, delimiter))))
          break
      }
      end = at
      if (text[at] === newline) while (end > start && text[end - 1] === CARRIAGE_RETURN) end--
    }

    if (!isQuoted || quotesAll) {
      if (start === end) start = NULL_CELL
      else if (nulls.length > 0 && isAmong(nulls, split.bytes, start, end)) start = MARKED_NULL
    }
    if (count + 2 > spans.length) spans = growSpans(spans, 2 * spans.length)
    spans[count++] = start
    spans[count++] = end
    if (count - rowStart > 2 * MAX_CSV_COLUMNS) {
      split.fault = 'columns'
      break
    }
    if (text[at] !== newline) {
      at += delimiter.length
      continue
    }
    rowStart = count
    split.lines = ++lines
    split.rowBytes.push(++at)
    if (split.rowSpans.push(count) > maxRows) break
  }
  if (spans.length <= MOST_SCRATCH) scratch = spans
  split.spans = spans
  return split
}

/** Makes the doubled quotes of a cell single, in place, and gives its new end. */
function undouble(bytes: Uint8Array, start: number, end: number, quote: Uint8Array): number {
  let to = start
  for (let from = start; from < end; ) {
    const isQuote = bytes[from] === quote[0] && hasBytesAt(bytes, from, quote)
    if (isQuote) from += quote.length
    for (let left = isQuote ? quote.length : 1; left > 0; left--) bytes[to++] = bytes[from++]
  }
  return to
}

function isAmong(tokens: Uint8Array[], bytes: Uint8Array, start: number, end: number): boolean {
  for (const token of tokens) if (token.length === end - start && hasBytesAt(bytes, start, token)) return true
  return false
}

export type Cell = string | null

/** A row of a sample. */
export interface Row {
  /** Where the row starts, counted from 1. */
  line: number
  cells: Cell[]
  allQuoted: boolean
}

/** The first `count` rows of a split as strings. `text` is what was split. */
export function readRows(split: Split, text: Uint8Array, dialect: Dialect, firstLine: number, count = Infinity): Row[] {
  const { bytes, spans, rowSpans, rowBytes } = split
  const quoteByte = new TextEncoder().encode(dialect.quote).at(-1)
  const rows: Row[] = []
  for (let index = 0, line = firstLine; index < Math.min(count, rowSpans.length - 1); index++) {
    const row: Row = { line, cells: [], allQuoted: quoteByte !== undefined }
    for (let at = rowSpans[index]; at < rowSpans[index + 1]; at += 2) {
      row.cells.push(spans[at] < 0 ? null : readText(bytes, spans[at], spans[at + 1]))
      row.allQuoted &&= text[spans[at] - 1] === quoteByte
    }
    rows.push(row)
    line += countLines(text.subarray(rowBytes[index], rowBytes[index + 1]), dialect.newline)
  }
  return rows
}

export function isBlank(cell: Cell): boolean {
  return cell === null || cell.trim() === ''
}

/** The number of cells up to the last one that holds something. */
export function measureExtent({ cells }: Row): number {
  return cells.findLastIndex((cell) => !isBlank(cell)) + 1
}
