// The coordinate systems of geometry columns.

import { childFields } from '../arrow/storage.ts'
import type { Field, TableSchema } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import { isRecord, parseRecord } from '../base/is-record.ts'
import { encodingOf, type GeoMetadata, geoMetadataOf } from './columns.ts'

export const LONGITUDE_LATITUDE = 'OGC:CRS84'
/** Parquet stores x first, whatever a system's own order, so all of these are longitude and latitude on WGS 84. */
const WGS_84 = [LONGITUDE_LATITUDE, 'OGC:CRS84h', 'EPSG:4326', 'EPSG:4979']
/** Text that names a system by its authority and code: bare, as a URN, as a URL, or as the last part of WKT. */
const CODED = [
  /^(\w+):(\w+)$/,
  /^urn:ogc:def:crs:(\w+):[\d.]*:(\w+)$/i,
  /^https?:\/\/www\.opengis\.net\/def\/crs\/(\w+)\/[\d.]+\/(\w+)$/,
  /\b(?:ID|AUTHORITY)\["(\w+)",\s*"?(\w+)"?(?:,\s*URI\["[^"]*"\])?\](?:,\s*REMARK\["[^"]*"\])?\s*\]\s*$/,
]

/** A code such as `EPSG:2056`, or else the system's whole definition. Undefined where the system is unknown. */
export function nameCrs(field: Field, geo: GeoMetadata | undefined): string | undefined {
  const column = geo?.columns[field.name]
  // GeoParquet has a default, and GeoArrow has none.
  const { crs = column && LONGITUDE_LATITUDE } = describeGeometry(field, geo)
  if (!crs || crs === '0') return undefined
  const parsed = typeof crs === 'string' ? (parseRecord(crs) ?? crs) : crs
  const id = isRecord(parsed) && isRecord(parsed.id) ? `${parsed.id.authority}:${parsed.id.code}` : parsed
  const name = typeof id === 'string' ? findCode(id.replace(/^\d+$/, 'EPSG:$&')) : JSON.stringify(id, sortKeys)
  return WGS_84.includes(name) ? LONGITUDE_LATITUDE : name
}

function findCode(text: string): string {
  const found = CODED.map((pattern) => pattern.exec(text)).find(Boolean)
  return found ? `${found[1].toUpperCase()}:${found[2]}` : text
}

/** An output states one coordinate system for a column, so it cannot take the geometries of an input in another. */
export function checkSameCrs(output: TableSchema, input: TableSchema): void {
  const stated = listSystems(output.fields, geoMetadataOf(output.metadata))
  for (const [name, here] of listSystems(input.fields, geoMetadataOf(input.metadata))) {
    const there = stated.get(name)
    if (there === undefined || there === here) continue
    const [is, was] = [here ?? 'no coordinate system', there].map((text) => text.slice(0, 80))
    const cause = `Column '${name}' has ${is} here, but the export states ${was} for it, and coordinates are not converted.`
    const remedy = 'Export the data of each system apart, or leave the column out.'
    throw new ParquetFetchError('SCHEMA_MISMATCH', `${cause} ${remedy}`)
  }
}

/** By dotted name, for every field that has values. Undefined for one that is no geometry. */
function listSystems(fields: Field[], geo: GeoMetadata | undefined): Map<string, string | undefined> {
  const systems = new Map<string, string | undefined>()
  for (const field of fields) {
    if (encodingOf(field, geo)) {
      const { edges = 'planar' } = describeGeometry(field, geo)
      const crs = nameCrs(field, geo) ?? 'an unknown coordinate system'
      systems.set(field.name, edges === 'planar' ? crs : `${edges} edges in ${crs}`)
    } else if (field.type.kind !== 'null') {
      systems.set(field.name, undefined)
      for (const [inner, system] of listSystems(childFields(field.type), undefined)) {
        systems.set(
          'item' in field.type ? `${field.name}[]${inner.replace(/^[^.[]*/, '')}` : `${field.name}.${inner}`,
          system,
        )
      }
    }
  }
  return systems
}

function describeGeometry(field: Field, geo: GeoMetadata | undefined): Record<string, unknown> {
  return geo?.columns[field.name] ?? parseRecord(field.metadata?.get('ARROW:extension:metadata')) ?? {}
}

function sortKeys(_key: string, value: unknown): unknown {
  return isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value
}
