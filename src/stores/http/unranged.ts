import { MAX_WATCHED_FILES } from './limits.ts'
import { NoResponseError } from './send.ts'

type Send = (method: 'GET' | 'HEAD', range: string | undefined) => Promise<Response>

/**
 * A browser rejects a gzipped answer to any request that has a Range, in the same words as a dead host. This finds the
 * files that can be had only without one.
 */
export class UnrangedFiles {
  /** A number counts the failures of a file that has never answered a range. */
  readonly #states = new Map<string, 'ranged' | 'unranged' | number>()

  has(url: string): boolean {
    return this.#states.get(url) === 'unranged'
  }

  async send(url: string, method: 'GET' | 'HEAD', range: string | undefined, send: Send): Promise<Response> {
    if (this.has(url)) return send(method, undefined)
    try {
      const response = await send(method, range)
      if (response.ok && method === 'GET') this.#set(url, 'ranged')
      return response
    } catch (error) {
      const state = this.#states.get(url) ?? 0
      if (!(error instanceof NoResponseError) || method === 'HEAD' || typeof state !== 'number') throw error
      this.#set(url, state + 1)
      // A passing fault must not cost a whole download, so the difference has to show more than once.
      if (state % 2 === 0 || !(await answersHead(send, undefined)) || (await answersHead(send, range))) throw error
      return send('GET', range).catch(async () => {
        const response = await send('GET', undefined)
        if (response.ok) this.#set(url, 'unranged')
        return response
      })
    }
  }

  #set(url: string, state: 'ranged' | 'unranged' | number): void {
    if (this.#states.size >= MAX_WATCHED_FILES) this.#states.clear()
    this.#states.set(url, state)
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
