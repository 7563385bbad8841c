// What each kind of statement does, given the engine's state for one attempt at it.

import { invalidQuery } from '../base/errors.ts'
import type { Execution } from '../engine/execution.ts'
import { openDataset } from '../engine/operations/dataset.ts'
import type { Output } from '../engine/operations/output.ts'
import { queryRows } from '../engine/operations/query-rows.ts'
import { childNodes } from '../engine/plan/fields.ts'
import type { Query } from '../engine/plan/lower.ts'
import type { PlanNode } from '../engine/plan/nodes.ts'
import type { QueryOptions } from '../engine/query.ts'
import { type Parameters, uniqueNames } from './bind/context.ts'
import { holdText } from './bind/from.ts'
import type { Catalog, Entry, Files, Reference, ResolvedQuery } from './catalog.ts'
import { mistake, unsupported } from './errors.ts'
import { formatPlan } from './explain.ts'
import { isRandom } from './optimize/tree.ts'
import type { Item, Statement } from './parse/syntax.ts'
import { Planning, separateColumns } from './planning.ts'

export interface StatementContext {
  execution: Execution
  catalog: Catalog
  params: Parameters
  /** The options that each table takes. */
  options: { prune?: boolean }
}

/** What is wanted of a query: its rows, or only its columns or its reads. Only an Arrow stream can repeat a name. */
export interface Purpose {
  operation: string
  repeatsNames: boolean
}

export function takeOnlyStatement(statements: Statement[]): Statement {
  if (statements.length === 0) throw invalidQuery('The SQL is empty. Give a SELECT.')
  if (statements.length > 1) throw mistake("Give one statement. A connection's `exec` takes several.", statements[1].at)
  return statements[0]
}

/** Answers one method of the result of `sql`. */
export async function* answerQuery(
  statement: Statement,
  context: StatementContext,
  purpose: Purpose,
  options: QueryOptions,
): AsyncGenerator<Output<unknown>> {
  const { execution } = context
  const query = await planQuery(statement, context, purpose)
  if (purpose.operation === 'rows') yield* queryRows(execution, query, options)
  else if (purpose.operation === 'schema') yield { value: query.schema }
  else if (purpose.operation === 'count') yield { value: await countRows(execution, query) }
  else if (purpose.operation !== 'explain') throw invalidQuery(`SQL has no \`${purpose.operation}\`.`)
  else yield { value: await (await import('../engine/operations/explain.ts')).explainPlan(execution, query.plan) }
}

async function countRows(execution: Execution, { plan }: Query): Promise<number> {
  let count = 0
  for await (const frame of execution.frames(plan)) count += (frame.selection ?? frame).length
  return count
}

async function planQuery(statement: Statement, context: StatementContext, purpose: Purpose): Promise<Query> {
  if (statement.kind !== 'query' && statement.kind !== 'explain') {
    throw unsupported(
      `In \`sql\`, ${statement.kind === 'drop' ? 'DROP' : 'CREATE'}`,
      statement.at,
      "Use a connection's `exec`.",
    )
  }
  const planning = new Planning(context.execution, {
    ...context.options,
    readsInOrder: onlyStreams(statement, context.catalog),
  })
  const { binding } = planning
  const resolved = context.catalog.resolve({ ...statement, columns: [], params: context.params })
  let relation = separateColumns(await planning.bind(resolved), binding)
  if (statement.kind === 'explain') {
    const parts = [...binding.prerequisites.map((step) => step.relation), relation]
    const texts = await Promise.all(
      parts.map(async (part) => formatPlan(await planning.optimize(part), binding.sources)),
    )
    relation = holdText(['explain_key', 'explain_value'], [['physical_plan', texts.join('\n\n')]], binding)
    return { plan: relation.plan, schema: planning.describe(relation, false) }
  }
  const schema = planning.describe(relation, purpose.repeatsNames)
  if (purpose.operation === 'schema') return { plan: relation.plan, schema }
  if (purpose.operation === 'explain') return { plan: await planning.planAllReads(relation), schema }
  await planning.runPrerequisites()
  return { plan: await planning.optimize(relation), schema }
}

/** Whether the statement plainly takes one table's rows in their order, so that it can start on part of a footer. */
function onlyStreams(
  { query: { body, orderBy, limit, offset }, tables }: Statement & { kind: 'query' | 'explain' },
  catalog: Catalog,
): boolean {
  if (body.kind !== 'select' || orderBy.length > 0 || offset || tables.length !== 1 || body.from !== tables[0])
    return false
  const isPlain = ({ term }: Item): boolean =>
    term.kind === 'name' || (term.kind === 'star' && term.replace.length === 0)
  const isView = tables[0].kind === 'table' && catalog.find(tables[0].parts)?.kind === 'view'
  const holdsRows = body.distinct || body.groupBy || body.having || body.qualify || body.sample || body.from.sample
  return body.items.every(isPlain) && !isView && !holdsRows && (!body.where || limit !== undefined)
}

/** Carries out a statement of `exec`. A query runs, and its rows are dropped. */
export async function execute(statement: Statement, context: StatementContext): Promise<void> {
  const { catalog } = context
  if (statement.kind === 'create') await createTable(statement, context)
  else if (statement.kind === 'drop') drop(statement, catalog)
  else if (statement.kind === 'createSchema') {
    const name = statement.name[statement.name.length - 1].toLowerCase()
    if (catalog.schemas.has(name) && statement.ifExists === 'fail')
      throw mistake(`The schema "${name}" exists.`, statement.at)
    catalog.schemas.add(name)
  } else
    await countRows(context.execution, await planQuery(statement, context, { operation: 'count', repeatsNames: false }))
}

async function createTable(statement: Statement & { kind: 'create' }, context: StatementContext): Promise<void> {
  const { name, ifExists, at } = statement
  const { catalog, execution } = context
  const mayCreate = (): boolean => {
    if (!catalog.find(name) || ifExists === 'replace') return true
    if (ifExists === 'keep') return false
    throw mistake(`"${name.join('.')}" exists. Use CREATE OR REPLACE, or IF NOT EXISTS.`, at)
  }
  const schema = name.at(-2)?.toLowerCase()
  if (schema !== undefined && !catalog.schemas.has(schema))
    throw mistake(`There is no schema "${schema}". Create it.`, at)
  if (!mayCreate()) return
  const definition = { ...statement, params: context.params }
  const resolved = catalog.resolve(definition)
  const planning = new Planning(execution, context.options)
  const relation = separateColumns(await planning.bind(resolved), planning.binding)
  const { prerequisites, sets } = planning.binding
  const account = execution.ledger.openAccount(
    `The table "${name.join('.')}"`,
    'Drop other tables, or use CREATE VIEW.',
  )
  try {
    let entry: Entry
    if (statement.what === 'view') entry = { ...definition, kind: 'view' }
    else if (prerequisites.length + sets.length === 0 && isStreamed(relation.plan) && !isRandom(relation.plan)) {
      entry = await pinVersions(resolved, execution, new Map())
    } else {
      await planning.runPrerequisites()
      const { fields } = planning.describe(relation, true)
      const names = uniqueNames(fields.map((field) => field.name))
      const batches = await planning.collect(relation, account)
      entry = {
        kind: 'memory',
        fields: fields.map((field, index) => ({ ...field, name: names[index] })),
        batches,
        account,
      }
    }
    await execution.confirmVersions()
    if (mayCreate()) catalog.set(name, entry)
    else account.close()
  } catch (error) {
    account.close()
    throw error
  }
}

/** Whether the rows come from sources with nothing held on the way, so that reading them again is as good as keeping them. */
function isStreamed(node: PlanNode): boolean {
  return /^(scan|project|filter|limit|union|unnest)$/.test(node.kind) && childNodes(node).every(isStreamed)
}

/** Opens each source as a dataset, so that the table stays on these versions. */
async function pinVersions(
  reference: Reference,
  execution: Execution,
  pinned: Map<Reference, Promise<Reference>>,
): Promise<Reference> {
  async function pinFiles({ from, options, ...files }: Files): Promise<Files> {
    return { ...files, options, from: Array.isArray(from) ? await openDataset(execution, { from, options }) : from }
  }
  async function pinQuery(query: ResolvedQuery): Promise<ResolvedQuery> {
    const references = [...query.references].map(async ([name, each]) => {
      return [name, each instanceof Error ? each : await pinVersions(each, execution, pinned)] as const
    })
    return { ...query, references: new Map(await Promise.all(references)) }
  }
  if (reference.kind === 'memory') return reference
  if (!pinned.has(reference))
    pinned.set(reference, reference.kind === 'files' ? pinFiles(reference) : pinQuery(reference))
  return pinned.get(reference) as Promise<Reference>
}

function drop({ what, name, mayLack, cascade, at }: Statement & { kind: 'drop' }, catalog: Catalog): void {
  if (what !== 'schema') {
    if (!mayLack && !catalog.find(name)) throw catalog.unknownTable(name, at)
    catalog.set(name, undefined)
    return
  }
  const schema = name[name.length - 1].toLowerCase()
  const tables = catalog.listTables(schema)
  if (tables.length > 0 && !cascade)
    throw mistake(`The schema "${schema}" has tables. Add CASCADE to drop them too.`, at)
  if (!catalog.schemas.delete(schema) && !mayLack) throw mistake(`There is no schema "${schema}".`, at)
  for (const table of tables) catalog.set(table, undefined)
}
