// An object's key as part of a web address.

import { ParquetFetchError } from '../base/errors.ts'
import { percentEncode } from './location.ts'

/** `url` names the object in errors. */
export function encodeKey(key: string, url: string): string {
  const names = key.split('/')
  if (key === '') {
    throw new ParquetFetchError('INVALID_QUERY', 'This names a bucket. Add a key, or a slash for all its files.', {
      url,
    })
  }
  if (names.includes('.') || names.includes('..')) {
    throw new ParquetFetchError('INVALID_QUERY', '`fetch` cannot reach a key with a `.` or `..` folder.', { url })
  }
  return names.map(encodeStrictly).join('/')
}

export function withQuery(address: string, query: Record<string, string>): string {
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeStrictly(value)}`)
  return pairs.length === 0 ? address : `${address}?${pairs.join('&')}`
}

/** As a signature spells it, so that no server has to normalise the request. */
function encodeStrictly(text: string): string {
  if (/\p{Surrogate}/u.test(text)) throw new ParquetFetchError('INVALID_QUERY', 'A key must be valid Unicode.')
  return encodeURIComponent(text).replace(/[!'()*]/g, percentEncode)
}
