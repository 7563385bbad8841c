// What NDJSON and CSV share: the text of values that need no escaping, and the loop over rows.

import { getBit } from '../arrow/bitmap.ts'
import { fromFloat16 } from '../arrow/float16.ts'
import { formatFloat } from '../arrow/number-text.ts'
import { viewOf } from '../arrow/storage.ts'
import { formatDate, UNIT_DIGITS } from '../arrow/temporal-text.ts'
import type { Batch, Column, Field, TimeUnit, Values } from '../arrow/types.ts'
import { valueReader } from '../arrow/values.ts'
import type { ByteSink } from './byte-sink.ts'

export type CellWriter = (row: number) => void

const CHUNK_BYTES = 256 * 1024

/** What the sink already holds, such as a header, goes out with the first rows. */
export async function* writeRows(
  sink: ByteSink,
  batches: AsyncIterable<Batch>,
  rowWriter: (columns: Column[]) => CellWriter,
): AsyncIterable<Uint8Array> {
  for await (const batch of batches) {
    const write = rowWriter(batch.columns)
    for (let row = 0; row < batch.length; ) {
      row = fillChunk(sink, write, row, batch.length)
      yield sink.take()
    }
  }
  if (sink.length > 0) yield sink.take()
}

function fillChunk(sink: ByteSink, write: CellWriter, start: number, end: number): number {
  let row = start
  do {
    write(row++)
    sink.byte(10)
  } while (row < end && sink.length < CHUNK_BYTES)
  return row
}

/** Deals with nulls and dictionaries, so that `writerOf` sees only plain columns and rows that have a value. */
export function cellWriter(
  field: Field,
  column: Column,
  writeNull: () => void,
  writerOf: (plain: Column) => CellWriter,
): CellWriter {
  if (field.type.kind === 'null') return writeNull
  const { validity, dictionary } = column
  const keys = column.values as Int32Array
  const plain = writerOf(dictionary ?? column)
  const write: CellWriter = dictionary ? (row) => plain(keys[row]) : plain
  return validity ? (row) => (getBit(validity, row) ? write(row) : writeNull()) : write
}

export function floatReader(column: Column, bits: number): (row: number) => number {
  const values = column.values as Float64Array
  return bits === 16 ? (row) => fromFloat16(values[row]) : (row) => values[row]
}

/** For every flat type but strings. The text is ASCII, and has no quote, comma or backslash. */
export function asciiWriter(sink: ByteSink, field: Field, column: Column): CellWriter {
  const { type } = field
  if (type.kind === 'bool') return (row) => sink.ascii(getBit(column.values as Uint8Array, row) ? 'true' : 'false')
  if (type.kind === 'float') {
    const read = floatReader(column, type.bits)
    return (row) => sink.ascii(formatFloat(read(row)))
  }
  if (type.kind === 'int' && type.bits < 64) {
    const values = column.values as Int32Array
    return (row) => sink.integer(values[row])
  }
  const read = valueReader(field, column, 'json')
  const general: CellWriter = (row) => sink.ascii(read(row) as string)
  if (type.kind === 'timestamp') return timestampWriter(sink, column, type.unit, Boolean(type.zone), general)
  if (type.kind !== 'int') return general
  const view = viewOf(column.values as Values)
  return (row) => {
    const value = nearestInt64(view, row)
    if (Number.isSafeInteger(value) && (type.signed || value >= 0)) sink.integer(value)
    else general(row)
  }
}

function nearestInt64(view: DataView, row: number): number {
  return view.getInt32(row * 8 + 4, true) * 2 ** 32 + view.getUint32(row * 8, true)
}

// Neighbouring rows mostly share their day, so the date's text and the day's first tick are kept.
function timestampWriter(
  sink: ByteSink,
  column: Column,
  unit: TimeUnit,
  zoned: boolean,
  general: CellWriter,
): CellWriter {
  const view = viewOf(column.values as Values)
  const digits = UNIT_DIGITS[unit]
  const perSecond = 10 ** digits
  const perDay = 86_400 * perSecond
  let day = Number.NaN
  let date = ''
  let high = 0
  let low = 0
  return (row) => {
    const guess = Math.floor(nearestInt64(view, row) / perDay)
    if (guess !== day) {
      const start = BigInt(guess) * BigInt(perDay)
      day = guess
      date = `${formatDate(day)}T`
      high = Number(start >> 32n)
      low = Number(start & 0xffffffffn)
    }
    const ticks = (view.getInt32(row * 8 + 4, true) - high) * 2 ** 32 + (view.getUint32(row * 8, true) - low)
    // Past 2^53, rounding can put the guess on the wrong side of midnight.
    if (ticks < 0 || ticks >= perDay) return general(row)
    const seconds = Math.floor(ticks / perSecond)
    sink.ascii(date)
    sink.digits(seconds / 3600, 2)
    sink.byte(58)
    sink.digits((seconds % 3600) / 60, 2)
    sink.byte(58)
    sink.digits(seconds % 60, 2)
    if (digits > 0) {
      sink.byte(46)
      sink.digits(ticks - seconds * perSecond, digits)
    }
    if (zoned) sink.byte(90)
  }
}
