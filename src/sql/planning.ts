// From a statement to a plan that the engine can run: open its tables, bind it, run its subqueries, and optimize it.

import { isValid } from '../arrow/bitmap.ts'
import { scalarAt } from '../arrow/scalar.ts'
import { childOf, isNested, offsetsOf } from '../arrow/storage.ts'
import type { Batch, Column, DataType, Field } from '../arrow/types.ts'
import { ParquetFetchError } from '../base/errors.ts'
import type { Account } from '../base/ledger.ts'
import type { Execution, TableOptions } from '../engine/execution.ts'
import { HeldRows } from '../engine/held-rows.ts'
import { takeSelected } from '../engine/operators/frames.ts'
import { childNodes } from '../engine/plan/fields.ts'
import type { Query } from '../engine/plan/lower.ts'
import type { PlanNode } from '../engine/plan/nodes.ts'
import type { Table as EngineTable } from '../engine/plan/table.ts'
import { call, cast, folded, foldFully } from '../expr/call.ts'
import { constant, type Expr, INT32, textConstant } from '../expr/expr.ts'
import { allOf, conjuncts, someNode } from '../expr/walk.ts'
import {
  Binding,
  PLACEHOLDER,
  type Relation,
  type SourceTable,
  type Table,
  uniqueNames,
  type View,
} from './bind/context.ts'
import { renameColumns } from './bind/from.ts'
import { bindQuery } from './bind/query.ts'
import type { Files, Reference, ResolvedQuery } from './catalog.ts'
import { mistake } from './errors.ts'
import { measureFields } from './optimize/field-sizes.ts'
import { optimize } from './optimize/optimize.ts'
import { mapExprs, mapInputs } from './optimize/tree.ts'

/** One statement during one attempt at running it. */
export class Planning {
  /** Each try at binding starts a new one. */
  binding = new Binding()
  readonly #execution: Execution
  readonly #options: TableOptions
  readonly #opened = new Map<Reference, Promise<Table>>()
  /** The subqueries' values, by the names of their placeholders. */
  readonly #values = new Map<string, Expr>()

  /** `options` apply to each table. */
  constructor(execution: Execution, options: TableOptions) {
    this.#execution = execution
    this.#options = options
  }

  /** Opens all its tables at once, and reads no rows. */
  async bind(resolved: ResolvedQuery): Promise<Relation> {
    const { query, columns: names, ...meanings } = (await this.#open(resolved)) as View
    const { plan, columns } = await foldFully(() => {
      this.binding = new Binding(this.binding.fieldSizes)
      return bindQuery(query, { ...meanings, binding: this.binding, outer: [] })
    })
    return { plan, columns: renameColumns(columns, names, query.at) }
  }

  /** Runs the subqueries and the shared CTEs. */
  async runPrerequisites(): Promise<void> {
    for (const step of this.binding.prerequisites) {
      const account = this.#execution.openAccount('The rows of this CTE', 'Filter it, or select fewer columns.')
      const [rows] = await this.collect(step.relation, account)
      if (step.kind === 'rows') step.target.push(rows)
      else if (rows.length > 1) throw mistake('This subquery stands for one value, but gave several rows.', step.at)
      else {
        const { name, type } = step.placeholder
        this.#values.set(name, rows.length === 0 ? constant(null, type) : toConstant(type, rows.columns[0], 0))
      }
    }
  }

  /** Gives all the rows, in one batch. */
  async collect(relation: Relation, account: Account): Promise<Batch[]> {
    const fields = relation.columns.map(({ expr }) => ({ ...expr, nullable: true }))
    const held = new HeldRows(
      fields.map(({ type }) => type),
      account,
    )
    for await (const frame of this.#execution.frames(await this.optimize(relation)))
      held.add(takeSelected(fields, frame).columns)
    return [{ length: held.length, columns: held.columns() }]
  }

  /** The placeholders of subqueries that have not run stay. */
  async optimize({ plan, columns }: Relation): Promise<PlanNode> {
    const { binding } = this
    const hasJoin = (node: PlanNode): boolean => node.kind === 'join' || childNodes(node).some(hasJoin)
    if (binding.sets.length > 0 || hasJoin(plan)) {
      const count = async (source: SourceTable): Promise<void> => {
        source.numRows ??= await this.#execution.tables[source.index].estimateRows()
      }
      await Promise.all(binding.sources.map(count))
    }
    const fill = (node: PlanNode): PlanNode =>
      this.#values.size === 0 ? node : mapExprs(mapInputs(node, fill), (expr) => fillValues(expr, this.#values))
    return foldFully(() => optimize({ plan, columns }, binding, fill))
  }

  /** The statement's plan and those of its subqueries as one, which is good only for telling what they may read. */
  async planAllReads(relation: Relation): Promise<PlanNode> {
    const isKnown = (part: Expr): boolean =>
      !someNode(part, (node) => node.kind === 'column' && node.name.startsWith(PLACEHOLDER))
    const loosen = (node: PlanNode): PlanNode =>
      node.kind === 'scan' && node.filter
        ? { ...node, filter: allOf(conjuncts(node.filter).filter(isKnown)) }
        : mapInputs(node, loosen)
    const relations = [...this.binding.prerequisites.map((step) => step.relation), relation]
    const inputs = (await Promise.all(relations.map((each) => this.optimize(each)))).map(loosen)
    return inputs.length === 1 ? inputs[0] : { kind: 'union', inputs }
  }

  /** The plan's columns, as the user gets them. */
  describe({ columns }: Relation, repeatsNames: boolean): Query['schema'] {
    const given = columns.map(({ name }) => name)
    const names = repeatsNames ? given : uniqueNames(given, String)
    const fields = columns.map(({ expr, origin }, at): Field => {
      return {
        name: names[at],
        type: expr.type,
        nullable: true,
        ...(origin?.metadata && { metadata: origin.metadata }),
      }
    })
    // A file's metadata, such as GeoParquet's, speaks of columns by name, so it holds while they are only selected.
    const [source, other] = this.binding.sources.filter(Boolean)
    const isSelection = source && !other && columns.every(({ origin }, at) => origin?.name === names[at])
    return { fields, metadata: isSelection ? this.#execution.tables[source.index].schema.metadata : new Map() }
  }

  /** The engine's table for a source, which binding has opened as a rule. */
  async findTable(files: Files): Promise<EngineTable> {
    return this.#execution.tables[((await this.#open(files)) as SourceTable).index]
  }

  #open(reference: Reference): Promise<Table> {
    const table = this.#opened.get(reference) ?? this.#openAnew(reference)
    this.#opened.set(reference, table)
    return table
  }

  async #openAnew(reference: Reference): Promise<Table> {
    if (reference.kind === 'memory') return reference
    if (reference.kind === 'files') {
      const table = await this.#execution.openTable(reference.from, { ...reference.options, ...this.#options })
      const fields = [...table.schema.fields, ...table.addedFields]
      await measureFields(table, this.binding.fieldSizes)
      return { kind: 'source', name: reference.name, fields, index: this.#execution.tables.indexOf(table) }
    }
    const { references, ...view } = reference
    const opening = [...references.values()].map((each) =>
      each instanceof Error ? Promise.reject(each) : this.#open(each),
    )
    const opened = await Promise.allSettled(opening)
    const tables = new Map([...references.keys()].map((key, at) => [key, opened[at]]))
    const regexes = /\bcolumns\b/i.test(view.query.at.sql) ? await import('../expr/functions/regex.ts') : undefined
    const compileRegex = await regexes?.withRegexCompiler(undefined, (compile) => compile)
    return { ...view, kind: 'view', tables, compileRegex }
  }
}

/** Gives each result column a column of its own, and a type to one that is only NULL, as DuckDB does. */
export function separateColumns({ plan, columns: given }: Relation, binding: Binding): Relation {
  const columns = given.map((output) => {
    const { type } = output.expr
    return { ...output, expr: binding.newColumn(output.name, type.kind === 'null' ? INT32 : type) }
  })
  const named = columns.map(({ expr }, at) => ({ name: expr.name, expr: cast(given[at].expr, expr.type) }))
  return { plan: { kind: 'project', input: plan, columns: named }, columns }
}

/** A comparison with a subquery is made anew once that is a constant, so that it prunes. */
function fillValues(expr: Expr, values: ReadonlyMap<string, Expr>): Expr {
  if (expr.kind === 'column') return values.get(expr.name) ?? expr
  if (!('args' in expr)) return expr
  const args = expr.args.map((arg) => fillValues(arg, values))
  if (args.every((arg, at) => arg === expr.args[at])) return expr
  return expr.kind === 'call' && /^(=|[<>]=?)$/.test(expr.name) ? call(expr.name, args) : folded({ ...expr, args })
}

function toConstant(type: DataType, column: Column, row: number): Expr {
  if (!isNested(type)) return { ...constant(scalarAt(type, column, row), type), typed: true }
  if (!isValid(column, row)) return constant(null, type)
  if (type.kind === 'struct') {
    return call(
      'struct_pack',
      type.fields.flatMap((field, at) => [textConstant(field.name), toConstant(field.type, childOf(column, at), row)]),
    )
  }
  if (type.kind !== 'list' && type.kind !== 'fixedList') {
    throw new ParquetFetchError('UNSUPPORTED', 'A subquery whose value is a map is not supported. Use a join.')
  }
  const [start, end] = type.kind === 'list' ? offsetsOf(column).subarray(row) : [row * type.size, (row + 1) * type.size]
  return cast(
    call(
      'list_value',
      Array.from({ length: end - start }, (_, at) => toConstant(type.item.type, childOf(column), start + at)),
    ),
    type,
  )
}
