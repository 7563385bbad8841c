// A query as a tree of plain data. Every node takes frames and gives frames, whose columns have unique names.

import type { Batch, DataType, Field, Scalar } from '../../arrow/types.ts'
import type { Expr } from '../../expr/expr.ts'
import type { GroupingState } from '../aggregate/grouping.ts'

export type PlanNode =
  | ScanNode
  | ValuesNode
  | FilterNode
  | ProjectNode
  | AggregateNode
  | SortNode
  | LimitNode
  | TakeNode
  | UnionNode
  | JoinNode
  | WindowNode
  | UnnestNode
  | RangeNode
  | DrawNode

export interface NamedExpr {
  name: string
  expr: Expr
}

/** Reads one of the query's tables. */
export interface ScanNode {
  kind: 'scan'
  /** An index into the tables that the plan is run with. */
  table: number
  /** Under the table's own names, which may be dotted paths. */
  fields: Field[]
  /** Over any of the table's columns, also those that `fields` leaves out. It prunes files, row groups and pages. */
  filter?: Expr
  /** All columns were asked for, so a file that has another one is an error: it would be lost. */
  wantsAll?: boolean
}

/** Rows that are in memory already. */
export interface ValuesNode {
  kind: 'values'
  fields: Field[]
  batches: Batch[]
}

export interface FilterNode {
  kind: 'filter'
  input: PlanNode
  condition: Expr
}

export interface ProjectNode {
  kind: 'project'
  input: PlanNode
  columns: NamedExpr[]
}

/** One call of an aggregate function. */
export interface Measure {
  name: string
  /** An entry of the table of aggregate functions. */
  function: string
  args: Expr[]
  /** Arguments that are the same for every row, such as a quantile's fractions or a separator. */
  parameters?: Scalar[]
  type: DataType
  distinct?: boolean
  filter?: Expr
  orderBy?: SortKey[]
}

/** Gives the keys and then the measures. Without keys it gives one row, even for no input. */
export interface AggregateNode {
  kind: 'aggregate'
  input: PlanNode
  keys: NamedExpr[]
  measures: Measure[]
  /** What fragments have made of the rows before those of `input`. */
  states?: GroupingState[]
}

export interface SortKey {
  expr: Expr
  descending: boolean
  nullsFirst: boolean
  /** NaN follows the numbers even when they descend. Otherwise it is the greatest of them. */
  nanLast?: boolean
}

/** Rows with equal keys keep their order. */
export interface SortNode {
  kind: 'sort'
  input: PlanNode
  keys: SortKey[]
}

/** Directly above a sort it makes that a top-k, and directly above a scan it spares the reads outside the window. */
export interface LimitNode {
  kind: 'limit'
  input: PlanNode
  offset: number
  /** May be Infinity. */
  limit: number
}

/** The rows of a scan at these positions, in this order. They may repeat. */
export interface TakeNode {
  kind: 'take'
  /** It has no filter. */
  scan: ScanNode
  rows: number[]
}

/** The rows of each input in turn. All have the same names and types. */
export interface UnionNode {
  kind: 'union'
  inputs: PlanNode[]
}

/** Holds `build` in a hash table, and streams `probe` past it. */
export interface JoinNode {
  kind: 'join'
  /**
   * `left` also gives the probe's rows that have no partner, and `right` the build's. `semi` and `anti` give only the
   * probe's rows that have one or have none, and `rightSemi` and `rightAnti` the build's. `mark` gives all the probe's
   * rows, with the answer of IN for their one key.
   */
  type: 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'rightSemi' | 'rightAnti' | 'mark'
  probe: PlanNode
  build: PlanNode
  /** Pairs of one type. None: every row meets every row. */
  keys: { probe: Expr; build: Expr; nullsMatch?: boolean }[]
  /** What else a pair of rows must satisfy. */
  condition?: Expr
  /** The name of the column that a `mark` join adds. */
  mark?: string
  /** The columns that it gives. Default: all. */
  columns?: string[]
}

/** Adds a column for each call. All calls share one partitioning and order. */
export interface WindowNode {
  kind: 'window'
  input: PlanNode
  partitionBy: Expr[]
  orderBy: SortKey[]
  calls: WindowCall[]
  /** It reads only the calls' columns. The other columns are copied only for the rows that meet it. */
  filter?: Expr
  /** The columns that it gives. Default: all. */
  columns?: string[]
}

/** Its function is an aggregate, or one that exists only over a window, such as `rank`. */
export interface WindowCall extends Measure {
  /** The rows around each row that the function sees. */
  frame: { unit: 'rows' | 'range' | 'groups'; start: FrameEdge; end: FrameEdge; exclude?: 'row' | 'group' | 'ties' }
  ignoreNulls?: boolean
}

/**
 * A number is how many rows, or else groups of peers, the edge lies after the current one, and may be negative or
 * infinite. Otherwise the edge is where the order's `key` reaches the current row's `bound`.
 */
export type FrameEdge = number | { key: Expr; bound: Expr }

/** Repeats each row once for each item of its longest list, and adds a column of items for each list. */
export interface UnnestNode {
  kind: 'unnest'
  input: PlanNode
  lists: NamedExpr[]
  /** Where there is no list: how often each row is repeated, as an int32 that is neither null nor negative. */
  copies?: Expr
  /** The columns that it gives. Default: all. */
  columns?: string[]
}

/** One int64 column that counts from 0. */
export interface RangeNode {
  kind: 'range'
  name: string
  count: number
}

/** Adds a column of random numbers from 0 up to 1, by which a sample is chosen. It may leave out the rows that the sample would drop. */
export interface DrawNode {
  kind: 'draw'
  input: PlanNode
  name: string
  seed: number
  /** The sample keeps so many rows with the lowest numbers, or those with a number below this percentage. */
  size: number
  unit: 'rows' | 'percent'
}
