import { sameType } from '../../arrow/type-names.ts'
import type { DataType, Field, Scalar } from '../../arrow/types.ts'
import { widens } from '../../arrow/widen.ts'
import type { Statistics } from '../../filter/types.ts'
import type { Members } from '../tables/members.ts'
import { BinaryRow } from './binary-row.ts'

/** One column of a `_PARTITION_STATS`, `_KEY_STATS` or `_VALUE_STATS`. */
export interface StatisticsColumn {
  /** The names of the columns that the statistics cover. */
  names: string[]
  /** As it was when they were written. */
  stored: Field
  type: DataType
  numRows?: number
}

export function readStatistics(stats: Members | undefined, column: StatisticsColumn): Statistics | undefined {
  const { names, stored, type, numRows } = column
  const index = names.indexOf(stored.name)
  const isWidened = stored.type.kind === 'int' && type.kind === 'int' && widens(stored.type, type)
  if (!stats || index < 0 || !(isWidened || sameType(stored.type, type))) return undefined
  const bound = (name: string): Scalar | undefined => {
    const row = new BinaryRow(stats.bytes(name), stats.url)
    const value = row.count === names.length ? row.get(index, stored.type) : null
    if (value === null || Number.isNaN(value)) return undefined
    return isWidened && type.bits === 64 ? BigInt(value as number) : value
  }
  // Parquet gives no order to the INT96 that holds nanoseconds.
  const isOrdered = type.kind !== 'timestamp' || type.unit !== 'ns'
  const [min, max] = isOrdered ? [bound('_MIN_VALUES'), bound('_MAX_VALUES')] : []
  const counts = stats.optional('_NULL_COUNTS', 'list')
  const nulls = counts?.length === names.length ? Number(counts[index] ?? Number.NaN) : Number.NaN
  return {
    min,
    max,
    // Some writers put 0 for a column that they did not look at.
    hasNulls: nulls === 0 && min !== undefined ? false : undefined,
    allNulls: nulls === numRows,
  }
}
