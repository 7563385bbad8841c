// Which columns hold geometries: those with a GeoArrow extension type, and those that GeoParquet's metadata names.

import { childFields } from '../arrow/storage.ts'
import type { DataType, Field } from '../arrow/types.ts'
import { isRecord, parseRecord } from '../base/is-record.ts'
import type { GeometryEncoding } from './types.ts'

export type { GeometryEncoding }

export const GEO_KEY = 'geo'

/** The encodings by their names in GeoParquet and GeoArrow, and how many lists each has around its coordinates. */
const ENCODINGS = new Map<string, { encoding: GeometryEncoding; lists: number }>([
  ['wkb', { encoding: 'WKB', lists: 0 }],
  ['point', { encoding: 'Point', lists: 0 }],
  ['linestring', { encoding: 'LineString', lists: 1 }],
  ['multipoint', { encoding: 'MultiPoint', lists: 1 }],
  ['polygon', { encoding: 'Polygon', lists: 2 }],
  ['multilinestring', { encoding: 'MultiLineString', lists: 2 }],
  ['multipolygon', { encoding: 'MultiPolygon', lists: 3 }],
])

/** GeoParquet's metadata. The keys that we do not read are kept. */
export interface GeoMetadata extends Record<string, unknown> {
  columns: Record<string, Record<string, unknown> | undefined>
}

export function geoMetadataOf(metadata: Map<string, string>): GeoMetadata | undefined {
  const geo = parseRecord(metadata.get(GEO_KEY))
  if (!isRecord(geo?.columns)) return undefined
  const described = Object.entries(geo.columns).filter(([, column]) => isRecord(column))
  // Without a prototype, a column may have any name.
  return { ...geo, columns: Object.assign(Object.create(null), Object.fromEntries(described)) }
}

/** Undefined unless the field is a geometry. `geo` speaks only of top-level fields. */
export function encodingOf({ name, type, metadata }: Field, geo?: GeoMetadata): GeometryEncoding | undefined {
  const extension = /^(?:geoarrow|ogc)\.(.*)/.exec(metadata?.get('ARROW:extension:name') ?? '')?.[1]
  const known = ENCODINGS.get(extension ?? String(geo?.columns[name]?.encoding).toLowerCase())
  if (!known) return undefined
  const fits = known.encoding === 'WKB' ? type.kind === 'binary' : holdsCoordinates(type, known.lists)
  return fits ? known.encoding : undefined
}

/** For each side of a row's box, the name of the field that GeoParquet says holds it. */
export function coveringOf(name: string, geo: GeoMetadata | undefined): Record<string, string> | undefined {
  const covering = geo?.columns[name]?.covering
  if (!isRecord(covering) || !isRecord(covering.bbox)) return undefined
  const sides = Object.entries(covering.bbox)
  return Object.fromEntries(sides.map(([side, path]) => [side, Array.isArray(path) ? path.join('.') : '']))
}

function holdsCoordinates(type: DataType, lists: number): boolean {
  if (lists > 0) return type.kind === 'list' && holdsCoordinates(type.item.type, lists - 1)
  const parts = childFields(type)
  const areDoubles = parts.every((part) => part.type.kind === 'float' && part.type.bits === 64)
  if (type.kind === 'fixedList') return areDoubles && type.size >= 2
  return type.kind === 'struct' && areDoubles && parts[0]?.name === 'x' && parts[1]?.name === 'y'
}
