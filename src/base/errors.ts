export type ErrorCode =
  | 'NOT_FOUND'
  | 'ACCESS_DENIED'
  | 'NETWORK'
  | 'RANGE_UNSUPPORTED'
  | 'FILE_CHANGED'
  | 'INVALID_FILE'
  | 'UNSUPPORTED'
  | 'INVALID_QUERY'
  | 'SCHEMA_MISMATCH'
  | 'LIMIT_EXCEEDED'
  | 'ALREADY_EXISTS'
  | 'INTERNAL'

/** Every failure of the library. Branch on `code`; the message names the file, the cause and the remedy. */
export class ParquetFetchError extends Error {
  override readonly name = 'ParquetFetchError'
  readonly code: ErrorCode
  readonly url?: string
  /** The HTTP status of a refusal. */
  readonly status?: number

  /** With a `url`, the message starts with it. */
  constructor(code: ErrorCode, message: string, options: { url?: string; cause?: unknown; status?: number } = {}) {
    const url = options.url === undefined ? undefined : redactUrl(options.url)
    const text = url === undefined || message.startsWith(url) ? message : `${url}: ${message}`
    super(text, options.cause === undefined ? undefined : { cause: options.cause })
    this.code = code
    this.url = url
    this.status = options.status
  }
}

/** Drops the parts of a web address that can hold a secret: user, password, query and fragment. */
export function redactUrl(url: string): string {
  // In a store's key, `?` and `#` are ordinary characters.
  if (!/^https?:/i.test(url)) return url
  return url.replace(/[?#].*$/s, '').replace(/^(https?:\/\/)[^/]*@/i, '$1')
}

export function invalidQuery(message: string): ParquetFetchError {
  return new ParquetFetchError('INVALID_QUERY', message)
}

export function hasCode(error: unknown, code: ErrorCode): error is ParquetFetchError {
  return error instanceof ParquetFetchError && error.code === code
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** Names the file in an error from code that sees only bytes. Anything uncoded gets the `fallback` code. */
export function inFile(error: unknown, url: string, fallback: ErrorCode = 'INTERNAL'): ParquetFetchError {
  if (!(error instanceof ParquetFetchError)) {
    return new ParquetFetchError(fallback, messageOf(error), { url, cause: error })
  }
  return error.url === undefined ? new ParquetFetchError(error.code, error.message, { url, cause: error.cause }) : error
}
