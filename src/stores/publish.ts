import { hasCode, ParquetFetchError } from '../base/errors.ts'
import { alreadyExists } from './failures.ts'

/** An object that a writer is about to make appear. */
export interface Publication {
  url: string
  size: number
  overwrite: boolean
  /** The writer's own token, which the object carries in its metadata. */
  mark: string
  /** The response headers that may show it. A browser must be allowed to see the last. */
  markHeaders: string[]
  head(): Promise<Response>
}

/**
 * Sends the request that makes an object appear. When its answer is lost, the next try fails against our own object,
 * and a browser makes such tries unasked. So after a failure, the object's mark says who won.
 */
export async function publishOnce(object: Publication, send: (onTry: () => void) => Promise<unknown>): Promise<void> {
  const { url, overwrite, markHeaders } = object
  let tries = 0
  try {
    await send(() => tries++)
  } catch (error) {
    const refused = hasCode(error, 'ALREADY_EXISTS')
    if (tries === 1 && !refused && !hasCode(error, 'NETWORK') && !hasCode(error, 'NOT_FOUND')) throw error
    const owner = await findOwner(object)
    if (owner === 'us') return
    if (owner === 'other' && !overwrite) throw alreadyExists(url)
    if (owner !== 'unknown' || (refused && tries === 1)) throw error
    throw new ParquetFetchError(
      'NETWORK',
      `The store did not confirm the write, so the file is either whole or as it was. Check it, or write it again. In a browser, the bucket's CORS rules must expose ${markHeaders.at(-1)}.`,
      { url, cause: error },
    )
  }
}

async function findOwner({
  size,
  mark,
  markHeaders,
  head,
}: Publication): Promise<'us' | 'other' | 'nobody' | 'unknown'> {
  try {
    const { headers, type } = await head()
    const found = markHeaders.map((name) => headers.get(name)).find(Boolean)
    if (found) return found === mark ? 'us' : 'other'
    return type === 'cors' && headers.get('content-length') === `${size}` ? 'unknown' : 'other'
  } catch (error) {
    return hasCode(error, 'NOT_FOUND') ? 'nobody' : 'unknown'
  }
}
