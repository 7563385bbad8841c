import { ParquetFetchError, redactUrl } from '../../base/errors.ts'
import { isWebUrl } from '../location.ts'
import { TransientError } from '../store.ts'

const CANNOT_LIST =
  'Web hosts cannot be listed, so a wildcard or a folder finds nothing. Pass a list of URLs, or use s3:// or hf://.'

/** The error for a response that is not a success. Leaves the body alone. */
export function errorForResponse(response: Response, url: string): Error {
  const { status } = response
  const answer = `the host answered ${status}`
  if (isTransient(status)) return new TransientError(answer, { retryAfter: retryAfterOf(response.headers) })
  switch (status) {
    case 404:
    case 410:
      return new ParquetFetchError(
        'NOT_FOUND',
        `not found (${answer}). ${looksLikeGlob(url) ? CANNOT_LIST : 'Check the address.'}`,
        { url },
      )
    case 401:
    case 403:
    case 407:
    case 451: {
      const remedy =
        'Check the credentials or headers given for it in `stores`, and that no token or signed URL has expired.'
      return new ParquetFetchError('ACCESS_DENIED', `access denied (${answer}). ${remedy}`, { url, status })
    }
    case 412:
    case 416:
      return new ParquetFetchError('FILE_CHANGED', `the file changed while it was read (${answer}). Read it again.`, {
        url,
      })
    default:
      return new ParquetFetchError('NETWORK', `${answer}. Check that the address is that of a file.`, { url })
  }
}

function looksLikeGlob(url: string): boolean {
  return isWebUrl(url) && /\*|%2A|%7B.*,|\/$/i.test(redactUrl(url))
}

export function isTransient(status: number): boolean {
  return status === 408 || status === 425 || status === 429 || (status >= 500 && status !== 501)
}

function retryAfterOf(headers: Headers): number | undefined {
  const text = headers.get('retry-after')
  if (text === null) return rateLimitReset(headers)
  const milliseconds = /^[\d.]+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now()
  return milliseconds >= 0 ? milliseconds : undefined
}

/** `RateLimit: "resolvers";r=0;t=30` says that no request of that quota remains for 30 seconds. */
function rateLimitReset(headers: Headers): number | undefined {
  const spent = (headers.get('ratelimit') ?? '').split(',').filter((quota) => /;\s*r=0\b/.test(quota))
  const seconds = spent.map((quota) => Number(/;\s*t=(\d+)/.exec(quota)?.[1] ?? 0))
  return seconds.length > 0 ? 1000 * Math.max(...seconds) : undefined
}
