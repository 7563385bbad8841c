import type { PersistentStorage } from './types.ts'

const CACHE_NAME = 'parquet-fetch'
/** The Cache API wants a URL for a key, on the Worker's own host where that is known. Nothing is ever sent to it. */
const UNKNOWN_ORIGIN = 'https://parquet-fetch.invalid'
const STORED_AT = 'x-stored-at'
const KEEP_SECONDS = 7 * 86_400

/**
 * Footers in a Cloudflare data centre's cache. Each request takes a view of its own, which makes at most `maxCalls`
 * calls, since each counts as a subrequest.
 */
export function createCacheApiViews(): (maxCalls: number, origin?: string) => PersistentStorage {
  /** The Cache API cannot be emptied, so what it got before this time is passed over. */
  let clearedAt = 0

  return (maxCalls, origin = UNKNOWN_ORIGIN) => {
    let calls = 0
    const cache = (): Promise<Cache> | undefined => (calls++ < maxCalls ? caches.open(CACHE_NAME) : undefined)
    const makeUrl = (key: string): string => `${origin}/.parquet-fetch/footers/${encodeURIComponent(key)}`

    return {
      async get(key) {
        const response = await (await cache())?.match(makeUrl(key))
        if (!response) return undefined
        const record = new Uint8Array(await response.arrayBuffer())
        return Number(response.headers.get(STORED_AT)) > clearedAt ? record : undefined
      },
      async put(key, record) {
        const headers = { 'cache-control': `max-age=${KEEP_SECONDS}`, [STORED_AT]: String(Date.now()) }
        await (await cache())?.put(makeUrl(key), new Response(record, { headers }))
      },
      async delete(key) {
        await (await cache())?.delete(makeUrl(key))
      },
      async clear() {
        clearedAt = Date.now()
      },
    }
  }
}
