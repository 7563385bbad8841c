// Faults of an R2 binding, injected around Miniflare's. The conformance suite runs inside workerd itself.
import { Miniflare } from 'miniflare'
import { openStore } from 'parquet-fetch/store'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import '../../workers/cloudflare/single-threaded-gc.js'
import { MIB, noise, outcome, paths, put, readText } from './bytes.js'

let worker
let bucket
beforeAll(async () => {
  worker = new Miniflare({
    modules: true,
    script: 'export default {}',
    r2Buckets: ['DATA'],
    host: '127.0.0.1',
    cf: false,
  })
  bucket = await worker.getR2Bucket('DATA')
})
afterAll(() => worker.dispose())

const internalError = () => new Error('We encountered an internal error. Please try again. (10001)')

function openWith(overrides, options = { partSize: 5 * MIB }) {
  const methods = ['head', 'get', 'put', 'delete', 'list', 'createMultipartUpload']
  const binding = Object.fromEntries(methods.map((name) => [name, (...args) => bucket[name](...args)]))
  return openStore({ ...binding, ...overrides }, options)
}

/** The first call takes effect, but reports a failure. */
const losingFirstAnswer = (call) =>
  vi.fn(call).mockImplementationOnce(async (...args) => {
    await call(...args)
    throw internalError()
  })

test('a listing follows its cursor, and a failed page is tried again', async () => {
  for (const key of ['page/a', 'page/b', 'page/c']) await bucket.put(key, 'x')
  const list = losingFirstAnswer((options) => bucket.list({ ...options, limit: 2 }))
  expect(await paths(await openWith({ list }), 'page/')).toEqual(['page/a', 'page/b', 'page/c'])
  expect(list).toHaveBeenCalledTimes(3)
})

test('a put whose answer was lost knows its own object', async () => {
  const store = await openWith({ put: losingFirstAnswer((...args) => bucket.put(...args)) })
  await put(store, 'lost', 'mine')
  expect([await outcome(put(store, 'lost', 'mine')), await readText(store, 'lost')]).toEqual(['ALREADY_EXISTS', 'mine'])
})

test('an upload survives lost answers, and is aborted by a refusal', async () => {
  let refuse = false
  const aborted = []
  const store = await openWith({
    async createMultipartUpload(key, options) {
      const upload = await bucket.createMultipartUpload(key, options)
      const refusal = () => Promise.reject(new Error('uploadPart: Access Denied (10003)'))
      return {
        uploadPart: refuse ? refusal : losingFirstAnswer((...args) => upload.uploadPart(...args)),
        complete: losingFirstAnswer((parts) => upload.complete(parts)),
        abort: () => upload.abort().then(() => aborted.push(key)),
      }
    },
  })
  await put(store, 'parts', noise(5 * MIB + 1), { overwrite: true })
  refuse = true
  expect(await outcome(put(store, 'parts', noise(5 * MIB + 2), { overwrite: true }))).toBe('ACCESS_DENIED')
  expect([(await bucket.head('parts')).size, aborted]).toEqual([5 * MIB + 1, ['parts']])
})

test('a file that shrank past the range being read has changed', async () => {
  const store = await openWith({})
  await put(store, 'shrinks', '0123456789')
  const file = await store.open('shrinks')
  await put(store, 'shrinks', '0', { overwrite: true })
  expect(await outcome(file.readAt(8, 2))).toBe('FILE_CHANGED')
})

test('a slow bucket makes the writer wait with three parts in hand', async () => {
  const answers = []
  const uploadPart = () => new Promise((resolve) => answers.push(resolve))
  const createMultipartUpload = async () => ({ uploadPart, abort: async () => {} })
  const store = await openWith({ createMultipartUpload }, {})
  const writer = await store.createAtomic('slow', { overwrite: true })
  let accepted = 0
  const writing = (async () => {
    for (const chunk = noise(MIB); ; accepted++) await writer.write(chunk)
  })()
  await vi.waitFor(() => expect([accepted, answers.length]).toEqual([24, 3]), 10_000)
  const aborting = writer.abort()
  for (const answer of answers) answer({ etag: 'a' })
  expect([await outcome(writing), await aborting, accepted]).toEqual(['INVALID_QUERY', undefined, 24])
})
