import type { Client, OutputFormat } from 'parquet-fetch'
import { type Access, faultOf, NO_ACCESS, storesOf } from './access.ts'
import { addressOf, leavesOutSecret } from './address.ts'
import { Connection } from './connection.ts'
import { Pricing } from './cost.ts'
import { Export } from './export.ts'
import { Observable } from './observable.ts'
import { type Opened, openView } from './opened.ts'
import { type Relation, relationOfFiles, relationOfStatement } from './relation.ts'
import { Result } from './result.ts'
import { keysIn, withoutSecrets } from './secrets.ts'
import { storyOf } from './stories.ts'
import { Summaries } from './summaries.ts'
import { Trace, type TracedRequest } from './trace.ts'
import { FRESH, type Input, type Query, type Statement, splitUrls, urlsOf, type View } from './view.ts'
import { ViewHistory } from './view-history.ts'

/** Browsers refuse to rewrite the address many times a second. */
const ADDRESS_DELAY = 400

/** The page's state: a view, the one dataset opened for it, and the rows and requests that followed. */
export class Viewer extends Observable {
  readonly #history = new ViewHistory()
  view: View = this.#history.current()
  /** The address box as it stands. */
  typed = ''
  /** The form as it stands, which the next opening uses. */
  access: Access = NO_ACCESS
  accessFault: ReturnType<typeof faultOf>
  trace = new Trace()
  /** Requests for earlier views, whose bytes the client may still hold. */
  earlier: TracedRequest[] = []
  client: Client | undefined
  opened: Opened | undefined
  pricing: Pricing | undefined
  relation: Relation | undefined
  result: Result | undefined
  summaries: Summaries | undefined
  export: Export | undefined
  /** Why something that the user tried had no effect. The view stays as it is. */
  notice = ''
  readonly #connection = new Connection()
  #opening = new AbortController()
  #openError: unknown
  #hasKeys = false
  #addressTimer = 0

  get address(): string {
    return addressOf(this.view, this.#hasKeys)
  }

  get linkLacksSecret(): boolean {
    return leavesOutSecret(this.view, this.#hasKeys)
  }

  get error(): unknown {
    return this.#openError ?? this.result?.error
  }

  get stopped(): boolean {
    return this.result ? this.result.stopped : this.#opening.signal.aborted
  }

  /** Shows the entry of the history that the browser is on. */
  restore(): Promise<void> {
    clearTimeout(this.#addressTimer)
    this.view = this.#history.current()
    this.typed = urlsOf(this.view.input).join(' ')
    return this.open(this.view)
  }

  /** Opens the view's files anew. A `cold` start first empties the caches. */
  async open(given: View, { cold = false } = {}): Promise<void> {
    const view = this.#takeKeys(given)
    const signal = this.#leaveRelation()
    if (view.input !== this.view.input) this.typed = urlsOf(view.input).join(' ')
    this.opened = undefined
    this.accessFault = undefined
    const hasKeys = Object.values(storesOf(view, this.access)).some((store) => store.credentials ?? store.headers)
    this.#begin(view, hasKeys)
    if (view.lacksSecret) return
    try {
      const client = this.#connection.clientFor(view, this.access)
      // Dropped files are known by their names alone, which other files may have had.
      if (cold || client !== this.client || 'files' in view.input) this.earlier = []
      this.client = client
      const opened = await this.trace.record(async () => {
        if (cold) await client.clearCache()
        signal.throwIfAborted()
        if (cold) this.trace.restartClock()
        return openView(client, view, this.trace, signal)
      })
      signal.throwIfAborted()
      this.opened = opened
      this.pricing = new Pricing(opened, view.input)
      await this.#enterRelation(signal)
    } catch (error) {
      this.#fail(error, signal)
    }
  }

  /** Shows a statement's result in place of the files' rows, or those rows again. */
  runStatement(statement: Statement | undefined): void {
    const view = { ...this.view, statement, query: FRESH.query, row: 0, story: undefined }
    if (this.opened) this.#rerun(view)
    else this.openAgain(view)
  }

  /** Opens with the form's endpoint and keys, unless they cannot be right. */
  openAgain(change: Partial<View> = {}): void {
    const { endpoint, region } = this.access
    const view = { ...this.view, endpoint, region, lacksSecret: false, ...change }
    this.accessFault = urlsOf(view.input).some((url) => /^(s3|hf):/.test(url)) ? faultOf(this.access) : undefined
    if (this.accessFault) this.changed()
    else void this.open(view)
  }

  /** The same addresses, perhaps with other keys or another signature, keep their query. */
  openInput(input: Input, change: Partial<View> = {}): void {
    const [next, now] = [input, this.view.input].map((one) => urlsOf(one).map(withoutSecrets).join('\n'))
    this.openAgain({ ...(next !== '' && next === now ? {} : FRESH), input, ...change })
  }

  /** Opens what the address box holds, or else the same files again. */
  openTyped(change: Partial<View> = {}): void {
    const urls = splitUrls(this.typed)
    if (urls.length > 0) this.openInput({ urls }, change)
    else this.openAgain(change)
  }

  editAddress(typed: string): void {
    this.typed = typed
    this.changed()
  }

  editAccess(change: Partial<Access>): void {
    this.access = { ...this.access, ...change }
    this.accessFault = undefined
    this.changed()
  }

  /** Asks the open dataset another question. Other columns of the same rows stay at the same place. */
  ask(change: Partial<Query>): void {
    const sameRows = !('where' in change || 'sort' in change)
    const query = { ...this.view.query, ...change }
    const story = this.view.story === 'dashboard' ? this.view.story : undefined
    const view = { ...this.view, query, row: sameRows ? this.view.row : 0, story }
    if (!this.opened || !this.relation) {
      this.openAgain(view)
      return
    }
    const matches = query.where === this.view.query.where ? this.result?.matches : undefined
    this.#begin(view, this.#hasKeys)
    this.#read(this.relation, matches)
  }

  /** Hears which row is at the top of the grid. */
  scrolledTo(row: number): void {
    if (row === this.view.row) return
    this.view = { ...this.view, row }
    clearTimeout(this.#addressTimer)
    this.#addressTimer = window.setTimeout(() => this.#history.replace(this.view, this.address), ADDRESS_DELAY)
  }

  notify(notice: string): void {
    this.notice = notice
    this.changed()
  }

  startExport(format: OutputFormat, raw: boolean): void {
    if (!this.result) return
    this.export = this.#followed(new Export(this.result, format, raw))
    this.#connection.keepUntil(this.export.ended)
    void this.export.ended.then(() => this.result?.noteFetch())
  }

  dismissExport(): void {
    this.export = undefined
    this.changed()
  }

  stop(): void {
    this.#opening.abort()
    this.result?.stop()
    this.export?.cancel()
    this.changed()
  }

  /** Fills the footer cache with the view's files, then loads the page afresh on that view. */
  async reloadWith(view: View): Promise<void> {
    await this.open({ ...view, story: undefined })
    if (!this.opened || this.view.input !== view.input) return
    this.result?.stop()
    await this.#connection.close()
    location.replace(addressOf(view, false))
  }

  /** Moves keys that were typed inside an address to the form, so that nothing shows or stores them. */
  #takeKeys(view: View): View {
    const urls = urlsOf(view.input)
    const keys: Partial<Access> = Object.assign({}, ...urls.map(keysIn))
    this.access = { ...this.access, endpoint: view.endpoint, region: view.region, ...keys }
    if (Object.keys(keys).length === 0) return view
    const input = { urls: urls.map((url) => (/^s3:/i.test(url) ? withoutSecrets(url) : url)) }
    return { ...view, input, region: this.access.region }
  }

  #rerun(view: View): void {
    const signal = this.#leaveRelation()
    this.#begin(view, this.#hasKeys)
    this.#enterRelation(signal).catch((error) => this.#fail(error, signal))
  }

  /** Gives the signal for what comes next. */
  #leaveRelation(): AbortSignal {
    this.#opening.abort()
    this.#opening = new AbortController()
    const { relation } = this
    // Its client may have closed meanwhile, which frees as much.
    Promise.resolve(this.export?.ended)
      .then(() => relation?.close())
      .catch(() => {})
    this.relation = undefined
    this.summaries = undefined
    this.#openError = undefined
    return this.#opening.signal
  }

  async #enterRelation(signal: AbortSignal): Promise<void> {
    const { client, opened, pricing, view } = this
    const { statement } = view
    if (!client || !opened || !pricing) return
    const relation = statement
      ? await this.trace.record((onRequest) => relationOfStatement(client, opened, statement, { signal, onRequest }))
      : relationOfFiles(client, opened)
    if (signal.aborted) return relation.close()
    this.relation = relation
    const asksAll = storyOf(view) === 'summaries' || storyOf(view) === 'dashboard'
    this.summaries = this.#followed(new Summaries(pricing, asksAll))
    this.#read(relation)
  }

  #fail(error: unknown, signal: AbortSignal): void {
    if (signal.aborted) return
    this.#openError = error
    this.changed()
  }

  #begin(view: View, hasKeys: boolean): void {
    clearTimeout(this.#addressTimer)
    const address = addressOf(view, hasKeys)
    const isOfFiles = 'files' in view.input || 'files' in this.view.input
    if (view !== this.view && (address !== this.address || isOfFiles)) {
      this.#history.replace(this.view, this.address)
      this.#history.push(view, address)
    } else this.#history.replace(view, address)
    this.result?.stop()
    this.result = undefined
    this.view = view
    this.#hasKeys = hasKeys
    this.notice = ''
    if (this.export?.state !== 'running') this.export = undefined
    // The dataset holds its footers, so only the view that opened it paid for them.
    const { opened } = this
    if (opened) opened.footers = { fetched: 0, cached: opened.footers.cached + opened.footers.fetched }
    this.earlier = this.earlier.concat(this.trace.requests)
    this.trace = this.#followed(new Trace())
    this.changed()
  }

  #read(relation: Relation, matches?: number): void {
    const { query, row } = this.view
    const result = this.#followed(new Result(relation, query, this.trace, { row, matches }))
    this.result = result
    result.subscribe(() => {
      if (result.trace.firstRows && !result.stopped) this.summaries?.follow(result)
    })
    result.show(result.startRow, result.startRow)
  }

  #followed<T extends Observable>(part: T): T {
    part.subscribe(() => this.changed())
    return part
  }
}
