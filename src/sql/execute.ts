// The statements that change a connection's catalog.

import { pinTable } from '../engine/operations/dataset.ts'
import { childNodes } from '../engine/plan/fields.ts'
import type { PlanNode } from '../engine/plan/nodes.ts'
import { uniqueNames } from './bind/context.ts'
import type { Catalog, Entry, Files, Reference, ResolvedQuery } from './catalog.ts'
import { mistake } from './errors.ts'
import { isRandom } from './optimize/tree.ts'
import type { Statement } from './parse/syntax.ts'
import { Planning, separateColumns } from './planning.ts'
import { countRows, planQuery, type StatementContext } from './statements.ts'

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
      entry = await pinVersions(resolved, planning, new Map())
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
  planning: Planning,
  pinned: Map<Reference, Promise<Reference>>,
): Promise<Reference> {
  async function pinFiles(files: Files): Promise<Files> {
    // A source that does not open is one that the query leaves unused, or binding would have failed.
    const table = Array.isArray(files.from) && (await planning.findTable(files).catch(() => undefined))
    return table ? { ...files, from: await pinTable(table, files.options) } : files
  }
  async function pinQuery(query: ResolvedQuery): Promise<ResolvedQuery> {
    const references = [...query.references].map(async ([name, each]) => {
      return [name, each instanceof Error ? each : await pinVersions(each, planning, pinned)] as const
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
