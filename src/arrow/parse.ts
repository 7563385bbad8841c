// The one way in which text becomes a value: for casts, literals, partition folders and the cells of text files.

import { fromHex } from '../base/bytes.ts'
import { type Decimal, parseDecimal, rescale } from './decimal.ts'
import { fromFloat16, toFloat16 } from './float16.ts'
import { byteWidth } from './storage.ts'
import { NANOS_PER_DAY, NANOS_PER_UNIT, parseDuration, parseInterval, parseTime, parseTimestamp } from './temporal.ts'
import type { DataType, Scalar } from './types.ts'

/** Gives the value in its type's storage unit; undefined if the text is none, or if the type cannot hold it exactly. */
export type TextParser = (text: string) => Scalar | undefined
export type Temporal = Extract<DataType, { kind: 'date' | 'time' | 'timestamp' | 'duration' }>
type Exact = Extract<DataType, { kind: 'int' | 'decimal' }>

/** Spaces around the text are ignored. Undefined for the types that are not parsed: text, plain bytes and nested ones. */
export function textParser(type: DataType): TextParser | undefined {
  switch (type.kind) {
    case 'bool':
      return parseBool
    case 'int':
    case 'decimal':
      return chain((text: string) => parseDecimal(text.trim()), decimalFitter(type))
    case 'float':
      return (text) => parseFloatText(text, type.bits)
    case 'interval':
      return parseIntervalBytes
    case 'fixedBinary':
      return type.extension ? (text) => parseUuid(text.trim()) : undefined
    default:
      return isTemporal(type) ? chain(nanosParser(type), nanosFitter(type)) : undefined
  }
}

export function parseBool(text: string): boolean | undefined {
  return /^\s*(?:true|t|yes|y|1)\s*$/i.test(text) ? true : /^\s*(?:false|f|no|n|0)\s*$/i.test(text) ? false : undefined
}

/** Rounds to the nearest float. A finite number past the type's range is undefined, and not its infinity. */
export function parseFloatText(given: string, bits: number): number | undefined {
  const text = given.trim()
  if (/^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text)) return roundFinite(Number(text), bits)
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text[0] === '-' ? -Infinity : Infinity
  return /^[+-]?nan$/i.test(text) ? Number.NaN : undefined
}

export function parseUuid(text: string): Uint8Array | undefined {
  return /^[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(text) ? fromHex(text.replaceAll('-', '')) : undefined
}

/** Reads ISO 8601 text as nanoseconds, before they are fitted to the type's unit. */
export function nanosParser({ kind }: Temporal): (text: string) => bigint | undefined {
  const parse = kind === 'time' ? parseTime : kind === 'duration' ? parseDuration : parseTimestamp
  return (text) => parse(text.trim())
}

function parseIntervalBytes(text: string): Uint8Array | undefined {
  const parts = parseInterval(text.trim())
  if (!parts) return undefined
  const { months, days, nanos } = parts
  if ([fitInteger(months, 32), fitInteger(days, 32), fitInteger(nanos, 64)].includes(undefined)) return undefined
  return new Uint8Array(BigInt64Array.of((days << 32n) | BigInt.asUintN(32, months), nanos).buffer)
}

// What follows fits a number to a type. Casts from other types than text end in the same steps.

export function decimalFitter(type: Exact): (value: Decimal) => Scalar | undefined {
  const limit = type.kind === 'decimal' ? 10n ** BigInt(type.precision) : 0n
  return ({ unscaled, scale }) => {
    const value = rescale(unscaled, scale, type.kind === 'decimal' ? type.scale : 0)
    if (value === undefined) return undefined
    if (type.kind === 'int') return fitInteger(value, type.bits, type.signed)
    return value < limit && value > -limit ? value : undefined
  }
}

export function nanosFitter(type: Temporal): (nanos: bigint) => Scalar | undefined {
  const unit = nanosPer(type)
  const bits = byteWidth(type) * 8
  return (nanos) => {
    const isOutsideDay = type.kind === 'time' && (nanos < 0n || nanos > NANOS_PER_DAY)
    return nanos % unit !== 0n || isOutsideDay ? undefined : fitInteger(nanos / unit, bits)
  }
}

export function fitInteger(value: bigint, bits: number, signed = true): number | bigint | undefined {
  if ((signed ? BigInt.asIntN : BigInt.asUintN)(bits, value) !== value) return undefined
  return bits > 32 ? value : Number(value)
}

export function roundFloat(value: number, bits: number): number {
  return bits === 64 ? value : bits === 32 ? Math.fround(value) : fromFloat16(toFloat16(value))
}

export function roundFinite(value: number, bits: number): number | undefined {
  const rounded = roundFloat(value, bits)
  return Number.isFinite(rounded) ? rounded : undefined
}

export function nanosPer(type: Temporal): bigint {
  return type.kind === 'date' ? NANOS_PER_DAY : NANOS_PER_UNIT[type.unit]
}

export function isTemporal(type: DataType): type is Temporal {
  return type.kind === 'date' || type.kind === 'time' || type.kind === 'timestamp' || type.kind === 'duration'
}

/** One step after the other, where either may find that there is no value. Undefined without a first step. */
export function chain<A, B, C>(
  first: ((value: A) => B | undefined) | undefined,
  next: (value: B) => C | undefined,
): ((value: A) => C | undefined) | undefined {
  if (!first) return undefined
  return (value) => {
    const between = first(value)
    return between === undefined ? undefined : next(between)
  }
}
