import { type ErrorCode, ParquetFetchError } from '../../base/errors.ts'
import { alreadyExists, notFound } from '../failures.ts'
import { quoteServer } from '../quote.ts'
import { TransientError } from '../store.ts'
import { findText, parseAnswer } from '../xml.ts'

/** A failed answer. Only its code and message are ever quoted: the rest can echo the request. */
export interface Failure {
  url: string
  response: Response
  text: string
  region: string
  /** The option that authorised the request, if one did. */
  authorizedBy: 'credentials' | 'authorize' | 'headers' | undefined
  /** What the message must not repeat. */
  secrets: (string | undefined)[]
}

const STALE_TOKEN = ['ExpiredToken', 'InvalidToken', 'TokenRefreshRequired']
const PASSING = [
  'InternalError',
  'SlowDown',
  'ServiceUnavailable',
  'RequestTimeout',
  'ConditionalRequestConflict',
  'OperationAborted',
  'IncompleteBody',
]
const CAUSES = new Map<string, [ErrorCode, string]>([
  ['NoSuchBucket', ['NOT_FOUND', 'There is no such bucket. Check its name and the `endpoint`.']],
  ['NoSuchUpload', ['NETWORK', 'The store has dropped the upload. Write the file again.']],
  ['InvalidAccessKeyId', ['ACCESS_DENIED', 'The store does not know the `accessKeyId`. Check it and the `endpoint`.']],
  ['SignatureDoesNotMatch', ['ACCESS_DENIED', 'The signature is wrong. Check the `secretAccessKey`.']],
  [
    'ExpiredToken',
    ['ACCESS_DENIED', 'The session token has expired. Make `credentials` a function that gets a new one.'],
  ],
  ['InvalidToken', ['ACCESS_DENIED', 'The session token is not valid. Check the `sessionToken`.']],
  ['RequestTimeTooSkewed', ['ACCESS_DENIED', "This machine's clock is too far from the store's. Set it right."]],
  ['InvalidObjectState', ['ACCESS_DENIED', 'The object is archived. Restore it first.']],
  ['EntityTooLarge', ['LIMIT_EXCEEDED', 'The store takes no object or part of this size. Write smaller files.']],
  [
    'NotImplemented',
    ['UNSUPPORTED', 'The store lacks this request. If it has no conditional writes, pass `overwrite: true`.'],
  ],
])

export function findErrorCode(text: string): string {
  return /^[\w.]{1,64}$/.exec(findText(parseAnswer(text), 'Code') ?? '')?.[0] ?? ''
}

/** A bucket with Object Lock takes no upload without a checksum, and has no code of its own to say so. */
export function mayLackChecksum({ status }: Response, text: string): boolean {
  return status === 400 && (findErrorCode(text) === 'InvalidRequest' || /md5|checksum/i.test(text))
}

/** Amazon says to begin the upload again, and its parts are no longer at hand. */
export function uploadConflict(url: string): ParquetFetchError {
  const message =
    'The store answered 409 ConditionalRequestConflict: the key was written or deleted during the upload, which cannot be completed. Write the file again.'
  return new ParquetFetchError('NETWORK', message, { url })
}

/** Whether other credentials might be let in. S3 answers an old token with 400, and to a HEAD without saying why. */
function isRefusal({ response: { status }, text }: Failure): boolean {
  return (
    status === 401 || status === 403 || (status === 400 && (text === '' || STALE_TOKEN.includes(findErrorCode(text))))
  )
}

/** Undefined where the status says all there is to say. */
export function explainFailure(failure: Failure): Error | undefined {
  const { url, response, text, region, authorizedBy } = failure
  const { status } = response
  const code = findErrorCode(text)
  const answer = `The store answered ${status}${code && ` ${code}`}.`

  const home = response.headers.get('x-amz-bucket-region') ?? findText(parseAnswer(text), 'Region') ?? region
  if ([301, 307, 400].includes(status) && home !== region && /^[\w-]{1,64}$/.test(home)) {
    return new ParquetFetchError(
      'INVALID_QUERY',
      `The bucket is in ${home}, not ${region}. Set \`region: '${home}'\`.`,
      { url },
    )
  }
  if (status === 301 || status === 307 || response.type === 'opaqueredirect') {
    return new ParquetFetchError('INVALID_QUERY', `The bucket is not in ${region}. Set its \`region\`.`, { url })
  }
  const cause = CAUSES.get(code)
  if (cause) return new ParquetFetchError(cause[0], cause[1], { url })
  if (status === 412 || code === 'PreconditionFailed') return alreadyExists(url)
  if (status === 404) return notFound(url)
  if (status < 500 && status !== 429 && PASSING.includes(code)) return new TransientError(answer)
  if (isRefusal(failure)) {
    const remedy = authorizedBy
      ? `Check that ${authorizedBy === 'credentials' ? 'the `credentials` have' : `the token from \`${authorizedBy}\` has`} not expired, and may do this. Without the right to list, a missing key is refused too.`
      : 'No `credentials` are set for this URL. Set them in `stores`, under a prefix that covers it.'
    return new ParquetFetchError('ACCESS_DENIED', `${answer} ${remedy}`, { url, status })
  }
  if (!code || status >= 500 || [408, 416, 429].includes(status)) return undefined
  const said = quoteServer(findText(parseAnswer(text), 'Message'), failure.secrets)
  const message = `${answer}${said} Check the store's options against the service's manual.`
  return new ParquetFetchError(status === 400 ? 'INVALID_QUERY' : 'NETWORK', message, { url })
}
