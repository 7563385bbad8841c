import { redactUrl } from '../base/errors.ts'
import { hashText } from '../base/hash.ts'
import type { CachePlace } from '../io/types.ts'
import { type Access, CHANGING, PUBLIC } from '../stores/access.ts'

/** For each way of presigning: the parameter that shows it, and those that change while the object stays the same. */
const SIGNATURES: [sign: string, parameters: RegExp][] = [
  ['X-Amz-Signature', /^x-amz-/i],
  ['X-Goog-Signature', /^x-goog-/i],
  ['Signature', /^(Signature|Expires|Policy|Key-Pair-Id|AWSAccessKeyId|GoogleAccessId|x-amz-security-token)$/i],
  ['sig', /^(sig|s[eiprstv]|spr|sip|srt|sk[estv]|sk[ot]id|scid)$/],
]

/** Local files gain nothing from persistent storage, and the versions of memory:// start again with every page load. */
const LOCAL = /^(file|opfs|memory):/i

export interface PlaceOptions {
  /** What else decides which file the URL names, such as an S3 endpoint. */
  scope?: string
  /** The user has asked for private files to be stored too. */
  persistsPrivate?: boolean
}

/**
 * Finds a file's place in the caches. Each set of fixed credentials has keys of its own. Those that change share theirs,
 * and so do the signatures of one URL. The rest of a query may choose the file and may be a secret, so it is hashed.
 */
export function findCachePlace(url: string, given: Access, options: PlaceOptions = {}): CachePlace {
  const { scope = '', persistsPrivate = false } = options
  const query = new URLSearchParams(/^https?:[^?#]*\?([^#]*)/i.exec(url)?.[1])
  const signatures = SIGNATURES.filter(([sign]) => query.has(sign))
  const unsigned = [...query].filter(([name]) => !signatures.some(([, parameters]) => parameters.test(name)))
  // Not even the hash of a password goes into a key that is stored.
  const access = signatures.length > 0 || (persistsPrivate && given !== PUBLIC) ? CHANGING : given
  const hidden = [scope, access, new URLSearchParams(unsigned)].join(' ').trim()
  return {
    key: hidden === '' ? redactUrl(url) : `${redactUrl(url)}?${hashText(hidden)}`,
    shared: access === CHANGING,
    persists: !LOCAL.test(url) && (persistsPrivate || (access === PUBLIC && unsigned.length === 0)),
  }
}
