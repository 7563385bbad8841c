// What the parser makes of SQL text. Forms that only abbreviate others, such as BETWEEN, are already written out.

import type { DataType } from '../../arrow/types.ts'
import type { Position } from '../errors.ts'

export type Term = { at: Position } & (
  | { kind: 'name'; parts: string[] }
  | { kind: 'literal'; type: 'string' | 'number' | 'boolean' | 'null'; text: string }
  /** `$1` and `?` are named by their number. */
  | { kind: 'parameter'; name: string }
  | { kind: 'cast'; operand: Term; type: DataType; orNull: boolean }
  /** Its parameters are an item, and perhaps its place. */
  | { kind: 'lambda'; parameters: string[]; body: Term }
  | { kind: 'subquery'; form: 'value' | 'exists' | 'in'; query: Query; operand?: Term }
  | Call
  | Star
)

/** A function or an operator. */
export interface Call {
  kind: 'call'
  at: Position
  /** In lower case. */
  name: string
  args: Term[]
  /** The name of each argument that is given as `name := value`. */
  argNames?: (string | undefined)[]
  /** Set for `a + b` and the like, and absent for `f(a, b)`. */
  isOperator?: boolean
  distinct?: boolean
  ignoreNulls?: boolean
  filter?: Term
  orderBy?: Ordering[]
  over?: Window
}

/** `*`, `t.*` or `COLUMNS(…)`. */
export interface Star {
  kind: 'star'
  at: Position
  table?: string
  /** COLUMNS repeats the expression that it stands in, once for each column. */
  repeats?: boolean
  pattern?: string
  exclude: string[][]
  replace: Item[]
  rename: { from: string[]; to: string }[]
}

export interface Item {
  term: Term
  alias?: string
}

export interface Ordering {
  /** Absent for ORDER BY ALL. */
  term?: Term
  descending: boolean
  nullsFirst: boolean
}

export interface Window {
  /** The named window that this one extends. */
  base?: string
  partitionBy: Term[]
  orderBy: Ordering[]
  frame?: {
    unit: 'rows' | 'range' | 'groups'
    start: FrameEdge
    end: FrameEdge
    exclude?: 'row' | 'group' | 'ties'
  }
}

export interface FrameEdge {
  side: 'preceding' | 'current' | 'following'
  /** Absent: unbounded. */
  distance?: Term
}

export interface Query {
  at: Position
  body: Select | SetOperation | { kind: 'values'; rows: Term[][] } | { kind: 'describe' | 'nested'; query: Query }
  orderBy: Ordering[]
  limit?: Term
  offset?: Term
}

export interface Select {
  kind: 'select'
  /** The terms of DISTINCT ON, or none for a plain DISTINCT. */
  distinct?: Term[]
  items: Item[]
  from?: From
  sample?: Sample
  where?: Term
  /** A plain GROUP BY is one grouping set. */
  groupBy?: 'all' | Term[][]
  having?: Term
  /** By name in lower case. */
  windows: Map<string, Window>
  qualify?: Term
}

export interface SetOperation {
  kind: 'union' | 'intersect' | 'except'
  all: boolean
  byName: boolean
  inputs: Query[]
}

export interface Sample {
  size: number
  unit: 'rows' | 'percent'
  seed?: number
}

export type From = Join | (Source & { alias?: string; columnAliases?: string[]; sample?: Sample })
export type Source = TableName | TableCall | Subquery

export interface TableName {
  kind: 'table'
  at: Position
  parts: string[]
  /** It stands in single quotes. */
  isText: boolean
}

export interface TableCall {
  kind: 'function'
  at: Position
  call: Call
}

export interface Subquery {
  kind: 'subquery'
  at: Position
  query: Query
  /** Shared by all uses of one CTE. */
  cte?: { columns: string[]; uses: number }
}

export interface Join {
  kind: 'join'
  at: Position
  type: 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti'
  left: From
  right: From
  on?: Term
  using?: string[] | 'natural'
}

export type Statement = {
  at: Position
  /** Every table that it names, so that all can be opened at once before it is bound. */
  tables: (TableName | TableCall)[]
} & Action

export type Action =
  | { kind: 'query' | 'explain'; query: Query }
  | { kind: 'create'; what: 'table' | 'view'; name: string[]; ifExists: Conflict; columns: string[]; query: Query }
  | { kind: 'createSchema'; name: string[]; ifExists: Conflict }
  | { kind: 'drop'; what: 'table' | 'view' | 'schema'; name: string[]; mayLack: boolean; cascade: boolean }

export type Conflict = 'fail' | 'keep' | 'replace'
