import { fromFloat16 } from '../../../arrow/float16.ts'
import { compareScalars } from '../../../arrow/scalar.ts'
import { isBytes, viewOf } from '../../../arrow/storage.ts'
import type { Scalar } from '../../../arrow/types.ts'
import { bigEndianInteger } from '../../../base/bytes.ts'
import type { Statistics } from '../../../filter/types.ts'
import type { Box } from '../../../geo/types.ts'
import type { ThriftReader } from '../thrift/reader.ts'
import type { Chunk, Leaf } from '../types.ts'
import type { Trust } from './writers.ts'

const MAX_DECIMAL_BYTES = 32

/** A chunk's Statistics, as the file states them. */
export interface StatedStatistics {
  min?: Uint8Array
  max?: Uint8Array
  legacyMin?: Uint8Array
  legacyMax?: Uint8Array
  minExact?: boolean
  maxExact?: boolean
  nullCount?: number
  nanCount?: number
}

export function readStatistics(reader: ThriftReader): StatedStatistics {
  const stated: StatedStatistics = {}
  reader.struct((id) => {
    if (id === 1) stated.legacyMax = reader.binary()
    else if (id === 2) stated.legacyMin = reader.binary()
    else if (id === 3) stated.nullCount = reader.int()
    else if (id === 5) stated.max = reader.binary()
    else if (id === 6) stated.min = reader.binary()
    else if (id === 7) stated.maxExact = reader.bool()
    else if (id === 8) stated.minExact = reader.bool()
    else if (id === 9 && reader.isInt()) stated.nanCount = reader.int()
  })
  return stated
}

/** From a chunk's GeospatialStatistics. Undefined where they have no box, or an empty one. */
export function readGeospatialBox(reader: ThriftReader): Box | undefined {
  const box: Box = { xmin: Number.NaN, xmax: Number.NaN, ymin: Number.NaN, ymax: Number.NaN }
  const readSide = (id: number): void => {
    if (id === 1) box.xmin = reader.double()
    else if (id === 2) box.xmax = reader.double()
    else if (id === 3) box.ymin = reader.double()
    else if (id === 4) box.ymax = reader.double()
  }
  reader.struct((id) => {
    if (id === 1) reader.struct(readSide)
  })
  return box.ymin <= box.ymax && !Number.isNaN(box.xmin + box.xmax) ? box : undefined
}

/** Keeps what the writer can be trusted with, and what nothing else in the chunk contradicts. */
export function believedStatistics(
  stated: StatedStatistics,
  leaf: Leaf,
  numValues: number,
  trust: Trust,
): Pick<Chunk, 'summary' | 'nullCount'> {
  const [min, max] = leaf.bounds === 'ordered' ? [stated.min, stated.max] : [stated.legacyMin, stated.legacyMax]
  const bounds = leaf.bounds === 'none' ? {} : boundsOf(leaf, min, max)
  const nullCount = believedNullCount(stated, leaf.maxDefinition > 0 ? numValues : 0, trust)
  const allNulls = nullCount === numValues && numValues > 0
  if (allNulls && bounds.min !== undefined) return { summary: {}, nullCount: undefined }

  const summary = trust.bounds ? bounds : {}
  if (!trust.tested || leaf.repeated) return { summary, nullCount }
  Object.assign(summary, nullFacts(leaf, nullCount, allNulls))
  if (summary.hasNulls !== undefined) summary.nullCount = summary.allNulls ? numValues : (nullCount ?? 0)
  if (stated.nanCount !== undefined) summary.hasNaNs = stated.nanCount !== 0
  if (summary.min !== undefined && summary.max !== undefined) {
    summary.minExact = trust.exactBounds && isExact(leaf, summary.min, stated.minExact)
    summary.maxExact = trust.exactBounds && isExact(leaf, summary.max, stated.maxExact)
  }
  return { summary, nullCount }
}

function believedNullCount({ nullCount }: StatedStatistics, most: number, trust: Trust): number | undefined {
  if (nullCount === undefined || nullCount < 0 || nullCount > most || trust.nullCount === 'none') return undefined
  return trust.nullCount === 'exact' || nullCount === 0 ? nullCount : undefined
}

/** Writers shorten bytes, not always saying so, and give a bound of zero whichever sign makes the range wider. */
function isExact({ valueType }: Leaf, bound: Scalar, stated: boolean | undefined): boolean {
  if (valueType.kind === 'float' && bound === 0) return false
  return stated ?? !(bound instanceof Uint8Array)
}

/** Both bounds or neither: where one is NaN or malformed, the other came from the same faulty comparisons. */
export function boundsOf(leaf: Leaf, minBytes: Uint8Array | undefined, maxBytes: Uint8Array | undefined): Statistics {
  const min = minBytes && plainScalar(leaf, minBytes)
  const max = maxBytes && plainScalar(leaf, maxBytes)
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

function plainScalar(leaf: Leaf, bytes: Uint8Array): Scalar | undefined {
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
