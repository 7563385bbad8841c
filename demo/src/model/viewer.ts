import type { Client } from 'parquet-fetch'
import { Connection, type S3Access } from './connection.ts'
import { Observable } from './observable.ts'
import { type Opened, openInput } from './opened.ts'
import { Result } from './result.ts'
import { Trace, type TracedRequest } from './trace.ts'
import { addressOf, type Input, type Query, type View, viewOfAddress } from './view.ts'

/** The page's state: a view, the one dataset opened for it, and the rows and requests that followed. */
export class Viewer extends Observable {
  view: View = viewOfAddress(location.search)
  trace = new Trace()
  opened: Opened | undefined
  result: Result | undefined
  readonly #connection = new Connection()
  #opening = new AbortController()
  #openError: unknown
  #client: Client | undefined
  /** Requests for earlier views, whose pages the client may still hold. */
  #earlier: TracedRequest[] = []

  get access(): S3Access | undefined {
    return this.#connection.access
  }

  get earlier(): TracedRequest[] {
    return this.#earlier
  }

  get error(): unknown {
    return this.#openError ?? this.result?.error
  }

  get stopped(): boolean {
    return this.result ? this.result.stopped : this.#opening.signal.aborted
  }

  /** Opens the view's files anew. A `cold` start first forgets the cached footers and pages. */
  async open(view: View, { cold = false } = {}): Promise<void> {
    this.#opening.abort()
    this.#opening = new AbortController()
    const { signal } = this.#opening
    this.opened = undefined
    this.#openError = undefined
    this.#begin(view)
    try {
      const client = this.#connection.clientFor(view)
      // Dropped files are known by their names alone, which other files may have had.
      if (cold || client !== this.#client || 'files' in view.input) this.#earlier = []
      this.#client = client
      const opened = await this.trace.record(async () => {
        if (cold) await client.clearCache()
        signal.throwIfAborted()
        this.trace.restartClock()
        return openInput(client, view.input, this.trace, signal)
      })
      signal.throwIfAborted()
      this.opened = opened
      this.#read(opened)
    } catch (error) {
      if (signal.aborted) return
      this.#openError = error
      this.changed()
    }
  }

  openInput(input: Input, access?: S3Access): void {
    if (access) this.#connection.access = access
    void this.open({ ...this.view, input, query: { where: '' }, story: undefined })
  }

  /** Asks the open dataset another question. */
  ask(change: Partial<Query>): void {
    const view = { ...this.view, query: { ...this.view.query, ...change }, story: undefined }
    if (!this.opened) {
      void this.open(view)
      return
    }
    const { footers } = this.opened
    // The dataset holds its footers, so only the view that opened it paid for them.
    this.opened.footers = { fetched: 0, cached: footers.cached + footers.fetched }
    this.#begin(view)
    this.#read(this.opened)
  }

  stop(): void {
    this.#opening.abort()
    this.result?.stop()
    this.changed()
  }

  /** Fills the footer cache with the view's files, then loads the page afresh on that view. */
  async reloadWith(view: View): Promise<void> {
    await this.open({ ...view, story: undefined })
    if (!this.opened || this.view.input !== view.input) return
    this.stop()
    await this.#connection.close()
    location.replace(addressOf(view))
  }

  #begin(view: View): void {
    this.result?.stop()
    this.result = undefined
    this.view = view
    this.#earlier = this.#earlier.concat(this.trace.requests)
    this.trace = new Trace()
    this.trace.subscribe(() => this.changed())
    const address = addressOf(view)
    if (address !== addressOf(viewOfAddress(location.search))) history.pushState(null, '', address)
    this.changed()
  }

  #read({ dataset }: Opened): void {
    this.result = new Result(dataset, this.view.query, this.trace)
    this.result.subscribe(() => this.changed())
    this.result.show(0, 0)
  }
}
