import { AwsV4Signer } from 'aws4fetch'
import { hasCode, inFile, ParquetFetchError } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { inBrowser, inWorkerd } from '../../base/runtime.ts'
import { applyAuthorize } from '../http/client.ts'
import { sendRequest } from '../http/send.ts'
import { errorForResponse } from '../http/status.ts'
import { encodeKey, withQuery } from '../keys.ts'
import { locationOf } from '../location.ts'
import { type Attempt, type Requester, TransientError } from '../store.ts'
import { parseAnswer, readAnswer, type XmlElement } from '../xml.ts'
import { bucketAddress, findZone, regionOf, serviceOf } from './address.ts'
import type { CredentialProvider } from './credentials.ts'
import { explainFailure, findErrorCode, mayLackChecksum, uploadConflict } from './explain.ts'
import { signForGoogle } from './google.ts'

export interface S3Request {
  url: string
  method: string
  /** Sent to the URL's bucket instead of its object. */
  onBucket?: boolean
  query?: Record<string, string>
  headers?: Record<string, string>
  body?: Uint8Array<ArrayBuffer>
  /** It begins an object, as a PUT or the start of a multipart upload does. */
  creates?: boolean
  /** The root element of a whole, successful answer. */
  expect?: string
  /** Cancels this request alone. */
  signal?: AbortSignal
  onTry?(): void
}

export interface S3Answer {
  response: Response
  xml: XmlElement | undefined
}

interface Signed {
  url: string
  headers: Record<string, string>
}

export interface S3Client {
  /** Why else a browser may let no response through. */
  readonly blockedHint: string
  sign(request: S3Request): Promise<Signed>
  explain(response: Response, url: string): Promise<Error | undefined>
  /** Runs `task` once more with new credentials if the store refuses it. */
  withRenewal<T>(url: string, task: () => Promise<T>): Promise<T>
  /** Sends a request whose answer is small, with the requester's retries. */
  call(request: S3Request, requester: Requester): Promise<S3Answer>
}

/** The answer to the request that completes a multipart upload. */
export const COMPLETED = 'CompleteMultipartUploadResult'

const MAX_KEY_BYTES = 1024
const MAX_SIGNING_KEYS = 16
/** Headers that describe a new object. S3 refuses them on other requests, where it wants only a customer's own key. */
const OF_NEW_OBJECT =
  /^x-amz-(server-side-encryption(?!-customer)|acl$|grant-|meta-|object-lock-|storage-class$|tagging$)/i

export function createS3Client(
  options: StoreOptions,
  provider: CredentialProvider,
  allowUrl?: (url: string) => boolean,
): S3Client {
  const region = regionOf(options)
  const signingKeys = new Map<string, ArrayBuffer>()
  const blockedHint = `the bucket is not in ${region}, and the store needs its \`region\``
  let needsChecksum = false

  async function sign(request: S3Request): Promise<Signed> {
    const { url, method, onBucket, creates, query = {} } = request
    const given = Object.entries(request.headers ?? {})
    const headers = Object.fromEntries(given.filter(([name]) => creates || !OF_NEW_OBJECT.test(name)))
    const target = onBucket ? `${bucketAddress(url, options)}/` : objectAddress(url, options)
    const address = withQuery(target, query)
    const credentials = await provider.get()
    if (!credentials) return { url: address, headers }
    if (!globalThis.crypto?.subtle) {
      throw new ParquetFetchError('UNSUPPORTED', 'Signing needs Web Crypto. Serve the page over https.', { url })
    }
    if (serviceOf(options) === 'gcs' && given.some(([name]) => /^x-goog-/i.test(name))) {
      return { url: await signForGoogle({ address: target, method, query, headers }, credentials, region), headers }
    }
    if (signingKeys.size > MAX_SIGNING_KEYS) signingKeys.clear()
    const { accessKeyId, secretAccessKey, sessionToken } = credentials
    // Only the signer is used: aws4fetch's own `fetch` would retry behind the I/O layer's back.
    const signed = await new AwsV4Signer({
      ...{
        accessKeyId,
        secretAccessKey,
        sessionToken,
        region,
        service: findZone(url) ? 's3express' : 's3',
        cache: signingKeys,
      },
      ...{ url: address, method, headers },
    }).sign()
    return { url: signed.url.href, headers: Object.fromEntries(signed.headers) }
  }

  function explainText(response: Response, url: string, text: string): Error | undefined {
    const { accessKeyId, sessionToken } = provider.peek() ?? {}
    const secrets = [accessKeyId, sessionToken, ...Object.values(options.headers ?? {})]
    const sendsToken = Object.keys(options.headers ?? {}).some((name) => /auth|token|api-?key|cookie/i.test(name))
    const authorizedBy = options.credentials
      ? 'credentials'
      : options.authorize
        ? 'authorize'
        : sendsToken
          ? 'headers'
          : undefined
    return explainFailure({ url, response, text, region, authorizedBy, secrets })
  }

  async function withRenewal<T>(url: string, task: () => Promise<T>): Promise<T> {
    const named = (error: unknown): Promise<never> => Promise.reject(inFile(error, url))
    const used = await provider.get().catch(named)
    try {
      return await task()
    } catch (error) {
      if (hasCode(error, 'ACCESS_DENIED') && (await provider.replace(used).catch(named))) return task()
      throw error
    }
  }

  async function send(
    request: S3Request,
    attempt: Attempt,
    withChecksum = needsChecksum,
    refused = false,
  ): Promise<S3Answer> {
    const { url, method, body, expect } = request
    const { signal, meter } = attempt
    request.signal?.throwIfAborted()
    const upload = method === 'PUT' ? body : undefined
    // Unlike Amazon's newer checksums, this one need not be announced when a multipart upload begins.
    const checksum = upload && withChecksum && { 'content-md5': (await import('./md5.ts')).contentMd5(upload) }
    const signed = await sign({ ...request, headers: { ...options.headers, ...request.headers, ...checksum } })
    const { url: address, headers } = await applyAuthorize(options, signed, { name: url, method, refused })
    if (allowUrl && !allowUrl(address))
      throw new ParquetFetchError('ACCESS_DENIED', 'This store is not allowed.', { url })
    const response = await sendRequest(
      address,
      {
        method,
        ...(body && request.query?.partNumber ? withoutCopies(body, headers) : { body, headers }),
        signal: request.signal ? AbortSignal.any([signal, request.signal]) : signal,
        ...(options.withCredentials && inBrowser() && { credentials: 'include' }),
        // A signature holds for one host, and a followed redirect may turn a POST into a GET.
        redirect: 'manual',
      },
      blockedHint,
    )
    meter?.responded()
    const text = await readAnswer(response, url, meter)
    if (response.status === 401 && options.authorize && !refused) {
      meter?.resending()
      return send(request, attempt, withChecksum, true)
    }
    if (upload && !withChecksum && mayLackChecksum(response, text)) {
      meter?.resending()
      const answer = await send(request, attempt, true, refused)
      needsChecksum = true
      return answer
    }
    if (expect === COMPLETED && findErrorCode(text) === 'ConditionalRequestConflict') throw uploadConflict(url)
    if (!response.ok) throw explainText(response, url, text) ?? errorForResponse(response, url)
    const xml = expect === undefined ? undefined : parseAnswer(text)
    if (xml?.name === expect) return { response, xml }
    // S3 sends its 200 before it joins the parts, and reports a failure in the body.
    if (xml?.name === 'Error')
      throw explainText(response, url, text) ?? new TransientError('The store reported an error.')
    throw new TransientError(`The answer is not a whole ${expect}. Check \`endpoint\`.`)
  }

  return {
    blockedHint,
    sign,
    explain: async (response, url) => explainText(response, url, await readAnswer(response, url).catch(() => '')),
    withRenewal,
    call: (request, requester) =>
      withRenewal(request.url, () =>
        requester.send(request.url, request.method === 'GET' ? 'list' : 'write', (attempt) => {
          request.onTry?.()
          return send(request, attempt)
        }),
      ),
  }
}

export function objectAddress(url: string, options: StoreOptions): string {
  const { key } = locationOf(url)
  if (new TextEncoder().encode(key).length <= MAX_KEY_BYTES)
    return `${bucketAddress(url, options)}/${encodeKey(key, url)}`
  throw new ParquetFetchError('LIMIT_EXCEEDED', `A key has at most ${MAX_KEY_BYTES} bytes. Shorten it.`, { url })
}

/** Node's fetch copies a byte array but not a stream. Over a long upload, the copies cost some 90 MB. */
function withoutCopies(
  bytes: Uint8Array<ArrayBuffer>,
  headers: Record<string, string>,
): RequestInit & { duplex?: 'half' } {
  // Other runtimes send a stream without its length, which S3 refuses.
  if (inBrowser() || inWorkerd() || !globalThis.process?.versions?.undici) return { body: bytes, headers }
  const body = new ReadableStream({
    start(controller) {
      controller.enqueue(bytes)
      controller.close()
    },
  })
  return { body, duplex: 'half', headers: { ...headers, 'content-length': `${bytes.length}` } }
}
