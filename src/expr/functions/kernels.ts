// The loops that kernels are made of.

import { copyBits, getBit, newBitmap, setBit } from '../../arrow/bitmap.ts'
import { holdTable, type Lane, runBlocks } from '../../arrow/blocks.ts'
import { columnOf } from '../../arrow/build.ts'
import { concatColumns } from '../../arrow/concat.ts'
import { fromDoubles, isWide, toDoubles } from '../../arrow/doubles.ts'
import { expandColumn } from '../../arrow/expand.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { byteWidth, evenOffsets, isNested, isVariable, offsetsOf } from '../../arrow/storage.ts'
import { takeParts } from '../../arrow/take-dense.ts'
import { freeColumns } from '../../arrow/transfer.ts'
import { typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Scalar, Values } from '../../arrow/types.ts'
import { valueReader } from '../../arrow/values.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { sum } from '../../base/sum.ts'
import type { Call } from '../expr.ts'
import type { Kernel } from '../function.ts'

/** Characters or items that a function may make in one call, beside those that its input accounts for. */
export const MAX_GROWTH = 1 << 24
const GROWTH_PER_ROW = 256
const GROWTH_PER_BYTE = 4
/** The values of so many rows are gone before the collector would have to move them. */
const BLOCK_ROWS = 4096
const SAFE = Number.MAX_SAFE_INTEGER

export type Validity = Uint8Array | undefined
/** Text is a string, and any other number than a decimal or a 64-bit time may be a double. */
export type RowValue = Scalar | string | string[] | (string | null)[] | null

export function isPresent(validity: Validity, row: number): boolean {
  return validity === undefined || getBit(validity, row)
}

/** A bitmap of the rows that pass. */
export function markRows(length: number, passes: (row: number) => boolean): Uint8Array {
  const bits = newBitmap(length)
  for (let row = 0; row < length; row++) if (passes(row)) setBit(bits, row)
  return bits
}

export function overflow(type: DataType): never {
  const cause = `A result is outside the range of ${typeName(type)}.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Cast the operands to a wider type, such as DOUBLE.`)
}

/** For a value that a function cannot make sense of. */
export function misfit(value: string, wanted: string, remedy: string): never {
  const shown = JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value)
  throw new ParquetFetchError('SCHEMA_MISMATCH', `The value ${shown} cannot be read as ${wanted}. ${remedy}`)
}

export function checkGrowth(size: number, limit = MAX_GROWTH): void {
  if (size <= limit) return
  const cause = `A function would make ${size} characters or items at once, and the limit is ${limit}.`
  throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Make its results shorter.`)
}

/** The most text that one call may make of its arguments. */
export function findGrowthLimit(args: Column[], length: number): number {
  const inputBytes = sum(args, (arg) => (arg.dictionary ?? arg.children?.[0] ?? arg).values?.byteLength ?? 0)
  return MAX_GROWTH + GROWTH_PER_ROW * length + GROWTH_PER_BYTE * inputBytes
}

/** Reads text as strings, booleans as such, and anything else as doubles. */
export function rowReader(type: DataType, column: Column): (row: number) => unknown {
  if (type.kind === 'string' || type.kind === 'bool' || isNested(type)) {
    return valueReader({ name: '', type, nullable: true }, column, 'exact')
  }
  const numbers = toDoubles(type, column)
  return (row) => numbers[row]
}

/** Computes the rows that are present, one at a time. */
export function mapRows(
  type: DataType,
  args: Column[],
  length: number,
  validity: Validity,
  compute: (row: number) => RowValue,
): Column {
  const limit = findGrowthLimit(args, length)
  const blocks: Column[] = []
  let size = 0
  for (let first = 0; first < length || first === 0; first += BLOCK_ROWS) {
    const values: RowValue[] = []
    for (let row = first, end = Math.min(length, first + BLOCK_ROWS); row < end; row++) {
      const value = isPresent(validity, row) ? compute(row) : null
      if (typeof value === 'string') size += value.length
      checkGrowth(size, limit)
      values.push(value)
    }
    blocks.push(buildColumn(type, values))
  }
  return concatColumns(type, blocks)
}

function buildColumn(type: DataType, values: RowValue[]): Column {
  const { length } = values
  const validity = values.includes(null) ? markRows(length, (row) => values[row] !== null) : undefined
  if (type.kind === 'list') {
    const offsets = new Int32Array(length + 1)
    const items: RowValue[] = []
    for (let row = 0; row < length; offsets[++row] = items.length) {
      for (const item of (values[row] ?? []) as RowValue[]) items.push(item)
    }
    return { length, validity, offsets, children: [buildColumn(type.item.type, items)] }
  }
  const areDoubles = isWide(type) && values.every((value) => value === null || typeof value === 'number')
  if (!areDoubles) return columnOf(type, values as (Scalar | null)[])
  return { ...fromDoubles(type, new Float64Array(values as number[])), validity }
}

/** For a function of up to five values, as `rowReader` gives them. */
export function rowKernel({ args, type }: Call, compute: (...values: never[]) => RowValue): Kernel {
  const apply = compute as (...values: unknown[]) => RowValue
  return (columns, length, validity) => {
    const [a, b, c, d, e] = columns.map((column, at) => rowReader(args[at].type, column))
    return mapRows(type, columns, length, validity, (row) => apply(a?.(row), b?.(row), c?.(row), d?.(row), e?.(row)))
  }
}

export function readBigInt(type: DataType, column: Column, row: number): bigint {
  return BigInt(scalarAt(type, column, row) as bigint)
}

export interface ExactRows {
  /** The results as doubles. NaN where they must be computed again. */
  results: Float64Array
  /** What they were computed from. A row with a number past 2^53 is computed again. */
  operands: Float64Array[]
  validity: Validity
  recompute(row: number): bigint | null
  /** For a result that the type cannot hold. It fails, or else the row is null. */
  refuse?(row: number): void
}

/** Makes a column of whole numbers. Doubles serve wherever they are exact, and bigints for the few other rows. */
export function exactColumn(type: DataType, rows: ExactRows): Column {
  const { results, operands, validity } = rows
  const [least, most] = integerRange(type)
  const [low, high] = [Math.max(-SAFE, Number(least)), Math.min(SAFE, Number(most))]
  const out = fromDoubles(type, results)
  const doubtful = findDoubtful(results, low, high, operands[0] ?? results, operands[1] ?? results)
  const pairs = isWide(type) ? new BigInt64Array((out.values as Values).buffer) : undefined
  const step = byteWidth(type) / 8
  for (const row of doubtful) {
    if (!isPresent(validity, row)) continue
    let value = rows.recompute(row)
    if (value !== null && (value < least || value > most)) {
      ;(rows.refuse ?? (() => overflow(type)))(row)
      value = null
    }
    if (value === null) clearRow(out, row)
    else if (pairs) for (let at = 0; at < step; at++, value >>= 64n) pairs[row * step + at] = value
    else (out.values as Int32Array)[row] = Number(value)
  }
  return out
}

function findDoubtful(results: Float64Array, low: number, high: number, a: Float64Array, b: Float64Array): number[] {
  const rows: number[] = []
  const workspace = holdTable()
  const inputs = [results, a, b].map((numbers): Lane => [numbers, 8])
  runBlocks(
    { rows: results.length, inputs },
    (routines, count, _, done) => {
      for (const row of workspace.batch.subarray(0, routines.findDoubtful(count, low, high))) rows.push(done + row)
    },
    workspace,
  )
  return rows
}

function integerRange(type: DataType): [least: bigint, most: bigint] {
  if (type.kind === 'decimal') return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n]
  const size = 1n << BigInt(byteWidth(type) * 8)
  return type.kind === 'int' && !type.signed ? [0n, size - 1n] : [-size / 2n, size / 2n - 1n]
}

/** Makes a row of a new column null. */
export function clearRow(column: Column, row: number): void {
  if (!column.validity) {
    column.validity = newBitmap(column.length)
    copyBits(undefined, 0, column.validity, 0, column.length)
  }
  column.validity[row >>> 3] &= ~(1 << (row & 7))
}

/** Quicker than a typed array's own `map`. */
export function mapDoubles(numbers: Float64Array, compute: (value: number, row: number) => number): Float64Array {
  const out = new Float64Array(numbers.length)
  for (let row = 0; row < out.length; row++) out[row] = compute(numbers[row], row)
  return out
}

/** A whole number stays as it is, and rounding down, which histograms do, needs no call. */
export function roundDoubles(numbers: Float64Array, round: (value: number) => number): Float64Array {
  const out = new Float64Array(numbers.length)
  const roundsDown = round === Math.floor
  for (let row = 0; row < out.length; row++) {
    const floor = Math.floor(numbers[row])
    out[row] = roundsDown || floor === numbers[row] ? floor : round(numbers[row])
  }
  return out
}

export function scaleDoubles(numbers: Float64Array, factor: number): Float64Array {
  if (factor === 1) return numbers
  const out = new Float64Array(numbers.length)
  for (let row = 0; row < out.length; row++) out[row] = numbers[row] * factor
  return out
}

/** Takes rows by their places in the columns laid end to end. */
export function takeAcross(type: DataType, columns: Column[], places: Uint32Array): Column {
  // Long text stays encoded, so that a constant is not copied for each row.
  const pieces = isVariable(type) ? columns : columns.map((column) => expandColumn(type, column))
  const joined = concatColumns(type, pieces)
  const [taken] = takeParts(type, joined, [places])
  freeColumns([joined, ...pieces], columns)
  return taken
}

/** Where each row's items start, with the end of the last. */
export function listOffsets(type: DataType, list: Column): Int32Array {
  return type.kind === 'fixedList' ? evenOffsets(list.length, type.size) : offsetsOf(list)
}

export function roundHalfAway(value: number): number {
  return value < 0 ? -Math.round(-value) : Math.round(value)
}

export function roundHalfEven(value: number): number {
  const rounded = Math.round(value)
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded
}

/** The nearest whole quotient, with halves away from zero. */
export function divideRounded(value: bigint, divisor: bigint): bigint {
  return (2n * value + (value < 0n ? -divisor : divisor)) / (2n * divisor)
}
