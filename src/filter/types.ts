import type { Field, Scalar } from '../arrow/types.ts'
import type { Box } from '../geo/types.ts'

/** A number with more digits than a double holds. Unlike plain text, it does not compare with a string column. */
export interface ExactNumber {
  $number: string
}

export type Literal = string | number | bigint | boolean | Date | Uint8Array | ExactNumber

export interface Operators {
  $eq?: Literal | null
  $ne?: Literal | null
  $lt?: Literal
  $lte?: Literal
  $gt?: Literal
  $gte?: Literal
  $in?: readonly Literal[]
  $nin?: readonly Literal[]
  $like?: string
  $ilike?: string
  $isNull?: boolean
  /** A list holds this value. */
  $contains?: Literal
  /** The geometry's bounding box meets `[west, south, east, north]`. A west above east crosses the antimeridian. */
  $bbox?: readonly number[]
}

export interface Where {
  $and?: readonly Where[]
  $or?: readonly Where[]
  $not?: Where
  [column: string]: Literal | null | Operators | Where | readonly Where[] | undefined
}

/** A column as a filter is bound to it. */
export interface FilterField extends Field {
  /** For a column that comes from folder names: every text that it takes. */
  folderValues?: readonly string[]
}

/** What is known of one column over a run of rows. Anything absent is unknown, or was stated but is not believed. */
export interface Statistics {
  /** Bounds of the values that are neither null nor NaN; they may be wider than the values. */
  min?: Scalar
  max?: Scalar
  /** Some row holds exactly this bound, so it is the least or greatest value that is neither null nor NaN. */
  minExact?: boolean
  maxExact?: boolean
  /** A bound is a float's zero, and would be exact if its sign were known. */
  lacksSign?: boolean
  hasNulls?: boolean
  allNulls?: boolean
  /** Exact. */
  nullCount?: number
  hasNaNs?: boolean
  /** Holds every vertex of a geometry column. An `xmin` above `xmax` wraps around the antimeridian. */
  box?: Box
}

/** The truth values that a condition may take over a run of rows: a set of the three bits below. */
export type Outcomes = number
export const MAY_BE_TRUE = 1
export const MAY_BE_FALSE = 2
export const MAY_BE_NULL = 4
export const ANY_OUTCOME = 7
