import { afterEach, describe, expect, test, vi } from 'vitest'
import { createFooterCache } from '../../src/cache/footer-cache.ts'
import { findCachePlace } from '../../src/cache/key.ts'
import { packRecord, unpackRecord } from '../../src/cache/record.ts'
import { PUBLIC } from '../../src/stores/access.ts'

const url = (name) => `https://data.test/${name}`
const place = (name) => findCachePlace(url(name), PUBLIC)
const cacheKey = (address, scope?) => findCachePlace(address, PUBLIC, { scope }).key
const footer = (length, version = 'v1') => ({
  size: 2 ** 33,
  version,
  confirmedAt: 1,
  regions: [
    { offset: 2 ** 32, bytes: Uint8Array.from({ length }, (_, i) => i * 7) },
    { offset: 4, bytes: Uint8Array.of(1, 2, 3) },
  ],
})

function mapStorage() {
  const records = new Map()
  return {
    records,
    get: async (key) => records.get(key),
    put: async (key, bytes) => void records.set(key, bytes),
    delete: async (key) => void records.delete(key),
    clear: async () => records.clear(),
  }
}

afterEach(() => vi.useRealTimers())

describe('in memory', () => {
  test('evicts the least recently used entry', async () => {
    const cache = createFooterCache({ maxSize: 25_000 })
    cache.put(place('a'), footer(10_000))
    cache.put(place('b'), footer(10_000))
    await cache.get(place('a'))
    cache.put(place('c'), footer(10_000))
    const kept = await Promise.all(['a', 'b', 'c'].map((name) => cache.get(place(name))))
    expect(kept.map(Boolean)).toEqual([true, false, true])
  })

  test('an entry larger than the cache drops its old version and nothing else', async () => {
    const cache = createFooterCache({ maxSize: 5000, persistent: mapStorage() })
    cache.put(place('a'), footer(100))
    cache.put(place('b'), footer(100))
    cache.put(place('a'), footer(9000, 'v2'))
    expect(await cache.get(place('a'))).toBeUndefined()
    expect(await cache.get(place('b'))).toEqual(footer(100))
  })
})

describe('over persistent storage', () => {
  test('another cache finds the entry, as one object for all who ask', async () => {
    const persistent = mapStorage()
    const first = createFooterCache({ persistent })
    first.put(place('a'), footer(100))
    await first.flush()
    const second = createFooterCache({ persistent })
    const [one, two] = await Promise.all([second.get(place('a')), second.get(place('a'))])
    expect(one).toEqual(footer(100))
    expect(two).toBe(one)
  })

  test('a read under way does not bring back a deleted entry', async () => {
    const persistent = mapStorage()
    createFooterCache({ persistent }).put(place('a'), footer(100))
    const cache = createFooterCache({ persistent })
    const reading = cache.get(place('a'))
    cache.delete(place('a'))
    expect(await reading).toBeUndefined()
  })

  test('local files stay out of it', () => {
    const persistent = mapStorage()
    const cache = createFooterCache({ persistent })
    for (const name of ['memory://a', 'opfs://a', 'file:///a', 's3://b/a'])
      cache.put(findCachePlace(name, PUBLIC), footer(10))
    expect([...persistent.records.keys()]).toEqual(['s3://b/a'])
  })

  test('failures are misses', async () => {
    const fail = () => Promise.reject(new Error('full'))
    const cache = createFooterCache({ persistent: { get: fail, put: fail, delete: fail, clear: fail } })
    expect(await cache.get(place('a'))).toBeUndefined()
    cache.put(place('a'), footer(10))
    await cache.flush()
    expect(await cache.get(place('a'))).toEqual(footer(10))
    await cache.clear()
    expect(await cache.get(place('a'))).toBeUndefined()
  })

  test('storage that is only slow still gets what was put meanwhile', async () => {
    vi.useFakeTimers()
    const persistent = { ...mapStorage(), get: () => new Promise(() => {}) }
    const cache = createFooterCache({ persistent })
    cache.get(place('a'))
    await vi.advanceTimersByTimeAsync(1500)
    cache.put(place('a'), footer(10))
    expect([...persistent.records.keys()]).toEqual([url('a')])
  })

  test('a stall is waited for once', async () => {
    vi.useFakeTimers()
    const get = vi.fn(() => new Promise(() => {}))
    const cache = createFooterCache({ persistent: { ...mapStorage(), get } })
    const first = cache.get(place('a'))
    await vi.advanceTimersByTimeAsync(1500)
    expect(await first).toBeUndefined()
    expect(await cache.get(place('b'))).toBeUndefined()
    expect(get).toHaveBeenCalledTimes(1)
  })
})

describe('records', () => {
  test('of format 3 still open, and those of formats 1 and 2 are a miss', () => {
    const stored = (base64) => new Uint8Array(Buffer.from(base64, 'base64'))
    expect(
      unpackRecord(
        'key',
        stored(
          'KrEumKhtln0AAABqeyJmb3JtYXQiOjMsImtleSI6ImtleSIsInNpemUiOjg1ODk5MzQ1OTIsInZlcnNpb24iOiJ2MSIsImNvbmZpcm1lZEF0IjoxLCJyZWdpb25zIjpbWzQyOTQ5NjcyOTYsMl0sWzQsM11dfQAHAQID',
        ),
      ),
    ).toEqual(footer(2))
    expect(
      unpackRecord(
        'key',
        stored(
          '9F/SaKxqhB4AAABqeyJmb3JtYXQiOjIsImtleSI6ImtleSIsInNpemUiOjg1ODk5MzQ1OTIsInZlcnNpb24iOiJ2MSIsImNvbmZpcm1lZEF0IjoxLCJyZWdpb25zIjpbWzQyOTQ5NjcyOTYsMl0sWzQsM11dfQAHAQID',
        ),
      ),
    ).toBeUndefined()
    expect(
      unpackRecord(
        'key',
        stored(
          'FRva2RWFgQEAAABqeyJmb3JtYXQiOjEsImtleSI6ImtleSIsInNpemUiOjg1ODk5MzQ1OTIsInZlcnNpb24iOiJ2MSIsImNvbmZpcm1lZEF0IjoxLCJyZWdpb25zIjpbWzQyOTQ5NjcyOTYsMl0sWzQsM11dfQAHAQID',
        ),
      ),
    ).toBeUndefined()
  })

  test('any flipped bit, cut or foreign value is a miss', () => {
    const record = packRecord('key', footer(101))
    expect(unpackRecord('key', record)).toEqual(footer(101))
    for (let bit = 0; bit < record.length * 8; bit++) {
      const damaged = record.slice()
      damaged[bit >> 3] ^= 1 << (bit & 7)
      expect(unpackRecord('key', damaged)).toBeUndefined()
      expect(unpackRecord('key', record.subarray(0, bit >> 3))).toBeUndefined()
    }
    for (const value of [undefined, null, 'text', {}, 5]) expect(unpackRecord('key', value)).toBeUndefined()
    expect(unpackRecord('other', record)).toBeUndefined()
  })
})

describe('keys', () => {
  test.each([
    (n) => `X-Amz-Signature=${n}&X-Amz-Date=${n}&X-Amz-Credential=${n}&X-Amz-Security-Token=${n}`,
    (n) => `X-Goog-Signature=${n}&X-Goog-Date=${n}`,
    (n) => `Expires=${n}&Policy=${n}&Signature=${n}&Key-Pair-Id=${n}`,
    (n) => `sv=${n}&se=${n}&sp=r&sig=${n}`,
  ])('leave out a signature, but not what chooses the object (%#)', (signed) => {
    expect(cacheKey(url(`a?${signed(1)}`))).toBe(cacheKey(url(`a?${signed(2)}`)))
    expect(cacheKey(url(`a?${signed(1)}&versionId=1`))).toBe(cacheKey(url(`a?versionId=1&${signed(2)}`)))
    expect(cacheKey(url(`a?${signed(1)}&versionId=1`))).not.toBe(cacheKey(url(`a?${signed(1)}&versionId=2`)))
  })

  test("keep a parameter that only shares a signature's name", () => {
    expect(cacheKey(url('a?st=CA'))).not.toBe(cacheKey(url('a?st=NY')))
  })

  test('hold no secret', () => {
    expect(cacheKey('https://user:hunter2@data.test/a?token=hunter2#hunter2', 'hunter2')).not.toContain('hunter2')
  })

  test('tell endpoints apart', () => {
    expect(cacheKey('s3://b/k', 'https://one.test')).not.toBe(cacheKey('s3://b/k', 'https://two.test'))
  })
})
