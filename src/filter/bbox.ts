import type { Field } from '../arrow/types.ts'
import { parseRecord } from '../base/is-record.ts'
import type { Comparison, Predicate } from '../expr/predicate.ts'
import { coveringOf, encodingOf, type GeoMetadata, geoMetadataOf } from '../geo/columns.ts'
import type { Box } from '../geo/types.ts'
import type { BindBox } from './bind.ts'
import { columnIs, compareCheck, describe, invalidFilter } from './checks.ts'

/** Writers that store a covering in 32 bits do not all round it outwards. This is twice the error. */
const FLOAT32_MARGIN = 2 ** -23
const WGS84_FLATTENING = 1 / 298.257223563

/** `metadata` is the schema's. `fieldOf` gives undefined for a column that a filter cannot name. */
export function boxBinder(metadata: Map<string, string>, fieldOf: (name: string) => Field | undefined): BindBox {
  const geo = geoMetadataOf(metadata)
  return (field, operand) => {
    const sought = readBox(field, operand)
    // Plain bytes are tried as WKB, which is how files without any metadata hold geometries.
    const encoding = encodingOf(field, geo) ?? (field.type.kind === 'binary' ? 'WKB' : undefined)
    if (!encoding)
      throw invalidFilter(`${columnIs(field)}, and $bbox takes a geometry. For coordinates, use $gte and $lte.`)
    const [x, y] = [`${field.name}.x`, `${field.name}.y`]
    const sides = encoding === 'Point' ? { xmin: x, xmax: x, ymin: y, ymax: y } : coveringOf(field.name, geo)
    const flattening = encoding.endsWith('Point') ? undefined : findFlattening(field, geo)
    return {
      kind: 'bbox',
      // A covering may hold only the vertices, and not the curves between them.
      implies:
        sides && flattening === undefined ? coveringPredicate(sought, (side) => fieldOf(sides[side] ?? '')) : undefined,
      flattening,
      sought,
      name: field.name,
      encoding,
    }
  }
}

/** Undefined where edges are straight, or where there are none. */
function findFlattening({ name, metadata }: Field, geo: GeoMetadata | undefined): number | undefined {
  const described = geo?.columns[name]
  const edges = parseRecord(metadata?.get('ARROW:extension:metadata'))?.edges ?? described?.edges ?? 'planar'
  const types = described?.geometry_types
  const arePoints = Array.isArray(types) && types.length > 0 && types.every((type) => /Point/.test(type))
  return edges === 'planar' || arePoints ? undefined : edges === 'spherical' ? 0 : WGS84_FLATTENING
}

function readBox(field: Field, operand: unknown): Box {
  const isNumber = (side: unknown): boolean => typeof side === 'number' && !Number.isNaN(side)
  const [xmin, ymin, xmax, ymax]: number[] = Array.isArray(operand) && operand.length === 4 ? operand : []
  if ([xmin, ymin, xmax, ymax].every(isNumber) && ymin <= ymax) return { xmin, ymin, xmax, ymax }
  throw invalidFilter(
    `$bbox on ${describe(field.name)} takes four numbers, [west, south, east, north], with south at most north.`,
  )
}

function coveringPredicate(sought: Box, sideOf: (side: keyof Box) => Field | undefined): Predicate | undefined {
  const compare = (side: keyof Box, operator: Comparison, bound: number): Predicate => {
    const field = sideOf(side)
    // A side that is not known allows everything.
    if (field?.type.kind !== 'float' || field.type.bits === 16 || !Number.isFinite(bound))
      return { kind: 'and', parts: [] }
    const margin = Math.abs(bound) * FLOAT32_MARGIN * (operator === '$lte' ? 1 : -1)
    return { ...compareCheck(field, operator, bound + margin), column: field.name, type: field.type }
  }
  const longitudes = [compare('xmax', '$gte', sought.xmin), compare('xmin', '$lte', sought.xmax)]
  return {
    kind: 'and',
    parts: [
      { kind: sought.xmin <= sought.xmax ? 'and' : 'or', parts: longitudes },
      compare('ymax', '$gte', sought.ymin),
      compare('ymin', '$lte', sought.ymax),
    ],
  }
}
