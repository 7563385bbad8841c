// The box of a geography. Its edges take the shortest way over the Earth, so they curve toward the poles and may cross
// the antimeridian, where the box runs on past 180 degrees.

import { extendBox, RADIANS } from './box.ts'
import type { Box, Geometry, Position } from './types.ts'

export function extendByCurves(box: Box, geometry: Geometry, flattening: number): void {
  for (const line of listLines(geometry)) extendByLine(box, line, geometry.type.endsWith('Polygon'), flattening)
  if (geometry.type !== 'GeometryCollection') return
  for (const part of geometry.geometries) extendByCurves(box, part, flattening)
}

function listLines(geometry: Geometry): Position[][] {
  switch (geometry.type) {
    case 'Point':
      return [[geometry.coordinates]]
    case 'MultiPoint':
      return geometry.coordinates.map((point) => [point])
    case 'LineString':
      return [geometry.coordinates]
    case 'MultiPolygon':
      return geometry.coordinates.flat()
    default:
      return 'coordinates' in geometry ? geometry.coordinates : []
  }
}

function extendByLine(box: Box, line: Position[], isRing: boolean, flattening: number): void {
  let turns = 0
  /** The area between the line and the equator, by which the nearer pole is told. */
  let area = 0
  line.forEach(([x, y], at) => {
    const [lastX, lastY] = line[at - 1] ?? [x, y]
    const crossing = Math.abs(x - lastX) > 180 ? Math.sign(lastX - x) : 0
    const step = x - lastX + crossing * 360
    turns += crossing
    area += step * (Math.sin(y * RADIANS) + Math.sin(lastY * RADIANS))
    extendBox(box, x + turns * 360, y)
    extendBox(box, Number.NaN, findPeak(lastY, y, Math.abs(step) / (1 - flattening)))
  })
  // A ring that goes around the Earth holds a pole. Of its two sides, the smaller is inside.
  if (isRing && turns !== 0) extendBox(box, Number.NaN, area * turns < 0 ? -90 : 90)
}

/**
 * The latitude at which an edge turns back from a pole, or NaN if it does not. Along a great circle, the tangent of the
 * latitude is a sine wave of the longitude. An edge on a flattened Earth lies within that of a slightly longer `span`.
 */
function findPeak(from: number, to: number, span: number): number {
  if (span >= 180) return from + to < 0 ? -90 : 90
  const [start, end] = [Math.tan(from * RADIANS), Math.tan(to * RADIANS)]
  const [sine, cosine] = [Math.sin(span * RADIANS), Math.cos(span * RADIANS)]
  const [slopeAtStart, slopeAtEnd] = [(end - start * cosine) / sine, (end * cosine - start) / sine]
  if (!(slopeAtStart * slopeAtEnd < 0)) return Number.NaN
  return (Math.sign(slopeAtStart) * Math.atan(Math.hypot(start, slopeAtStart))) / RADIANS
}
