import { openStore } from 'parquet-fetch/store'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { createS3Store } from '../../src/stores/s3/store.ts'
import { s3Error } from '../support/s3-bucket.js'
import { startS3 } from '../support/s3-server.js'
import { outcome, paths, put, readText } from './bytes.js'

let s3
afterEach(() => {
  vi.useRealTimers()
  return s3.close()
})

async function start(server, options) {
  s3 = await startS3(server)
  s3.put('f', 'content')
  return openStore('s3://data/', { ...s3.options, ...options })
}

/** A credentials function whose every answer is a new session. */
function sessions(extra = () => ({})) {
  const issue = vi.fn(async () => {
    const id = `session-${issue.mock.calls.length}`
    const credentials = { accessKeyId: id, secretAccessKey: `${id}-secret`, sessionToken: `${id}+token/=`, ...extra() }
    s3.accounts.set(id, { ...credentials })
    return credentials
  })
  return issue
}

describe('credentials', () => {
  test('are asked for once, and again before they expire', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    const credentials = sessions(() => ({ expiresAt: new Date(Date.now() + 60 * 60_000) }))
    const store = await start({}, { credentials })
    await Promise.all([store.exists('f'), store.exists('f'), paths(store)])
    for (const minutes of [50, 6]) {
      vi.setSystemTime(Date.now() + minutes * 60_000)
      await store.exists('f')
    }
    expect(s3.requests.map(({ accessKeyId }) => accessKeyId)).toEqual([...Array(4).fill('session-1'), 'session-2'])
  })

  test.each([
    ['revoked', (id) => s3.accounts.delete(id)],
    ['expired', (id) => Object.assign(s3.accounts.get(id), { expired: true })],
  ])('are renewed once when %s, for all the requests that were refused', async (_, spoil) => {
    const credentials = sessions()
    const store = await start({}, { credentials })
    const file = await store.open('f')
    const calls = [
      () => store.exists('f'),
      () => file.read(7),
      () => paths(store),
      () => put(store, 'g', 'x', { overwrite: true }),
    ]
    for (const call of calls) {
      spoil(`session-${credentials.mock.calls.length}`)
      await Promise.all([call(), call()])
    }
    expect(credentials).toHaveBeenCalledTimes(1 + calls.length)
  })

  test('are not renewed in a loop', async () => {
    const credentials = sessions()
    const store = await start({}, { credentials })
    s3.intercept = () => s3Error(403, 'AccessDenied')
    expect(await outcome(paths(store))).toBe('ACCESS_DENIED')
    expect([credentials.mock.calls.length, s3.requests.length]).toEqual([2, 2])
  })

  test('that fail to come are ACCESS_DENIED, and are asked for again', async () => {
    const cause = new Error('signed out')
    const store = await start({}, { credentials: sessions().mockRejectedValueOnce(cause) })
    await expect(store.exists('f')).rejects.toMatchObject({ code: 'ACCESS_DENIED', url: 's3://data/f', cause })
    expect(await store.exists('f')).toBe(true)
  })

  test("bring io options that win over the store's", async () => {
    const credentials = sessions(() => ({ io: { retries: 0 } }))
    const store = await start({}, { credentials, io: { retries: 5 } })
    await store.exists('f')
    s3.intercept = () => s3Error(503, 'SlowDown')
    expect([await outcome(paths(store)), s3.requests.length]).toEqual(['NETWORK', 2])
    const fixed = { ...s3.options.credentials, io: { retries: 1 } }
    expect(createS3Store({ credentials: fixed, io: { retries: 5, mergeGap: 0 } }).io()).toEqual({
      retries: 1,
      mergeGap: 0,
    })
  })

  test('are not needed for a public bucket, and named for a private one', async () => {
    const store = await start({ anonymous: true }, { credentials: undefined })
    expect([await paths(store), await readText(store, 'f')]).toEqual([['f'], 'content'])
    expect(s3.requests.some(({ headers }) => headers.authorization)).toBe(false)
    s3.intercept = () => s3Error(403, 'AccessDenied')
    await expect(store.open('f')).rejects.toThrow('No `credentials` are set')
  })

  test('never show in an error', async () => {
    const store = await start({}, { credentials: sessions() })
    s3.intercept = ({ headers }) => s3Error(403, 'SignatureDoesNotMatch', `<Echo>${JSON.stringify(headers)}</Echo>`)
    const error = await paths(store).catch((failure) => failure)
    expect(error.message).toContain('secretAccessKey')
    expect(`${error.stack}${error.cause}`).not.toContain('session-')
  })
})

test('headers and `authorize` reach every kind of request', async () => {
  const authorize = async ({ method }) => ({ headers: { 'x-method': method } })
  const store = await start({}, { headers: { 'x-amz-request-payer': 'requester' }, authorize })
  await Promise.all([readText(store, 'f'), paths(store), put(store, 'g', 'x'), store.delete('h')])
  expect(new Set(s3.requests.map(({ headers }) => headers['x-method']))).toEqual(
    new Set(['GET', 'HEAD', 'PUT', 'DELETE']),
  )
  expect(s3.requests.every(({ headers }) => headers['x-amz-request-payer'] === 'requester')).toBe(true)
})

test('`authorize` is asked once more after a 401, for every kind of request', async () => {
  const authorize = async ({ refused }) => ({ headers: { 'x-token': refused ? 'new' : 'old' } })
  const store = await start({}, { authorize })
  s3.intercept = ({ headers }) => (headers['x-token'] === 'new' ? undefined : { status: 401 })
  await put(store, 'g', 'text')
  expect([await readText(store, 'g'), await paths(store)]).toEqual(['text', ['f', 'g']])
  s3.intercept = () => ({ status: 401 })
  s3.requests.length = 0
  await expect(store.open('g')).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
  expect(s3.requests.map(({ headers }) => headers['x-token'])).toEqual(['old', 'new'])
})

test('a wrong region is named', async () => {
  const store = await start({ region: 'eu-north-1' }, { region: undefined })
  for (const intercept of [undefined, () => ({ status: 301, headers: { 'x-amz-bucket-region': 'eu-north-1' } })]) {
    s3.intercept = intercept
    await expect(store.open('f')).rejects.toThrow("region: 'eu-north-1'")
    await expect(paths(store)).rejects.toThrow("region: 'eu-north-1'")
  }
})

describe('listings', () => {
  const page = (content) => ({ status: 200, body: `<ListBucketResult>${content}</ListBucketResult>` })

  test('go page by page, and try a page again that is cut off', async () => {
    const store = await start({ pageSize: 2 })
    for (const key of ['a b', 'a+b', 'dir/', 'dir/\u0001']) s3.put(key, '')
    s3.intercept = () => (s3.requests.length === 2 ? { status: 200, body: '<ListBucketResult><Contents>' } : undefined)
    expect(await paths(store)).toEqual(['a b', 'a+b', 'dir/\u0001', 'f'])
    expect(s3.requests).toHaveLength(4)
  })

  test('leave out subfolders where none can match', async () => {
    await start()
    s3.put('dir/g', '')
    const requester = { send: (_url, _purpose, attempt) => attempt({ signal: new AbortController().signal }) }
    const urls = []
    for await (const { url } of createS3Store(s3.options).list('s3://data/', requester, 0)) urls.push(url)
    expect(urls).toEqual(['s3://data/f'])
  })

  test('keep keys as they are where the server does not encode them', async () => {
    const store = await start()
    s3.intercept = () => page('<Contents><Key>a+%20&amp;lt;&#233;&#x1F600;</Key><Size>1</Size></Contents>')
    expect(await paths(store)).toEqual(['a+%20&lt;é😀'])
  })

  test.each([
    ['stop short', page('<IsTruncated>true</IsTruncated>'), 'NETWORK'],
    [
      'go in a circle',
      page('<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>'),
      'NETWORK',
    ],
    ['lack a size', page('<Contents><Key>a</Key></Contents>'), 'NETWORK'],
    ['are a web page', { status: 200, body: '<html></html>' }, 'NETWORK'],
    ['are too large', page(' '.repeat(17 * 2 ** 20)), 'LIMIT_EXCEEDED'],
    ['name no bucket', s3Error(404, 'NoSuchBucket'), 'NOT_FOUND'],
  ])('that %s are an error', async (_, answer, code) => {
    const store = await start({}, { io: { retries: 0 } })
    s3.intercept = () => answer
    expect(await outcome(paths(store))).toBe(code)
  })
})
