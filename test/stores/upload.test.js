import { openStore } from 'parquet-fetch/store'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { draftInParts, growingPartSize, MAX_PARTS } from '../../src/stores/parts.ts'
import { s3Error } from '../support/s3-bucket.js'
import { startS3 } from '../support/s3-server.js'
import { signatureOf } from '../support/s3-signature.js'
import { MIB, noise, outcome, paths, put, readText } from './bytes.js'

const TWO_PARTS = noise(5 * MIB + 100)
const SMALL = noise(100)

let s3
beforeEach(async () => {
  s3 = await startS3()
})
afterEach(() => s3.close())

const open = (options) => openStore('s3://data/', { ...s3.options, partSize: 5 * MIB, ...options })
const operations = () => s3.requests.map(({ operation }) => operation)

function targetState(bytes) {
  const stored = s3.objects.get('f')?.bytes
  if (!stored) return 'absent'
  return stored.equals(bytes) ? 'whole' : stored.toString() === 'old' ? 'old' : 'BROKEN'
}

/** Answers the first request of one kind with `fault`. */
function failOnce(operation, fault) {
  let done = false
  s3.intercept = (request) => {
    if (done || request.operation !== operation) return undefined
    done = true
    return typeof fault === 'function' ? fault() : fault
  }
}

test('a small file is one PUT, and a large one touches no other key', async () => {
  const store = await open()
  await put(store, 'small', noise(5 * MIB))
  await put(store, 'f', TWO_PARTS, { contentType: 'text/csv' })
  expect(operations()).toEqual(['head', 'put', 'head', 'begin', 'part', 'part', 'head', 'complete'])
  expect(
    s3.requests.filter(({ headers }) => headers['if-none-match'] === '*').map(({ operation }) => operation),
  ).toEqual(['put', 'complete'])
  expect(new Set(s3.requests.slice(2).map(({ key }) => key))).toEqual(new Set(['f']))
  expect(s3.objects.get('f').headers['content-type']).toBe('text/csv')
})

describe.each([
  ['a refusal', s3Error(403, 'AccessDenied'), false],
  ['a 503', s3Error(503, 'SlowDown'), true],
  ['a dropped request', 'drop', true],
  ['a lost answer', 'lose', true],
])('%s at each request in turn', (_, fault, passes) => {
  test.each([
    { bytes: SMALL, count: 1, overwrite: false, retries: 0 },
    { bytes: SMALL, count: 1, overwrite: false, retries: 1 },
    { bytes: TWO_PARTS, count: 4, overwrite: true, retries: 0 },
    { bytes: TWO_PARTS, count: 4, overwrite: false, retries: 1 },
    { bytes: TWO_PARTS, count: 4, overwrite: true, retries: 1 },
  ])('$count requests, overwrite $overwrite, $retries retries', async ({ bytes, count, overwrite, retries }) => {
    for (let failing = 0; failing < count; failing++) {
      const store = await open({ io: { retries } })
      s3.objects.clear()
      s3.uploads.clear()
      if (overwrite) s3.put('f', 'old')
      const before = targetState(bytes)
      const states = new Set()
      let seen = 0
      s3.intercept = ({ operation }) => {
        states.add(targetState(bytes))
        if (operation === 'head') return undefined
        return seen++ === failing ? fault : undefined
      }
      const result = await outcome(put(store, 'f', bytes, { overwrite }))

      const landed = (passes && retries > 0) || (fault === 'lose' && failing === count - 1)
      expect(result).toBe(landed ? 'ok' : passes ? 'NETWORK' : 'ACCESS_DENIED')
      expect(targetState(bytes)).toBe(landed ? 'whole' : before)
      expect(states).not.toContain('BROKEN')
      // Nobody can abort an upload whose id never arrived.
      expect(s3.uploads.size).toBe(fault === 'lose' && count > 1 && failing === 0 ? 1 : 0)
    }
  })
})

describe('Complete', () => {
  test.each([
    ['an error', s3Error(200, 'InternalError')],
    ['only the spaces that keep it alive', { status: 200, body: '   ' }],
  ])('is tried again when it answers 200 with %s', async (_, answer) => {
    failOnce('complete', answer)
    await put(await open(), 'f', TWO_PARTS)
    expect(operations().slice(-2)).toEqual(['complete', 'complete'])
    expect(targetState(TWO_PARTS)).toBe('whole')
  })

  test('fails and aborts when it answers 200 with a lasting error', async () => {
    failOnce('complete', s3Error(200, 'InvalidPart'))
    await expect(put(await open(), 'f', TWO_PARTS)).rejects.toThrow('InvalidPart')
    expect([targetState(TWO_PARTS), s3.uploads.size]).toEqual(['absent', 0])
  })

  test('succeeds when its answer is lost and the retry gets 412', async () => {
    failOnce('complete', 'lose')
    await put(await open(), 'f', TWO_PARTS)
    expect(operations().slice(-3)).toEqual(['complete', 'complete', 'head'])
  })

  test.each(['drop', s3Error(409, 'ConditionalRequestConflict')])(
    'loses to a writer of the same bytes that came between two tries',
    async (fault) => {
      failOnce('complete', () => {
        s3.put('f', TWO_PARTS)
        return fault
      })
      expect(await outcome(put(await open(), 'f', TWO_PARTS))).toBe('ALREADY_EXISTS')
      expect(s3.uploads.size).toBe(0)
    },
  )

  test('is not sent again after 409, which ends the upload', async () => {
    failOnce('complete', s3Error(409, 'ConditionalRequestConflict'))
    await expect(put(await open(), 'f', TWO_PARTS)).rejects.toThrow('Write the file again')
    expect(operations().slice(-3)).toEqual(['complete', 'head', 'abort'])
    expect([targetState(TWO_PARTS), s3.uploads.size]).toEqual(['absent', 0])
  })

  test('says so when the outcome cannot be learnt', async () => {
    s3.intercept = ({ operation }) =>
      ({ complete: 'lose', head: operations().includes('complete') ? 'drop' : undefined })[operation]
    await expect(put(await open({ io: { retries: 1 } }), 'f', TWO_PARTS)).rejects.toThrow('either whole or as it was')
  })
})

test('parts go out together, and a stalled store stops the writer until abort', async () => {
  s3.intercept = ({ operation }) => (operation === 'part' ? new Promise(() => {}) : undefined)
  const writer = await (await open({ partSize: undefined })).createAtomic('f')
  let accepted = 0
  const writing = (async () => {
    for (const chunk = noise(MIB); ; accepted++) await writer.write(chunk)
  })()
  const ended = outcome(writing)
  await vi.waitFor(() => expect(operations()).toEqual(['head', 'begin', 'part', 'part', 'part']), 30_000)
  expect(accepted).toBe(24)
  await writer.abort()
  expect([await ended, operations().at(-1), s3.uploads.size]).toEqual(['INVALID_QUERY', 'abort', 0])
})

test('a single PUT is sent again after 409', async () => {
  failOnce('put', s3Error(409, 'ConditionalRequestConflict'))
  await put(await open(), 'f', SMALL)
  expect([operations(), targetState(SMALL)]).toEqual([['head', 'put', 'put'], 'whole'])
})

describe('a bucket that demands', () => {
  async function demand(demands) {
    await s3.close()
    s3 = await startS3({ demands })
  }

  test('an encryption header gets it on new objects alone', async () => {
    await demand({ encryption: true })
    const customerKey = 'x-amz-server-side-encryption-customer-algorithm'
    const store = await open({ headers: { 'X-Amz-Server-Side-Encryption': 'aws:kms', [customerKey]: 'AES256' } })
    await put(store, 'small', 'text')
    await put(store, 'f', TWO_PARTS)
    expect([targetState(TWO_PARTS), await readText(store, 'small'), await paths(store)]).toEqual([
      'whole',
      'text',
      ['f', 'small'],
    ])
    expect(s3.requests.every(({ headers }) => headers[customerKey] === 'AES256')).toBe(true)
  })

  test.each([
    ['one PUT', SMALL],
    ['parts', TWO_PARTS],
  ])('a checksum gets it on %s, and from then on at the first try', async (_, bytes) => {
    await demand({ checksum: true })
    const store = await open()
    await put(store, 'f', bytes)
    expect(targetState(bytes)).toBe('whole')
    s3.requests.length = 0
    await put(store, 'g', SMALL)
    expect(operations()).toEqual(['head', 'put'])
  })
})

test("a lasting 400 gives the store's own message, without secrets, and is not tried again", async () => {
  const message = `The KMS key is disabled.\nFor test-key, hunter2-hunter2 and ${'Zm9v'.repeat(20)}`
  s3.intercept = () => s3Error(400, 'KMS.DisabledException', '', message)
  const store = await open({ headers: { 'x-api-key': 'hunter2-hunter2' } })
  for (const call of [() => put(store, 'f', SMALL), () => store.open('f'), () => paths(store)]) {
    await expect(call()).rejects.toMatchObject({
      code: 'INVALID_QUERY',
      message: expect.stringContaining('KMS.DisabledException. It says: "The KMS key is disabled. For …, … and …"'),
    })
  }
  // A refused suffix range is asked for once more, from an offset.
  expect(operations()).toEqual(['head', 'put', 'get', 'get', 'list'])
})

describe('a store that ignores If-None-Match', () => {
  beforeEach(() => {
    s3.intercept = ({ headers }) => void delete headers['if-none-match']
  })

  test.each([
    ['one PUT', SMALL],
    ['parts', TWO_PARTS],
  ])('keeps its file from %s', async (_, bytes) => {
    s3.put('f', 'old')
    expect(await outcome(put(await open(), 'f', bytes))).toBe('ALREADY_EXISTS')
    expect([targetState(bytes), operations()]).toEqual(['old', ['head']])
  })

  test('keeps a file that came during the upload', async () => {
    const writer = await (await open()).createAtomic('f')
    await writer.write(TWO_PARTS)
    s3.put('f', 'old')
    expect(await outcome(writer.commit())).toBe('ALREADY_EXISTS')
    expect([targetState(TWO_PARTS), s3.uploads.size]).toEqual(['old', 0])
  })
})

test('R2 gets the condition when a multipart upload is created', async () => {
  // Every request is answered here; none leaves the process.
  const answer = async (_, { method }) => new Response(null, { status: method === 'HEAD' ? 404 : 412 })
  const fetch = vi.spyOn(globalThis, 'fetch').mockImplementation(answer)
  try {
    const store = await open({ endpoint: 'https://account.r2.cloudflarestorage.com' })
    expect(await outcome(put(store, 'f', TWO_PARTS))).toBe('ALREADY_EXISTS')
    const [address, { headers }] = fetch.mock.lastCall
    expect([new URL(address).search, headers.get('if-none-match')]).toEqual(['?uploads=', '*'])
  } finally {
    fetch.mockRestore()
  }
})

test('an expired bearer token is named as the likely cause', async () => {
  s3.intercept = () => s3Error(401, 'AuthenticationRequired')
  const store = await open({ credentials: undefined, headers: { Authorization: 'Bearer old' } })
  await expect(store.open('f')).rejects.toThrow('the token from `headers` has not expired')
})

test('a store without conditional writes is UNSUPPORTED', async () => {
  failOnce('put', s3Error(501, 'NotImplemented'))
  expect(await outcome(put(await open(), 'f', SMALL))).toBe('UNSUPPORTED')
})

test('Google gets its own precondition, and no large file without `overwrite`', async () => {
  // Every request is answered here; none leaves the process.
  const fetch = vi.spyOn(globalThis, 'fetch').mockImplementation(async () => new Response(''))
  try {
    const store = await open({ endpoint: 'https://storage.googleapis.com' })
    await put(store, 'f', SMALL)
    expect(await outcome(put(store, 'f', TWO_PARTS))).toBe('UNSUPPORTED')
    expect(fetch).toHaveBeenCalledOnce()
    const names = [...new Headers(fetch.mock.calls[0][1].headers).keys()]
    expect(names).toContain('x-goog-if-generation-match')
    expect(names.filter((name) => name.startsWith('x-amz-'))).toEqual([])

    await put(store, 'a b/é+(1).csv', SMALL, { contentType: 'text/csv; charset=utf-8' })
    const [address, { method, headers }] = fetch.mock.calls[1]
    const url = new URL(address)
    const signature = signatureOf({ method, headers: { ...Object.fromEntries(headers), host: url.host } }, url)
    expect(signature).toMatchObject({ accessKeyId: 'test-key', service: 'storage/goog4_request' })
    expect([signature.isSignedWith('test-secret'), signature.isSignedWith('other')]).toEqual([true, false])
    expect(address).not.toMatch(/x-amz/i)
  } finally {
    fetch.mockRestore()
  }
})

test('growing parts hold 484 GiB, and one part too many is an error', async () => {
  const sizes = Array.from({ length: MAX_PARTS }, (_, index) => growingPartSize(index + 1))
  expect(Math.floor(sizes.reduce((sum, size) => sum + size) / 2 ** 30)).toBe(484)
  const draft = draftInParts({ begin: async () => ({ send: async () => 'etag' }) }, () => 1)
  await draft.append(new Uint8Array(MAX_PARTS))
  expect(await outcome(draft.append(new Uint8Array(1)))).toBe('LIMIT_EXCEEDED')
})
