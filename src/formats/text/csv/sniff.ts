import { readText } from '../cells.ts'
import type { Stretch } from '../source.ts'
import type { CsvOptions } from './options.ts'
import { type Dialect, measureExtent, type Row, readRows, splitCells } from './rows.ts'
import { countTitles } from './titles.ts'

const DELIMITERS = [',', ';', '\t', '|']
const TRIAL_ROWS = 200

export interface Shape {
  dialect: Dialect
  /** The rows above the table: a `sep=` line, titles and blank rows. */
  rowsAbove: number
}

interface Trial extends Shape {
  header: Row | undefined
  width: number
  score: number
}

/** Tries each delimiter on the start of the file, and takes the one under which the most rows fit the header. */
export function sniff(sample: Stretch, newline: number, name: string, options: CsvOptions): Shape {
  const hint = /^"?sep=([^\r\n"])"?[\r\n]/i.exec(readText(sample.bytes, 0, 16))?.[1]
  const given = options.delimiter ?? hint
  const usual = /\.(?:tsv|tab)(?:\.gz)?$/i.test(name) ? ['\t', ',', ';', '|'] : DELIMITERS
  const hintRows = hint ? 1 : 0

  function trial(delimiter: string, padded = false): Trial {
    const dialect = { delimiter, newline, quote: options.quote ?? '"', nulls: options.nulls ?? [], padded }
    const all = readRows(splitCells(sample, dialect, TRIAL_ROWS), sample.bytes, dialect, 1)
    const rows = all.slice(hintRows).filter((row) => measureExtent(row) > 0)
    const titles = options.skipLines === undefined && options.header !== false ? countTitles(rows, delimiter) : 0
    const table = rows.slice(titles)
    const [header] = table
    const width = header ? measureExtent(header) : 0
    const fitting = table.filter((row) => row.cells.length >= width && measureExtent(row) <= header.cells.length)
    const rowsAbove = options.header === false || !header ? hintRows : all.indexOf(header)
    const quotesAll = table.length > 1 && table.every((row) => row.allQuoted)
    return { dialect: { ...dialect, quotesAll }, rowsAbove, header, width, score: width > 1 ? fitting.length : 0 }
  }

  const best = (given === undefined ? usual : [given])
    .map((delimiter) => trial(delimiter))
    .reduce((a, b) => (b.score > a.score || (b.score > 0 && b.score === a.score && b.width > a.width) ? b : a))
  const isPadded = best.width > 1 && best.header?.cells.slice(1).every((cell) => cell?.startsWith(' '))
  if (!isPadded) return best
  // A quote opens a field only at its start, so the spaces may have hidden quotes, and split rows wrongly.
  const padded = trial(best.dialect.delimiter, true)
  return padded.score > best.score ? padded : { ...best, dialect: padded.dialect }
}
