import type { Batch, Column, Field, TableSchema } from '../arrow/types.ts'
import { invalidQuery, ParquetFetchError } from '../base/errors.ts'
import { encodingOf, type GeoMetadata, type GeometryEncoding, geoMetadataOf } from '../geo/columns.ts'
import { LONGITUDE_LATITUDE, nameCrs } from '../geo/crs.ts'
import { geometryReader } from '../geo/readers.ts'
import type { Geometry } from '../geo/types.ts'
import { ByteSink } from './byte-sink.ts'
import { jsonWriter, objectWriter } from './ndjson.ts'
import { type CellWriter, cellWriter, writeRows } from './text-cells.ts'

/** How many lists lie around a position. */
const POSITION_DEPTH = { Point: 0, LineString: 1, MultiPoint: 1, Polygon: 2, MultiLineString: 2, MultiPolygon: 3 }

/** One FeatureCollection, with a feature on each line. */
export async function* encodeGeoJson(schema: TableSchema, batches: AsyncIterable<Batch>): AsyncIterable<Uint8Array> {
  const { fields } = schema
  const geo = geoMetadataOf(schema.metadata)
  const geometries = fields.filter((field) => encodingOf(field, geo))
  const primary = geometries.find((field) => field.name === geo?.primary_column) ?? geometries.at(0)
  if (!primary) {
    throw invalidQuery("GeoJSON needs a GEOMETRY or GeoParquet column. Add one to `columns`, or export as 'ndjson'.")
  }
  const at = fields.indexOf(primary)
  const others = <T>(items: T[]): T[] => items.filter((_, i) => i !== at)
  const sink = new ByteSink()
  const makeWriter = (field: Field, column: Column): CellWriter => {
    const encoding = encodingOf(field, geo)
    return encoding ? geometryWriter(sink, field, encoding, column) : jsonWriter(sink, field, column)
  }

  sink.ascii(`{"type":"FeatureCollection",${crsMember(primary, geo)}"features":[\n`)
  let separator = ''
  yield* writeRows(sink, batches, (columns) => {
    const writeGeometry = makeWriter(primary, columns[at])
    const writeProperties = objectWriter(sink, others(fields), others(columns), makeWriter)
    return (row) => {
      sink.ascii(`${separator}{"type":"Feature","geometry":`)
      separator = ','
      writeGeometry(row)
      sink.ascii(',"properties":')
      writeProperties(row)
      sink.ascii('}')
    }
  })
  sink.ascii(']}\n')
  yield sink.take()
}

function geometryWriter(sink: ByteSink, field: Field, encoding: GeometryEncoding, column: Column): CellWriter {
  return cellWriter(sink, field, column, 'null', (into, plain) => {
    const reader = geometryReader(field, encoding, plain)
    return (row) => into.ascii(JSON.stringify(withValidPositions(reader.geometry(row), field)))
  })
}

/** In GeoJSON a position is two or more finite numbers, and only a whole geometry may be empty. */
function withValidPositions(geometry: Geometry, field: Field): Geometry {
  if (geometry.type === 'GeometryCollection') {
    return { ...geometry, geometries: geometry.geometries.map((part) => withValidPositions(part, field)) }
  }
  const { type } = geometry
  const parts: unknown[] = geometry.coordinates
  if (type.startsWith('Multi') && parts.some((part) => (part as unknown[]).length === 0)) {
    const geometries = parts.map((coordinates) => ({ type: type.slice('Multi'.length), coordinates }) as Geometry)
    return withValidPositions({ type: 'GeometryCollection', geometries }, field)
  }
  if (parts.length === 0 || hasFinitePositions(parts, POSITION_DEPTH[type])) return geometry
  const cause = `Column '${field.name}' has a ${type} with a NaN or infinite coordinate, which GeoJSON cannot hold.`
  throw new ParquetFetchError('UNSUPPORTED', `${cause} Leave that row out, or export as 'parquet'.`)
}

/** A position whose x and y are both NaN has been read as an empty one. */
function hasFinitePositions(coordinates: unknown[], depth: number): boolean {
  if (depth === 0) return coordinates.length > 0 && coordinates.every(Number.isFinite)
  return coordinates.every((inner) => hasFinitePositions(inner as unknown[], depth - 1))
}

/** Coordinates are not converted. Another system is named in the `crs` member of older GeoJSON, which GDAL reads. */
function crsMember(field: Field, geo: GeoMetadata | undefined): string {
  const name = nameCrs(field, geo) ?? LONGITUDE_LATITUDE
  if (name === LONGITUDE_LATITUDE) return ''
  if (/^\w+:\w+$/.test(name))
    return `"crs":{"type":"name","properties":{"name":"urn:ogc:def:crs:${name.replace(':', '::')}"}},`
  const cause = `Column '${field.name}' has a coordinate system without a code, which GeoJSON cannot name.`
  throw new ParquetFetchError('UNSUPPORTED', `${cause} Export as 'parquet', or convert it to longitude and latitude.`)
}
