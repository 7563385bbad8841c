import { createHmac } from 'node:crypto'
import type { StoreOptions } from '../base/options.ts'

/** The stores' options, from the variables that each provider's own tools read. An empty variable is unset. */
export function storesOf(env: NodeJS.ProcessEnv): Record<string, StoreOptions> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, HF_TOKEN: token } = env
  const sessionToken = env.AWS_SESSION_TOKEN || undefined
  const azure = readAzure(env)
  const googleToken = env.CLOUDSDK_AUTH_ACCESS_TOKEN || env.GOOGLE_OAUTH_ACCESS_TOKEN
  return {
    ...Object.fromEntries(['az', 'abfs', 'abfss', 'wasb', 'wasbs'].map((scheme) => [`${scheme}://`, azure])),
    'gs://': { headers: googleToken ? { authorization: `Bearer ${googleToken}` } : undefined },
    's3://': {
      endpoint: env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined,
      region: env.AWS_REGION || env.AWS_DEFAULT_REGION || undefined,
      credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    },
    'hf://': {
      endpoint: env.HF_ENDPOINT || undefined,
      headers: token ? { authorization: `Bearer ${token}` } : undefined,
    },
  }
}

function readAzure(env: NodeJS.ProcessEnv): StoreOptions {
  const pairs = (env.AZURE_STORAGE_CONNECTION_STRING ?? '').matchAll(/(\w+)=([^;]+)/g)
  const connection = Object.fromEntries(Array.from(pairs, ([, name, value]) => [name.toLowerCase(), value.trim()]))
  const { accountname, endpointsuffix = 'core.windows.net', defaultendpointsprotocol = 'https' } = connection
  // As in Azure's own command, a connection string wins.
  const hasConnection = Object.keys(connection).length > 0
  const endpoint = hasConnection
    ? (connection.blobendpoint ??
      (accountname && `${defaultendpointsprotocol}://${accountname}.blob.${endpointsuffix}`))
    : env.AZURE_STORAGE_SERVICE_ENDPOINT
  const account = hasConnection
    ? (accountname ?? /\/\/(\w+)\.blob\./.exec(endpoint ?? '')?.[1])
    : env.AZURE_STORAGE_ACCOUNT || env.AZURE_STORAGE_ACCOUNT_NAME
  const key = hasConnection ? connection.accountkey : env.AZURE_STORAGE_KEY || env.AZURE_STORAGE_ACCOUNT_KEY
  const sas = hasConnection ? connection.sharedaccesssignature : env.AZURE_STORAGE_SAS_TOKEN
  return {
    account: account || undefined,
    endpoint: endpoint || undefined,
    sas: sas || (account && key && signAccountSas(account, key)) || undefined,
  }
}

/** The key itself never leaves the machine: it signs a SAS for this account's blobs, which lasts for a day. */
function signAccountSas(account: string, key: string): string {
  const se = new Date(Date.now() + 86_400_000).toISOString().replace(/\.\d+/, '')
  const fields = { sv: '2021-08-06', ss: 'b', srt: 'co', sp: 'rwdlc', se }
  // The blanks are the start, the IP range, the protocol and the encryption scope.
  const signed = [account, fields.sp, fields.ss, fields.srt, '', se, '', '', fields.sv, '', ''].join('\n')
  const sig = createHmac('sha256', Buffer.from(key, 'base64')).update(signed).digest('base64')
  return String(new URLSearchParams({ ...fields, sig }))
}
