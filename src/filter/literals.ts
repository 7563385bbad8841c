import { parseDecimal } from '../arrow/decimal.ts'
import {
  nanosParser,
  nanosPer,
  parseBool,
  parseFloatText,
  parseUuid,
  roundFinite,
  type Temporal,
} from '../arrow/parse.ts'
import { byteWidth, isUuid } from '../arrow/storage.ts'
import { NANOS_PER_UNIT, parseTimestamp } from '../arrow/temporal.ts'
import type { Field, Scalar } from '../arrow/types.ts'

/**
 * Where a literal falls among the values that a column can hold: on `value`, or strictly between it and its
 * neighbour on that side.
 */
export interface Placed {
  value: Scalar
  side: 'on' | 'above' | 'below'
}

/** Turns literals into one column's storage unit. `place` gives undefined for a literal that does not suit it. */
export interface Coercion {
  accepts: string
  place(literal: unknown): Placed | undefined
}

/** Numerator and positive denominator. */
export type Ratio = [bigint, bigint]

/** The power of ten that stands for infinity: far past the 77 digits of the widest decimal. */
const INFINITE_MAGNITUDE = 1000

/** Undefined for the types that have no order. */
export function coercionFor(field: Field): Coercion | undefined {
  const { type } = field
  switch (type.kind) {
    case 'bool':
      return plain('true or false', toBoolean)
    case 'float':
      return plain('a number', (literal) => toFloat(literal, type.bits))
    case 'string':
      return plain('text', bytesReader())
    case 'binary':
    case 'fixedBinary':
      return isUuid(field) ? plain('a UUID', toUuid) : plain('a Uint8Array or text', bytesReader())
    case 'int':
      return whole('a number', type.bits, type.signed, toRatio)
    case 'decimal':
      return whole('a number', type.bits, true, (literal) => scaled(toRatio(literal), type.scale))
    case 'date':
      return temporal("a Date or text such as '2024-01-31'", type, toInstant)
    case 'timestamp':
      return temporal("a Date or text such as '2024-01-31T09:30:00Z'", type, toInstant)
    case 'time':
      return temporal("text such as '09:30:00'", type, fromText(nanosParser(type)))
    case 'duration':
      return temporal("text such as 'PT1.5S'", type, fromText(nanosParser(type)))
    default:
      return undefined
  }
}

function plain(accepts: string, read: (literal: unknown) => Scalar | undefined): Coercion {
  return {
    accepts,
    place(literal) {
      const value = read(literal)
      return value === undefined ? undefined : { value, side: 'on' }
    },
  }
}

type RatioReader = (literal: unknown) => Ratio | undefined

function whole(accepts: string, bits: number, signed: boolean, read: RatioReader): Coercion {
  const min = signed ? -(1n << BigInt(bits - 1)) : 0n
  const max = min + (1n << BigInt(bits)) - 1n
  const stored = (value: bigint): Scalar => (bits > 32 ? value : Number(value))
  return {
    accepts,
    place(literal) {
      const ratio = read(literal)
      if (!ratio) return undefined
      const truncated = ratio[0] / ratio[1]
      if (truncated < min) return { value: stored(min), side: 'below' }
      if (truncated > max) return { value: stored(max), side: 'above' }
      const rest = ratio[0] % ratio[1]
      return { value: stored(truncated), side: rest === 0n ? 'on' : rest > 0n ? 'above' : 'below' }
    },
  }
}

function temporal(accepts: string, type: Temporal, read: RatioReader): Coercion {
  return whole(accepts, byteWidth(type) * 8, true, (literal) => {
    const nanos = read(literal)
    return nanos && [nanos[0], nanos[1] * nanosPer(type)]
  })
}

function scaled(ratio: Ratio | undefined, exponent: number): Ratio | undefined {
  if (!ratio) return undefined
  const factor = 10n ** BigInt(Math.abs(exponent))
  return exponent < 0 ? [ratio[0], ratio[1] * factor] : [ratio[0] * factor, ratio[1]]
}

function numberText(literal: unknown): string | undefined {
  const text = typeof literal === 'object' && literal !== null && '$number' in literal ? literal.$number : literal
  return typeof text === 'string' ? text : undefined
}

export function toRatio(literal: unknown): Ratio | undefined {
  if (typeof literal === 'bigint') return [literal, 1n]
  if (typeof literal === 'number') {
    if (Number.isInteger(literal) && Math.abs(literal) <= 2 ** 64) return [BigInt(literal), 1n]
    if (Math.abs(literal) === Infinity) return scaled([BigInt(Math.sign(literal)), 1n], INFINITE_MAGNITUDE)
  }
  // A fraction means its shortest spelling: 19.99, not the double just below it.
  const decimal = parseDecimal((typeof literal === 'number' ? String(literal) : (numberText(literal) ?? '')).trim())
  return decimal && scaled([decimal.unscaled, 1n], -decimal.scale)
}

function toFloat(literal: unknown, bits: 16 | 32 | 64): number | undefined {
  const isNumber = typeof literal === 'number' || typeof literal === 'bigint'
  const value = isNumber ? Number(literal) : parseFloatText(numberText(literal) ?? '', 64)
  // A finite literal past the type's range must not equal its infinity.
  return value === undefined ? undefined : (roundFinite(value, bits) ?? value)
}

function toBoolean(literal: unknown): boolean | undefined {
  return typeof literal === 'boolean' ? literal : typeof literal === 'string' ? parseBool(literal) : undefined
}

function bytesReader(): (literal: unknown) => Uint8Array | undefined {
  const encoder = new TextEncoder()
  return (literal) => {
    if (typeof literal === 'string') return encoder.encode(literal)
    return literal instanceof Uint8Array ? literal : undefined
  }
}

function toUuid(literal: unknown): Uint8Array | undefined {
  if (literal instanceof Uint8Array) return literal.length === 16 ? literal : undefined
  return typeof literal === 'string' ? parseUuid(literal) : undefined
}

export function toInstant(literal: unknown): Ratio | undefined {
  if (!(literal instanceof Date)) return fromText(parseTimestamp)(literal)
  return Number.isNaN(+literal) ? undefined : [BigInt(+literal) * NANOS_PER_UNIT.ms, 1n]
}

function fromText(parse: (text: string) => bigint | undefined): RatioReader {
  return (literal) => {
    const nanoseconds = typeof literal === 'string' ? parse(literal) : undefined
    return nanoseconds === undefined ? undefined : [nanoseconds, 1n]
  }
}
