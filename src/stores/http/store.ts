import type { StoreOptions } from '../../base/options.ts'
import { needsCors } from '../../base/runtime.ts'
import { describeAccess } from '../access.ts'
import type { ByteStore, Requester } from '../store.ts'
import { hostOf } from './capabilities.ts'
import { HttpClient, type HttpHooks } from './client.ts'
import { checkFile, openFile } from './open.ts'
import { readRange, readWhole } from './read.ts'
import { Siblings } from './siblings.ts'

export type { HttpHooks }

/** Browsers speak HTTP/2 only over TLS, and S3 does not speak it at all. */
const HTTP_1 = /^http:|^https:\/\/([^/]*\.)?s3[.-]([^/]*\.)?amazonaws\.com(\/|$)/

export function isHttp1(url: string): boolean {
  return HTTP_1.test(url)
}

export function createHttpStore(
  options: StoreOptions & HttpHooks,
): ByteStore & Required<Pick<ByteStore, 'open' | 'check' | 'readWhole'>> {
  const client = new HttpClient(options)
  const siblings = new WeakMap<Requester, Siblings>()

  function siblingsIn(run: Requester): Siblings {
    const found = siblings.get(run) ?? new Siblings()
    siblings.set(run, found)
    return found
  }

  return {
    host: (url) => hostOf(url).replace(/\/\/.*@/, '//'),
    access: (url) => describeAccess(options, url),
    io: () => options.io,
    usesHttp1: isHttp1,
    async stat(url, requester) {
      const { size, version } = await openFile({ client, url, requester })
      return { size, version }
    },
    open: (url, requester, tailLength) =>
      openFile({
        client,
        url,
        requester,
        tailLength,
        siblings: tailLength && needsCors(url) ? siblingsIn(requester) : undefined,
      }),
    check: (url, requester, expected) => checkFile({ client, url, requester }, expected),
    read: (url, range, attempt) => readRange(client, url, range, attempt),
    readWhole: (url, requester, maxBytes) =>
      requester.send(url, 'index', (attempt) => readWhole(client, url, maxBytes, attempt)),
  }
}
