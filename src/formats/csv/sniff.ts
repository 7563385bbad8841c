import type { CsvOptions } from './options.ts'
import { type Cell, type Dialect, extentOf, isBlank, type Row, splitRows } from './rows.ts'

const DELIMITERS = [',', ';', '\t', '|']
const TRIAL_ROWS = 200
const MAX_TITLE_ROWS = 30

export interface Shape {
  dialect: Dialect
  /** The table's first line: its header, if it has one. */
  firstLine: number
}

export function newlineOf(text: string): '\n' | '\r' {
  // Line breaks inside quotes are the value's own.
  return /\r(?![\r\n]|$)|\n/.exec(text.slice(0, 1 << 20).replace(/"[^"]*"/g, '"'))?.[0] === '\r' ? '\r' : '\n'
}

/** Tries each delimiter on the start of the file, and takes the one under which the most rows fit the header. */
export function sniff(text: string, line: number, newline: '\n' | '\r', name: string, options: CsvOptions): Shape {
  const hint = /^"?sep=([^\r\n"])"?[\r\n]/i.exec(text)?.[1]
  const given = options.delimiter ?? hint
  const usual = /\.(?:tsv|tab)(?:\.gz)?$/i.test(name) ? ['\t', ',', ';', '|'] : DELIMITERS
  const trial = (delimiter: string) => {
    const dialect = { delimiter, newline, quote: options.quote ?? '"', nulls: new Set(options.nulls) }
    const all = splitRows(text, dialect, line, TRIAL_ROWS).rows.slice(hint ? 1 : 0)
    const rows = all.filter((row) => extentOf(row) > 0)
    const titles = options.skipLines === undefined && options.header !== false ? countTitles(rows) : 0
    const [header] = rows.slice(titles)
    const width = header ? extentOf(header) : 0
    const fitting = rows
      .slice(titles)
      .filter((row) => row.cells.length >= width && extentOf(row) <= header.cells.length)
    const firstLine = options.header === false || !header ? line + (hint ? 1 : 0) : header.line
    const quotesAll = rows.length > titles + 1 && rows.slice(titles).every((row) => row.allQuoted)
    return { dialect: { ...dialect, quotesAll }, firstLine, header, width, score: width > 1 ? fitting.length : 0 }
  }
  const best = (given === undefined ? usual : [given])
    .map(trial)
    .reduce((a, b) => (b.score > a.score || (b.score > 0 && b.score === a.score && b.width > a.width) ? b : a))
  const { delimiter, quote } = best.dialect
  if (best.width < 2 || !best.header?.cells.slice(1).every((cell) => cell?.startsWith(' '))) return best
  // The parser sees an opening quote only right after the delimiter.
  const quotesAfterSpace = quote !== '' && text.includes(`${delimiter} ${quote}`) && !text.includes(delimiter + quote)
  const spaced = quotesAfterSpace ? trial(`${delimiter} `) : best
  return { ...spaced, dialect: { ...spaced.dialect, padded: true } }
}

/** Rows above the header are much narrower than the table, or narrower and set apart by a blank line or a `#`. */
function countTitles(rows: Row[]): number {
  const extents = rows
    .slice(rows.length >> 1)
    .map(extentOf)
    .sort((a, b) => a - b)
  const width = extents[(extents.length - 1) >> 1]
  const count = rows.findIndex((row) => extentOf(row) >= width)
  if (count < 1 || count > MAX_TITLE_ROWS || count === rows.length - 1) return 0
  const apart = rows[count].line > rows[count - 1].line + 1
  // One lone cell may be the header of a single column whose values hold the delimiter.
  const lone = count === 1 && !apart && rows[0].cells.length === 1
  if (lone && !rows[1].cells.some((cell, at) => isWord(cell) && isFigure(rows[2].cells[at] ?? null))) return 0
  const isTitle = (row: Row): boolean => apart || extentOf(row) <= width / 2 || !!row.cells[0]?.startsWith('#')
  return rows.slice(0, count).every(isTitle) && hasWords(rows[count]) ? count : 0
}

export function hasWords({ cells }: Row): boolean {
  return cells.some(isWord)
}

function isWord(cell: Cell): boolean {
  return !isBlank(cell) && !isFigure(cell)
}

/** A number, a date or a time. */
function isFigure(cell: Cell): boolean {
  return /^\s*[+-]?\d[\d.,:/\s-]*$/.test(cell ?? '')
}
