import { isValid } from '../../arrow/bitmap.ts'
import { childFields } from '../../arrow/storage.ts'
import type { Batch, Column, Field } from '../../arrow/types.ts'
import { coveringOf, encodingOf, GEO_KEY, type GeoMetadata, geoMetadataOf } from '../../geo/columns.ts'
import { describeExtent, type Extent, emptyExtent, joinExtents, nameGeometryType, WITH_M, WITH_Z } from './extent.ts'

/** Keeps the geometry columns that go out, without the claims about their values: those were about one file's. */
export function geoKey(value: string, fields: Field[]): string | undefined {
  const geo = geoMetadataOf(new Map([[GEO_KEY, value]]))
  const kept = fields.filter((field) => geo?.columns[field.name] && encodingOf(field, geo))
  if (!geo || kept.length === 0) return undefined
  const names = new Set(fields.flatMap(({ name, type }) => childFields(type).map((side) => `${name}.${side.name}`)))
  const columns = kept.map((field) => {
    const { bbox, orientation, covering, ...column } = geo.columns[field.name] ?? {}
    const isCovered = Object.values(coveringOf(field.name, geo) ?? {}).every((name) => names.has(name))
    const types = encodingOf(field, geo) === 'WKB' ? [] : column.geometry_types
    return [field.name, { ...column, geometry_types: types, covering: isCovered ? covering : undefined }]
  })
  const primary = kept.find((field) => field.name === geo.primary_column) ?? kept[0]
  return JSON.stringify({ ...geo, primary_column: primary.name, columns: Object.fromEntries(columns) })
}

interface GeometryColumn {
  name: string
  at: number
  /** −1 without a covering column. */
  coveringAt: number
  extent: Extent
  /** Some geometry came from a file without the covering column. */
  uncovered: boolean
}

/** A footer is written last, so it can state the box and the types of the geometries that went out. */
export class GeoExtents {
  readonly #metadata: Map<string, string>
  readonly #geo: GeoMetadata | undefined
  readonly #columns: GeometryColumn[]

  /** `metadata` is the output's. */
  constructor(fields: Field[], metadata: Map<string, string>) {
    const geo = geoMetadataOf(metadata)
    this.#metadata = metadata
    this.#geo = geo
    this.#columns = fields.flatMap((field, at) => {
      if (!geo?.columns[field.name] || encodingOf(field, geo) !== 'WKB') return []
      const coveringAt = fields.findIndex(({ name }) => coveringOf(field.name, geo)?.xmin?.startsWith(`${name}.`))
      return [{ name: field.name, at, coveringAt, extent: emptyExtent(), uncovered: false }]
    })
  }

  add(name: string, extent: Extent): void {
    for (const column of this.#columns) if (column.name === name) column.extent = joinExtents(column.extent, extent)
  }

  async *checkingCoverings(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const batch of batches) {
      for (const column of this.#columns) {
        const { at, coveringAt } = column
        if (coveringAt >= 0) column.uncovered ||= lacksValues(batch.columns[coveringAt], batch.columns[at])
      }
      yield batch
    }
  }

  /** Once all batches have passed. */
  metadata(): Map<string, string> {
    const geo = this.#geo
    if (!geo) return this.#metadata
    for (const { name, extent, uncovered } of this.#columns) {
      if (uncovered) geo.columns[name] = { ...geo.columns[name], covering: undefined }
      const { box, codes } = describeExtent(extent, geo.columns[name]?.edges !== 'spherical')
      // GeoParquet has no name for a measure, and its box of geometries with Z has six numbers.
      if (codes.some((code) => code > WITH_M)) continue
      const types = codes.map((code) => nameGeometryType(code) + (code > WITH_Z ? ' Z' : '')).sort()
      const bbox = box && codes.every((code) => code < WITH_Z) ? [box.xmin, box.ymin, box.xmax, box.ymax] : undefined
      geo.columns[name] = { ...geo.columns[name], geometry_types: types, bbox }
    }
    return new Map(this.#metadata).set(GEO_KEY, JSON.stringify(geo))
  }
}

function lacksValues(covering: Column, geometries: Column): boolean {
  for (let row = 0; row < covering.length; row++) if (!isValid(covering, row) && isValid(geometries, row)) return true
  return false
}
