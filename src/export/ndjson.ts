import { formatBase64 } from '../arrow/bytes-text.ts'
import { formatFloat } from '../arrow/number-text.ts'
import { variantReader } from '../arrow/shredded-variant.ts'
import { childFields, childOf, isVariant, offsetsOf } from '../arrow/storage.ts'
import type { Column, Field } from '../arrow/types.ts'
import { ByteSink } from './byte-sink.ts'
import { asciiWriter, floatReader } from './scalar-cells.ts'
import { type CellWriter, cellWriter } from './text-cells.ts'

const QUOTE = 34
const COMMA = 44
const BACKSLASH = 92

const encoder = /* @__PURE__ */ new TextEncoder()

/** Writes what the 'json' preset gives, except that 64-bit integers are bare digits. */
export function jsonWriter(sink: ByteSink, field: Field, column: Column): CellWriter {
  return cellWriter(sink, field, column, 'null', (into, plain) => valueWriter(into, field, plain))
}

/** The JSON of a VARIANT's value as the 'exact' preset gives it, in the spelling that a column of its type would have. */
export function formatVariant(value: unknown): string {
  if (typeof value === 'bigint') return `${value}`
  if (typeof value === 'number') return Number.isFinite(value) ? formatFloat(value) : `"${value}"`
  if (value instanceof Uint8Array) return `"${formatBase64(value)}"`
  if (Array.isArray(value)) return `[${value.map(formatVariant)}]`
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  return `{${Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${formatVariant(inner)}`)}}`
}

function valueWriter(sink: ByteSink, field: Field, column: Column): CellWriter {
  const { type } = field
  if (isVariant(field)) {
    const read = variantReader(field, column, 'exact')
    return (row) => sink.long(encoder.encode(formatVariant(read(row))))
  }
  switch (type.kind) {
    case 'string': {
      const offsets = offsetsOf(column)
      const bytes = column.values as Uint8Array
      return (row) => writeString(sink, bytes, offsets[row], offsets[row + 1])
    }
    case 'struct':
      return objectWriter(sink, type.fields, column.children ?? [])
    case 'list':
    case 'fixedList':
      return arrayWriter(sink, column, 'size' in type ? type.size : 0, jsonWriter(sink, type.item, childOf(column)))
    case 'map': {
      const parts = childFields(type.entries.type).map((part, i) => jsonWriter(sink, part, childOf(childOf(column), i)))
      const pair = arrayWriter(sink, { length: 0 }, 2, (half) => parts[half & 1](half >>> 1))
      return arrayWriter(sink, column, 0, pair)
    }
  }
  const bare = asciiWriter(sink, field, column)
  if (type.kind === 'bool' || type.kind === 'int') return bare
  const quoted: CellWriter = (row) => {
    sink.byte(QUOTE)
    bare(row)
    sink.byte(QUOTE)
  }
  if (type.kind !== 'float') return quoted
  const read = floatReader(column, type.bits)
  return (row) => (Number.isFinite(read(row)) ? bare(row) : quoted(row))
}

export function objectWriter(
  sink: ByteSink,
  fields: Field[],
  columns: Column[],
  makeWriter = (field: Field, column: Column): CellWriter => jsonWriter(sink, field, column),
): CellWriter {
  const keys = new ByteSink()
  const starts = new Int32Array(fields.length + 1)
  for (const [i, { name }] of fields.entries()) {
    keys.long(encoder.encode(`${i > 0 ? ',' : ''}${JSON.stringify(name)}:`))
    starts[i + 1] = keys.length
  }
  const writers = fields.map((field, i) => makeWriter(field, columns[i]))
  return (row) => {
    sink.byte(123)
    for (let i = 0; i < writers.length; i++) {
      sink.reserve(starts[i + 1] - starts[i])
      sink.copy(keys.view, starts[i], starts[i + 1])
      writers[i](row)
    }
    sink.byte(125)
  }
}

function arrayWriter(sink: ByteSink, { offsets }: Column, size: number, writeItem: CellWriter): CellWriter {
  return (row) => {
    const start = offsets ? offsets[row] : row * size
    const end = offsets ? offsets[row + 1] : start + size
    sink.byte(91)
    for (let item = start; item < end; item++) {
      if (item > start) sink.byte(COMMA)
      writeItem(item)
    }
    sink.byte(93)
  }
}

// The column already holds UTF-8, so bytes go across without becoming a JavaScript string.
function writeString(sink: ByteSink, source: Uint8Array, start: number, end: number): void {
  let bytes = sink.reserve(end - start + 2)
  let at = sink.length
  bytes[at++] = QUOTE
  for (let i = start; i < end; i++) {
    const byte = source[i]
    if (byte >= 32 && byte !== QUOTE && byte !== BACKSLASH) {
      bytes[at++] = byte
      continue
    }
    sink.length = at
    sink.ascii(JSON.stringify(String.fromCharCode(byte)).slice(1, -1))
    bytes = sink.reserve(end - i)
    at = sink.length
  }
  bytes[at++] = QUOTE
  sink.length = at
}
