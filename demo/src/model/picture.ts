// Values that are better seen than read.

import type { Field, Schema } from 'apache-arrow'
import { formatType } from './format.ts'

/** Only formats that cannot hold a script. An SVG is markup, and stays text. */
const SIGNATURES: [type: string, start: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^47494638/],
  ['image/webp', /^52494646.{8}57454250/],
  ['image/avif', /^.{8}6674797061766966/],
]
export const SHAPE_SIZE = 100

/** The images among a value's bytes, however deep in lists and structs, as in Hugging Face's `{ bytes, path }`. */
export function imagesOf(value: unknown): Blob[] {
  if (typeof value !== 'object' || value === null) return []
  if (!(value instanceof Uint8Array)) return Object.values(value).flatMap(imagesOf)
  const start = Array.from(value.subarray(0, 12), (byte) => byte.toString(16).padStart(2, '0')).join('')
  const type = SIGNATURES.find(([, signature]) => signature.test(start))?.[0]
  return type === undefined ? [] : [new Blob([value as Uint8Array<ArrayBuffer>], { type })]
}

/** A geometry has Parquet's own type, or is named by GeoParquet's metadata. */
export function geometriesOf(schema: Schema, fields: Field[]): string[] {
  let named: string[] = []
  try {
    named = Object.keys(JSON.parse(schema.metadata.get('geo') ?? '').columns)
  } catch {
    // Without sound metadata, such a column is plain bytes.
  }
  return fields
    .filter((field) => formatType(field) === 'geometry' || named.includes(field.name))
    .map(({ name }) => name)
}

type Position = number[]

export interface Geometry {
  type: string
  coordinates?: unknown[]
  geometries?: Geometry[]
}

/** SVG paths of a GeoJSON geometry, fitted into a square. Undefined if it is empty. */
export function shapeOf(geometry: Geometry): Record<'points' | 'lines' | 'areas', string> | undefined {
  const parts = partsOf(geometry)
  const positions = parts.flatMap((part) => part.positions)
  if (positions.length === 0) return undefined
  const [x, y] = [0, 1].map((axis) => {
    const low = positions.reduce((least, position) => Math.min(least, position[axis]), Number.POSITIVE_INFINITY)
    const high = positions.reduce((most, position) => Math.max(most, position[axis]), low)
    return { middle: (low + high) / 2, span: high - low }
  })
  const scale = SHAPE_SIZE / (Math.max(x.span, y.span) || 1)
  const place = ([east, north]: Position): string =>
    `${((east - x.middle) * scale).toFixed(2)} ${((y.middle - north) * scale).toFixed(2)}`
  const path = (kind: RegExp, end: string): string =>
    parts.map((part) => (kind.test(part.type) ? `M${part.positions.map(place).join('L')}${end}` : '')).join('')
  return { points: path(/Point/, 'h0'), lines: path(/Line/, ''), areas: path(/Polygon/, 'Z') }
}

/** Each point, line and ring. */
function partsOf({ type, coordinates = [], geometries }: Geometry): { type: string; positions: Position[] }[] {
  if (geometries) return geometries.flatMap(partsOf)
  const [first] = coordinates
  if (typeof first === 'number') return [{ type, positions: [coordinates as Position] }]
  if (type !== 'MultiPoint' && Array.isArray(first) && typeof first[0] === 'number') {
    return [{ type, positions: coordinates as Position[] }]
  }
  return coordinates.flatMap((inner) => partsOf({ type, coordinates: inner as unknown[] }))
}
