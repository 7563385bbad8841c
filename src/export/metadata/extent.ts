// What some geometries span, for GeoParquet's metadata and for Parquet's geospatial statistics.

import type { Column } from '../../arrow/types.ts'
import { ParquetFetchError } from '../../base/errors.ts'
import { emptyBox } from '../../geo/box.ts'
import type { Box } from '../../geo/types.ts'
import { GEOMETRY_TYPES, WkbReader } from '../../geo/wkb.ts'

/** What ISO's WKB adds to a type's code for each. */
export const WITH_Z = 1000
export const WITH_M = 2000

export interface Extent {
  /** Of the vertices. */
  box: Box
  /** The types, by their codes in ISO's WKB. */
  codes: Set<number>
  /** Some value is not WKB that we can read. Its bytes are written all the same. */
  unknown: boolean
}

export function emptyExtent(): Extent {
  return { box: emptyBox(), codes: new Set(), unknown: false }
}

/** The column is not encoded, and has no nulls. */
export function measureGeometries(name: string, column: Column): Extent {
  const extent = emptyExtent()
  const reader = new WkbReader(name, column)
  try {
    for (let row = 0; row < column.length; row++) {
      const { type, hasZ, hasM } = reader.header(row)
      extent.codes.add(GEOMETRY_TYPES.indexOf(type) + 1 + (hasZ ? WITH_Z : 0) + (hasM ? WITH_M : 0))
      reader.extend(extent.box, row)
    }
  } catch (error) {
    if (!(error instanceof ParquetFetchError)) throw error
    extent.unknown = true
  }
  return extent
}

export function joinExtents(a: Extent, b: Extent): Extent {
  const box = {
    xmin: Math.min(a.box.xmin, b.box.xmin),
    ymin: Math.min(a.box.ymin, b.box.ymin),
    xmax: Math.max(a.box.xmax, b.box.xmax),
    ymax: Math.max(a.box.ymax, b.box.ymax),
  }
  return { box, codes: new Set([...a.codes, ...b.codes]), unknown: a.unknown || b.unknown }
}

/** What may be stated. A curved edge can leave the box of its ends, so then only points have a box. */
export function describeExtent({ box, codes, unknown }: Extent, isPlanar: boolean): { box?: Box; codes: number[] } {
  if (unknown) return { codes: [] }
  const sorted = [...codes].sort((a, b) => a - b)
  const holdsAll = isPlanar || sorted.every((code) => nameGeometryType(code).endsWith('Point'))
  return { box: holdsAll && Object.values(box).every(Number.isFinite) ? box : undefined, codes: sorted }
}

export function nameGeometryType(code: number): string {
  return GEOMETRY_TYPES[(code % WITH_Z) - 1]
}
