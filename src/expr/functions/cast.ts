// SQL's casts, which round where a file's cast (arrow/cast.ts) refuses to lose a digit.

import { columnOf, nullColumn } from '../../arrow/build.ts'
import { SECONDS_PER_DAY } from '../../arrow/calendar.ts'
import { castColumn } from '../../arrow/cast.ts'
import { floorDivide, fromDoubles, toDoubles } from '../../arrow/doubles.ts'
import { nanosPer, type Temporal } from '../../arrow/parse.ts'
import { scalarAt } from '../../arrow/scalar.ts'
import { byteWidth, childFields, childOf, isBytes, isNested } from '../../arrow/storage.ts'
import { sameType, typeName } from '../../arrow/type-names.ts'
import type { Column, DataType, Scalar } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { fromSeconds, subsecondTicks, ticksPerSecond, toSeconds } from '../clock.ts'
import { type Call, constant, type Expr } from '../expr.ts'
import type { FunctionTable, Kernel } from '../function.ts'
import { bothSet } from '../values.ts'
import { sqlParser } from './from-text.ts'
import { fromIntervalParts } from './interval-parts.ts'
import {
  clearRow,
  divideRounded,
  exactColumn,
  isPresent,
  listOffsets,
  mapDoubles,
  mapRows,
  markRows,
  misfit,
  readBigInt,
  roundDoubles,
  roundHalfAway,
  roundHalfEven,
  rowReader,
  scaleDoubles,
} from './kernels.ts'
import { createPlainReader } from './plain-text.ts'
import { Texts } from './text-bytes.ts'
import { castToText, sqlTextReader } from './to-text.ts'
import { decimalPrecision, decimalScale, isInstant, isNumber, listType } from './types.ts'

/** Is told of a row that does not fit. It fails, or else the row is null. */
type Refuse = (row: number) => void
type Convert = (column: Column, refuse: Refuse) => Column

export const FUNCTIONS: FunctionTable = {
  cast: {
    kernel: (call) => castKernel(call),
    isMonotone: ({ args: [{ type: from }], type: to }) =>
      (isInstant(from) && isInstant(to)) ||
      (from.kind === 'time' && to.kind === 'time') ||
      // NaN is no integer, and the checks that pruning makes would pass over it.
      (isNumber(from) && isNumber(to) && (from.kind !== 'float' || to.kind === 'float')),
  },
  try_cast: { kernel: (call) => castKernel(call) },
}

export function canCast(from: DataType, to: DataType): boolean {
  return findConversion(from, to, false) !== undefined
}

/** The types must allow it. A constant is cast at once, unless that fails. */
export function castTo(expr: Expr, type: DataType, tries = false): Expr {
  if (sameType(expr.type, type)) return expr
  const call: Call = { kind: 'call', name: tries ? 'try_cast' : 'cast', args: [expr], type }
  if (expr.kind !== 'constant') return call
  if (expr.value === null) return constant(null, type)
  try {
    const value = scalarAt(type, castKernel(call)([columnOf(expr.type, [expr.value])], 1, undefined), 0)
    return isNested(type) ? call : { ...constant(value, type), typed: true }
  } catch (error) {
    if (error instanceof ParquetFetchError) return call
    throw error
  }
}

function castKernel({ name, args, type }: Call): Kernel {
  const convert = converter(args[0].type, type, name === 'try_cast')
  return ([column]) => convert(column)
}

function converter(from: DataType, to: DataType, tries: boolean): (column: Column) => Column {
  const convert = findConversion(from, to, tries) as Convert
  return (column) => {
    const out = convert(column, (row) => {
      if (!tries) misfit(sqlTextReader(from, column)(row), typeName(to), 'TRY_CAST gives null for such values.')
    })
    return { ...out, validity: bothSet(column.validity, out.validity, column.length) }
  }
}

function findConversion(from: DataType, to: DataType, tries: boolean): Convert | undefined {
  if (from.kind === 'null') return ({ length }) => nullColumn(to, length)
  if (sameType(from, to) || (from.kind === 'string' && to.kind === 'binary')) return (column) => column
  if (to.kind === 'string') return (column) => castToText(from, column)
  if (from.kind === 'string') return parseTexts(from, to)
  if (isBytes(from) && to.kind === 'binary') return (column) => castColumn(column, from, to, refuseSize)
  if (isNested(from)) return convertNested(from, to, tries)
  const isCounted = (type: DataType): boolean => isNumber(type) || type.kind === 'bool'
  return isCounted(from) && isCounted(to) ? convertNumbers(from, to) : convertTimes(from, to)
}

function refuseSize(_: number, text: string): never {
  return misfit(text, 'an array of that size', 'Cast it to a list.')
}

function parseTexts(from: DataType, to: DataType): Convert | undefined {
  const parse = sqlParser(to)
  if (!parse) return undefined
  const readPlain = createPlainReader(to)
  return (column, refuse) => {
    const { length, validity } = column
    let read: ((row: number) => unknown) | undefined
    const parseRow = (row: number): Scalar | null => {
      read ??= rowReader(from, column)
      const value = parse(read(row) as string)
      if (value === undefined) refuse(row)
      return value ?? null
    }
    if (!readPlain) return mapRows(to, [column], length, validity, parseRow)
    const texts = new Texts(column)
    const results = new Float64Array(length)
    for (let row = 0; row < length; row++) {
      if (isPresent(validity, row)) results[row] = readPlain(texts.bytes, texts.findStart(row), texts.findEnd(row))
    }
    const recompute = (row: number): bigint | null => {
      const value = parseRow(row)
      return value === null ? null : BigInt(value as bigint)
    }
    return exactColumn(to, { results, operands: [], validity, recompute })
  }
}

function convertNumbers(from: DataType, to: DataType): Convert {
  const shift = decimalScale(to) - decimalScale(from)
  if (to.kind === 'bool') {
    return (column) => {
      const numbers = toDoubles(from, column)
      return { length: column.length, values: markRows(column.length, (row) => numbers[row] !== 0) }
    }
  }
  const factor = Number(`1e${Math.abs(shift)}`)
  if (to.kind === 'float') {
    return (column, refuse) => {
      const stored = toDoubles(from, column)
      const numbers =
        shift === 0 ? stored : mapDoubles(stored, (value) => (shift < 0 ? value / factor : value * factor))
      const out = fromDoubles(to, numbers)
      for (let row = 0; to.bits < 64 && row < numbers.length; row++) {
        if (Number.isFinite(out.values?.[row]) || !Number.isFinite(numbers[row])) continue
        if (isPresent(column.validity, row)) refuse(row)
        clearRow(out, row)
      }
      return out
    }
  }
  if (from.kind === 'float') {
    const round = to.kind === 'int' ? roundHalfEven : roundHalfAway
    return (column, refuse) => {
      const results = roundDoubles(scaleDoubles(toDoubles(from, column), factor), round)
      // No type holds the stand-in for NaN and infinity.
      const recompute = (row: number): bigint => BigInt(Number.isFinite(results[row]) ? results[row] : Number.MAX_VALUE)
      return exactColumn(to, { results, operands: [], validity: column.validity, recompute, refuse })
    }
  }
  const isWider = from.kind === 'decimal' && to.kind === 'decimal' && decimalPrecision(to) >= from.precision
  if (isWider && shift === 0 && byteWidth(from) === byteWidth(to)) return (column) => column
  return rescaler(from, to, 10n ** BigInt(Math.abs(shift)), shift >= 0)
}

/** Multiplies whole numbers by a factor, or else divides and rounds them. */
function rescaler(from: DataType, to: DataType, factor: bigint, multiplies: boolean): Convert {
  const near = Number(factor)
  return (column, refuse) => {
    const { validity } = column
    const recompute = (row: number): bigint =>
      multiplies ? readBigInt(from, column, row) * factor : divideRounded(readBigInt(from, column, row), factor)
    if (!multiplies && from.kind === 'timestamp') {
      // Nanoseconds since 1970 are past 2^53, but their quotients are not.
      const halves = floorDivide(from, column, near / 2)
      const results = mapDoubles(halves, (value) => (value < 0 ? Number.NaN : Math.floor((value + 1) / 2)))
      return exactColumn(to, { results, operands: [halves], validity, recompute, refuse })
    }
    const stored = toDoubles(from, column)
    const results = multiplies ? scaleDoubles(stored, near) : mapDoubles(stored, (value) => roundHalfAway(value / near))
    return exactColumn(to, {
      results,
      operands: [scaleDoubles(stored, multiplies ? 1 : 4)],
      validity,
      recompute,
      refuse,
    })
  }
}

function convertTimes(from: DataType, to: DataType): Convert | undefined {
  if (from.kind === 'timestamp' && to.kind === 'date') {
    return (column) => fromSeconds(to, toSeconds(from, column), column.validity)
  }
  if (from.kind === 'timestamp' && to.kind === 'time') {
    return (column) => {
      const seconds = toSeconds(from, column)
      const ticks = subsecondTicks(from, column, seconds)
      const [own, wanted] = [from, to].map(ticksPerSecond)
      const sinceMidnight = (at: number): number => at - Math.floor(at / SECONDS_PER_DAY) * SECONDS_PER_DAY
      return fromDoubles(
        to,
        mapDoubles(seconds, (at, row) => sinceMidnight(at) * wanted + Math.floor((ticks[row] * wanted) / own)),
      )
    }
  }
  if (from.kind === 'duration' && to.kind === 'interval') {
    return (column) => {
      const none = new Float64Array(column.length)
      const micros = mapDoubles(toDoubles(from, column), (ticks) => Math.trunc(ticks * (1e6 / ticksPerSecond(from))))
      return fromIntervalParts({ months: none, days: none, micros }, column.validity)
    }
  }
  if (!((isInstant(from) && to.kind === 'timestamp') || ('unit' in from && from.kind === to.kind))) return undefined
  const [own, wanted] = [from, to].map((type) => nanosPer(type as Temporal))
  if (own === wanted) return (column) => column
  return own > wanted ? rescaler(from, to, own / wanted, true) : rescaler(from, to, wanted / own, false)
}

function convertNested(from: DataType, to: DataType, tries: boolean): Convert | undefined {
  const [sources, targets] = [from, to].map(childFields)
  if (from.kind !== to.kind && !('item' in from && 'item' in to)) return undefined
  // Fields go by name if the two structs share one, and otherwise by position.
  const byName = targets.map(({ name }) =>
    sources.findIndex((field) => field.name.toLowerCase() === name.toLowerCase()),
  )
  const places = byName.some((at) => at >= 0) ? byName : targets.map((_, at) => at)
  if (places !== byName && sources.length !== targets.length) return undefined
  if (places.some((place, at) => place >= 0 && !canCast(sources[place].type, targets[at].type))) return undefined
  return (column) => {
    const { length, validity } = column
    const children = targets.map(({ type }, at) => {
      if (places[at] < 0) return nullColumn(type, length)
      const child = childOf(column, places[at])
      // What lies below a null struct is no value, so it cannot fail.
      const visible = from.kind === 'struct' ? { ...child, validity: bothSet(validity, child.validity, length) } : child
      return converter(sources[places[at]].type, type, tries)(visible)
    })
    if (from.kind === 'struct') return { length, children }
    const list = { length, validity, offsets: listOffsets(from, column), children }
    return to.kind === 'fixedList' ? castColumn(list, listType(to.item.type), to, refuseSize) : list
  }
}
