import { ParquetFetchError } from '../../../base/errors.ts'
import { readText } from '../cells.ts'
import type { Block } from '../format.ts'
import { MAX_CSV_COLUMNS } from '../limits.ts'
import { findLine, SPACE } from '../lines.ts'
import { uniqueNames } from '../names.ts'
import type { CsvOptions } from './options.ts'
import { type Dialect, isBlank, MARKED_NULL, type Row, type Split } from './rows.ts'
import { hasWords } from './titles.ts'

/** What the first row of a table says of the others. */
export interface Header {
  columns: { name: string; position: number }[]
  line: number
  /** Its cells, with those of no column. */
  cellCount: number
  keepsEmptyRows: boolean
}

/** `first` is the first row that is not blank, and `body` the data rows of the sample. */
export function readHeader(first: Row, body: Row[], options: CsvOptions): Header {
  if (options.header === undefined && !hasWords(first)) {
    const message = `Line ${first.line} holds only numbers, so it may be data or a header. Set csv.header to false or true.`
    throw new ParquetFetchError('INVALID_FILE', message)
  }
  const named = options.header !== false
  // Spreadsheets save the unused columns around a table too.
  const positions = [...first.cells.keys()].filter(
    (at) => !named || !isBlank(first.cells[at]) || body.some((row) => !isBlank(row.cells[at] ?? null)),
  )
  const names = uniqueNames(positions.map((at) => (named && first.cells[at]?.trim()) || `column${at + 1}`))
  return {
    columns: positions.map((position, i) => ({ name: names[i], position })),
    line: first.line,
    cellCount: first.cells.length,
    keepsEmptyRows: options.keepEmptyRows ?? first.cells.length === 1,
  }
}

/** The rows of a split from `firstRow` on, less the blank ones. A row that does not line up with the header is an error. */
export function findDataRows(block: Block, split: Split, firstRow: number, header: Header, dialect: Dialect): number[] {
  const { bytes, spans, rowSpans, rowBytes } = split
  const used = new Set(header.columns.map(({ position }) => position))
  const width = (header.columns.at(-1)?.position ?? -1) + 1
  const lineOfRow = (row: number): number => findLine(block, rowBytes[row], dialect.newline)

  function isBlankCell(at: number): boolean {
    const start = spans[at]
    if (start < 0 || start === spans[at + 1]) return true
    return (bytes[start] <= SPACE || bytes[start] > 127) && isBlank(readText(bytes, start, spans[at + 1]))
  }

  /** A null marker or `""` is written on purpose, so a row with either is no empty one. */
  function isEmptyRow(from: number, to: number): boolean {
    let isMeant = header.keepsEmptyRows
    for (let at = from; at < to; at += 2) {
      if (!isBlankCell(at)) return false
      isMeant ||= spans[at] === MARKED_NULL || spans[at] === spans[at + 1]
    }
    return !isMeant || to - from < 2 * width
  }

  function linesUp(from: number, count: number): boolean {
    if (count === width && used.size === width) return true
    for (let cell = 0; cell < count; cell++) if (!used.has(cell) && !isBlankCell(from + 2 * cell)) return false
    return count >= width
  }

  const rows: number[] = []
  for (let row = firstRow; row < rowSpans.length - 1; row++) {
    if (isEmptyRow(rowSpans[row], rowSpans[row + 1])) continue
    const count = (rowSpans[row + 1] - rowSpans[row]) / 2
    if (!linesUp(rowSpans[row], count)) throw misaligned(lineOfRow(row), count, header, dialect)
    rows.push(row)
  }
  return rows
}

function misaligned(line: number, count: number, header: Header, { delimiter }: Dialect): Error {
  const fault =
    count === header.cellCount
      ? `has a value in a column that line ${header.line} does not name`
      : `has ${count} ${count === 1 ? 'field' : 'fields'}, but line ${header.line} has ${header.cellCount}`
  const remedy = 'Mend the line, or set csv.delimiter or csv.skipLines.'
  return new ParquetFetchError(
    'INVALID_FILE',
    `Line ${line} ${fault} (the delimiter is ${JSON.stringify(delimiter)}). ${remedy}`,
  )
}

/** Throws if the split stopped at a row that cannot be split. */
export function checkSplit({ fault, lines }: Split, firstLine: number): void {
  const line = firstLine + lines
  if (fault === 'columns') {
    throw new ParquetFetchError(
      'LIMIT_EXCEEDED',
      `Line ${line} has more than ${MAX_CSV_COLUMNS} columns. Check csv.delimiter.`,
    )
  }
  if (fault === 'quotes') {
    const remedy = "Double the quotes inside it, or set csv.quote to '' if quotes are ordinary text."
    throw new ParquetFetchError(
      'INVALID_FILE',
      `Line ${line} has a quoted field that does not end at a delimiter or a line break. ${remedy}`,
    )
  }
}
