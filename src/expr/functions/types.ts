// DuckDB's types, as the Arrow types that stand for them.

import type { DataType } from '../../arrow/types.ts'

export const DATE: DataType = { kind: 'date' }
export const TIME: DataType = { kind: 'time', unit: 'us' }
export const TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us' }
export const TIMESTAMPTZ: DataType = { kind: 'timestamp', unit: 'us', zone: 'UTC' }
export const INTERVAL: DataType = { kind: 'interval' }
export const HUGEINT: DataType = { kind: 'decimal', bits: 128, precision: 38, scale: 0 }
export const MAX_PRECISION = 38

export function decimalType(precision: number, scale: number): DataType {
  return { kind: 'decimal', bits: precision > MAX_PRECISION ? 256 : 128, precision, scale }
}

export function listType(item: DataType): DataType {
  return { kind: 'list', item: { name: 'item', type: item, nullable: true } }
}

export function isNumber({ kind }: DataType): boolean {
  return kind === 'int' || kind === 'float' || kind === 'decimal'
}

export function isInteger(type: DataType): boolean {
  return type.kind === 'int' || (type.kind === 'decimal' && type.precision === MAX_PRECISION && type.scale === 0)
}

export function isInstant({ kind }: DataType): boolean {
  return kind === 'date' || kind === 'timestamp'
}

export function decimalScale(type: DataType): number {
  return type.kind === 'decimal' ? type.scale : 0
}

/** The most digits in a value of an integer or decimal type. */
export function decimalPrecision(type: DataType): number {
  if (type.kind === 'int') return { 8: 3, 16: 5, 32: 10, 64: type.signed ? 19 : 20 }[type.bits]
  return type.kind === 'decimal' ? type.precision : 1
}

/** The type of a result that is an instant: in microseconds, with a zone if the argument has one. */
export function timestampLike(type: DataType): DataType {
  return type.kind === 'timestamp' && type.zone ? TIMESTAMPTZ : TIMESTAMP
}
