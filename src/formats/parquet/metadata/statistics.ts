import { fromFloat16 } from '../../../arrow/float16.ts'
import { compareScalars } from '../../../arrow/scalar.ts'
import { isBytes, viewOf } from '../../../arrow/storage.ts'
import type { Scalar } from '../../../arrow/types.ts'
import { bigEndianInteger } from '../../../base/bytes.ts'
import type { Statistics } from '../../../filter/types.ts'
import type { Box } from '../../../geo/types.ts'
import type { Statistics as ThriftStatistics } from '../thrift/structs.ts'
import type { Chunk, Leaf } from '../types.ts'
import type { Trust } from './writers.ts'

const MAX_DECIMAL_BYTES = 32

type StatedStatistics = ReturnType<typeof ThriftStatistics>

/** Undefined for a box that is incomplete or empty. */
export function believedBox({
  xmin = Number.NaN,
  xmax = Number.NaN,
  ymin = Number.NaN,
  ymax = Number.NaN,
}: Partial<Box>): Box | undefined {
  return ymin <= ymax && !Number.isNaN(xmin + xmax) ? { xmin, xmax, ymin, ymax } : undefined
}

/** Keeps what the writer can be trusted with, and what nothing else in the chunk contradicts. */
export function believedStatistics(
  stated: StatedStatistics,
  leaf: Leaf,
  numValues: number,
  trust: Trust,
): Pick<Chunk, 'summary' | 'nullCount'> {
  const [min, max] = leaf.bounds === 'ordered' ? [stated.min_value, stated.max_value] : [stated.min, stated.max]
  const bounds = leaf.bounds === 'none' ? {} : decodeBounds(leaf, min, max)
  const nullCount = believedNullCount(stated, leaf.maxDefinition > 0 ? numValues : 0, trust)
  const allNulls = nullCount === numValues && numValues > 0
  if (allNulls && bounds.min !== undefined) return { summary: {}, nullCount: undefined }

  const summary = trust.bounds ? bounds : {}
  if (!trust.tested || leaf.repeated) return { summary, nullCount }
  Object.assign(summary, nullFacts(leaf, nullCount, allNulls))
  if (summary.hasNulls !== undefined) summary.nullCount = summary.allNulls ? numValues : (nullCount ?? 0)
  if (stated.nan_count !== undefined) summary.hasNaNs = stated.nan_count !== 0
  if (summary.min !== undefined && summary.max !== undefined) {
    summary.minExact = trust.exactBounds && isExact(leaf, summary.min, stated.is_min_value_exact)
    summary.maxExact = trust.exactBounds && isExact(leaf, summary.max, stated.is_max_value_exact)
    const areExact = trust.exactBounds && stated.is_min_value_exact !== false && stated.is_max_value_exact !== false
    if (areExact && !(summary.minExact && summary.maxExact) && leaf.valueType.kind === 'float') summary.lacksSign = true
  }
  return { summary, nullCount }
}

function believedNullCount(
  { null_count: nullCount }: StatedStatistics,
  most: number,
  trust: Trust,
): number | undefined {
  if (nullCount === undefined || nullCount < 0 || nullCount > most || trust.nullCount === 'none') return undefined
  return trust.nullCount === 'exact' || nullCount === 0 ? nullCount : undefined
}

/** Writers shorten bytes, not always saying so, and give a bound of zero whichever sign makes the range wider. */
function isExact({ valueType }: Leaf, bound: Scalar, stated: boolean | undefined): boolean {
  if (valueType.kind === 'float' && bound === 0) return false
  return stated ?? !(bound instanceof Uint8Array)
}

/** Both bounds or neither: where one is NaN or malformed, the other came from the same faulty comparisons. */
export function decodeBounds(
  leaf: Leaf,
  minBytes: Uint8Array | undefined,
  maxBytes: Uint8Array | undefined,
): Statistics {
  const min = minBytes && decodeScalar(leaf, minBytes)
  const max = maxBytes && decodeScalar(leaf, maxBytes)
  if (min === undefined || max === undefined || Number.isNaN(min) || Number.isNaN(max)) return {}
  if (leaf.legacyBelow !== undefined && compareScalars(min, leaf.legacyBelow) < 0) return {}
  return compareScalars(min, max) <= 0 ? { min, max } : {}
}

/** A repeated leaf counts empty lists and null items too, so its count says nothing about rows. */
export function nullFacts(leaf: Leaf, nullCount: number | undefined, allNulls: boolean): Statistics {
  if (leaf.repeated) return {}
  if (leaf.valueType.kind === 'null') return { hasNulls: true, allNulls: true }
  if (leaf.maxDefinition === 0) return { hasNulls: false, allNulls: false }
  if (allNulls) return { hasNulls: true, allNulls }
  return nullCount === undefined ? {} : { hasNulls: nullCount > 0, allNulls }
}

function decodeScalar(leaf: Leaf, bytes: Uint8Array): Scalar | undefined {
  const type = leaf.valueType
  if (isBytes(type)) return bytes
  const view = viewOf(bytes)
  const unsigned = type.kind === 'int' && !type.signed
  switch (leaf.physicalType) {
    case 'BOOLEAN':
      return bytes.length === 1 ? bytes[0] !== 0 : undefined
    case 'INT32':
      if (bytes.length !== 4) return undefined
      if (type.kind === 'decimal') return BigInt(view.getInt32(0, true))
      return withinWidth(unsigned ? view.getUint32(0, true) : view.getInt32(0, true), leaf.width, unsigned)
    case 'INT64':
      if (bytes.length !== 8) return undefined
      return unsigned ? view.getBigUint64(0, true) : view.getBigInt64(0, true)
    case 'FLOAT':
      return bytes.length === 4 ? view.getFloat32(0, true) : undefined
    case 'DOUBLE':
      return bytes.length === 8 ? view.getFloat64(0, true) : undefined
    default:
      if (leaf.typeLength > 0 && bytes.length !== leaf.typeLength) return undefined
      if (type.kind === 'float') return fromFloat16(view.getUint16(0, true))
      return bytes.length === 0 || bytes.length > MAX_DECIMAL_BYTES ? undefined : bigEndianInteger(bytes)
  }
}

/** A value too large for its annotation wraps when it is decoded, and so leaves the bounds. */
function withinWidth(value: number, width: number, unsigned: boolean): number | undefined {
  const span = 2 ** (8 * width)
  const low = unsigned ? 0 : -span / 2
  return value >= low && value < low + span ? value : undefined
}
