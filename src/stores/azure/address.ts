import { ParquetFetchError } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { encodeKey } from '../keys.ts'
import { locationOf } from '../location.ts'

/** `CONTAINER@ACCOUNT.dfs.SUFFIX`, or without its container. Credentials go to Microsoft's own clouds and no other host. */
const FULL_HOST =
  /^(?:([^@]+)@)?([a-z0-9-]{3,63})\.(?:dfs|blob)\.(core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$/i
const CONTAINER = /^[$\w][\w-]{0,62}$/
const ACCOUNT = /^[a-z0-9]{3,24}$/

export interface BlobName {
  /** The web address of its container, without a closing slash. */
  container: string
  key: string
  /** False where the URL names another account than the store's options do. */
  isOwnAccount: boolean
}

export function parseBlobUrl(url: string, options: StoreOptions): BlobName {
  const location = locationOf(url)
  const [, before, named, suffix = 'core.windows.net'] = FULL_HOST.exec(location.host) ?? []
  const [container, ...names] = [...(named ? (before ? [before] : []) : [location.host]), ...location.key.split('/')]
  if (!CONTAINER.test(container)) {
    const message = 'Write az://CONTAINER/PATH, or abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH.'
    throw new ParquetFetchError('INVALID_QUERY', message, { url })
  }
  const account = named?.toLowerCase() ?? options.account
  const isOwnAccount = account === (options.account ?? account)
  const endpoint = isOwnAccount ? options.endpoint?.replace(/\/$/, '') : undefined
  if (!endpoint && !named && !ACCOUNT.test(account ?? '')) {
    const message = "The store needs the name of its `account`, as in `stores: { 'az://': { account: 'acme' } }`."
    throw new ParquetFetchError('INVALID_QUERY', message, { url })
  }
  const service = endpoint ?? `https://${account}.blob.${suffix}`
  return { container: `${service}/${container}`, key: names.join('/'), isOwnAccount }
}

export function blobAddress(url: string, { container, key }: BlobName): string {
  return `${container}/${encodeKey(key, url)}`
}
