// A catalog's storage properties, as the options of a store.

import type { Credentials, StoreOptions } from '../../base/options.ts'
import type { Grant, Properties } from './types.ts'

/** Iceberg's names, then Paimon's for S3, Hadoop's, and those for Alibaba's OSS. */
const NAMES = {
  accessKeyId: ['s3.access-key-id', 's3.access-key', 's3.access.key', 'fs.s3a.access.key', 'fs.oss.accessKeyId'],
  secretAccessKey: [
    's3.secret-access-key',
    's3.secret-key',
    's3.secret.key',
    'fs.s3a.secret.key',
    'fs.oss.accessKeySecret',
  ],
  sessionToken: ['s3.session-token', 's3.session.token', 'fs.s3a.session.token', 'fs.oss.securityToken'],
  endpoint: ['s3.endpoint', 'fs.s3a.endpoint', 'fs.oss.endpoint'],
  region: ['client.region', 's3.region', 's3.endpoint.region', 'fs.s3a.endpoint.region', 'fs.oss.region'],
  pathStyle: ['s3.path-style-access', 's3.path.style.access', 'fs.s3a.path.style.access'],
}

function lookUp(properties: Properties, name: keyof typeof NAMES): string | undefined {
  return NAMES[name].map((key) => properties.get(key)).find(Boolean)
}

/** A SAS for Azure, or a bearer token for Google. */
export interface Token {
  token: string
  expiresAt: number | undefined
}

/** Whether the grant opens its prefix, and does not only say where the store is. */
export function hasSecret(grant: Grant): boolean {
  const isToken = ([name, value]: [string, string]): boolean =>
    /^(adls\.sas-token(\.|$)|gcs\.oauth2\.token$)/.test(name) && value !== ''
  return readKeys(grant) !== undefined || [...grant.properties].some(isToken)
}

export function readToken(grant: Grant, url: string): Token | undefined {
  const { properties } = grant
  const [token, expiry] = url.startsWith('gs:')
    ? ['gcs.oauth2.token', 'gcs.oauth2.token-expires-at'].map((name) => properties.get(name))
    : ['adls.sas-token', 'adls.sas-token-expires-at-ms'].map((name) => lookUpForAccount(properties, name, url))
  return token ? { token, expiresAt: readExpiry(grant, expiry) } : undefined
}

/** Azure's properties end in the account's host or its name. PyIceberg's stand alone, beside `adls.account-name`. */
function lookUpForAccount(properties: Properties, name: string, url: string): string | undefined {
  const [, account, rest] = /^[^/]*\/\/[^/@]*@([^/.]+)\.(?:dfs|blob)\.([^/]+)/.exec(url) ?? []
  if (account === undefined) return undefined
  const names = [`${account}.dfs.${rest}`, `${account}.blob.${rest}`, account].map((suffix) => `${name}.${suffix}`)
  if ((properties.get('adls.account-name') ?? account) === account) names.push(name)
  return names.map((key) => properties.get(key)).find(Boolean)
}

/** Polaris has a name of its own for the time. */
function readExpiry({ properties, expiresAt }: Grant, stated: string | undefined): number | undefined {
  return Number(expiresAt ?? stated ?? properties.get('expiration-time')) || undefined
}

export function readKeys(grant: Grant): Credentials | undefined {
  const { properties } = grant
  const expiresAt = readExpiry(grant, properties.get('s3.session-token-expires-at-ms'))
  const [accessKeyId, secretAccessKey] = [lookUp(properties, 'accessKeyId'), lookUp(properties, 'secretAccessKey')]
  if (!accessKeyId || !secretAccessKey) return undefined
  const sessionToken = lookUp(properties, 'sessionToken')
  return { accessKeyId, secretAccessKey, sessionToken, expiresAt: expiresAt ? new Date(expiresAt) : undefined }
}

/** Where the store is. A later layer wins, and what none of them says is left out. */
export function readAddress(layers: Properties[], url: string): Pick<StoreOptions, 'endpoint' | 'region'> {
  if (/^(gs|az|abfss?|wasbs?):/.test(url)) {
    // Despite its name, Iceberg's connection string is an endpoint.
    const find = (layer: Properties): string | undefined =>
      url.startsWith('gs:') ? layer.get('gcs.service.host') : lookUpForAccount(layer, 'adls.connection-string', url)
    const endpoint = layers.map(find).findLast((given) => /^https?:\/\//i.test(given ?? ''))
    return endpoint ? { endpoint: endpoint.replace('.dfs.', '.blob.') } : {}
  }
  const last = (name: keyof typeof NAMES): string | undefined =>
    layers.reduce<string | undefined>((found, layer) => lookUp(layer, name) ?? found, undefined)
  const [given, region] = [last('endpoint'), last('region')]
  const endpoint = given && (/^https?:\/\//i.test(given) ? given : `https://${given}`)
  // Nearly every service takes the bucket in the path. OSS does not, and a bare address has no other way.
  const wantsHost = last('pathStyle') === 'false' || /\.aliyuncs\.com(\/|$)/.test(endpoint ?? '')
  const inHost = wantsHost && !/\/\/([\d.]+|\[.*\]|[^./]+)(:\d+)?(\/|$)/.test(endpoint ?? '')
  return {
    ...(endpoint && { endpoint: inHost ? endpoint.replace('//', '//{bucket}.') : endpoint }),
    ...(region && { region }),
  }
}
