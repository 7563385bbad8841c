import { hasCode, messageOf, ParquetFetchError } from '../base/errors.ts'
import type { StoreOptions } from '../base/options.ts'
import { randomToken, WRITE_MARK } from '../base/token.ts'
import { alreadyExists, cannotRefuseOverwrite, notFound } from './failures.ts'
import type { PlainOperations } from './lazy.ts'
import { locationOf } from './location.ts'
import { draftInParts, FIRST_PART_SIZE, type PartTarget } from './parts.ts'
import type { R2Bucket, R2Object } from './r2-binding.ts'
import { type CreateOptions, type FileIdentity, type Requester, TransientError } from './store.ts'
import { atomicWriter } from './writer.ts'

/** The numbers that end a binding's error messages. */
const INVALID_RANGE = 10039
const INVALID_KEY = 10020
const REFUSED = [10002, 10003, 10042, 10069]
const PASSING = [0, 10001, 10043, 10054, 10058]

export function createR2Operations(bucket: R2Bucket, options: StoreOptions): PlainOperations {
  async function head(url: string): Promise<FileIdentity> {
    const object = await explained(url, () => bucket.head(locationOf(url).key))
    if (!object) throw notFound(url)
    return identityOf(object)
  }

  return {
    stat: (url, requester) => requester.send(url, 'open', () => head(url)),
    async read(url, { offset, length }, { signal }) {
      // The binding refuses a range that is empty or starts past the end.
      if (length === 0) return { identity: await head(url), body: [] }
      return explained(url, async () => {
        try {
          const object = await bucket.get(locationOf(url).key, { range: { offset, length } })
          if (!object) throw notFound(url)
          return {
            identity: identityOf(object),
            body: chunksOf(url, object.body as ReadableStream<Uint8Array>, signal),
          }
        } catch (error) {
          if (numberOf(error) === INVALID_RANGE) return { identity: await head(url), body: [] }
          throw error
        }
      })
    },
    async *list(prefix, requester, depth, after) {
      const { scheme, host, key } = locationOf(prefix)
      const delimiter = depth === 0 ? '/' : undefined
      let cursor: string | undefined
      do {
        const startAfter = after && !cursor ? key + after : undefined
        const page = await requester.send(prefix, 'list', () =>
          explained(prefix, () => bucket.list({ prefix: key, cursor, delimiter, startAfter })),
        )
        for (const object of page.objects) {
          yield {
            url: `${scheme}://${host}/${object.key}`,
            ...identityOf(object),
            modified: object.uploaded?.getTime(),
          }
        }
        cursor = page.truncated ? page.cursor : undefined
      } while (cursor !== undefined)
    },
    // R2 wants parts of one size.
    create: async (url, create, requester) =>
      atomicWriter(
        url,
        draftInParts(targetOf(bucket, url, create, requester), () => options.partSize ?? FIRST_PART_SIZE),
      ),
    delete: (url, requester) =>
      requester.send(url, 'write', () => explained(url, () => bucket.delete(locationOf(url).key))),
  }
}

function targetOf(
  bucket: R2Bucket,
  url: string,
  { overwrite, contentType }: CreateOptions,
  requester: Requester,
): PartTarget {
  const { key } = locationOf(url)
  const mark = randomToken()
  const metadata = { customMetadata: { [WRITE_MARK]: mark }, httpMetadata: { contentType } }
  const send = <T>(call: () => Promise<T>): Promise<T> => requester.send(url, 'write', () => explained(url, call))

  /** A try whose answer was lost may have taken effect, which makes the next one fail. */
  async function unlessLanded(error: unknown): Promise<void> {
    const object = await send(() => bucket.head(key))
    if (object?.customMetadata?.[WRITE_MARK] !== mark) throw error
  }

  return {
    async put(bytes) {
      const condition = overwrite ? {} : { onlyIf: { etagDoesNotMatch: '*' } }
      await send(async () => {
        if (!(await bucket.put(key, bytes, { ...metadata, ...condition }))) throw alreadyExists(url)
      }).catch((error) => (hasCode(error, 'ACCESS_DENIED') ? Promise.reject(error) : unlessLanded(error)))
    },
    async begin() {
      if (!overwrite) throw cannotRefuseOverwrite(url, 'An R2 binding takes a file larger than `partSize` in parts')
      const upload = await send(() => bucket.createMultipartUpload(key, metadata))
      return {
        send: async (number, bytes) => (await send(() => upload.uploadPart(number, bytes))).etag,
        async complete(etags) {
          const parts = etags.map((etag, index) => ({ partNumber: index + 1, etag }))
          await send(() => upload.complete(parts)).catch(unlessLanded)
        },
        abort: () => send(() => upload.abort()),
      }
    },
  }
}

function identityOf({ size, etag }: R2Object): FileIdentity {
  return { size, version: etag }
}

async function* chunksOf(
  url: string,
  body: ReadableStream<Uint8Array>,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const reader = body.getReader()
  const cancel = (): void => void reader.cancel().catch(() => {})
  signal.addEventListener('abort', cancel)
  try {
    for (;;) {
      signal.throwIfAborted()
      const { done, value } = await explained(url, () => reader.read())
      signal.throwIfAborted()
      if (done) return
      yield value
    }
  } finally {
    signal.removeEventListener('abort', cancel)
    cancel()
  }
}

function numberOf(error: unknown): number {
  return Number(/\((\d+)\)$/.exec(error instanceof Error ? error.message : '')?.[1] ?? 0)
}

async function explained<T>(url: string, call: () => Promise<T>): Promise<T> {
  try {
    return await call()
  } catch (cause) {
    if (cause instanceof ParquetFetchError || cause instanceof TransientError) throw cause
    const number = numberOf(cause)
    const message = `R2 answered: ${messageOf(cause)}`
    if (/too many (subrequests|api requests)/i.test(message)) {
      throw new ParquetFetchError('LIMIT_EXCEEDED', `${message} Split the work over several requests.`, { url, cause })
    }
    if (PASSING.includes(number)) throw new TransientError(message, { cause })
    const code = REFUSED.includes(number) ? 'ACCESS_DENIED' : number === INVALID_KEY ? 'INVALID_QUERY' : 'NETWORK'
    throw new ParquetFetchError(code, message, { url, cause })
  }
}
