import type { Box, BoxSearch } from './types.ts'

/** It meets no other box. */
export function emptyBox(): Box {
  return { xmin: Infinity, ymin: Infinity, xmax: -Infinity, ymax: -Infinity }
}

/** NaN, which stands for an empty point, changes nothing. */
export function extendBox(box: Box, x: number, y: number): void {
  if (x < box.xmin) box.xmin = x
  if (x > box.xmax) box.xmax = x
  if (y < box.ymin) box.ymin = y
  if (y > box.ymax) box.ymax = y
}

/** Boxes that only touch meet too. In `sought`, an `xmin` above `xmax` crosses the antimeridian. */
export function meets(box: Box, sought: Box): boolean {
  if (!(box.xmin <= box.xmax && box.ymin <= box.ymax && box.ymin <= sought.ymax && box.ymax >= sought.ymin))
    return false
  const reachesEastOfStart = box.xmax >= sought.xmin
  const reachesWestOfEnd = box.xmin <= sought.xmax
  return sought.xmin <= sought.xmax ? reachesEastOfStart && reachesWestOfEnd : reachesEastOfStart || reachesWestOfEnd
}

export const RADIANS = Math.PI / 180

/** Whether geometries whose vertices lie within these statistics can meet the box that is sought. */
export function mayHoldMatch(bounds: Box, { sought, flattening }: BoxSearch): boolean {
  // Statistics that wrap around the antimeridian hold vertices whose plain box may span every longitude.
  const box = bounds.xmin > bounds.xmax ? { ...bounds, xmin: -Infinity, xmax: Infinity } : bounds
  if (flattening === undefined) return meets(box, sought)
  const span = (box.xmax - box.xmin) / (1 - flattening)
  if (!(span < 180 && box.xmin > -180 && box.xmax < 180)) return true
  // No edge curves further toward a pole than one from corner to corner.
  const peak = (y: number): number => Math.atan(Math.tan(y * RADIANS) / Math.cos((span / 2) * RADIANS)) / RADIANS
  return meets(
    { ...box, ymin: Math.min(box.ymin, peak(box.ymin) - 1e-9), ymax: Math.max(box.ymax, peak(box.ymax) + 1e-9) },
    sought,
  )
}
