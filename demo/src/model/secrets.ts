// The parts of an address that must not reach a link.

import type { Access } from './access.ts'

const SECRET_NAME = /sig|token|secret|key|auth|credential|pass|pwd|jwt|session|policy|hmac|hash|^code$|^x-(amz|goog)-/i
/** These are no secret, but mean nothing without the signature that they come with. */
const PART_OF_SIGNATURE = /^(expires|googleaccessid|s[a-z]{1,4})=/i
const NAMES_A_FILE = /\.(parquet|pq|csv|tsv|log|json|ndjson|jsonl|arrows?|feather|gz|zst)$/i
/** Whatever its name, a long run of random letters is more likely a token than not. */
const LOOKS_RANDOM = /^(?!(id|versionid|generation|revision|ref)=)[^=]*=?(?=.*\d)[\w%+.~=-]{32,}$/i
const USER = /^(https?:\/\/)[^/?#]*@|^(s3:\/\/)([^:/@]+):([^@]*)@/i

function isSecret(parameter: string): boolean {
  const [name] = parameter.split('=')
  return !NAMES_A_FILE.test(parameter) && (SECRET_NAME.test(name) || LOOKS_RANDOM.test(parameter))
}

/** An address without its user, its password and its signature. Any other query may choose the file, and stays. */
export function withoutSecrets(url: string): string {
  const isWeb = !/^(?!https?:)[a-z][a-z0-9]*:\/\//i.test(url)
  const address = (isWeb ? url.replace(/#.*/s, '') : url).replace(USER, '$1$2')
  const [, path, query] = /^([^?]*)\?(.*)$/s.exec(address) ?? []
  const parameters = query?.split('&') ?? []
  // In a store's key, `?` is a wildcard.
  if (!parameters.some((parameter) => isSecret(parameter) && (isWeb || parameter.includes('=')))) return address
  const isPlain = (one: string): boolean => !isSecret(one) && (NAMES_A_FILE.test(one) || !PART_OF_SIGNATURE.test(one))
  const kept = isWeb ? parameters.filter(isPlain) : []
  return kept.length > 0 ? `${path}?${kept.join('&')}` : path
}

export const hasSecret = (url: string): boolean => withoutSecrets(url) !== url.replace(/^(https?:[^#]*)#.*/is, '$1')

/** The keys that were typed inside an s3:// address, as `KEY:SECRET@` or in DuckDB's parameters. */
export function keysIn(url: string): Partial<Access> {
  if (!/^s3:/i.test(url) || !hasSecret(url)) return {}
  const [, , , user, password] = USER.exec(url) ?? []
  const parameter = (name: string): string | undefined => new RegExp(`[?&]s3_${name}=([^&]*)`).exec(url)?.[1]
  const keys = {
    accessKeyId: user ?? parameter('access_key_id'),
    secretAccessKey: password ?? parameter('secret_access_key'),
    sessionToken: parameter('session_token'),
    region: parameter('region'),
  }
  // A secret holds `+` and `/`, which people may or may not escape.
  const unescaped = (text: string): string => text.replace(/%(2[bf]|3d)/gi, decodeURIComponent)
  return Object.fromEntries(Object.entries(keys).flatMap(([name, text]) => (text ? [[name, unescaped(text)]] : [])))
}
