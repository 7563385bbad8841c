import { hasCode } from '../base/errors.ts'
import { lazyModule } from '../base/lazy-module.ts'
import type { Account, Admit, Ledger } from '../base/ledger.ts'
import type { Frame } from '../expr/expr.ts'
import { Breaks } from '../io/next-turn.ts'
import type { FileRef, IoSession } from '../io/types.ts'
import { openSource } from '../sources/registry.ts'
import type { DataFile, SourceEntry, SourceOptions, TableSource } from '../sources/table-source.ts'
import { ScanAttempt } from './attempt.ts'
import type { ScanMetrics } from './metrics.ts'
import type { OpenDataset } from './operations/dataset.ts'
import type { Cursor } from './plan/cursor.ts'
import type { PlanNode } from './plan/nodes.ts'
import type { Demand } from './plan/policy.ts'
import type { Resumption } from './plan/scan-request.ts'
import { overridesOf } from './plan/schema-resolution.ts'
import { type OpenedSource, Table } from './plan/table.ts'
import { checkOptions } from './plan/validate.ts'
import type { QueryOptions, ReadOptions } from './query.ts'
import { sourceContextOf } from './source-context.ts'
import type { Consumer, DatasetInfo, Engine, Scatter } from './types.ts'

/** What the attempts of one run share. */
export interface RunState {
  readonly engine: Engine
  readonly metrics: ScanMetrics
  readonly admit: Admit
  readonly scatter: Scatter | undefined
  readonly consumer: Consumer | undefined
  readonly cursor: Cursor | undefined
  /** The versions of the files on which rows that have left rest. */
  readonly versions: Map<FileRef, string>
  /** In the order in which they are opened, so that a second attempt finds the same files. */
  readonly sources: TableSource[]
  resume?: Resumption
}

type From = SourceEntry[] | DatasetInfo

export interface TableOptions extends QueryOptions, ReadOptions {
  /** The plan only streams the table's rows, so a format may put off reading the metadata of later row groups. */
  readsInOrder?: boolean
}

const loadOperators = lazyModule(() => import('./operators/operators.ts'))

/** One attempt at a run: the tables that it has open, and the way to run a plan over them. */
export class Execution {
  readonly run: RunState
  readonly ledger: Ledger
  /** Ends the attempt, and with it every read and every account. */
  readonly signal: AbortSignal
  /** What `ScanNode.table` counts. */
  readonly tables: Table[] = []
  readonly #controller: AbortController
  readonly #session: IoSession
  readonly #revalidate: boolean
  readonly #attempts: ScanAttempt[] = []
  readonly #accounts: Account[] = []
  #opened = 0
  readonly #breaks = new Breaks()

  /** `revalidate`: a cached footer has misled this run, so each file's version is checked before its footer is used. */
  constructor(run: RunState, controller: AbortController, session: IoSession, revalidate: boolean) {
    this.run = run
    this.ledger = run.engine.memory
    this.signal = controller.signal
    this.#controller = controller
    this.#session = session
    this.#revalidate = revalidate
    this.signal.addEventListener('abort', () => {
      for (const attempt of this.#attempts) attempt.abort(this.signal.reason)
      for (const account of this.#accounts) account.close()
    })
  }

  get usedUnverifiedFooter(): boolean {
    return this.#attempts.some((attempt) => attempt.usedUnverifiedFooter)
  }

  /** Finds a source's version and files, and opens none of them. */
  async openSource(from: From, given: TableOptions): Promise<OpenedSource> {
    const { engine, metrics, admit, consumer, cursor, versions, sources, resume } = this.run
    const dataset = Array.isArray(from) ? undefined : (from as DatasetInfo & OpenDataset).pinned
    const entries = dataset?.entries ?? (from as SourceEntry[])
    const options = { ...given, ...dataset?.options }
    checkOptions(options)
    this.signal.throwIfAborted()
    const index = this.#opened++
    const controller = new AbortController()
    const { signal } = controller
    signal.addEventListener('abort', () => this.#controller.abort(signal.reason))
    // Each source has a session of its own, since a catalog vends credentials for one table.
    const session = engine.io.session({ signal, beside: this.#session })
    const sourceContext = sourceContextOf(engine, session, signal, admit)
    const types = overridesOf(options)
    const shared = { engine, controller, session, metrics, sourceContext, options, types, admit, versions }
    const attempt = new ScanAttempt({ ...shared, revalidate: this.#revalidate, pinnedFiles: dataset?.pinnedFiles })
    this.#attempts.push(attempt)

    const shards = options.shard && (await import('./plan/snapshot.ts'))
    const snapshot = options.shard?.snapshot === undefined ? undefined : shards?.readSnapshot(options.shard.snapshot)
    // A cursor stays on its version while the table moves on.
    const pinned: SourceOptions | undefined =
      cursor?.version === undefined ? snapshot : { version: cursor.version, schemaId: cursor.schemaId, asOf: undefined }
    sources[index] ??=
      dataset?.source ??
      (await openSource(entries, { ...options, ...pinned }, attempt.sourceContext, engine.catalogs).catch((error) => {
        const isGone =
          snapshot && (hasCode(error, 'NOT_FOUND') || (snapshot.version && hasCode(error, 'INVALID_QUERY')))
        throw isGone ? shards?.lostSnapshot(entries[0].url, error) : error
      }))
    session.useStores(sources[index].stores)
    const opened = {
      attempt,
      request: { entries, source: sources[index], options, types, dataset, cursor, resume, consumer },
    }
    await shards?.checkShard(opened)
    return opened
  }

  /** Opens a source, finds its schema, and adds it to `tables`. */
  async openTable(
    from: From,
    options: TableOptions,
    onFiles?: (opened: OpenedSource, files: DataFile[]) => void,
  ): Promise<Table> {
    const table = await Table.open(await this.openSource(from, options), onFiles)
    this.tables.push(table)
    return table
  }

  /** Runs a node. Every frame has at least one selected row. */
  async *frames(node: PlanNode, demand: Demand = {}): AsyncGenerator<Frame> {
    const { runNode } = await loadOperators()
    for await (const frame of await runNode(this, node, demand)) {
      if ((frame.selection ?? frame).length > 0) yield frame
      await this.rest()
    }
  }

  /** To be awaited between steps of long work. Throws once the run is aborted. */
  async rest(): Promise<void> {
    if (this.#breaks.isDue()) await this.#breaks.rest()
    this.signal.throwIfAborted()
  }

  /** For an operator's state. `what` and `remedy` are the two halves of its refusal. */
  openAccount(what: string, remedy: string): Account {
    const account = this.ledger.openAccount(what, remedy)
    this.#accounts.push(account)
    if (this.signal.aborted) account.close()
    return account
  }

  /** Awaited before each result leaves the engine. */
  async confirmVersions(): Promise<void> {
    await Promise.all(this.#attempts.map((attempt) => attempt.confirmVersions()))
    this.signal.throwIfAborted()
  }
}
