import { type Client, type ClientOptions, createClient } from 'parquet-fetch'
import { type Access, storesOf } from './access.ts'
import { DROPPED, samplesUrl, type View } from './view.ts'

/** For how long the reload story trusts a cached footer without asking the host for the file's version. */
const RELOAD_MAX_AGE = 5 * 60_000

/** The client's options for a view, but for the samples' added latency. */
export function clientOptionsOf(view: View, access: Access): ClientOptions {
  const stores = storesOf(view, access)
  return {
    ...(view.merge ? {} : { io: { mergeGap: 0 } }),
    ...(view.story === 'reload' ? { cache: { maxAge: RELOAD_MAX_AGE } } : {}),
    ...(Object.keys(stores).length > 0 ? { stores } : {}),
  }
}

/** Keeps one client, with its workers and caches, for as long as its options stay the same. */
export class Connection {
  #latency = 0
  #current: { key: string; files?: File[]; client: Client; inUse?: Promise<unknown> } | undefined

  clientFor(view: View, access: Access): Client {
    this.#latency = view.latency
    const options = clientOptionsOf(view, access)
    const key = JSON.stringify(options)
    const files = 'files' in view.input && view.input.folder !== undefined ? view.input.files : undefined
    if (this.#current?.key === key && this.#current.files === files) return this.#current.client
    void this.close()
    const samples = { authorize: () => this.#delay(), public: true }
    const stores = { ...options.stores, [samplesUrl()]: samples, ...(files && { [DROPPED]: files }) }
    this.#current = { key, files, client: createClient({ ...options, stores }) }
    return this.#current.client
  }

  /** Keeps the current client open until `work` has ended, even if the page goes on to another. */
  keepUntil(work: Promise<unknown>): void {
    if (this.#current) this.#current.inUse = work
  }

  async close(): Promise<void> {
    const closing = this.#current
    this.#current = undefined
    await closing?.inUse
    await closing?.client.close()
  }

  /** The library awaits `authorize` before each request, so this delays real requests on any static host. */
  async #delay(): Promise<Record<string, never>> {
    if (this.#latency > 0) await new Promise((resolve) => setTimeout(resolve, this.#latency))
    return {}
  }
}
