// The bars of a histogram. Each holds exactly the rows that a filter between its edges gives.

import { DataType, type Field } from 'apache-arrow'
import { isTemporal, plainType } from './format.ts'
import { quoteName, quoteText } from './sql-text.ts'
import { advance, millisecondsOf, TIME_UNITS, type TimeUnit } from './time-units.ts'

export interface Edge {
  /** Its place along the histogram, on any scale. */
  at: number
  text: string
}

export interface Binning {
  /** SQL that gives a row's bar. */
  key: string
  edgesOf(key: unknown): [from: Edge, to: Edge]
}

const BINS = 24
/** A double holds every decimal of this many digits closely enough to keep it on its side of an edge. */
const DOUBLE_DIGITS = 15
const LEAST_WIDTH = 2 ** -1000

/** For values from `min` to `max`, which are given as `values: 'exact'` gives them. */
export function binningOf({ name, type }: Field, min: unknown, max: unknown): Binning {
  const [column, plain] = [quoteName(name), plainType(type)]
  if (isTemporal(type)) return timeBinning(column, plain, millisecondsOf(max) - millisecondsOf(min))
  const isLongDecimal = DataType.isDecimal(plain) && plain.precision > DOUBLE_DIGITS
  if (!DataType.isInt(plain) && !isLongDecimal) return floatBinning(`${column}::DOUBLE`, Number(min), Number(max))
  const [low, high] = [min, max].map((bound) => BigInt(String(bound).split('.')[0]))
  if (!isLongDecimal) return wholeBinning(column, low, high)
  const hasFractions = high - low < BINS / 2 && Math.abs(Number(max)) < 2 ** 32
  if (hasFractions) return floatBinning(column, Number(min), Number(max))
  return wholeBinning(`floor(${column})::HUGEINT`, String(min).startsWith('-') ? low - 1n : low, high)
}

function roundWidth(span: number): number {
  const least = Math.max(1, span / BINS)
  const power = 10 ** Math.floor(Math.log10(least))
  return power * ([1, 2, 5].find((step) => step * power >= least) ?? 10)
}

function wholeBinning(value: string, low: bigint, high: bigint): Binning {
  const width = BigInt(roundWidth(Number(high - low)))
  const edge = (bin: bigint): Edge => ({ at: Number(bin - low / width), text: String(bin * width) })
  // Division rounds towards zero.
  const key = width === 1n ? value : `${value} // ${width}${low < 0n ? ` - (${value} % ${width} < 0)::INT` : ''}`
  return { key, edgesOf: (bin) => [edge(BigInt(String(bin))), edge(BigInt(String(bin)) + 1n)] }
}

/** Where a round width would make a division round, the width is a power of two. */
function floatBinning(value: string, low: number, high: number): Binning {
  const least = high / BINS - low / BINS
  const isRound = (least > 1 || least === 0) && Math.max(-low, high) <= Number.MAX_SAFE_INTEGER
  const finest = Math.max(least, LEAST_WIDTH, Math.max(-low, high) * 2 ** -50)
  const width = isRound ? roundWidth(high - low) : 2 ** Math.ceil(Math.log2(finest))
  const scaled = width < 1 ? `${value} * ${1 / width}` : `floor(${value}) / ${width.toExponential()}`
  const edge = (bin: number): Edge => ({ at: bin, text: String(bin * width) })
  return { key: `floor(${scaled})`, edgesOf: (bin) => [edge(Number(bin)), edge(Number(bin) + 1)] }
}

function timeBinning(column: string, type: DataType, span: number): Binning {
  const units = (Object.keys(TIME_UNITS) as TimeUnit[]).filter(
    (unit) => !DataType.isDate(type) || TIME_UNITS[unit].length >= TIME_UNITS.day.length,
  )
  const unit = units.find((one) => span / TIME_UNITS[one].length <= 2.5 * BINS) ?? 'century'
  const edge = (at: number): Edge => {
    const text = new Date(at).toISOString().replace(/T00:00:00\.000Z|\.000Z/, '')
    return { at, text: text.replace('T', ' ') }
  }
  return {
    key: `date_trunc('${unit}', ${column})`,
    edgesOf: (key) => [edge(millisecondsOf(key)), edge(advance(millisecondsOf(key), unit))],
  }
}

export function rangeCondition({ name, type }: Field, from: Edge, to: Edge): string {
  // The outer bars may end past the greatest float.
  const [low, high] = [from, to].map(({ text }) => (isTemporal(type) || /Infinity/.test(text) ? quoteText(text) : text))
  return `${quoteName(name)} ${from.text === '-Infinity' ? '>' : '>='} ${low} AND ${quoteName(name)} < ${high}`
}
