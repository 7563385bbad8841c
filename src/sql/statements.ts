// Answers a query, given the engine's state for one attempt at it.

import { invalidQuery } from '../base/errors.ts'
import type { Execution } from '../engine/execution.ts'
import type { Output } from '../engine/operations/output.ts'
import { queryRows } from '../engine/operations/query-rows.ts'
import type { Query } from '../engine/plan/lower.ts'
import type { QueryOptions } from '../engine/query.ts'
import type { Parameters } from './bind/context.ts'
import { holdText } from './bind/from.ts'
import type { Catalog } from './catalog.ts'
import { mistake, unsupported } from './errors.ts'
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

export async function countRows(execution: Execution, { plan }: Query): Promise<number> {
  let count = 0
  for await (const frame of execution.frames(plan)) count += (frame.selection ?? frame).length
  return count
}

export async function planQuery(statement: Statement, context: StatementContext, purpose: Purpose): Promise<Query> {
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
  const resolved = context.catalog.resolve({ ...statement, columns: [], params: context.params })
  let relation = separateColumns(await planning.bind(resolved), planning.binding)
  const { binding } = planning
  if (statement.kind === 'explain') {
    const { formatPlan } = await import('./explain.ts')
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
