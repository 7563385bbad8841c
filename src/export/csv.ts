import { variantReader } from '../arrow/shredded-variant.ts'
import { isNested, isVariant, offsetsOf } from '../arrow/storage.ts'
import type { Column, Field } from '../arrow/types.ts'
import { ByteSink } from './byte-sink.ts'
import { formatVariant, jsonWriter } from './ndjson.ts'
import { asciiWriter } from './scalar-cells.ts'
import { type CellWriter, cellWriter } from './text-cells.ts'

const SPACE = 32
const QUOTE = 34
const APOSTROPHE = 39
const COMMA = 44
const SEMICOLON = 59
const NEEDS_QUOTES = /* @__PURE__ */ Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte < SPACE || byte === QUOTE || byte === COMMA || byte === SEMICOLON),
)

export function writeCsvHeader(sink: ByteSink, fields: Field[], raw: boolean): void {
  for (const [i, field] of fields.entries()) {
    const name = new TextEncoder().encode(field.name)
    if (i > 0) sink.byte(COMMA)
    writeText(sink, name, 0, name.length, raw)
  }
  sink.byte(10)
}

/** Null is an empty cell, and the empty string is `""`. */
export function csvRowWriter(sink: ByteSink, fields: Field[], columns: Column[], raw: boolean): CellWriter {
  const writers = fields.map((field, i) =>
    cellWriter(sink, field, columns[i], '', (into, plain) => valueWriter(into, field, plain, raw)),
  )
  return (row) => {
    for (let i = 0; i < writers.length; i++) {
      if (i > 0) sink.byte(COMMA)
      writers[i](row)
    }
  }
}

function valueWriter(sink: ByteSink, field: Field, column: Column, raw: boolean): CellWriter {
  const { type } = field
  if (isVariant(field)) return variantWriter(sink, variantReader(field, column, 'exact'), raw)
  if (isNested(type)) {
    const json = new ByteSink()
    const write = jsonWriter(json, field, column)
    return (row) => {
      json.length = 0
      write(row)
      writeText(sink, json.bytes, 0, json.length, true)
    }
  }
  const offsets = offsetsOf(column)
  if (type.kind === 'string') {
    const bytes = column.values as Uint8Array
    return (row) => writeText(sink, bytes, offsets[row], offsets[row + 1], raw)
  }
  const write = asciiWriter(sink, field, column)
  return type.kind === 'binary' ? (row) => (offsets[row] < offsets[row + 1] ? write(row) : sink.ascii('""')) : write
}

/** A value is written as a column of its type would have it. */
function variantWriter(sink: ByteSink, read: (row: number) => unknown, raw: boolean): CellWriter {
  const encoder = new TextEncoder()
  return (row) => {
    const value = read(row)
    if (value === null) return
    const isText = typeof value === 'string'
    const bytes = encoder.encode(isText ? value : formatVariant(value).replace(/^"(.*)"$/, '$1'))
    // A decimal comes as text, and its sign starts no formula.
    writeText(sink, bytes, 0, bytes.length, raw || !isText || /^-[\d.]+$/.test(value))
  }
}

function writeText(sink: ByteSink, source: Uint8Array, start: number, end: number, raw: boolean): void {
  const formula = !raw && startsFormula(source, start, end)
  if (!formula && copyBare(sink, source, start, end)) return
  const bytes = sink.reserve((end - start) * 2 + 3)
  let at = sink.length
  bytes[at++] = QUOTE
  if (formula) bytes[at++] = APOSTROPHE
  for (let i = start; i < end; i++) {
    if (source[i] === QUOTE) bytes[at++] = QUOTE
    bytes[at++] = source[i]
  }
  bytes[at++] = QUOTE
  sink.length = at
}

/**
 * False, with nothing written, if the text needs quotes. Readers trim spaces, drop a BOM, and in many countries
 * split at semicolons or tabs, so those count too.
 */
function copyBare(sink: ByteSink, source: Uint8Array, start: number, end: number): boolean {
  if (start === end || source[start] === SPACE || source[end - 1] === SPACE) return false
  if (source[start] === 0xef && source[start + 1] === 0xbb && source[start + 2] === 0xbf) return false
  const bytes = sink.reserve(end - start)
  let at = sink.length
  let special = 0
  for (let i = start; i < end; i++) {
    special |= NEEDS_QUOTES[source[i]]
    bytes[at++] = source[i]
  }
  if (special === 0) sink.length = at
  return special === 0
}

/** After any spaces: a tab, a line break, or one of `= + - @`, whose full-width forms some spreadsheets also run. */
function startsFormula(source: Uint8Array, start: number, end: number): boolean {
  let at = start
  while (at < end && source[at] === SPACE) at++
  if (at === end) return false
  const first = source[at]
  if (first === 9 || first === 10 || first === 13) return true
  const sign = first === 0xef && source[at + 1] === 0xbc ? source[at + 2] - 0x60 : first
  return sign === 61 || sign === 43 || sign === 45 || sign === 64
}
