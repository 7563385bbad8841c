// What partition values tell of the column that they were made from.

import { daysFromMonths } from '../../arrow/calendar.ts'
import { textOf } from '../../arrow/convert.ts'
import { NANOS_PER_DAY, NANOS_PER_UNIT } from '../../arrow/temporal.ts'
import { formatDate } from '../../arrow/temporal-text.ts'
import type { DataType, Scalar } from '../../arrow/types.ts'
import type { LeafPredicate } from '../../expr/predicate.ts'
import { statisticsOutcomes } from '../../filter/outcomes.ts'
import { ANY_OUTCOME, MAY_BE_TRUE, type Outcomes, type Statistics } from '../../filter/types.ts'
import { boundAbove } from '../tables/writers.ts'
import { bucketHash } from './bucket.ts'

type TimeKind = 'year' | 'month' | 'day' | 'hour'
/** `other` is `void`, and any that we do not know. It rules nothing out. */
export type Transform =
  { kind: 'identity' | TimeKind | 'void' | 'other' } | { kind: 'truncate'; width: number } | Bucket

interface Bucket {
  kind: 'bucket'
  width: number
  /** The buckets of each test's values. */
  sought: WeakMap<LeafPredicate, number[]>
}

type Bounds = Pick<Statistics, 'min' | 'max'>

const INT: DataType = { kind: 'int', bits: 32, signed: true }
const NAMES = ['identity', 'year', 'month', 'day', 'hour', 'void'] as const

export function parseTransform(text: string): Transform {
  const name = text.toLowerCase()
  const [, kind, width] = /^(bucket|truncate)\[([1-9]\d{0,9})\]$/.exec(name) ?? []
  if (kind === 'bucket') return { kind, width: Number(width), sought: new WeakMap() }
  if (kind === 'truncate') return { kind, width: Number(width) }
  return { kind: NAMES.find((known) => known === name) ?? 'other' }
}

/** Undefined where the values are of no use. */
export function resultType({ kind }: Transform, source: DataType | undefined): DataType | undefined {
  if (kind === 'void' || kind === 'other') return undefined
  return kind === 'identity' || kind === 'truncate' ? source : INT
}

/** As Iceberg's writers name a partition's folder. */
export function partitionText({ kind }: Transform, type: DataType, value: Scalar): string {
  if (kind !== 'year' && kind !== 'month' && kind !== 'day' && kind !== 'hour') return textOf(type)(value)
  const count = value as number
  const date = formatDate(kind === 'hour' ? Math.floor(count / 24) : firstDay(kind, count))
  if (kind === 'hour') return `${date}-${String(modulo(count, 24)).padStart(2, '0')}`
  return date.slice(0, date.length - { year: '-01-01', month: '-01', day: '' }[kind].length)
}

/** What a test of the source column can give on rows whose partition values are as `values` says. */
export function transformOutcomes(transform: Transform, leaf: LeafPredicate, values: Statistics): Outcomes {
  if (transform.kind === 'void' || transform.kind === 'other') return ANY_OUTCOME
  // Every transform gives null for null, and for nothing else.
  const { hasNulls, allNulls } = values
  const outcomes = statisticsOutcomes(leaf, { hasNulls, allNulls, ...sourceBounds(transform, leaf.type, values) })
  if (transform.kind !== 'bucket' || leaf.kind !== 'in') return outcomes
  const { min = 0, max = transform.width } = values as { min?: number; max?: number }
  return findBuckets(leaf, transform).some((bucket) => bucket < 0 || (bucket >= min && bucket <= max))
    ? outcomes
    : outcomes & ~MAY_BE_TRUE
}

/** -1 for a value that has no hash. A long list of values is hashed once, not for each partition. */
function findBuckets(leaf: LeafPredicate & { kind: 'in' }, { width, sought }: Bucket): number[] {
  const findBucket = (value: Scalar): number => {
    const hash = bucketHash(leaf.type, value)
    return hash === undefined ? -1 : (hash & 0x7fffffff) % width
  }
  const found = sought.get(leaf) ?? [...new Set(leaf.values.map(findBucket))]
  sought.set(leaf, found)
  return found
}

function sourceBounds(transform: Transform, type: DataType, { min, max }: Statistics): Bounds {
  if (min === undefined || max === undefined) return {}
  switch (transform.kind) {
    case 'identity':
      return { min, max }
    case 'truncate':
      return truncatedBounds(type, transform.width, min, max)
    case 'year':
    case 'month':
    case 'day':
    case 'hour':
      return timeBounds(type, transform.kind, min as number, max as number)
    default:
      return {}
  }
}

function timeBounds(type: DataType, kind: TimeKind, first: number, last: number): Bounds {
  if (type.kind !== 'timestamp' && (type.kind !== 'date' || kind === 'hour')) return {}
  const unit = type.kind === 'date' ? NANOS_PER_DAY : NANOS_PER_UNIT[type.unit]
  const findStart = (count: number): bigint =>
    (kind === 'hour' ? BigInt(count) * (NANOS_PER_DAY / 24n) : BigInt(firstDay(kind, count)) * NANOS_PER_DAY) / unit
  // Iceberg 0.10 and earlier rounded times before 1970 up, so such a partition may hold the period before it.
  const [min, max] = [findStart(first <= 0 ? first - 1 : first), findStart(last + 1) - 1n]
  return type.kind === 'date' ? { min: Number(min), max: Number(max) } : { min, max }
}

function firstDay(kind: 'year' | 'month' | 'day', count: number): number {
  if (kind === 'day') return count
  return daysFromMonths(kind === 'year' ? 12 * count : count)
}

function truncatedBounds(type: DataType, width: number, min: Scalar, last: Scalar): Bounds {
  if (last instanceof Uint8Array) {
    const isText = type.kind === 'string'
    const length = isText ? last.filter((byte) => (byte & 0xc0) !== 0x80).length : last.length
    return { min, max: length < width ? last : boundAbove(last, type) }
  }
  if (type.kind !== 'int' && type.kind !== 'decimal') return {}
  const max = BigInt(last) + BigInt(width - 1)
  // Rounding the lowest integers down wraps around to the highest.
  const mayWrap = [1n << 31n, 1n << 63n].some((end) => BigInt(last) < end && max >= end)
  return mayWrap ? {} : { min, max: typeof last === 'number' ? Number(max) : max }
}

function modulo(value: number, divisor: number): number {
  return ((value % divisor) + divisor) % divisor
}
