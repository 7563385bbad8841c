import { type Client, type ClientOptions, createClient, type StoreOptions } from 'parquet-fetch'
import { samplesUrl, type View } from './view.ts'

/** Never written to the address or to storage. The Code tab shows only the endpoint and the region. */
export interface S3Access {
  endpoint: string
  region: string
  accessKeyId: string
  secretAccessKey: string
  sessionToken: string
}

/** For how long the reload story trusts a cached footer without asking the host for the file's version. */
const RELOAD_MAX_AGE = 5 * 60_000

export function bucketsOf({ input }: View): string[] {
  const urls = 'urls' in input ? input.urls : []
  return [...new Set(urls.flatMap((url) => /^s3:\/\/[^/]+\//.exec(url) ?? []))]
}

/** The options that are plain data and hold no secret. */
export function tuningOf(view: View): Pick<ClientOptions, 'io' | 'cache'> {
  return {
    ...(view.merge ? {} : { io: { mergeGap: 0 } }),
    ...(view.story === 'reload' ? { cache: { maxAge: RELOAD_MAX_AGE } } : {}),
  }
}

function s3Options({ endpoint, region, accessKeyId, secretAccessKey, sessionToken }: S3Access): StoreOptions {
  return {
    endpoint: endpoint || undefined,
    region: region || undefined,
    credentials: accessKeyId ? { accessKeyId, secretAccessKey, sessionToken: sessionToken || undefined } : undefined,
  }
}

/** Keeps one client, with its workers, for as long as its options stay the same. */
export class Connection {
  access: S3Access | undefined
  #latency = 0
  #current: { key: string; client: Client } | undefined

  clientFor(view: View): Client {
    this.#latency = view.latency
    const key = JSON.stringify([tuningOf(view), bucketsOf(view), this.access])
    if (this.#current?.key === key) return this.#current.client
    void this.close()

    const stores: Record<string, StoreOptions> = { [samplesUrl()]: { authorize: () => this.#delay() } }
    if (this.access) for (const bucket of bucketsOf(view)) stores[bucket] = s3Options(this.access)
    const client = createClient({ ...tuningOf(view), stores })
    // Only a warm-up: whatever fails here fails again, and is shown, when the first scan runs.
    client.ready().catch(() => undefined)
    this.#current = { key, client }
    return client
  }

  async close(): Promise<void> {
    const client = this.#current?.client
    this.#current = undefined
    await client?.close()
  }

  /** The library awaits `authorize` before each request, so this delays real requests on any static host. */
  async #delay(): Promise<Record<string, never>> {
    if (this.#latency > 0) await new Promise((resolve) => setTimeout(resolve, this.#latency))
    return {}
  }
}
