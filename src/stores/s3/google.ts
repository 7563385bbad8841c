import { toHex } from '../../base/bytes.ts'
import type { Credentials } from '../../base/options.ts'
import { withQuery } from '../keys.ts'

const ALGORITHM = 'GOOG4-HMAC-SHA256'
const VALID_SECONDS = 900

export interface Unsigned {
  /** Without a query, and percent-encoded as a signature spells it. */
  address: string
  method: string
  query: Record<string, string>
  headers: Record<string, string>
}

/**
 * Google refuses `x-goog-` headers beside Amazon's signature, so such a request gets a signed URL of Google's own
 * V4 kind. Unlike a signature in headers, it asks nothing more of the bucket's CORS rules.
 */
export async function signForGoogle(request: Unsigned, credentials: Credentials, region: string): Promise<string> {
  const { address, method } = request
  const { host, pathname } = new URL(address)
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '')
  const scope = [time.slice(0, 8), region, 'storage', 'goog4_request']
  const headers = Object.entries({ ...request.headers, host })
    .map(([name, value]) => [name.toLowerCase(), value.trim()])
    .sort(byName)
  const names = headers.map(([name]) => name).join(';')
  const parameters = Object.entries({
    ...request.query,
    'X-Goog-Algorithm': ALGORITHM,
    'X-Goog-Credential': [credentials.accessKeyId, ...scope].join('/'),
    'X-Goog-Date': time,
    'X-Goog-Expires': `${VALID_SECONDS}`,
    'X-Goog-SignedHeaders': names,
  }).sort(byName)
  const query = withQuery('', Object.fromEntries(parameters))

  const lines = headers.map(([name, value]) => `${name}:${value.replace(/\s+/g, ' ')}\n`).join('')
  const canonical = [method, pathname, query.slice(1), lines, names, 'UNSIGNED-PAYLOAD'].join('\n')
  const digest = toHex(new Uint8Array(await crypto.subtle.digest('SHA-256', encode(canonical))))
  let key = encode(`GOOG4${credentials.secretAccessKey}`)
  for (const part of scope) key = await hmac(key, part)
  const signature = await hmac(key, [ALGORITHM, time, scope.join('/'), digest].join('\n'))
  return `${address}${query}&X-Goog-Signature=${toHex(signature)}`
}

function byName([a]: string[], [b]: string[]): number {
  return a < b ? -1 : 1
}

function encode(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(text)
}

async function hmac(secret: Uint8Array<ArrayBuffer>, text: string): Promise<Uint8Array<ArrayBuffer>> {
  const key = await crypto.subtle.importKey('raw', secret, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign'])
  return new Uint8Array(await crypto.subtle.sign('HMAC', key, encode(text)))
}
