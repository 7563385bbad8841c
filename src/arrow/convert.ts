// One value from one flat type to another.

import { utf8Decoder } from './bytes-text.ts'
import { type Decimal, parseDecimal, rescale } from './decimal.ts'
import { formatDecimal, formatFloat, shortenFloat32 } from './number-text.ts'
import {
  chain,
  decimalFitter,
  fitInteger,
  isTemporal,
  nanosFitter,
  nanosPer,
  roundFinite,
  roundFloat,
  type Temporal,
  textParser,
} from './parse.ts'
import { isBytes, viewOf } from './storage.ts'
import { formatDate, formatDuration, formatInterval, formatTime, formatTimestamp } from './temporal-text.ts'
import type { DataType, Scalar } from './types.ts'

/** Undefined: the value does not fit. */
export type Converter = (value: Scalar) => Scalar | string | undefined
type Reader<T> = (value: Scalar) => T | undefined

/** Undefined: no value of the one type has a meaning in the other. */
export function converterOf(from: DataType, to: DataType): Converter | undefined {
  const parse = from.kind === 'string' && textParser(to)
  if (parse) return chain(textOf(from), parse)
  switch (to.kind) {
    case 'string':
      return isBytes(from) ? validText() : textOf(from)
    case 'binary':
      return isBytes(from) ? (value) => value : undefined
    case 'fixedBinary':
      return isBytes(from) ? (value) => ((value as Uint8Array).length === to.size ? value : undefined) : undefined
    case 'bool':
      return isTemporal(from) ? undefined : chain(integerOf(from), (n) => (n === 0n || n === 1n ? n === 1n : undefined))
    case 'int':
      return chain(integerOf(from), (value) => fitInteger(value, to.bits, to.signed))
    case 'float':
      return floatOf(from, to.bits)
    case 'decimal':
      return chain(decimalOf(from), decimalFitter(to))
    default:
      return isTemporal(to) ? chain(nanosOf(from, to), nanosFitter(to)) : undefined
  }
}

/** How a value reads as text. Bytes that are not UTF-8 show as U+FFFD. */
export function textOf(type: DataType): (value: Scalar) => string {
  switch (type.kind) {
    case 'float':
      return (value) => shortestFloat(value as number, type.bits)
    case 'decimal':
      return (value) => formatDecimal(value as bigint, type.scale)
    case 'date':
      return (value) => formatDate(value as number)
    case 'time':
      return (value) => formatTime(value as number | bigint, type.unit)
    case 'timestamp':
      return (value) => formatTimestamp(value as bigint, type.unit, Boolean(type.zone))
    case 'duration':
      return (value) => formatDuration(value as bigint, type.unit)
    case 'interval':
      return (value) => {
        const view = viewOf(value as Uint8Array)
        return formatInterval(view.getInt32(0, true), view.getInt32(4, true), view.getBigInt64(8, true))
      }
    default: {
      const decoder = utf8Decoder()
      return isBytes(type) ? (value) => decoder.decode(value as Uint8Array) : String
    }
  }
}

function validText(): Converter {
  const decoder = utf8Decoder(true)
  return (value) => {
    try {
      decoder.decode(value as Uint8Array)
      return value
    } catch {
      return undefined
    }
  }
}

function integerOf(from: DataType): Reader<bigint> | undefined {
  if (from.kind === 'int' || from.kind === 'bool' || isTemporal(from)) return (value) => BigInt(value as bigint)
  if (from.kind === 'float') return (value) => (Number.isInteger(value) ? BigInt(value as number) : undefined)
  return chain(decimalOf(from), ({ unscaled, scale }) => rescale(unscaled, scale, 0))
}

function decimalOf(from: DataType): Reader<Decimal> | undefined {
  if (from.kind === 'decimal') return (value) => ({ unscaled: value as bigint, scale: from.scale })
  if (from.kind === 'int' || from.kind === 'bool') return (value) => ({ unscaled: BigInt(value as bigint), scale: 0 })
  if (from.kind !== 'float') return undefined
  // A fraction counts as the digits that it prints as, so that 0.1 fits a decimal with one place.
  return (value) =>
    Number.isInteger(value)
      ? { unscaled: BigInt(value as number), scale: 0 }
      : parseDecimal(shortestFloat(value as number, from.bits))
}

export function shortestFloat(value: number, bits: number): string {
  if (bits === 64 || value === 0 || !Number.isFinite(value)) return formatFloat(value)
  if (bits === 32) return formatFloat(shortenFloat32(value))
  let digits = 1
  while (roundFloat(Number(value.toPrecision(digits)), bits) !== value) digits++
  return `${Number(value.toPrecision(digits))}`
}

function floatOf(from: DataType, bits: 16 | 32 | 64): Converter | undefined {
  if (from.kind === 'float') return (value) => (Number.isFinite(value) ? roundFinite(value as number, bits) : value)
  const back = decimalOf({ kind: 'float', bits }) as Reader<Decimal>
  return chain(decimalOf(from), ({ unscaled, scale }) => {
    const value = roundFinite(Number(formatDecimal(unscaled, scale)), bits)
    const again = value === undefined ? undefined : back(value)
    return again && rescale(again.unscaled, again.scale, scale) === unscaled ? value : undefined
  })
}

function nanosOf(from: DataType, to: Temporal): Reader<bigint> | undefined {
  if (from.kind === 'int') return (value) => BigInt(value as bigint) * nanosPer(to)
  const isInstant = ({ kind }: DataType): boolean => kind === 'date' || kind === 'timestamp'
  if (!isTemporal(from) || (from.kind !== to.kind && !(isInstant(from) && isInstant(to)))) return undefined
  return (value) => BigInt(value as bigint) * nanosPer(from)
}
