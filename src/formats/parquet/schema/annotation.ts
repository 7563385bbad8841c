import type { TimeUnit } from '../../../arrow/types.ts'
import type { LogicalType } from '../thrift/structs.ts'

type PlainKind =
  | 'string'
  | 'map'
  | 'list'
  | 'date'
  | 'interval'
  | 'null'
  | 'json'
  | 'bson'
  | 'uuid'
  | 'float16'
  | 'variant'
  | 'unknown'

/** A logical type, or the converted type that older writers give in its place. */
export type Annotation =
  | { kind: PlainKind }
  | { kind: 'decimal'; precision: number; scale: number }
  | { kind: 'int'; bits: number; signed: boolean }
  | { kind: 'time' | 'timestamp'; unit: TimeUnit; utc: boolean }
  | { kind: 'geo'; crs: string | undefined; edges: string | undefined }

const PLAIN_LOGICAL: Record<string, PlainKind | undefined> = {
  STRING: 'string',
  MAP: 'map',
  LIST: 'list',
  ENUM: 'string',
  DATE: 'date',
  UNKNOWN: 'null',
  JSON: 'json',
  BSON: 'bson',
  UUID: 'uuid',
  FLOAT16: 'float16',
  VARIANT: 'variant',
}
const PLAIN_CONVERTED: Record<number, PlainKind | undefined> = {
  0: 'string',
  1: 'map',
  2: 'map',
  3: 'list',
  4: 'string',
  6: 'date',
  19: 'json',
  20: 'bson',
  21: 'interval',
}
const UNITS: (TimeUnit | undefined)[] = [undefined, 'ms', 'us', 'ns']
export const EDGES = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney']

export function convertedAnnotation(id: number, precision: number, scale: number): Annotation {
  if (id === 5) return { kind: 'decimal', precision, scale }
  if (id >= 7 && id <= 10) return { kind: id <= 8 ? 'time' : 'timestamp', unit: id % 2 ? 'ms' : 'us', utc: true }
  if (id >= 11 && id <= 18) return { kind: 'int', bits: 8 << ((id - 11) % 4), signed: id >= 15 }
  return { kind: PLAIN_CONVERTED[id] ?? 'unknown' }
}

export function logicalAnnotation(type: ReturnType<typeof LogicalType>): Annotation {
  const { DECIMAL, INTEGER, TIME, TIMESTAMP, GEOMETRY, GEOGRAPHY } = type
  const { isAdjustedToUTC: utc = false, unit: unitId = 0 } = TIME ?? TIMESTAMP ?? {}
  const unit = UNITS[unitId]
  if (unit) return { kind: TIME ? 'time' : 'timestamp', unit, utc }
  if (DECIMAL) return { kind: 'decimal', precision: DECIMAL.precision ?? 0, scale: DECIMAL.scale ?? 0 }
  if (INTEGER) return { kind: 'int', bits: INTEGER.bitWidth ?? 0, signed: INTEGER.isSigned ?? true }
  if (GEOMETRY) return { kind: 'geo', crs: GEOMETRY.crs, edges: undefined }
  if (GEOGRAPHY) return { kind: 'geo', crs: GEOGRAPHY.crs, edges: EDGES[GEOGRAPHY.algorithm ?? 0] ?? 'unknown' }
  return { kind: PLAIN_LOGICAL[Object.keys(type)[0]] ?? 'unknown' }
}
