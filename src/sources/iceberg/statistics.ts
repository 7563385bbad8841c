import { compareScalars } from '../../arrow/scalar.ts'
import { isNested, isUuid, viewOf } from '../../arrow/storage.ts'
import type { DataType, Field } from '../../arrow/types.ts'
import { isRecord } from '../../base/is-record.ts'
import type { Statistics } from '../../filter/types.ts'
import type { Members } from '../tables/members.ts'
import { fromBytes } from './values.ts'

/** The members of a manifest's entry that `columnStatistics` reads. */
export const STATISTICS = ['value_counts', 'null_value_counts', 'lower_bounds', 'upper_bounds']

/** What a manifest's `data_file` says of one column. */
export function columnStatistics(file: Members, field: Field): Statistics {
  if (isNested(field.type)) return {}
  const [values, nulls, lower, upper] = STATISTICS.map((name) => valueById(file.value(name), field.fieldId))
  const rows = file.value('record_count')
  const isCounted = typeof nulls === 'bigint' && nulls >= 0n && (values ?? rows) === rows
  return {
    hasNulls: isCounted ? nulls > 0n : undefined,
    allNulls: isCounted && nulls > 0n && nulls === values,
    ...(hasOrder(field) && readBounds(field.type, lower, upper)),
    box: isGeometry(field) ? readBox(lower, upper) : undefined,
  }
}

/** Java orders UUIDs as two signed numbers, and a geometry's bounds are the corners of a box. */
export function hasOrder(field: Field): boolean {
  return !isUuid(field) && !isGeometry(field)
}

function isGeometry({ metadata }: Field): boolean {
  return metadata?.get('ARROW:extension:name') === 'geoarrow.wkb'
}

/** Each corner is x and y, and perhaps z and m, as doubles. */
function readBox(lower: unknown, upper: unknown): Statistics['box'] {
  const [xmin, ymin, xmax, ymax] = [lower, upper].flatMap((corner) => {
    const isPoint = corner instanceof Uint8Array && [16, 24, 32].includes(corner.length)
    return [0, 8].map((at) => (isPoint ? viewOf(corner).getFloat64(at, true) : Number.NaN))
  })
  return [xmin, ymin, xmax, ymax].every(Number.isFinite) ? { xmin, ymin, xmax, ymax } : undefined
}

export function readBounds(type: DataType, lower: unknown, upper: unknown): Pick<Statistics, 'min' | 'max'> {
  const [min, max] = [lower, upper].map((bytes) => (bytes instanceof Uint8Array ? fromBytes(type, bytes) : undefined))
  // Old writers let a NaN into the bounds, and then neither can be believed.
  if (Number.isNaN(min) || Number.isNaN(max)) return {}
  return min !== undefined && max !== undefined && compareScalars(min, max) > 0 ? {} : { min, max }
}

/** Whether two files may have a value in common, where null equals null. */
export function mayShareValue(type: DataType, a: Statistics, b: Statistics): boolean {
  if (a.hasNulls !== false && b.hasNulls !== false) return true
  if (a.allNulls || b.allNulls) return false
  const isBelow = ({ max }: Statistics, { min }: Statistics): boolean =>
    max !== undefined && min !== undefined && compareScalars(max, min) < 0
  // Bounds leave out NaN.
  return type.kind === 'float' || !(isBelow(a, b) || isBelow(b, a))
}

/** Avro's maps have text for keys, so Iceberg writes these as lists of pairs. */
function valueById(pairs: unknown, id: number | undefined): unknown {
  return Array.isArray(pairs) ? pairs.find((pair) => isRecord(pair) && pair.key === id)?.value : undefined
}
