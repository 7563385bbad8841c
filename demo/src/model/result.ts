import type { Field } from 'apache-arrow'
import type { Aggregate, Metrics, Plan, StatementOptions } from 'parquet-fetch'
import { formatType } from './format.ts'
import { BLOCK_ROWS, MAX_BLOCKS_KEPT } from './limits.ts'
import { Observable } from './observable.ts'
import { geometriesOf } from './picture.ts'
import { matchingRows, type RowWindow, selectRows, shownColumns } from './query.ts'
import type { Relation } from './relation.ts'
import type { Trace } from './trace.ts'
import type { Query } from './view.ts'

export type Row = Record<string, unknown>

export interface RunOptions extends Pick<StatementOptions, 'signal' | 'maxFetchBytes'> {
  /** One of many, as under a moving brush, so the byte map is not told what it took from the cache. */
  isPassing?: boolean
}

const ignore = (): void => {}

/** The rows of one query. It reads the blocks that the grid shows, and cancels those that it no longer does. */
export class Result extends Observable {
  readonly relation: Relation
  readonly query: Query
  readonly trace: Trace
  readonly fields: Field[]
  /** The names of those that hold geometries. */
  readonly geometries: string[]
  /** The names of those whose stored bytes mean nothing to a reader. Decoding JSON too would round its numbers. */
  readonly decoded: string[]
  /** The row that the grid starts at. */
  readonly startRow: number
  /** Rows that match the filter; unknown until the footers, the data's end or `count` tell. */
  matches: number | undefined
  /** The plan of the rows on screen. */
  plan: Plan | undefined
  /** The block of rows at the top of the screen. */
  offset = 0
  error: unknown
  stopped = false
  /** Counts the statements and exports that have fetched something, which makes others cheaper. */
  fetches = 0

  readonly #blocks = new Map<number, Row[]>()
  readonly #loading = new Map<number, AbortController>()
  readonly #ended = new AbortController()
  #visible: number[] = []
  #seen = 0
  #planning: AbortController | undefined
  #counting: Promise<void> | undefined

  constructor(relation: Relation, query: Query, trace: Trace, { row, matches }: { row: number; matches?: number }) {
    super()
    this.relation = relation
    this.query = query
    this.trace = trace
    const byName = new Map(relation.schema.fields.map((field) => [field.name, field]))
    this.fields = shownColumns(relation, query).flatMap((name) => byName.get(name) ?? [])
    this.geometries = geometriesOf(relation.schema, this.fields)
    const variants = this.fields.filter((field) => formatType(field) === 'variant')
    this.decoded = [...this.geometries, ...variants.map(({ name }) => name)]
    this.matches = matches ?? (query.where ? undefined : relation.dataset?.numRows)
    this.startRow = Math.max(0, Math.min(row, (this.matches ?? row + 1) - 1))
  }

  /** How far the grid scrolls. While the end is unknown, one row more than were seen: showing it reads on. */
  get length(): number {
    return this.matches ?? Math.max(this.#seen, this.startRow && this.startRow + BLOCK_ROWS) + 1
  }

  get seen(): number {
    return this.#seen
  }

  row(index: number): Row | undefined {
    return this.#blocks.get(Math.floor(index / BLOCK_ROWS))?.[index % BLOCK_ROWS]
  }

  /** Tells which rows are on screen, `last` included. */
  show(first: number, last: number): void {
    const visible: number[] = []
    for (let block = Math.floor(first / BLOCK_ROWS); block * BLOCK_ROWS <= last; block++) visible.push(block)
    if (this.stopped || String(visible) === String(this.#visible)) return
    this.#visible = visible
    this.#planning?.abort()
    for (const [block, controller] of this.#loading) {
      if (visible.includes(block)) continue
      controller.abort()
      this.#loading.delete(block)
    }
    this.offset = (visible[0] ?? 0) * BLOCK_ROWS
    for (const block of visible) if (!this.#blocks.has(block) && !this.#loading.has(block)) void this.#load(block)
    if (this.#loading.size === 0) void this.#explain()
    this.changed()
  }

  /** Counting may read a whole column, so it waits until someone asks. */
  async count(): Promise<void> {
    if (this.matches !== undefined) return
    this.#counting ??= this.#run(this.#ended.signal, async (options) => {
      const [{ n }] = await this.relation.sql(`SELECT count(*) AS n ${this.matching()}`, options).toArray()
      this.matches = Number(n)
    })
    await this.#counting
  }

  /** The rows that match, in the shown columns and order. */
  select(options: StatementOptions, window: RowWindow = {}): Aggregate {
    const { relation, query } = this
    if (!relation.dataset || query.where) return relation.sql(selectRows(relation, query, window), options)
    const columns = shownColumns(relation, query)
    // A file may have no columns, and an empty list is refused.
    const shown = { columns: columns.length > 0 ? columns : undefined, orderBy: query.sort }
    return relation.dataset.scan({ ...shown, ...window, ...options })
  }

  /** The FROM and WHERE of a statement over the rows that match, and that also meet `condition`. */
  matching(condition?: string): string {
    return matchingRows(this.relation, this.query, condition)
  }

  /** Runs a statement, which ends with the view. */
  run(text: string, { isPassing, ...options }: RunOptions = {}): Promise<{ rows: Row[]; metrics: Metrics }> {
    const signal = AbortSignal.any([this.#ended.signal, ...(options.signal ? [options.signal] : [])])
    return this.trace.record(async (onRequest) => {
      const statement = this.relation.sql(text, { ...options, signal, onRequest })
      const rows = await statement.toArray()
      const metrics = statement.metrics()
      if (!isPassing && metrics.bytesFetched > 0) this.noteFetch()
      if (!isPassing) this.explain(text).then((plan) => this.trace.plans.push(plan), ignore)
      return { rows, metrics }
    })
  }

  noteFetch(): void {
    this.fetches++
    this.changed()
  }

  /** That reads indexes at most, and they are counted. */
  explain(text: string): Promise<Plan> {
    const { signal } = this.#ended
    return this.trace.record((onRequest) => this.relation.sql(text, { signal, onRequest }).explain())
  }

  stop(): void {
    this.stopped = true
    this.#ended.abort()
    this.changed()
  }

  async #load(block: number): Promise<void> {
    const controller = new AbortController()
    this.#loading.set(block, controller)
    await this.#run(controller.signal, async (options) => {
      const offset = block * BLOCK_ROWS
      const scan = this.select(options, { offset, limit: BLOCK_ROWS })
      const rows = await scan.toArray<Row>(this.decoded.length > 0 ? { decode: this.decoded, keepInvalid: true } : {})
      this.trace.markFirstRows()
      this.#keep(block, rows)
      // A link may point past the last row, and then only a count tells where that is.
      if (rows.length === 0 && offset > this.#seen) await this.count()
      else {
        this.#seen = Math.max(this.#seen, offset + rows.length)
        if (rows.length < BLOCK_ROWS) this.matches ??= offset + rows.length
      }
      if (this.#loading.get(block) === controller) this.#loading.delete(block)
      if (this.#loading.size === 0) void this.#explain()
    })
  }

  #keep(block: number, rows: Row[]): void {
    this.#blocks.set(block, rows)
    for (const oldest of this.#blocks.keys()) {
      if (this.#blocks.size <= MAX_BLOCKS_KEPT) break
      if (!this.#visible.includes(oldest)) this.#blocks.delete(oldest)
    }
  }

  /** Runs after the rows are in, so it finds the indexes cached and does not hold them up. */
  async #explain(): Promise<void> {
    this.#planning?.abort()
    this.#planning = new AbortController()
    const rows = { offset: this.offset, limit: this.#visible.length * BLOCK_ROWS }
    await this.#run(this.#planning.signal, async (options) => {
      const plan = await this.select(options, rows).explain()
      // Rows that are held in memory were paid for by their statement.
      this.plan = plan.files.length > 0 ? plan : this.relation.plan
    })
  }

  async #run(own: AbortSignal, work: (options: StatementOptions) => Promise<void>): Promise<void> {
    const signal = AbortSignal.any([own, this.#ended.signal])
    try {
      await this.trace.record((onRequest) => work({ signal, onRequest }))
    } catch (error) {
      if (signal.aborted) return
      this.error = error
      this.stop()
    }
    this.changed()
  }
}
