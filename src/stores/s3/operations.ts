import { hasCode } from '../../base/errors.ts'
import type { StoreOptions } from '../../base/options.ts'
import { createHttpStore } from '../http/store.ts'
import type { Operations } from '../lazy.ts'
import { createS3Client } from './client.ts'
import type { CredentialProvider } from './credentials.ts'
import { listObjects } from './list.ts'
import { startUpload } from './upload.ts'

export function createOperations(
  options: StoreOptions,
  provider: CredentialProvider,
  allowUrl?: (url: string) => boolean,
): Operations {
  const client = createS3Client(options, provider, allowUrl)
  const { sign, explain, blockedHint } = client
  const http = createHttpStore({ ...options, allowUrl, sign, explain, blockedHint })
  return {
    stat: (url, requester) => client.withRenewal(url, () => http.stat(url, requester)),
    open: (url, requester, tailLength) => client.withRenewal(url, () => http.open(url, requester, tailLength)),
    check: (url, requester, expected) => client.withRenewal(url, () => http.check(url, requester, expected)),
    read: (url, range, attempt) => client.withRenewal(url, () => http.read(url, range, attempt)),
    readWhole: (url, requester, maxBytes) => client.withRenewal(url, () => http.readWhole(url, requester, maxBytes)),
    list: (prefix, requester, depth, after) => listObjects(client, prefix, requester, depth, after),
    create: async (url, create, requester) => startUpload(client, url, { ...options, ...create }, requester),
    async delete(url, requester) {
      await client
        .call({ url, method: 'DELETE' }, requester)
        // Amazon answers 204 for a missing key, Google 404.
        .catch((error) => (hasCode(error, 'NOT_FOUND') ? undefined : Promise.reject(error)))
    },
  }
}
