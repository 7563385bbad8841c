import type { Field } from 'apache-arrow'
import { ParquetFetchError } from 'parquet-fetch'
import type { Cost, Pricing } from './cost.ts'
import { Observable } from './observable.ts'
import { explainError } from './remedies.ts'
import type { Result, RunOptions } from './result.ts'
import { type Matching, type Summary, selectShapeInputs, selectTotals, summarize } from './summary.ts'

export type SummaryState =
  /** `brushed` is of the rows under another column's brush. */
  | { summary: Summary; brushed?: Summary }
  | { error: string }
  /** It waits for a click. Its cost is looked up once its heading has been seen. */
  | { cost?: Cost }
  | 'loading'

export interface Brush {
  column: string
  condition: string
}

/** The summaries of one relation's columns. They follow the filter, and large ones wait until they are asked for. */
export class Summaries extends Observable {
  /** The shown columns that wait for a click, and what they would cost together. */
  waiting: { fields: Field[]; cost?: Cost } = { fields: [] }
  readonly #pricing: Pricing
  /** These come first when a new filter makes all the columns too dear. */
  readonly #asked = new Set<string>()
  readonly #seen = new Set<string>()
  /** For the filter of `#result`. */
  #states = new Map<string, SummaryState>()
  #result: Result | undefined
  #fetches = 0
  #brush: Brush | undefined
  #brushing: 'idle' | 'running' | 'too dear' = 'idle'
  #asksAll: boolean

  /** With `asksAll`, the first result's columns count as clicked. */
  constructor(pricing: Pricing, asksAll: boolean) {
    super()
    this.#pricing = pricing
    this.#asksAll = asksAll
  }

  /** For a result that has its first rows, which shows that its filter is sound. */
  follow(result: Result): void {
    const hasFetched = result.fetches !== this.#fetches
    this.#fetches = result.fetches
    if (result === this.#result) {
      if (hasFetched && this.waiting.fields.length > 0) void this.#priceWaiting(result)
      return
    }
    const isKept = result.query.where === this.#result?.query.where
    this.#states = new Map(isKept ? [...this.#states].filter(([, state]) => hasSummary(state)) : [])
    this.#result = result
    this.#brushing = 'idle'
    this.waiting = { fields: [] }
    const missing = result.fields.filter(({ name }) => !this.#states.has(name))
    if (this.#asksAll) void this.ask(missing)
    else void this.#offer(result, missing)
    this.#asksAll = false
  }

  stateOf(result: Result, name: string): SummaryState | undefined {
    const state = result.query.where === this.#result?.query.where ? this.#states.get(name) : undefined
    return result.stopped && !hasSummary(state) ? undefined : state
  }

  async ask(fields: Field[]): Promise<void> {
    const result = this.#result
    if (!result) return
    for (const { name } of fields) this.#asked.add(name)
    await this.#run(result, fields, {})
    await this.#priceWaiting(result)
  }

  /** Hears that a column's heading has come into sight. */
  see(field: Field): void {
    this.#seen.add(field.name)
    if (this.#result && this.waiting.fields.includes(field)) void this.#price(this.#result, field)
  }

  /** Redraws the other columns for the rows under a brush, as fast as they can be computed. Undefined ends it. */
  brush(brush: Brush | undefined): void {
    if (brush?.condition === this.#brush?.condition) return
    this.#brush = brush
    if (!brush) {
      for (const state of this.#states.values()) if (hasSummary(state)) state.brushed = undefined
      this.changed()
    } else if (this.#result && this.#brushing === 'idle') void this.#followBrush(this.#result)
  }

  async #offer(result: Result, fields: Field[]): Promise<void> {
    this.#set(result, fields, 'loading')
    const asked = fields.filter(({ name }) => this.#asked.has(name))
    let chosen: Field[] = []
    for (const some of [fields, asked]) {
      if (chosen.length === 0 && some.length > 0 && (await this.#costOf(result, some))?.isSmall) chosen = some
    }
    this.#set(result, fields, {})
    await this.#run(result, chosen, { maxFetchBytes: this.#pricing.unaskedBytes })
    await this.#priceWaiting(result)
  }

  async #run(result: Result, fields: Field[], options: RunOptions): Promise<void> {
    if (fields.length === 0) return
    this.#set(result, fields, 'loading')
    this.waiting = { fields: [] }
    const matching: Matching = (condition) => result.matching(condition)
    const run = async (statement: string) => (await result.run(statement, options)).rows
    const fail = (some: Field[], error: unknown): void => {
      const isPastBudget =
        options.maxFetchBytes && error instanceof ParquetFetchError && error.code === 'LIMIT_EXCEEDED'
      this.#set(result, some, isPastBudget ? {} : { error: explainError(error) })
    }
    try {
      const [totals] = await run(selectTotals(fields, matching))
      result.matches ??= Number(totals.all_rows)
      // One column at a time, so that the rows never wait for long.
      for (const [at, field] of fields.entries()) {
        await summarize(field, { totals, at, matching, run }).then(
          (summary) => this.#set(result, [field], { summary }),
          (error) => fail([field], error),
        )
      }
    } catch (error) {
      fail(fields, error)
    }
  }

  /** What was fetched meanwhile may have made the others cheaper, so all are priced anew. */
  async #priceWaiting(result: Result): Promise<void> {
    if (result !== this.#result) return
    const waiting: Summaries['waiting'] = {
      fields: result.fields.filter(({ name }) => isWaiting(this.#states.get(name))),
    }
    this.waiting = waiting
    if (waiting.fields.length > 1) waiting.cost = await this.#costOf(result, waiting.fields)
    for (const field of waiting.fields) {
      if (this.waiting === waiting && this.#seen.has(field.name)) await this.#price(result, field)
    }
    this.changed()
  }

  async #price(result: Result, field: Field): Promise<void> {
    const cost = await this.#costOf(result, [field])
    if (isWaiting(this.#states.get(field.name))) this.#set(result, [field], { cost })
  }

  /** Undefined if the plan fails. A click then tells why. */
  #costOf(result: Result, fields: Field[]): Promise<Cost | undefined> {
    const matching: Matching = (condition) => result.matching(condition)
    const cost = this.#pricing.costOf(result, selectTotals(fields, matching), selectShapeInputs(fields, matching))
    return cost.catch(() => undefined)
  }

  async #followBrush(result: Result): Promise<void> {
    this.#brushing = 'running'
    try {
      for (let drawn: Brush | undefined; this.#brush && this.#brush !== drawn; ) {
        drawn = this.#brush
        await this.#drawBrush(result, drawn)
      }
      this.#brushing = 'idle'
    } catch {
      // The columns did not stay in memory, so the headings wait until the pointer lifts.
      if (result === this.#result) this.#brushing = 'too dear'
    }
  }

  async #drawBrush(result: Result, { column, condition }: Brush): Promise<void> {
    const others = result.fields.flatMap((field) => {
      const state = this.#states.get(field.name)
      return hasSummary(state) && field.name !== column && this.#seen.has(field.name) ? { field, state } : []
    })
    const matching: Matching = (inner) => result.matching(inner ? `${condition} AND ${inner}` : condition)
    const options = { maxFetchBytes: this.#pricing.unaskedBytes, isPassing: true }
    const run = async (statement: string) => (await result.run(statement, options)).rows
    const fields = others.map(({ field }) => field)
    const [totals] = await run(selectTotals(fields, matching, false))
    const redraw = async ({ field, state }: (typeof others)[number], at: number): Promise<void> => {
      const brushed = await summarize(field, { totals, at, matching, run, binning: state.summary.binning })
      if (this.#brush) state.brushed = brushed
      this.changed()
    }
    await Promise.all(others.map(redraw))
  }

  #set(result: Result, fields: Field[], state: SummaryState): void {
    if (result !== this.#result) return
    for (const { name } of fields) this.#states.set(name, state)
    this.changed()
  }
}

function hasSummary(state: SummaryState | undefined): state is Extract<SummaryState, { summary: Summary }> {
  return typeof state === 'object' && 'summary' in state
}

function isWaiting(state: SummaryState | undefined): boolean {
  return typeof state === 'object' && !('summary' in state || 'error' in state)
}
