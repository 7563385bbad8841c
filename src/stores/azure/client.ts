import { type ErrorCode, ParquetFetchError } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { inBrowser } from '../../base/runtime.ts'
import { alreadyExists, notFound } from '../failures.ts'
import { applyAuthorize } from '../http/client.ts'
import { sendRequest } from '../http/send.ts'
import { errorForResponse, isTransient } from '../http/status.ts'
import { withQuery } from '../keys.ts'
import { quoteServer } from '../quote.ts'
import type { Attempt, Requester } from '../store.ts'
import { findText, parseAnswer, readAnswer } from '../xml.ts'
import { blobAddress, parseBlobUrl } from './address.ts'

/** A bearer token needs 2017-11-09 or later, and a listing tells folders from files since 2020-10-02. */
const API_VERSION = '2021-08-06'
/** Azure refuses a token that has expired with 401, and a SAS with 403. */
export const STALE_STATUSES = [401, 403]

const CAUSES = new Map<string, [ErrorCode, string]>([
  ['ContainerNotFound', ['NOT_FOUND', 'There is no such container. Check its name and the `account`.']],
  ['BlobArchived', ['ACCESS_DENIED', 'The blob is archived. Rehydrate it first.']],
  // Committing a blob drops the blocks that other writers have sent for it.
  ['InvalidBlockList', ['NETWORK', 'The blob was written or deleted during the upload. Write the file again.']],
])

export interface AzureRequest {
  url: string
  method: string
  /** Sent to the URL's container instead of its blob. */
  onContainer?: boolean
  query?: Record<string, string>
  headers?: Record<string, string>
  body?: Uint8Array<ArrayBuffer>
  /** Cancels this request alone. */
  signal?: AbortSignal
  onTry?(): void
}

export interface AzureAnswer {
  response: Response
  text: string
}

/** Sends one store's requests to the Blob service. */
export class AzureClient {
  readonly options: StoreOptions
  readonly #allowUrl: ((url: string) => boolean) | undefined

  constructor(options: StoreOptions, allowUrl?: (url: string) => boolean) {
    this.options = options
    this.#allowUrl = allowUrl
  }

  /** The web address and the headers of a request, before `authorize` has seen them. */
  address({ url, onContainer, query = {}, headers }: AzureRequest): { url: string; headers: Record<string, string> } {
    const { sas, authorize, headers: own = {} } = this.options
    const blob = parseBlobUrl(url, this.options)
    const address = withQuery(onContainer ? blob.container : blobAddress(url, blob), query)
    // In a browser, any header costs a preflight. A SAS states its own version.
    const isVersioned = !inBrowser() || (!sas && (authorize || onContainer)) || Object.keys(own).length > 0
    return {
      url: sas && blob.isOwnAccount ? appendSas(address, sas) : address,
      headers: { ...(isVersioned && { 'x-ms-version': API_VERSION }), ...own, ...headers },
    }
  }

  /** Sends a request whose answer is small, with the requester's retries. */
  call(request: AzureRequest, requester: Requester): Promise<AzureAnswer> {
    return requester.send(request.url, request.method === 'GET' ? 'list' : 'write', (attempt) => {
      request.onTry?.()
      return this.#send(request, attempt, false)
    })
  }

  /** Undefined where the status says all there is to say. */
  explain({ status, headers }: Response, url: string, text: string): Error | undefined {
    if (isTransient(status) || status === 416) return undefined
    const { sas, authorize, headers: own = {} } = this.options
    const xml = parseAnswer(text)
    const code = /^\w{1,64}$/.exec(headers.get('x-ms-error-code') ?? findText(xml, 'Code') ?? '')?.[0] ?? ''
    const cause = CAUSES.get(code)
    if (cause) return new ParquetFetchError(cause[0], cause[1], { url })
    if (code === 'BlobAlreadyExists' || status === 412) return alreadyExists(url)
    const isAnonymous = !sas && !authorize && Object.keys(own).length === 0
    const answer = `Azure answered ${status}${code && ` ${code}`}.`
    // To someone without credentials, a private container does not exist.
    const isHidden = isAnonymous && (code === 'ResourceNotFound' || code === 'PublicAccessNotPermitted')
    if (isHidden || STALE_STATUSES.includes(status)) {
      const remedy = isAnonymous
        ? 'If the container is private, give its `sas` in `stores`, under a prefix that covers it.'
        : 'Check that the `sas` or the token has not expired, and may do this. Globs need the right to list.'
      return new ParquetFetchError('ACCESS_DENIED', `${answer} ${remedy}`, { url, status })
    }
    if (status === 404) return notFound(url)
    if (!code) return undefined
    const said = quoteServer(findText(xml, 'Message')?.split('\n')[0], [sas, ...Object.values(own)])
    const message = `${answer}${said} Check the store's options against Azure's manual.`
    return new ParquetFetchError(status === 400 ? 'INVALID_QUERY' : 'NETWORK', message, { url })
  }

  async #send(request: AzureRequest, attempt: Attempt, refused: boolean): Promise<AzureAnswer> {
    const { url: name, method, body } = request
    const { url, headers } = await applyAuthorize(this.options, this.address(request), { name, method, refused })
    if (this.#allowUrl?.(url) === false) {
      throw new ParquetFetchError('ACCESS_DENIED', 'This store is not allowed.', { url: name })
    }
    const signal = request.signal ? AbortSignal.any([attempt.signal, request.signal]) : attempt.signal
    // A redirect would carry the SAS or the token elsewhere.
    const response = await sendRequest(url, { method, headers, body, signal, redirect: 'manual' })
    attempt.meter?.responded()
    const text = await readAnswer(response, name, attempt.meter)
    if (response.ok) return { response, text }
    if (refused || !this.options.authorize || !STALE_STATUSES.includes(response.status)) {
      throw this.explain(response, name, text) ?? errorForResponse(response, name)
    }
    attempt.meter?.resending()
    return this.#send(request, attempt, true)
  }
}

/** The portal gives a SAS with its `?`, and the command line without. */
export function appendSas(address: string, sas: string): string {
  return `${address}${address.includes('?') ? '&' : '?'}${sas.trim().replace(/^\?/, '')}`
}
