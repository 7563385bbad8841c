import type { Column } from '../../../arrow/types.ts'
import { ParquetFetchError } from '../../../base/errors.ts'
import { type Cells, copyCells, parseCells, readText } from '../cells.ts'
import type { Block, Description, ParsedBlock, TextFormat, TextInput } from '../format.ts'
import { MAX_RECORD_BYTES } from '../limits.ts'
import { excerpt, findLine, misfit, recordTooLong } from '../lines.ts'
import type { TextSource } from '../source.ts'
import { checkOptions } from './check-options.ts'
import { checkSplit, findDataRows, type Header, readHeader } from './header.ts'
import { inferSpellings } from './infer.ts'
import type { CsvOptions } from './options.ts'
import { type Dialect, measureExtent, readRows, splitCells } from './rows.ts'
import { sniff } from './sniff.ts'
import { createParser, isDated, isInDispute, isNumeric, type Spelling } from './spelling.ts'

const SAMPLE_BYTES = 256 * 1024

interface CsvLayout {
  dialect: Dialect
  header: Header
  /** One for each of the header's columns. */
  spellings: Spelling[]
}

export const format: TextFormat<CsvOptions, CsvLayout> = { name: 'csv', typesInferred: true, describe, parse }

async function describe(input: TextInput<CsvOptions>): Promise<Description<CsvLayout>> {
  const { source, options } = input
  checkOptions(options)
  const newline = await source.findNewline()
  const firstLine = 1 + (await skipLines(source, options.skipLines ?? 0, newline))
  for (const length of [SAMPLE_BYTES, MAX_RECORD_BYTES]) {
    const description = describeSample({ ...(await source.sample(length, newline)), firstLine }, newline, input)
    if (description) return description
  }
  throw recordTooLong(firstLine)
}

async function skipLines(source: TextSource, count: number, newline: number): Promise<number> {
  let skipped = 0
  while (skipped < count) {
    const { bytes } = await source.peek(SAMPLE_BYTES)
    if (bytes.length === 0) break
    const end = bytes.indexOf(newline) + 1
    source.skip(end || bytes.length)
    if (end > 0) skipped++
  }
  return skipped
}

/** Undefined if the table starts beyond the sample. */
function describeSample(
  sample: Block,
  newline: number,
  input: TextInput<CsvOptions>,
): Description<CsvLayout> | undefined {
  const { source, options } = input
  const { dialect, rowsAbove } = sniff(sample, newline, input.name, options)
  const split = splitCells(sample, dialect)
  checkSplit(split, sample.firstLine)
  const rows = readRows(split, sample.bytes, dialect, sample.firstLine)
  const first = rows.findIndex((row, at) => at >= rowsAbove && measureExtent(row) > 0)
  if (first < 0 && !sample.isLast) return undefined

  const start = first < 0 ? rows.length : options.header === false ? rowsAbove : first + 1
  const header = first < 0 ? NO_HEADER : readHeader(rows[first], rows.slice(start), options)
  const body = findDataRows(sample, split, start, header, dialect).map((at) => rows[at].cells)
  const sampled = header.columns.map(({ name, position }) => ({
    name,
    values: body.map((cells) => cells[position]?.trim() ?? '').filter((value) => value !== ''),
  }))
  const spellings = inferSpellings(sampled, dialect.delimiter, input)
  source.skip(Math.min(split.rowBytes[start], sample.bytes.length))
  return {
    fields: sampled.map(({ name }, at) => ({ name, type: spellings[at].type, nullable: true })),
    layout: { dialect, header, spellings },
    newline,
    firstLine: findLine(sample, split.rowBytes[start], newline),
    isEmpty: sample.isLast && body.length === 0,
  }
}

const NO_HEADER: Header = { columns: [], line: 1, cellCount: 0, keepsEmptyRows: false }

function parse(block: Block, { dialect, header, spellings }: CsvLayout, wanted: number[]): ParsedBlock {
  const split = splitCells(block, dialect)
  const { bytes, rowSpans, rowBytes } = split
  const rows = findDataRows(block, split, 0, header, dialect)
  checkSplit(split, block.firstLine)
  const firstSpans = new Int32Array(rows.map((row) => rowSpans[row]))
  const spans = new Int32Array(2 * rows.length)
  const columns = wanted.map((index) => {
    const { name, position } = header.columns[index]
    gatherSpans(split.spans, firstSpans, 2 * position, spans)
    const column = readColumn({ bytes, spans }, spellings[index])
    if (typeof column !== 'number') return column
    const text = readText(bytes, spans[2 * column], spans[2 * column + 1]).trim()
    throw explainMisfit(findLine(block, rowBytes[rows[column]], dialect.newline), name, spellings[index], text)
  })
  return { length: rows.length, columns, consumed: rowBytes[rowBytes.length - 1], lines: split.lines }
}

/** Copies one cell of each row, which lies `offset` entries after the row's first. */
function gatherSpans(all: Int32Array, firstSpans: Int32Array, offset: number, out: Int32Array): void {
  for (let row = 0; row < firstSpans.length; row++) {
    out[2 * row] = all[firstSpans[row] + offset]
    out[2 * row + 1] = all[firstSpans[row] + offset + 1]
  }
}

/** The column, or the first row that does not fit. */
function readColumn(cells: Cells, spelling: Spelling): Column | number {
  const parseText = createParser(spelling)
  if (!parseText) return copyCells(cells)
  const point = spelling.disputed ? '' : (spelling.mark ?? '')
  return parseCells(spelling.type, cells, (text) => (text.trim() === '' ? null : parseText(text.trim())), point)
}

function explainMisfit(line: number, name: string, spelling: Spelling, text: string): Error {
  const { type } = spelling
  if (isInDispute(text, spelling)) {
    const [what, option] = isDated(type) ? ['order of day and month', 'csv.dateOrder'] : ['decimal mark', 'csv.decimal']
    const cause = `${excerpt(text)} is another value in another file of this scan, which has the other ${what}`
    const remedy = `Scan the two kinds of file apart, each with its ${option}`
    return new ParquetFetchError('SCHEMA_MISMATCH', `Line ${line}, column ${excerpt(name)}: ${cause}. ${remedy}.`)
  }
  const wider = type.kind === 'int' && /^-?\d+[.,]\d+$/.test(text) ? 'float64' : 'string'
  const remedies = [`Set types: { ${JSON.stringify(name)}: '${wider}' }`]
  if (!/\d/.test(text)) remedies.push('csv.nulls if the text means null')
  else if (isNumeric(type) && /[.,]/.test(text)) remedies.push('csv.decimal if the decimal mark is in doubt')
  else if (/^\d\d?[/.-]\d/.test(text)) remedies.push("csv.dateOrder to 'dmy' or 'mdy'")
  return misfit(line, { ...spelling, name }, text, remedies.join(', or '))
}
