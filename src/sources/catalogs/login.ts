// How a catalog's requests are authorised: by SigV4, or by a token for OAuth client credentials.

import { AwsV4Signer } from 'aws4fetch'
import { invalidQuery, ParquetFetchError } from '../../base/errors.ts'
import { isRecord } from '../../base/is-record.ts'
import type { CatalogOptions, OAuthOptions } from '../../base/options.ts'
import { originOf } from '../../stores/http/redirects.ts'
import { sendRequest } from '../../stores/http/send.ts'
import { errorForResponse, isTransient } from '../../stores/http/status.ts'
import type { HttpHooks } from '../../stores/http/store.ts'
import { quoteServer } from '../../stores/quote.ts'
import { keepRenewed } from '../../stores/renewal.ts'
import { createCredentialProvider } from '../../stores/s3/credentials.ts'
import { readAnswer } from '../../stores/xml.ts'

/** It lasts as long as its client, so that keys and tokens are asked for only when the last ones run out. */
export interface Login extends Pick<HttpHooks, 'sign'>, Pick<CatalogOptions, 'authorize'> {
  /** What the catalog's messages must not repeat. */
  listSecrets(): (string | undefined)[]
}

/** SHA-256 of no bytes. */
const EMPTY_BODY = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'
/** The service and the region in an ordinary, private, FIPS or dual-stack address of Amazon's. */
const AMAZON_HOST =
  /([\w-]+?)(?:-fips)?\.(?:dualstack\.)?([a-z]+(?:-[a-z]+)+-\d+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws|api\.amazonwebservices\.com\.cn)$/
const LOGIN_MILLISECONDS = 30_000

/** `base` is the catalog's address, up to its `/v1/`. */
export function createLogin(options: CatalogOptions, base: string): Login {
  const { oauth } = options
  if (oauth && (options.authorize || options.credentials)) {
    throw invalidQuery('A catalog takes one of `oauth`, `authorize` and `credentials`.')
  }
  const provider = createCredentialProvider(options.credentials)
  const tokens = oauth && keepRenewed(() => fetchToken(oauth, options.headers, base))
  const ask: CatalogOptions['authorize'] = tokens
    ? async ({ refused }) => {
        if (refused) await tokens.replace(tokens.peek())
        return { headers: { authorization: `Bearer ${(await tokens.get()).token}` } }
      }
    : options.authorize
  let granted: Record<string, string> | undefined

  const [, hostService, hostRegion] = AMAZON_HOST.exec(new URL(base).hostname) ?? []
  const [, arnService, arnRegion] = /^arn:[\w-]+:([\w-]+):([\w-]+):/.exec(options.warehouse ?? '') ?? []
  const service = options.service ?? hostService ?? arnService ?? 'execute-api'
  const region = options.region ?? hostRegion ?? arnRegion ?? 'us-east-1'
  return {
    async sign({ url, method, headers }) {
      const credentials = await provider.get()
      if (!credentials) return { url, headers }
      const { accessKeyId, secretAccessKey, sessionToken } = credentials
      const signed = await new AwsV4Signer({
        ...{ accessKeyId, secretAccessKey, sessionToken, region, service },
        ...{ url, method, headers: { ...headers, 'x-amz-content-sha256': EMPTY_BODY } },
      }).sign()
      return { url: signed.url.href, headers: Object.fromEntries(signed.headers) }
    },
    authorize:
      ask &&
      (async (request) => {
        const answer = await ask(request)
        granted = answer?.headers
        return answer
      }),
    listSecrets() {
      const { accessKeyId, sessionToken } = provider.peek() ?? {}
      return [accessKeyId, sessionToken, ...listWords(options.headers), ...listWords(granted)]
    },
  }
}

/** The message of a refusal in JSON, as Iceberg, Paimon, Amazon or an OAuth server words it. */
export function findMessage(text: string): string | undefined {
  const json = parseObject(text)
  const inner = isRecord(json.error) ? json.error.message : json.error
  return [json.error_description, json.message, json.Message, inner].find((said) => typeof said === 'string')
}

async function fetchToken(
  { clientId, clientSecret, scope = 'catalog', url: given }: OAuthOptions,
  catalogHeaders: CatalogOptions['headers'],
  base: string,
): Promise<{ token: string; expiresAt?: number }> {
  const url = given ?? `${base}oauth/tokens`
  if (typeof clientSecret !== 'string' || clientSecret === '' || !/^https?:\/\//i.test(url)) {
    throw invalidQuery('`oauth` needs a `clientSecret`, and its `url` must be a web address.')
  }
  const form = {
    grant_type: 'client_credentials',
    ...(clientId && { client_id: clientId }),
    client_secret: clientSecret,
    scope,
  }
  // Polaris needs its realm's header here too. Another host gets none of the catalog's.
  const headers = originOf(url) === originOf(base) ? catalogHeaders : undefined
  const signal = AbortSignal.timeout(LOGIN_MILLISECONDS)
  // A redirect would carry the secret elsewhere.
  const request = { method: 'POST', headers, body: new URLSearchParams(form), signal, redirect: 'manual' as const }
  const response = await sendRequest(url, request)
  const text = await readAnswer(response, url)
  if (isTransient(response.status)) throw errorForResponse(response, url)
  const { access_token: token, expires_in: seconds } = parseObject(text)
  if (response.ok && typeof token === 'string') {
    return { token, expiresAt: Number(seconds) > 0 ? Date.now() + 1000 * Number(seconds) : undefined }
  }
  const said = quoteServer(findMessage(text)?.replaceAll(clientSecret, '…'), listWords(headers))
  const remedy = "Check the `clientId`, `clientSecret`, `scope` and `url` in the catalog's `oauth`."
  throw new ParquetFetchError(
    'ACCESS_DENIED',
    `the login answered ${response.status} and gave no token.${said} ${remedy}`,
    { url },
  )
}

/** A server may quote a token without the `Bearer` before it. */
function listWords(headers: Record<string, string> = {}): string[] {
  return Object.values(headers).flatMap((value) => [String(value), ...String(value).split(' ')])
}

function parseObject(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text)
    return isRecord(value) ? value : {}
  } catch {
    return {}
  }
}
