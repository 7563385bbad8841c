/** `[x, y]` or `[x, y, z]`. An empty point has no numbers. */
export type Position = number[]

/** A GeoJSON geometry. */
export type Geometry =
  | { type: 'Point'; coordinates: Position }
  | { type: 'LineString' | 'MultiPoint'; coordinates: Position[] }
  | { type: 'Polygon' | 'MultiLineString'; coordinates: Position[][] }
  | { type: 'MultiPolygon'; coordinates: Position[][][] }
  | { type: 'GeometryCollection'; geometries: Geometry[] }

export interface Box {
  xmin: number
  ymin: number
  xmax: number
  ymax: number
}

/** 'WKB', or the type of a column of GeoArrow's nested lists of coordinates. */
export type GeometryEncoding = 'WKB' | Exclude<Geometry['type'], 'GeometryCollection'>

/** What `$bbox` looks for. */
export interface BoxSearch {
  sought: Box
  /** The column's name, for errors. */
  name: string
  encoding: GeometryEncoding
  /** Where edges are the shortest ways over the Earth, as in a GEOGRAPHY: the flattening of its shape. */
  flattening?: number
}
