import { ParquetFetchError } from '../../base/errors.ts'
import type { Credentials, StoreOptions } from '../../base/options.ts'
import { keepRenewed, type Renewing } from '../renewal.ts'

/** It gives undefined for an anonymous bucket. */
export type CredentialProvider = Renewing<Credentials | undefined>

export function createCredentialProvider(source: StoreOptions['credentials']): CredentialProvider {
  if (typeof source !== 'function') {
    if (source !== undefined) check(source)
    return { get: async () => source, peek: () => source, replace: async () => false }
  }
  return keepRenewed(async () => {
    try {
      return { ...check(await source()) }
    } catch (cause) {
      if (cause instanceof ParquetFetchError) throw cause
      throw new ParquetFetchError('ACCESS_DENIED', 'The `credentials` function failed. See `cause`.', { cause })
    }
  })
}

function check(credentials: Credentials): Credentials {
  const isToken = (value: unknown): boolean => typeof value === 'string' && /^[!-~]+$/.test(value)
  const { accessKeyId, secretAccessKey, sessionToken } = credentials ?? {}
  if (isToken(accessKeyId) && secretAccessKey && (!sessionToken || isToken(sessionToken))) return credentials
  throw new ParquetFetchError(
    'INVALID_QUERY',
    '`credentials` needs an `accessKeyId` and a `secretAccessKey`, without spaces or line breaks. Leave it out for a public bucket.',
  )
}
