import fc from 'fast-check'
import { createClient } from 'parquet-fetch'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Ledger } from '../../src/base/ledger.ts'
import { NODE_LIMITS, WORKER_LIMITS } from '../../src/base/limits.ts'
import { quiet } from '../../src/base/quiet.ts'
import { createCaches } from '../../src/client/caches.ts'
import { createIo } from '../../src/io/io.ts'
import { createResolver } from '../../src/stores/resolve.ts'
import { isPattern, KIB, MIB, patternAt, patterned, readAll, strided } from '../io/rig.js'
import { startLoopback } from '../support/loopback.js'
import { sampleFile } from '../support/sample-file.js'

const SIZE = 4 * MIB
const until = (check) => vi.waitFor(check, { timeout: 10_000, interval: 5 })

async function serve(settings) {
  const store = await startLoopback({ files: { a: patterned(SIZE) }, ...settings })
  onTestFinished(store.close)
  const ranges = () => store.log.splice(0).map(({ method, range }) => (method === 'GET' ? range.slice(6) : method))
  return { ...store, ranges }
}

/** A client's I/O. Each `run()` takes the file's first version on trust, as a scan with a cached footer does. */
function clientOf(store, cache = { data: {} }, records = undefined, limits = NODE_LIMITS, mergeGap = 0) {
  const ledger = new Ledger(64 * MIB)
  const caches = createCaches({ cache }, ledger, limits, { data: { open: () => records, remove: async () => {} } })
  const io = createIo({ stores: createResolver({}), options: { mergeGap }, ...caches.io })
  function run({ version = 'v1', ...budget } = {}) {
    const controller = new AbortController()
    const session = io.session({ signal: controller.signal, ...budget })
    const file = session.assume({ url: store.url('a') }, { size: SIZE, version })
    const read = (offset, length) => quiet(file.read(offset, length, 'data').finally(() => session.confirmServed()))
    return {
      file: { read, sent: () => file.sent(), predictRequests: (ranges) => file.predictRequests(ranges) },
      read,
      counters: session.counters,
      abort: () => controller.abort(new Error('stop')),
    }
  }
  return { run, caches, ledger }
}

function mapStorage() {
  const map = new Map()
  return {
    map,
    keys: async (prefix) => [...map.keys()].filter((key) => key.startsWith(prefix)),
    get: async (key) => map.get(key),
    put: async (key, bytes) => void map.set(key, bytes),
    delete: async (key) => void map.delete(key),
    clear: async () => map.clear(),
  }
}

/** Holds back the answers to GETs until `open()`. */
function gate() {
  let open
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return { open: () => open(), onRequest: (request) => (request.method === 'GET' ? opened : undefined) }
}

describe('in memory', () => {
  test('serves parts of ranges, and fetches only what lies between and after them', async () => {
    const store = await serve()
    const { run } = clientOf(store)
    await readAll(run().file, strided(2, 100, 300))
    store.ranges()
    const second = run()
    expect(isPattern(await second.read(50, 450), 50, 450)).toBe(true)
    expect(store.ranges().sort()).toEqual(['100-299', '400-499'])
    expect(second.counters).toMatchObject({ bytesWanted: 450, bytesFromCache: 150, bytesFetched: 300 })
    expect(isPattern(await run().read(10, 480), 10, 480)).toBe(true)
    expect(store.ranges()).toEqual(['HEAD'])
  })

  test('keeps a gap that was bridged', async () => {
    const store = await serve()
    const { run } = clientOf(store, { data: {} }, undefined, NODE_LIMITS, 1000)
    await readAll(run().file, strided(3, 100, 300))
    expect(isPattern(await run().read(0, 700), 0, 700)).toBe(true)
    expect(store.ranges()).toEqual(['0-699', 'HEAD'])
  })

  test.each([false, true])('waits for a gap that another run is fetching (which is aborted: %s)', async (aborts) => {
    const { open, onRequest } = gate()
    const store = await serve()
    store.configure({ onRequest })
    const { run } = clientOf(store, { data: {} }, undefined, NODE_LIMITS, 1000)
    const [first, second] = [run(), run()]
    const ends = [first.read(0, 100), first.read(600, 100)]
    await first.file.sent()
    const middle = second.read(200, 100)
    if (aborts) first.abort()
    open()
    expect(isPattern(await middle, 200, 100)).toBe(true)
    await Promise.allSettled(ends)
    expect(store.ranges().includes('200-299')).toBe(aborts)
  })

  test('is left out of a prediction of requests', async () => {
    const { run } = clientOf(await serve())
    await run().read(100, 100)
    const requests = run().file.predictRequests([{ offset: 0, length: 300 }])
    expect(requests).toEqual([0, 200].map((offset) => ({ offset, length: 100 })))
  })

  test('never gives the bytes of a file that was replaced', async () => {
    const store = await serve()
    const { run } = clientOf(store)
    await run().read(0, 100)
    store.put('a', patterned(SIZE, 1))
    await expect(run().read(0, 100)).rejects.toMatchObject({ code: 'FILE_CHANGED' })
    expect(await run({ version: 'v2' }).read(0, 100)).toEqual(patternAt(0, 100, 1))
  })

  test('asks the host whether it may still be read, except within maxAge', async () => {
    const store = await serve()
    const [strict, trusting] = [clientOf(store), clientOf(store, { data: {}, maxAge: 60_000 })]
    for (const { run } of [strict, strict, trusting, trusting]) await run().read(0, 100)
    store.configure({ onRequest: () => ({ status: 403 }) })
    await expect(strict.run().read(0, 100)).rejects.toMatchObject({ code: 'ACCESS_DENIED' })
    store.ranges()
    expect(isPattern(await trusting.run().read(0, 100), 0, 100)).toBe(true)
    expect(store.ranges()).toEqual([])
  })

  test('keeps nothing under a date that a rewrite could still share', async () => {
    const store = await serve()
    const modified = new Date().toUTCString()
    const version = `modified:${new Date(modified).toISOString()}`
    const { run } = clientOf(store)
    for (const seed of [0, 1]) {
      store.put('a', patterned(SIZE, seed), { etag: undefined, modified })
      expect(await run({ version }).read(0, 100)).toEqual(patternAt(0, 100, seed))
    }
  })

  test('stays within maxSize, and a large scan leaves what is in steady use', async () => {
    const store = await serve()
    const { run } = clientOf(store, { data: { maxSize: MIB } })
    const [steady, large] = [strided(4, 100 * KIB, 100 * KIB), strided(30, 100 * KIB, 100 * KIB, MIB)]
    for (const ranges of [steady, steady, large]) await readAll(run().file, ranges)
    const last = run()
    await readAll(last.file, steady)
    expect(last.counters.bytesFetched).toBe(0)
    await readAll(last.file, large)
    expect(last.counters.bytesFromCache).toBeLessThanOrEqual(MIB)
  })

  test('gives way when scans reserve the memory', async () => {
    const { run, ledger } = clientOf(await serve())
    for (let pass = 0; pass < 2; pass++) await readAll(run().file, strided(4, MIB / 2, MIB))
    expect(ledger.unused).toBeLessThanOrEqual(62 * MIB)
    ledger.reserve(63 * MIB)()
    const last = run()
    await readAll(last.file, strided(4, MIB / 2, MIB))
    expect(last.counters.bytesFromCache).toBe(MIB / 2)
  })

  test('forgets on `clear`, even what is on its way', async () => {
    const { open, onRequest } = gate()
    const store = await serve({ onRequest })
    const { run, caches } = clientOf(store)
    const first = run().read(0, 100)
    await caches.clear()
    open()
    await first
    await run().read(0, 100)
    expect(store.ranges()).toEqual(['0-99', '0-99'])
  })
})

describe('scans that want the same bytes at once', () => {
  test('share a request, which outlives the scan that sent it', async () => {
    const { open, onRequest } = gate()
    const store = await serve({ onRequest })
    const { run } = clientOf(store)
    const [first, second] = [run(), run()]
    const [own, unshared] = [first.read(0, 1000), first.read(5000, 10)]
    await until(() => expect(store.log).toHaveLength(2))
    const shared = second.read(100, 500)
    first.abort()
    for (const read of [own, unshared]) await expect(read).rejects.toThrow('stop')
    await until(() => expect(store.active()).toBe(1))
    open()
    expect(isPattern(await shared, 100, 500)).toBe(true)
    expect(store.ranges().sort()).toEqual(['0-999', '5000-5009', 'HEAD'])
  })

  test('end it when the last of them stops', async () => {
    const store = await serve({ onRequest: gate().onRequest })
    const { run } = clientOf(store)
    const runs = [run(), run()]
    for (const { read } of runs) read(0, 1000)
    await until(() => expect(store.log).toHaveLength(1))
    for (const { abort } of runs) abort()
    await until(() => expect(store.log).toMatchObject([{ aborted: true }]))
  })

  test("do not share one scan's budget", async () => {
    const { run } = clientOf(await serve())
    const [poor, rich] = [run({ maxFetchBytes: 10 }).read(0, 1000), run().read(0, 1000)]
    await expect(poor).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
    expect(isPattern(await rich, 0, 1000)).toBe(true)
  })

  test('share no request in a Cloudflare Worker', async () => {
    const store = await serve()
    const { run } = clientOf(store, { data: {} }, undefined, WORKER_LIMITS)
    await Promise.all([run().read(0, 100), run().read(0, 100)])
    await run().read(0, 100)
    expect(store.ranges()).toEqual(['0-99', '0-99', 'HEAD'])
  })
})

describe('with `persist`', () => {
  const PERSIST = { data: { persist: true } }

  async function visit(store, records, ranges) {
    const { run, caches } = clientOf(store, PERSIST, records)
    const results = await readAll(run().file, ranges)
    expect(results.every((bytes, index) => isPattern(bytes, ...ranges[index]))).toBe(true)
    await caches.flush()
    return store.ranges().sort()
  }

  test('a later client fetches only what is not stored, and confirms the rest', async () => {
    const [store, records] = [await serve(), mapStorage()]
    await visit(store, records, strided(2, 100, 300))
    expect(await visit(store, records, [[50, 450]])).toEqual(['100-299', '400-499'])
    expect(await visit(store, records, [[0, 500]])).toEqual(['HEAD'])
    store.put('a', patterned(SIZE, 1))
    await expect(visit(store, records, [[0, 500]])).rejects.toMatchObject({ code: 'FILE_CHANGED' })
  })

  test('a damaged record is fetched again and replaced', async () => {
    const [store, records] = [await serve(), mapStorage()]
    await visit(store, records, [[0, 100]])
    for (const record of records.map.values()) record[record.length - 1] ^= 1
    expect(await visit(store, records, [[0, 100]])).toEqual(['0-99'])
    expect(await visit(store, records, [[0, 100]])).toEqual(['HEAD'])
  })
})

test('any reads by scans that overlap, stop and evict give their own bytes', async () => {
  const store = await serve()
  const reads = fc.array(fc.tuple(fc.nat(6000), fc.integer({ min: 1, max: 3000 })), { maxLength: 4 })
  const wave = fc.array(fc.record({ reads, stops: fc.boolean() }), { minLength: 1, maxLength: 3 })
  const property = fc.asyncProperty(fc.array(wave, { maxLength: 4 }), fc.boolean(), async (waves, persist) => {
    const { run, caches } = clientOf(store, { data: { maxSize: 6000, persist } }, mapStorage())
    for (const scans of waves) {
      const checks = scans.map(async ({ reads, stops }) => {
        const { file, abort } = run()
        const results = readAll(file, reads)
        if (stops) return Promise.allSettled([results, file.sent().then(abort)])
        expect((await results).every((bytes, index) => isPattern(bytes, ...reads[index]))).toBe(true)
      })
      await Promise.all(checks)
      await caches.flush()
    }
  })
  await fc.assert(property, { seed: 5, numRuns: 40 })
})

describe('a client in Node', async () => {
  const file = await sampleFile({ rows: 30_000, groupRows: 10_240 })

  async function fetchedAgain(cache, query, source = 'a.parquet', between = () => {}) {
    const store = await serve({ files: { 'a.parquet': file, 'a.csv': `id\n${'1\n'.repeat(50_000)}` } })
    const client = createClient({ cache })
    onTestFinished(() => client.close())
    const expected = await client.scan(store.url(source), query).toArray()
    await between(client)
    const scan = client.scan(store.url(source), query)
    expect(await scan.toArray()).toEqual(expected)
    return scan.metrics()
  }

  test.each([
    ['all rows', { columns: ['id'] }],
    ['a filter', { where: { id: { $gte: 29_990 } } }],
    ['a sorted page', { orderBy: { column: 'id', direction: 'desc' }, limit: 10 }],
  ])('fetches %s once', async (_, query) => {
    const metrics = await fetchedAgain({ data: {} }, query)
    expect(metrics).toMatchObject({ requests: 1, bytesFetched: 0, bytesFromCache: metrics.bytesWanted })
    expect(await fetchedAgain({ data: {}, maxAge: 60_000 }, query)).toMatchObject({ requests: 0 })
  })

  test('fetches nothing for the next page of a sorted view, or for an aggregate under another filter', async () => {
    const store = await serve({ files: { 'a.parquet': file } })
    const client = createClient({ cache: { data: {} } })
    onTestFinished(() => client.close())
    const source = store.url('a.parquet')
    const page = (offset) => client.scan(source, { orderBy: { column: 'id', direction: 'desc' }, offset, limit: 100 })
    const sum = (least) => client.aggregate(source, { where: { id: { $gte: least } }, select: { sum: { $sum: 'id' } } })
    for (const [first, second] of [
      [page(0), page(100)],
      [sum(1), sum(15_000)],
    ]) {
      for (const scan of [first, second]) await scan.toArray()
      expect(first.metrics().bytesFetched).toBeGreaterThan(0)
      expect(second.metrics().bytesFetched).toBe(0)
    }
  })

  test.each([
    ['a scan', (client, url) => client.scan(url, { columns: ['id'], where: { kind: 'k0' }, limit: 1 })],
    ['an aggregate', (client, url) => client.aggregate(url, { where: { kind: 'k0' }, select: { id: { $min: 'id' } } })],
  ])('%s that starts on cached bytes gives only rows of the file that replaced them', async (_, query) => {
    const store = await serve({ files: { 'a.parquet': file } })
    const client = createClient({ cache: { data: {} } })
    onTestFinished(() => client.close())
    expect(await query(client, store.url('a.parquet')).toArray()).toEqual([{ id: 0 }])
    const dataset = await client.open(store.url('a.parquet'))
    store.put('a.parquet', await sampleFile({ rows: 30_000, first: 5, groupRows: 10_240 }))
    await expect(dataset.scan({ columns: ['id'], where: { kind: 'k0' } }).toArray()).rejects.toMatchObject({
      code: 'FILE_CHANGED',
    })
    expect(await query(client, store.url('a.parquet')).toArray()).toEqual([{ id: 5 }])
  })

  test('fetches a CSV file once', async () => {
    expect((await fetchedAgain({ data: {} }, {}, 'a.csv')).bytesFromCache).toBeGreaterThan(100_000)
  })

  test.each([undefined, false, { data: false }, { data: { maxSize: 0 } }])('keeps no data with %j', async (cache) => {
    expect(await fetchedAgain(cache, { columns: ['id'] })).toMatchObject({ bytesFromCache: 0 })
  })

  test('keeps none past `clearCache`', async () => {
    const clear = (client) => client.clearCache()
    expect(await fetchedAgain({ data: {} }, { columns: ['id'] }, 'a.parquet', clear)).toMatchObject({
      bytesFromCache: 0,
    })
  })

  test('refuses a maxSize that is no size', async () => {
    const count = async () =>
      createClient({ cache: { data: { maxSize: '1 GB' } } })
        .scan('memory://a/b')
        .count()
    await expect(count()).rejects.toMatchObject({ code: 'INVALID_QUERY' })
  })
})

test('a run that reads more than the cache holds leaves its first bytes there, for the next one', async () => {
  const store = await serve()
  const { run } = clientOf(store, { data: { maxSize: MIB } })
  async function readThrough() {
    const { read, counters } = run()
    for (let offset = 0; offset < SIZE; offset += 128 * KIB)
      expect(isPattern(await read(offset, 128 * KIB), offset, 128 * KIB)).toBe(true)
    return counters.bytesFromCache
  }
  expect(await readThrough()).toBe(0)
  expect(await readThrough()).toBeGreaterThan(0.8 * MIB)
})
