// Well-known binary, in the ISO form and in PostGIS's extended form.

import { offsetsOf, viewOf } from '../arrow/storage.ts'
import type { Column, Values } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import { extendBox } from './box.ts'
import type { Box, Geometry, Position } from './types.ts'

/** Collections inside collections. */
const MAX_GEOMETRY_DEPTH = 64

/** Each at its number, less one. */
export const GEOMETRY_TYPES = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
  'GeometryCollection',
] as const

const EXTENDED_Z = 0x80000000
const EXTENDED_M = 0x40000000
const EXTENDED_SRID = 0x20000000
const EXTENDED_TYPE_BITS = 0x0fffffff
const HEADER_BYTES = 5

export interface WkbHeader {
  type: Geometry['type']
  hasZ: boolean
  hasM: boolean
}

/** Reads the values of one binary column that is not encoded. */
export class WkbReader {
  readonly #name: string
  readonly #view: DataView
  readonly #offsets: Int32Array
  #at = 0
  #end = 0
  #littleEndian = true

  /** `name` is the column's, for errors. */
  constructor(name: string, column: Column) {
    this.#name = name
    this.#view = viewOf(column.values as Values)
    this.#offsets = offsetsOf(column)
  }

  header(row: number): WkbHeader {
    this.#seek(row)
    return this.#header(0)
  }

  /** GeoJSON has no place for a measure, so M is left out. */
  geometry(row: number): Geometry {
    this.#seek(row)
    return this.#geometry(0)
  }

  /** Widens `box` to hold the row's vertices, without making an object of each. */
  extend(box: Box, row: number): void {
    this.#seek(row)
    this.#extend(box, 0)
  }

  #geometry(depth: number): Geometry {
    const header = this.#header(depth)
    const { type } = header
    const line = (): Position[] => this.#list(positionBytes(header), () => this.#position(header))
    if (type === 'Point') return { type, coordinates: this.#position(header) }
    if (type === 'LineString') return { type, coordinates: line() }
    if (type === 'Polygon') return { type, coordinates: this.#list(4, line) }
    const geometries = this.#list(HEADER_BYTES, () => this.#geometry(depth + 1))
    if (type === 'GeometryCollection') return { type, geometries }
    const coordinates = geometries.map((part) => {
      if (`Multi${part.type}` !== type || !('coordinates' in part)) throw this.#invalid(`a ${part.type} in a ${type}`)
      return part.coordinates
    })
    return { type, coordinates } as Geometry
  }

  #extend(box: Box, depth: number): void {
    const header = this.#header(depth)
    const step = positionBytes(header)
    if (header.type === 'Point') this.#extendBy(box, 1, step)
    else if (header.type === 'LineString') this.#extendBy(box, this.#count(step), step)
    else if (header.type === 'Polygon') {
      for (let rings = this.#count(4); rings > 0; rings--) this.#extendBy(box, this.#count(step), step)
    } else for (let parts = this.#count(HEADER_BYTES); parts > 0; parts--) this.#extend(box, depth + 1)
  }

  #extendBy(box: Box, positions: number, step: number): void {
    for (let at = this.#take(positions * step); at < this.#at; at += step) {
      extendBox(box, this.#double(at), this.#double(at + 8))
    }
  }

  #header(depth: number): WkbHeader {
    if (depth > MAX_GEOMETRY_DEPTH) {
      const cause = `Column '${this.#name}' has a geometry that is nested more than ${MAX_GEOMETRY_DEPTH} levels deep.`
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${cause} Flatten its collections.`)
    }
    const order = this.#view.getUint8(this.#take(1))
    if (order > 1) throw this.#invalid('no byte order')
    this.#littleEndian = order === 1
    const code = this.#uint32()
    if (code & EXTENDED_SRID) this.#take(4)
    const isoCode = code & EXTENDED_TYPE_BITS
    const dimensions = Math.floor(isoCode / 1000)
    const type: Geometry['type'] | undefined = GEOMETRY_TYPES[(isoCode % 1000) - 1]
    if (dimensions > 3 || type === undefined) {
      const cause = `Column '${this.#name}' has a geometry of type ${isoCode}, which is not a point, a line or a polygon.`
      throw new ParquetFetchError('UNSUPPORTED', `${cause} Convert curves and surfaces, or read the column as bytes.`)
    }
    return { type, hasZ: dimensions % 2 === 1 || !!(code & EXTENDED_Z), hasM: dimensions > 1 || !!(code & EXTENDED_M) }
  }

  #position(header: WkbHeader): Position {
    const at = this.#take(positionBytes(header))
    return positionOf(this.#double(at), this.#double(at + 8), header.hasZ ? this.#double(at + 16) : undefined)
  }

  #list<T>(leastItemBytes: number, read: () => T): T[] {
    const items: T[] = []
    for (let left = this.#count(leastItemBytes); left > 0; left--) items.push(read())
    return items
  }

  #count(leastItemBytes: number): number {
    const count = this.#uint32()
    if (count * leastItemBytes > this.#end - this.#at) throw this.#invalid('too few bytes')
    return count
  }

  #uint32(): number {
    return this.#view.getUint32(this.#take(4), this.#littleEndian)
  }

  #double(at: number): number {
    return this.#view.getFloat64(at, this.#littleEndian)
  }

  /** Passes over bytes, and says where they began. */
  #take(length: number): number {
    if (length > this.#end - this.#at) throw this.#invalid('too few bytes')
    this.#at += length
    return this.#at - length
  }

  #seek(row: number): void {
    this.#at = this.#offsets[row]
    this.#end = this.#offsets[row + 1]
  }

  #invalid(fault: string): Error {
    const cause = `Column '${this.#name}' has a value that is not a WKB geometry: it has ${fault}.`
    return new ParquetFetchError('INVALID_FILE', `${cause} Read it as bytes, or write the file again.`)
  }
}

export function positionOf(x: number, y: number, z: number | undefined): Position {
  if (Number.isNaN(x) && Number.isNaN(y)) return []
  return z === undefined || Number.isNaN(z) ? [x, y] : [x, y, z]
}

function positionBytes({ hasZ, hasM }: WkbHeader): number {
  return 16 + (hasZ ? 8 : 0) + (hasM ? 8 : 0)
}
