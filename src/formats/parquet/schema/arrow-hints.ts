import type { DataType, TimeUnit } from '../../../arrow/types.ts'
import { fromBase64 } from '../../../base/bytes.ts'
import { MAX_SCHEMA_DEPTH } from '../limits.ts'
import { FlatTable } from './flatbuffer.ts'

export const ARROW_SCHEMA_KEY = 'ARROW:schema'

/** What the writer's Arrow schema says of one field. It refines the Parquet type, and never contradicts it. */
export interface Hint {
  name: string
  /** Only for the types that Parquet's own annotations cannot always express. */
  type: DataType | undefined
  listSize: number | undefined
  dictionary: { ordered: boolean } | undefined
  metadata: [string, string][]
  children: Hint[]
}

/** Members of the `Type` union in Arrow's Schema.fbs. */
export const ArrowType = {
  int: 2,
  binary: 4,
  utf8: 5,
  decimal: 7,
  date: 8,
  time: 9,
  timestamp: 10,
  list: 12,
  struct: 13,
  fixedSizeList: 16,
  duration: 18,
  largeUtf8: 20,
  utf8View: 24,
} as const

export const SCHEMA_MESSAGE = 1
const UNITS: TimeUnit[] = ['s', 'ms', 'us', 'ns']

/** Undefined where the schema is absent or damaged: the Parquet schema alone is enough to read by. */
export function readArrowHints(base64: string | undefined): Pick<Hint, 'children' | 'metadata'> | undefined {
  if (base64 === undefined) return undefined
  try {
    const bytes = fromBase64(base64)
    // Before Arrow 0.15 a message had its length in front, but no continuation marker.
    const hasMarker = bytes.subarray(0, 4).every((byte) => byte === 0xff)
    const message = FlatTable.root(bytes.subarray(hasMarker ? 8 : 4))
    const schema = message.uint8(1) === SCHEMA_MESSAGE ? message.table(2) : undefined
    if (schema === undefined) return undefined
    return { children: schema.tables(1).map((field) => readField(field, 0)), metadata: readMetadata(schema, 2) }
  } catch {
    return undefined
  }
}

function readField(field: FlatTable, depth: number): Hint {
  if (depth > MAX_SCHEMA_DEPTH) throw new RangeError('The Arrow schema is nested too deeply')
  const typeId = field.uint8(2)
  const type = field.table(3)
  const dictionary = field.table(4)
  return {
    name: field.string(0) ?? '',
    type: type && readType(typeId, type),
    listSize: typeId === ArrowType.fixedSizeList ? type?.int32(0) : undefined,
    dictionary: dictionary && { ordered: dictionary.uint8(2) !== 0 },
    metadata: readMetadata(field, 6),
    children: field.tables(5).map((child) => readField(child, depth + 1)),
  }
}

function readType(id: number, type: FlatTable): DataType | undefined {
  switch (id) {
    case ArrowType.utf8:
    case ArrowType.largeUtf8:
    case ArrowType.utf8View:
      return { kind: 'string' }
    case ArrowType.int:
      // Polars has 128-bit integers, which Arrow lacks.
      if (type.int32(0) !== 128 || type.uint8(1) === 0) return undefined
      return { kind: 'decimal', bits: 128, precision: 38, scale: 0 }
    case ArrowType.decimal:
      if (type.int32(2) !== 256) return undefined
      return { kind: 'decimal', bits: 256, precision: type.int32(0), scale: type.int32(1) }
    case ArrowType.date:
      return type.int16(0, 1) === 1 ? { kind: 'timestamp', unit: 'ms' } : undefined
    case ArrowType.time:
      return { kind: 'time', unit: readUnit(type, 1) }
    case ArrowType.duration:
      return { kind: 'duration', unit: readUnit(type, 1) }
    case ArrowType.timestamp:
      return timestampType(readUnit(type, 0), type.string(1))
    default:
      return undefined
  }
}

export function timestampType(unit: TimeUnit, zone: string | undefined): DataType {
  return zone === undefined ? { kind: 'timestamp', unit } : { kind: 'timestamp', unit, zone }
}

export function readUnit(type: FlatTable, fallback: number): TimeUnit {
  const unit = UNITS[type.int16(0, fallback)]
  if (unit === undefined) throw new RangeError('The Arrow schema has an unknown time unit')
  return unit
}

export function readMetadata(owner: FlatTable, slot: number): [string, string][] {
  return owner.tables(slot).map((pair) => [pair.string(0) ?? '', pair.string(1) ?? ''])
}
