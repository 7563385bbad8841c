// SQL on the engine's side of a client, where its connections live.

import type { Batch, Field } from '../arrow/types.ts'
import { invalidQuery } from '../base/errors.ts'
import type { OutputFormat } from '../base/options.ts'
import { quiet } from '../base/quiet.ts'
import { runOperation } from '../engine/run.ts'
import type { DatasetInfo, Engine, Run, RunHooks, RunRequest } from '../engine/types.ts'
import type { SourceEntry } from '../sources/table-source.ts'
import type { Parameters } from '../sql/bind/context.ts'
import { Catalog, type Entry, type Locate } from '../sql/catalog.ts'
import { parseStatements } from '../sql/parse/statements.ts'
import { answerQuery, type StatementContext, takeOnlyStatement } from '../sql/statements.ts'
import { sourceEntries } from './source.ts'

export interface SqlRequest<Dataset = DatasetInfo> {
  /** `query` gives a result. The others give nothing, and need a `connection`. */
  action: 'query' | 'connect' | 'exec' | 'close'
  text?: string
  params?: Parameters
  connection?: number
  /** Where these are given, SQL can read nothing else. A table in memory has `rows`, and no source. */
  tables?: { name: string; from: SourceEntry[] | Dataset; rows?: { fields: Field[]; batches: Batch[] } }[]
  /** Addresses may be read beside `tables`. */
  addresses?: boolean
  /** The address of the page, which a worker does not know. */
  base?: string
  /** In place of `base`, where the engine runs on the caller's thread. */
  locate?: Locate
}

export class SqlHost {
  readonly #engine: Engine
  readonly #connections = new Map<number, Catalog>()

  constructor(engine: Engine) {
    this.#engine = engine
  }

  async *run(sql: SqlRequest, request: RunRequest, format: OutputFormat | undefined, hooks: RunHooks): Run<unknown> {
    const { action, connection = 0 } = sql
    const { operation, options } = request
    if (action === 'connect') this.#connections.set(connection, makeCatalog(sql))
    if (action === 'close') {
      this.#connections.get(connection)?.close()
      this.#connections.delete(connection)
      return
    }
    const statements = parseStatements(sql.text ?? '')
    prefetchOperators(sql)
    const context = this.#prepareContext(sql, options)
    if (action === 'query') {
      const statement = takeOnlyStatement(statements)
      const purpose = { operation, repeatsNames: format === 'arrow' }
      return yield* runOperation(this.#engine, request, { ...hooks, line: context.catalog.line }, (execution) =>
        answerQuery(statement, { ...context, execution }, purpose, options),
      )
    }
    // Each statement is a run of its own, so that none is repeated when a later one needs a second attempt.
    for (const statement of statements) {
      yield* runOperation(this.#engine, request, hooks, async function* (execution) {
        const { execute } = await import('../sql/execute.ts')
        yield { value: await execute(statement, { ...context, execution }) }
      })
    }
  }

  #prepareContext(sql: SqlRequest, { prune }: RunRequest['options']): Omit<StatementContext, 'execution'> {
    const catalog = sql.connection === undefined ? makeCatalog(sql) : this.#connections.get(sql.connection)
    if (!catalog) throw invalidQuery('The connection is closed, or its worker was lost. Connect again.')
    return { catalog, params: sql.params ?? {}, options: { prune } }
  }
}

/** In a browser each of these is a round trip, which would otherwise follow the footers', and each other. */
function prefetchOperators({ text = '', connection }: SqlRequest): void {
  // Most of what a connection is asked are aggregates of the tables that it creates.
  const lasts = connection !== undefined
  quiet(
    Promise.all([
      import('../engine/operators/operators.ts'),
      (lasts || /\b(group|distinct)\b|\w\(/i.test(text)) && import('../engine/operators/aggregate.ts'),
      (lasts || /\border\b/i.test(text)) && import('../engine/operators/sort.ts'),
      /\bjoin\b/i.test(text) && import('../engine/relational/join.ts'),
      lasts && import('../sql/execute.ts'),
      lasts && import('../formats/parquet/read/dictionary-page.ts'),
      import('../engine/execute/kept-segments.ts'),
      !lasts && import('../engine/execute/offloaded-matches.ts'),
    ]),
  )
}

function makeCatalog({ tables, addresses, base, locate }: SqlRequest): Catalog {
  const entries = (tables ?? []).map(({ name, from, rows }): [string, Entry] => {
    return [name, rows ? { kind: 'memory', ...rows } : { kind: 'files', name, from, options: {} }]
  })
  const fromPage: Locate = (address) =>
    sourceEntries(address, base === undefined ? undefined : (path) => new URL(path, base).href)
  return new Catalog(entries, tables && !addresses ? undefined : (locate ?? fromPage))
}
