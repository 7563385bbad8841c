// Whose rights a request carries. Caches need it, so that one user is not served what another has fetched.

import { hashText } from '../base/hash.ts'
import type { StoreOptions } from '../base/options.ts'
import { inBrowser, needsCors } from '../base/runtime.ts'

/** `PUBLIC`, `CHANGING`, or the hash of fixed headers and keys. */
export type Access = string

/** Requests carry no credentials. */
export const PUBLIC: Access = ''
/** Requests may carry another user's credentials at any time, as with cookies or a function that gives a token. */
export const CHANGING: Access = 'changing'

/** The access of a store's requests to a web address. */
export function describeAccess(options: StoreOptions, address: string): Access {
  if (options.public) return PUBLIC
  const { headers = {}, credentials, sas, authorize, withCredentials } = options
  // A page's own origin always gets its cookies, and a script cannot see whether there are any.
  const sendsCookies = inBrowser() && (withCredentials || !needsCors(address))
  if (sendsCookies || authorize || typeof credentials === 'function') return CHANGING
  const secret = credentials ?? sas
  return secret || Object.keys(headers).length > 0 ? hashText(JSON.stringify([headers, secret])) : PUBLIC
}
