// What the binder knows while it turns a statement into a plan.

import type { Batch, DataType, Field } from '../../arrow/types.ts'
import type { NamedExpr, PlanNode } from '../../engine/plan/nodes.ts'
import type { ColumnExpr, Expr } from '../../expr/expr.ts'
import type { Regex, RegexSource } from '../../expr/functions/regex.ts'
import { type Position, sqlError } from '../errors.ts'
import { MAX_SQL_DEPTH, MAX_SQL_PARTS, MAX_SQL_TABLES } from '../limits.ts'
import type { Query, Statement } from '../parse/syntax.ts'

/** What a name in FROM stands for. */
export type Table = SourceTable | MemoryTable | View

export interface SourceTable {
  kind: 'source'
  /** For EXPLAIN. */
  name: string
  fields: Field[]
  /** Its place among the engine's tables. */
  index: number
  /** About how many it has. That is found out only for a statement with joins. */
  numRows?: number
}

export interface MemoryTable {
  kind: 'memory'
  fields: Field[]
  batches: Batch[]
}

/** It is bound anew at each use, with the tables that its names meant when it was made. */
export interface View extends Meanings {
  kind: 'view'
  query: Query
  columns: string[]
}

export type Parameters = Readonly<Record<string, unknown>> | readonly unknown[]

/** What one statement's text refers to. */
export interface Meanings {
  /** A table that could not be opened fails only a statement that uses it, as an unused CTE does not. */
  tables: Map<Statement['tables'][number], PromiseSettledResult<Table>>
  params: Parameters
  /** The clock stands still during a statement. In microseconds. */
  now: bigint
  /** For the pattern of COLUMNS, and loaded only for a text that has the word. */
  compileRegex?(source: RegexSource): Regex
}

export interface Context extends Meanings {
  binding: Binding
  /** The columns of the queries around a subquery. It cannot use them, but is told so by name. */
  outer: Output[]
}

/** A column as SQL sees it. */
export interface Output {
  name: string
  /** The column of the plan. No other has its name, and it keeps that through subqueries. */
  expr: ColumnExpr
  /** The table or alias that may stand before the name. */
  table?: string
  /** It is found only through its table's name, as the second copy of a USING column is. */
  isHidden?: boolean
  /** The field that it hands on unchanged, whose annotations the result keeps. */
  origin?: Field
}

export interface Relation {
  plan: PlanNode
  columns: Output[]
}

/** A plan that runs before the statement's own. */
export type Prerequisite =
  | { kind: 'value'; relation: Relation; placeholder: ColumnExpr; at: Position }
  | { kind: 'rows'; relation: Relation; target: Batch[] }

/** What the binding of one statement gathers, over all the views and subqueries in it. */
export class Binding {
  /** The tables that it reads, each at its `index`. */
  readonly sources: SourceTable[] = []
  readonly prerequisites: Prerequisite[] = []
  /** The subqueries after IN, which `IN_SUBQUERY` calls hold indexes into. */
  readonly sets: { plan: PlanNode; values: Expr[] }[] = []
  /** The CTEs that are computed once for all their uses. */
  readonly sharedCtes = new Map<object, MemoryTable>()
  /** The stored bytes of the fields that lie within the sources' lists. */
  readonly fieldSizes: Map<Field, number>
  #columns = 0
  #parts = 0
  #tables = 0
  #depth = 0

  constructor(fieldSizes = new Map<Field, number>()) {
    this.fieldSizes = fieldSizes
  }

  /** Makes a column whose name is unique in the plan. */
  newColumn(label: string, type: DataType): ColumnExpr {
    return { kind: 'column', name: `${label.slice(0, 40)}#${++this.#columns}`, type }
  }

  countTable(at: Position): void {
    if (++this.#tables > MAX_SQL_TABLES) throw tooLarge(`reads more than ${MAX_SQL_TABLES} tables`, at)
  }

  /** Aliases, CTEs and views can multiply a short text, so the binder counts what they come to. */
  countParts(count: number, at: Position): void {
    this.#parts += count
    if (this.#parts > MAX_SQL_PARTS) throw tooLarge(`has more than ${MAX_SQL_PARTS} expressions`, at)
  }

  nested<T>(at: Position, bind: () => T): T {
    this.countParts(1, at)
    if (++this.#depth > MAX_SQL_DEPTH) throw tooLarge(`nests more than ${MAX_SQL_DEPTH} levels deep`, at)
    try {
      return bind()
    } finally {
      this.#depth--
    }
  }
}

/** The call that stands for `x IN (subquery)` until it becomes a join. Its arguments are the set's index and `x`, or each column of that row. */
export const IN_SUBQUERY = 'in_subquery'

function tooLarge(fault: string, at: Position): Error {
  return sqlError('LIMIT_EXCEEDED', `With its aliases, CTEs and views written out, the SQL ${fault}. Simplify it.`, at)
}

export function sameName(a: string | undefined, b: string): boolean {
  return a?.toLowerCase() === b.toLowerCase()
}

/** Gives each column once, under its own name. */
export function handOn(columns: readonly { expr: ColumnExpr }[]): NamedExpr[] {
  return [...new Map(columns.map(({ expr }) => [expr.name, { name: expr.name, expr }])).values()]
}

/** Computes named expressions over a plan. One that is a column already keeps it. */
export function project(
  binding: Binding,
  input: PlanNode,
  items: readonly (Omit<Output, 'expr'> & { expr: Expr })[],
): Relation {
  const named = new Map<string, NamedExpr>()
  const columns = items.map((item): Output => {
    const { expr, name } = item
    const own = expr.kind === 'column' && !expr.name.startsWith(PLACEHOLDER) ? expr : binding.newColumn(name, expr.type)
    named.set(own.name, { name: own.name, expr })
    return { ...item, expr: own }
  })
  return { plan: { kind: 'project', input, columns: [...named.values()] }, columns }
}

/** Starts the name of a column that stands for a subquery's value until that is known. */
export const PLACEHOLDER = '\0subquery'

/** Gives repeated names the endings `_1`, `_2` and so on. */
export function uniqueNames(names: readonly string[], fold = (name: string): string => name.toLowerCase()): string[] {
  const counts = new Map<string, number>()
  return names.map((name) => {
    let unique = name
    for (let count = counts.get(fold(name)); count !== undefined && counts.has(fold(unique)); count++) {
      unique = `${name}_${count}`
      counts.set(fold(name), count + 1)
    }
    counts.set(fold(unique), 1)
    return unique
  })
}
