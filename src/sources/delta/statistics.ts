// Statistics are optional, and writers round them, so a number is widened by the digits that it may have lost.
// tables/writers.ts does the same for text and times.

import { parseDecimal } from '../../arrow/decimal.ts'
import { parseDate, parseTimestamp } from '../../arrow/temporal.ts'
import type { DataType, Scalar } from '../../arrow/types.ts'
import { isRecord } from '../../base/is-record.ts'
import type { Statistics } from '../../filter/types.ts'
import type { DeltaSchema } from './schema.ts'

export type StatisticsColumn = ReturnType<DeltaSchema['describe']>
/** -1 for a minimum, and 1 for a maximum. */
type Side = -1 | 1

const LEADING_COUNT = /^\{\s*"numRecords"\s*:\s*(\d{1,15})\s*[,}]/
/** A double holds this many digits exactly. */
const EXACT_DIGITS = 15
const FLOAT32_ERROR = 2 ** -22

/** The statistics of one data file. Its JSON is parsed only if a filter asks. */
export class FileStatistics {
  #stats: unknown

  constructor(stats: unknown) {
    this.#stats = stats
  }

  /** With its deleted rows. */
  get numRecords(): number | undefined {
    const leading = typeof this.#stats === 'string' ? LEADING_COUNT.exec(this.#stats) : null
    return leading ? Number(leading[1]) : toCount(this.#at(['numRecords']))
  }

  of(column: StatisticsColumn): Statistics {
    const { physicalPath, type } = column
    // The count of a list or a map has meant different things to different writers.
    const nulls = type.kind === 'list' || type.kind === 'map' ? undefined : this.#at(['nullCount', ...physicalPath])
    const count = toCount(nulls)
    return {
      min: parseBound(this.#at(['minValues', ...physicalPath]), column, -1),
      max: parseBound(this.#at(['maxValues', ...physicalPath]), column, 1),
      // Beside a deletion vector, a count between none and all says nothing.
      hasNulls: count === 0 ? false : undefined,
      allNulls: count !== undefined && count > 0 && count === this.numRecords,
    }
  }

  #at(path: string[]): unknown {
    if (typeof this.#stats === 'string') this.#stats = parsedOrNothing(this.#stats)
    return path.reduce(
      (value, name) => (isRecord(value) && Object.hasOwn(value, name) ? value[name] : undefined),
      this.#stats,
    )
  }
}

function parsedOrNothing(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text)
    return isRecord(value) ? value : undefined
  } catch {
    return undefined
  }
}

function toCount(value: unknown): number | undefined {
  const count = typeof value === 'bigint' ? Number(value) : (value as number)
  return Number.isSafeInteger(count) && count >= 0 ? count : undefined
}

function parseBound(value: unknown, { type, isWidened }: StatisticsColumn, side: Side): Scalar | undefined {
  switch (type.kind) {
    case 'bool':
      return typeof value === 'boolean' ? value : undefined
    case 'int': {
      const bound = typeof value === 'bigint' ? value : scaledBound(value, 0, !Number.isSafeInteger(value), side)
      return type.bits === 64 || bound === undefined ? bound : Number(bound)
    }
    case 'decimal':
      // delta-rs clamps the bounds of whole decimals to 64 bits.
      if (Math.abs(Number(value)) === 2 ** 63) return undefined
      return scaledBound(value, type.scale, type.precision > EXACT_DIGITS, side)
    case 'float':
      return floatBound(value, type, isWidened, side)
    case 'date':
      return typeof value === 'string' ? parseDate(value) : undefined
    case 'timestamp': {
      const nanos = typeof value === 'string' ? parseTimestamp(value) : undefined
      return nanos && nanos / 1000n
    }
    case 'string':
      return typeof value === 'string' ? new TextEncoder().encode(value) : undefined
    default:
      return undefined
  }
}

/** `isRounded`: it may have lost digits on its way through a double, in the writer or in `JSON.parse`. */
function scaledBound(value: unknown, scale: number, isRounded: boolean, side: Side): bigint | undefined {
  const decimal = ['number', 'string', 'bigint'].includes(typeof value) ? parseDecimal(String(value)) : undefined
  if (!decimal) return undefined
  const scaled = decimal.unscaled * 10n ** BigInt(scale)
  const divisor = 10n ** BigInt(decimal.scale)
  const unscaled = scaled / divisor
  const slack = isRounded ? (unscaled < 0n ? -unscaled : unscaled) / 10n ** BigInt(EXACT_DIGITS) : 0n
  return unscaled + BigInt(side) * (slack + (scaled % divisor === 0n ? 0n : 1n))
}

function floatBound(
  value: unknown,
  type: DataType & { kind: 'float' },
  isWidened: boolean,
  side: Side,
): number | undefined {
  if (typeof value !== 'number' || !Number.isFinite(value)) return undefined
  if (type.bits === 32) return Math.fround(value)
  // An older file's bound is the short text of a 32-bit float, which as a double is another number.
  return isWidened ? value + side * (Math.abs(value) * FLOAT32_ERROR + 2 ** -149) : value
}
