import { Lru } from '../../base/lru.ts'
import { MAX_WATCHED_FILES } from './limits.ts'
import { NoResponseError } from './send.ts'

type Send = (method: 'GET' | 'HEAD', range: string | undefined) => Promise<Response>

/**
 * The files that a browser can get only without a Range, because they are served gzipped. CORS may hide the header that
 * says so, and then Chromium rejects the request in the same words as a dead host, and Firefox fails in the body.
 */
export class UnrangedFiles {
  /** A number counts the failures of a file that has never answered a range. A sound one has served a whole range. */
  readonly #states = new Lru<string, 'ranged' | 'sound' | 'unranged' | number>(MAX_WATCHED_FILES)

  has(url: string): boolean {
    return this.#states.get(url) === 'unranged'
  }

  isSound(url: string): boolean {
    return this.#states.get(url) === 'sound'
  }

  markSound(url: string): void {
    this.#states.set(url, 'sound', 1)
  }

  add(url: string): void {
    this.#states.set(url, 'unranged', 1)
  }

  async send(url: string, method: 'GET' | 'HEAD', range: string | undefined, send: Send): Promise<Response> {
    if (this.has(url)) return send(method, undefined)
    try {
      const response = await send(method, range)
      if (response.ok && method === 'GET' && !this.has(url) && !this.isSound(url)) this.#states.set(url, 'ranged', 1)
      return response
    } catch (error) {
      const state = this.#states.get(url) ?? 0
      if (!(error instanceof NoResponseError) || method === 'HEAD' || typeof state !== 'number') throw error
      this.#states.set(url, state + 1, 1)
      // A passing fault must not cost a whole download, so the difference has to show more than once.
      if (state % 2 === 0 || !(await answersHead(send, undefined)) || (await answersHead(send, range))) throw error
      return send('GET', range).catch(async () => {
        const response = await send('GET', undefined)
        if (response.ok) this.add(url)
        return response
      })
    }
  }
}

async function answersHead(send: Send, range: string | undefined): Promise<boolean> {
  try {
    return (await send('HEAD', range)).ok
  } catch (error) {
    if (error instanceof NoResponseError) return false
    throw error
  }
}
