import { type Cell, isBlank, measureExtent, type Row } from './rows.ts'

const MAX_TITLE_ROWS = 30
/** Rows under a header that must bear it out. */
const WITNESS_ROWS = 10
/** Words that stand in a column of numbers without naming it. */
const MISSING = /^\s*(?:#?n\/?a|null|none|nan|[+-]?inf(?:inity)?|\\N|[-.?]+|#.*[!?])\s*$/i

/** How many of these rows, none of them blank, stand above the table's header. */
export function countTitles(rows: Row[], delimiter: string): number {
  const extents = rows
    .slice(rows.length >> 1)
    .map(measureExtent)
    .sort((a, b) => a - b)
  const width = extents[(extents.length - 1) >> 1]
  const candidates = rows.slice(0, Math.min(MAX_TITLE_ROWS + 1, rows.length - 1))
  const proven = candidates.findIndex(
    (row, at) => at > 0 && measureExtent(row) >= width && namesFigures(rows, at) && differFromTable(rows, at),
  )
  if (proven > 0) return proven
  const count = candidates.findIndex((row) => measureExtent(row) >= width)
  return count > 0 && standOut(rows, count, width, delimiter) ? count : 0
}

/** One of the row's words heads a column of figures. Data seldom looks like that. */
function namesFigures(rows: Row[], at: number): boolean {
  const below = rows.slice(at + 1, at + 1 + WITNESS_ROWS)
  const { cells } = rows[at]
  const headsFigures = (cell: Cell, column: number): boolean => {
    const values = below.map((row) => row.cells[column] ?? null).filter((value) => !isBlank(value))
    return isWord(cell) && !MISSING.test(cell ?? '') && values.length > 0 && values.every(isFigure)
  }
  return mayBeHeader(rows[at]) && cells.some(headsFigures)
}

/** Above a header that its columns bear out, a small difference in shape is enough to make a title. */
function differFromTable(rows: Row[], count: number): boolean {
  const header = rows[count]
  const apart = isApart(rows, count)
  return rows.slice(0, count).every((row) => {
    if (isProse(row) && !isProse(header)) return true
    // Rows as wide as the table may be an earlier part of it, and in a single column a blank line is a null.
    if (measureExtent(row) >= measureExtent(header)) return apart && count === 1 && header.cells.length > 1
    return apart || measureExtent(row) <= measureExtent(header) / 2 || !isFigure(row.cells[0])
  })
}

/** Above any other header, a title is much narrower than the table, or narrower and set apart by a blank line or a `#`. */
function standOut(rows: Row[], count: number, width: number, delimiter: string): boolean {
  const header = rows[count]
  const titles = rows.slice(0, count)
  if (!hasWords(header)) return false
  if (isApart(rows, count) || titles.every(isComment)) return true
  if (!mayBeHeader(header)) return false
  if (count === 1 && titles[0].cells.length === 1) {
    // One lone cell may be the header of a single column whose values are lists or sentences.
    const even = rows.slice(1).every((row) => row.cells.length === header.cells.length)
    return even && !isProse(header) && (width > 2 || delimiter === ',' || delimiter === '\t')
  }
  // One short row of several names may be a header that lacks some.
  if (count === 1 && titles[0].cells.length < width && !isProse(titles[0])) return false
  return titles.every((row) => isComment(row) || measureExtent(row) <= width / 2)
}

function isApart(rows: Row[], at: number): boolean {
  return rows[at].line > rows[at - 1].line + 1
}

function isComment({ cells }: Row): boolean {
  return cells[0]?.startsWith('#') ?? false
}

/** A space follows each delimiter, as in a sentence. */
function isProse({ cells }: Row): boolean {
  const later = cells.slice(1).filter((cell) => !isBlank(cell))
  return later.length > 0 && later.every((cell) => cell?.startsWith(' '))
}

/** Of all figures, only years are usual as names. */
function mayBeHeader(row: Row): boolean {
  return hasWords(row) && row.cells.every((cell) => !isFigure(cell) || /^\s*(?:19|20)\d\d\s*$/.test(cell ?? ''))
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
