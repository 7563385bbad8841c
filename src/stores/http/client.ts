import { messageOf, ParquetFetchError } from '../../base/errors.ts'
import { Lru } from '../../base/lru.ts'
import type { StoreOptions } from '../../base/options.ts'
import { inBrowser } from '../../base/runtime.ts'
import { matchesPrefix } from '../prefix.ts'
import { type Attempt, type ObservedIdentity, TransientError } from '../store.ts'
import { discardBody } from './body.ts'
import { rememberHosts } from './capabilities.ts'
import { contentRange, isCompressed, versionsOf } from './headers.ts'
import { MAX_WATCHED_FILES } from './limits.ts'
import { type Outgoing, originOf, sendFollowing } from './redirects.ts'
import { NoResponseError } from './send.ts'
import { errorForResponse } from './status.ts'
import { RedirectTarget } from './targets.ts'
import { UnrangedFiles } from './unranged.ts'

export interface HttpHooks {
  /** Maps a store's URL, such as s3://bucket/key, to the request to send. Range is added afterwards, unsigned. */
  sign?(request: {
    url: string
    method: string
    headers: Record<string, string>
  }): Promise<{ url: string; headers: Record<string, string> }>
  /** A better error for a failed response. */
  explain?(response: Response, url: string): Promise<Error | undefined>
  /** Asked about every redirect's target. */
  allowUrl?(url: string): boolean
  /** The key in `stores` that the options came from. Their headers follow no redirect out of it. */
  prefix?: string
  /** One more reason why a browser may let no response through. */
  blockedHint?: string
  /** After which `authorize` is asked once more. Default: 401. */
  staleStatuses?: number[]
}

/** Sends one store's requests for files: authorised, signed, and redirected safely. */
export class HttpClient {
  readonly #options: StoreOptions & HttpHooks
  readonly capabilities = rememberHosts()
  readonly unranged = new UnrangedFiles()
  /** By run, and then by file. */
  readonly #targets = new WeakMap<object, Lru<string, RedirectTarget>>()

  constructor(options: StoreOptions & HttpHooks) {
    this.#options = options
  }

  versionsOf(response: Response): ObservedIdentity {
    return versionsOf(response.headers, this.#options.validator)
  }

  isGzipped(url: string, response: Response): boolean {
    return isCompressed(response.headers) || this.unranged.has(url)
  }

  /** Any status comes back as a response. */
  async send(url: string, method: 'GET' | 'HEAD', range: string | undefined, attempt: Attempt): Promise<Response> {
    const host = this.capabilities(url)
    let sent = 0
    const sendOne = async (verb: string, bytes: string | undefined, refused = false): Promise<Response> => {
      if (sent++ > 0) attempt.meter?.resending()
      const response = await this.#sendToTarget(await this.#prepare(url, verb, bytes, refused), attempt)
      const { authorize, staleStatuses = [401] } = this.#options
      if (refused || !authorize || !staleStatuses.includes(response.status)) return response
      discardBody(response)
      return sendOne(verb, bytes, true)
    }
    try {
      const response = await (inBrowser() ? this.unranged.send(url, method, range, sendOne) : sendOne(method, range))
      host.answered = true
      if (contentRange(response.headers) !== undefined) host.showsContentRange = true
      else if (response.status === 206) host.showsContentRange = false
      return response
    } catch (error) {
      if (!(error instanceof NoResponseError) || host.answered) throw error
      throw new NoResponseError(error.message, { cause: error.cause, unanswered: true })
    }
  }

  /** The error for a response that is no success. */
  async failure(response: Response, url: string): Promise<Error> {
    try {
      return (await this.#options.explain?.(response, url)) ?? errorForResponse(response, url)
    } finally {
      discardBody(response)
    }
  }

  async #sendToTarget(request: Outgoing, attempt: Attempt): Promise<Response> {
    const { name: url, method } = request
    // A target may be signed for one method alone.
    if (method !== 'GET') return (await sendFollowing(request, attempt)).response
    return this.#targetOf(url, attempt).get(request, () => this.#prepare(url, 'HEAD', undefined), attempt)
  }

  #targetOf(url: string, attempt: Attempt): RedirectTarget {
    const run = attempt.meter?.scope ?? attempt
    const targets = this.#targets.get(run) ?? new Lru(MAX_WATCHED_FILES)
    const target = targets.get(url) ?? new RedirectTarget(this.capabilities(url))
    this.#targets.set(run, targets)
    targets.set(url, target, 1)
    return target
  }

  async #prepare(name: string, method: string, range: string | undefined, refused = false): Promise<Outgoing> {
    const { sign, withCredentials, allowUrl, prefix, blockedHint } = this.#options
    const plain = { url: name, headers: { ...this.#options.headers } }
    const signed = sign ? await sign({ ...plain, method }) : plain
    const { url, headers } = await applyAuthorize(this.#options, signed, { name, method, refused })
    // An address from `sign` or `authorize` may lie outside the prefix, and then only its origin is known.
    const home = prefix !== undefined && matchesPrefix(url, prefix) ? prefix : undefined
    const isHome = (target: string): boolean =>
      originOf(target) === originOf(url) && (home === undefined || matchesPrefix(target, home))
    return { name, url, method, range, headers, isHome, withCredentials, allowUrl, blockedHint }
  }
}

/** Lays what the user's `authorize` gives over a request. `name` is the file's name in errors. */
export async function applyAuthorize(
  { authorize }: StoreOptions,
  { url, headers }: Pick<Outgoing, 'url' | 'headers'>,
  { name, method, refused }: { name: string; method: string; refused: boolean },
): Promise<Pick<Outgoing, 'url' | 'headers'>> {
  if (!authorize) return { url, headers }
  try {
    const granted = await authorize({ url, method, ...(refused && { refused }) })
    return { url: granted?.url ?? url, headers: { ...lowerCased(headers), ...lowerCased(granted?.headers ?? {}) } }
  } catch (cause) {
    if (cause instanceof ParquetFetchError || cause instanceof TransientError) throw cause
    const reason = messageOf(cause)
    throw new ParquetFetchError('ACCESS_DENIED', `the store's \`authorize\` function failed: ${reason}`, {
      url: name,
      cause,
    })
  }
}

function lowerCased(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
}
