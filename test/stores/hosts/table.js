import { gzipSync } from 'node:zlib'
import { beforeAll, describe, expect, test } from 'vitest'
import { startLoopback } from '../../support/loopback.js'
import * as host from './behaviours.js'
import { makeFiles, withHole } from './files.js'

const ROWS = 16_384
const HIDDEN = { expose: [] }
const SMALL_REQUESTS = { mergeGap: 0, concurrency: 1 }

/** The table of awkward hosts. `run` is `visit` in Node or in a page on another origin. */
export function describeHosts(run, { browser }) {
  let files
  beforeAll(async () => {
    const spec = (rows, mark) => ({ rows, mark, group: 4096 })
    const specs = { first: spec(ROWS, 1), same: spec(ROWS, 2), shorter: spec(5000, 2), longer: spec(20_000, 2) }
    files = await makeFiles({ ...specs, part: spec(4096, 1), tiny: spec(10, 1) })
  })

  // In a page every case also runs with no header exposed.
  const variants = browser ? { 'headers exposed': {}, 'no headers exposed': HIDDEN } : { 'from Node': {} }
  describe.each(Object.entries(variants))('%s', (_, cors) => {
    const right = { rows: ROWS, marks: [1], metrics: expect.anything() }
    const failure = (code, text) => ({ code, message: expect.stringMatching(text) })
    const gets = (store) => store.log.filter((request) => request.method === 'GET')

    /** Gives a case `serve(settings)`, whose store can `read(options)` its file. */
    const it = (name, body) =>
      test.concurrent(name, async ({ onTestFinished }) => {
        await body(async (settings) => {
          const store = await startLoopback({ files: { 'a.parquet': files.first.bytes }, cors, ...settings })
          onTestFinished(() => store.close())
          const read = ({ io, store: options = {}, ...rest } = {}) =>
            run({ source: store.url('a.parquet'), client: { io, stores: { [`${store.origin}/`]: options } }, ...rest })
          return { ...store, read }
        })
      })
    const reads = (name, settings) =>
      it(name, async (serve) => expect(await (await serve(settings())).read()).toEqual(right))

    it('opens in one request, or across origins in two with no preflight', async (serve) => {
      const store = await serve({ cors: { ...cors, preflight: false } })
      expect(await store.read({ scan: { limit: 0 } })).toMatchObject({ rows: 0, metrics: {} })
      expect(store.log.map((request) => request.method)).toEqual(browser ? ['HEAD', 'GET'] : ['GET'])
    })

    it('opens a presigned URL without HEAD, and keeps its signature out of errors', async (serve) => {
      const store = await serve()
      const source = `${store.url('a.parquet')}?X-Amz-Signature=secret`
      expect(await store.read({ source, scan: { limit: 0 } })).toMatchObject({ metrics: { requests: browser ? 2 : 1 } })
      expect(gets(store)).toHaveLength(store.log.length)
      expect(await store.read({ source, times: 2, rowsPerFile: ROWS })).toMatchObject({ rows: 2 * ROWS, marks: [1] })
      store.remove('a.parquet')
      const outcome = await store.read({ source })
      expect(outcome).toMatchObject(failure('NOT_FOUND', /404/))
      expect(outcome.message).not.toContain('secret')
    })

    it('opens files of like size in one request each, and the odd ones out too', async (serve) => {
      const names = Array.from({ length: 24 }, (_, index) => `${index}.parquet`)
      const store = await serve({ files: Object.fromEntries(names.map((name) => [name, files.part.bytes])) })
      store.put('short.parquet', files.tiny.bytes)
      store.put('long.parquet', files.first.bytes)
      const source = [...names, 'short.parquet', 'long.parquet'].map(store.url)
      const outcome = await store.read({ source, io: { concurrency: 6 }, scan: { where: { id: { $gte: 16_000 } } } })
      expect(outcome).toMatchObject({ rows: ROWS - 16_000, metrics: {} })
      expect(store.log.filter((request) => request.method === 'HEAD').length).toBeLessThan(12)
    })

    reads('refuses HEAD', () => ({ onRequest: host.all(host.refusesHead(true), host.ignoresSuffix) }))
    reads('refuses preflights, and HEAD without CORS headers', () => ({
      cors: { ...cors, preflight: false },
      onRequest: host.refusesHead(false),
    }))
    reads('ignores Range on HEAD', () => ({ onRequest: host.ignoresRangeOnHead }))

    for (const [name, fault] of Object.entries({ 'no response': { reset: true }, 'status 500': { status: 500 } })) {
      it(`gives ${name} to a suffix range, as Azurite does`, async (serve) => {
        const isSuffix = (request) => request.range?.startsWith('bytes=-')
        const store = await serve({ onRequest: (request) => (isSuffix(request) ? fault : undefined) })
        expect(await store.read({ times: 2, rowsPerFile: ROWS, io: { concurrency: 1 } })).toMatchObject({
          rows: 2 * ROWS,
        })
        expect(store.log.filter(isSuffix).length).toBeLessThan(3)
      })
    }

    it('cuts bodies after a sound range, and is not probed for gzip', async (serve) => {
      const store = await serve({ onRequest: host.faultsGets(2, host.cutsHalfway, 1) })
      expect(await store.read({ io: SMALL_REQUESTS })).toEqual(right)
      expect(store.log.map((request) => request.range)).not.toContain('bytes=0-9')
    })

    it('ignores suffix ranges', async (serve) => {
      const file = withHole(files.first, 2 ** 30)
      const store = await serve({ files: { 'a.parquet': file }, onRequest: host.ignoresSuffix })
      expect(await store.read()).toEqual(right)
      expect(store.bytesSent()).toBeLessThan(file.size / 20)
    })

    for (const query of ['', '?X-Amz-Signature=secret']) {
      it(`serves closed ranges only${query && ', and is not asked with HEAD'}`, async (serve) => {
        const file = withHole(files.first, 2 ** 30)
        const store = await serve({ files: { 'a.parquet': file }, onRequest: host.wantsClosedRanges })
        const source = store.url('a.parquet') + query
        const outcome = await store.read({ source, client: { cache: {} }, times: 2, rowsPerFile: ROWS })
        expect(outcome).toMatchObject({ rows: 2 * ROWS, marks: [1] })
        // Only a first request can be answered whole, and it is cancelled.
        expect(
          gets(store)
            .slice(1)
            .filter(({ status }) => status !== 206),
        ).toEqual([])
        expect(store.bytesSent()).toBeLessThan(file.size / 20)
      })
    }

    it('answers 500 to a suffix longer than the file', async (serve) => {
      const { bytes } = files.tiny
      const store = await serve({ files: { 'a.parquet': bytes }, onRequest: host.failsLongSuffix(bytes.length) })
      expect(await store.read()).toMatchObject({ rows: 10, marks: [1], metrics: { requests: 2, retries: 0 } })
    })

    it('ignores Range altogether', async (serve) => {
      const store = await serve({ onRequest: host.ignoresRange })
      const twice = { times: 2, rowsPerFile: ROWS }
      const outcome = await store.read({ ...twice, client: { cache: {} } })
      expect(outcome).toMatchObject({ rows: 2 * ROWS, marks: [1], metrics: { bytesFetched: 0 } })
      expect(gets(store).length).toBeLessThanOrEqual(browser ? 1 : 2)
      for (const unkept of [{ client: { cache: false } }, { client: { cache: {} }, clearsCache: true }]) {
        expect((await store.read({ ...twice, ...unkept })).metrics.bytesFetched).toBe(files.first.bytes.length)
      }
      store.put('a.parquet', withHole(files.first, 2 ** 30))
      expect(await store.read()).toMatchObject(failure('RANGE_UNSUPPORTED', /128 MiB/))
    })

    reads('reports a shorter, gzipped length on HEAD', () => ({ onRequest: host.gzippedLengthOnHead(300_000) }))
    reads('reports a longer length on HEAD', () => ({ onRequest: host.gzippedLengthOnHead(3_000_000) }))
    reads('serves the file gzipped and whole', () => ({ onRequest: host.servesGzippedWhole(files.first.bytes) }))
    it('serves the file gzipped to a client that has its footer', async (serve) => {
      const store = await serve({ onRequest: host.servesGzippedWhole(files.first.bytes) })
      const outcome = await store.read({ client: { cache: {} }, times: 2, rowsPerFile: ROWS })
      expect(outcome).toMatchObject({ rows: 2 * ROWS, marks: [1], metrics: { footerCacheHits: 1 } })
    })
    it('serves the file gzipped, and is asked for it only once while its ETag stays', async (serve) => {
      const store = await serve({
        cors: cors === HIDDEN ? { expose: ['ETag'] } : cors,
        onRequest: host.servesGzippedWhole(files.first.bytes),
      })
      const outcome = await store.read({ client: { cache: {} }, times: 2, rowsPerFile: ROWS })
      expect(outcome).toMatchObject({ rows: 2 * ROWS, marks: [1], metrics: { bytesFetched: 0 } })
    })
    reads('serves ranges of the gzipped file', () => ({
      files: { 'a.parquet': gzipSync(files.first.bytes) },
      onRequest: host.labelsGzip,
    }))

    it('serves such ranges at a presigned URL, with Content-Range exposed and the encoding hidden', async (serve) => {
      const store = await serve({
        files: { 'a.parquet': gzipSync(files.first.bytes) },
        cors: { expose: ['Content-Range', 'ETag'] },
        onRequest: host.labelsGzip,
      })
      const source = `${store.url('a.parquet')}?X-Amz-Signature=secret`
      // In a page, the second client finds the first one's footer.
      for (const _ of [1, 2]) expect(await store.read({ source, client: { cache: {} } })).toEqual(right)
    })

    reads('sends fewer bytes than asked', () => ({ onRequest: host.capsRanges(10_000) }))

    reads('sends ranges with status 200', () => ({ onRequest: host.sendsRangesAs200 }))

    it('sends more bytes than asked', async (serve) => {
      const outcome = await (await serve({ onRequest: host.movesRanges(100, 100) })).read({ io: { retries: 1 } })
      expect(outcome).toMatchObject(cors === HIDDEN ? { rows: 0, ...failure('NETWORK', /other bytes/) } : right)
    })

    it('sends later bytes than asked, under a true Content-Range', async (serve) => {
      const store = await serve({ cors: {}, onRequest: host.movesRanges(-4, 4) })
      expect(await store.read({ io: { retries: 1 } })).toMatchObject({ rows: 0, ...failure('NETWORK', /other bytes/) })
    })

    const faults = {
      'answers 429': () => ({ status: 429 }),
      'answers 500': () => ({ status: 500 }),
      'answers 503 with no CORS headers': () => ({ status: 503, cors: false }),
      resets: () => ({ reset: true }),
      'goes silent': host.goesSilent,
      'goes silent in a body': (_, normal) => ({ ...normal(), stallAfter: 0 }),
    }
    for (const [name, fault] of Object.entries(faults)) {
      const idleTimeout = name.startsWith('goes silent') ? 400 : undefined
      it(`${name} for a while`, async (serve) => {
        const store = await serve({ onRequest: host.all(host.faultsGets(1, fault), host.faultsGets(2, fault, 1)) })
        expect(await store.read({ io: { idleTimeout } })).toEqual(right)
      })
      it(`${name} for good`, async (serve) => {
        const store = await serve({ onRequest: host.faultsGets(Infinity, fault, 1) })
        expect(await store.read({ io: { retries: 1, idleTimeout } })).toMatchObject(failure('NETWORK', /2 tries/))
      })
    }

    it('asks for a wait in Retry-After', async (serve) => {
      const busy = (seconds) => host.faultsGets(1, () => ({ status: 429, headers: { 'retry-after': seconds } }))
      const store = await serve({ cors: {}, onRequest: busy('1') })
      expect(await store.read()).toEqual(right)
      expect(gets(store)[1].startedAt - gets(store)[0].startedAt).toBeGreaterThanOrEqual(1000)
      store.configure({ onRequest: busy('3600') })
      expect(await store.read()).toMatchObject(failure('NETWORK', /3600 s/))
    })

    it('asks for a wait in RateLimit', async (serve) => {
      const busy = (ratelimit) => host.faultsGets(1, () => ({ status: 429, headers: { ratelimit } }))
      const cors = { expose: ['RateLimit'] }
      const store = await serve({ cors, onRequest: busy('"pages";r=90;t=250, "resolvers";r=0;t=1') })
      expect(await store.read({ io: { retries: 1 } })).toEqual(right)
      expect(gets(store)[1].startedAt - gets(store)[0].startedAt).toBeGreaterThanOrEqual(1000)
      store.configure({ onRequest: busy('"resolvers";r=0;t=280') })
      expect(await store.read()).toMatchObject(failure('NETWORK', /280 s/))
    })

    for (const skip of [0, 3]) {
      it(`answers a false 416 after ${skip} requests`, async (serve) => {
        const store = await serve({ onRequest: host.faultsGets(1, () => ({ status: 416 }), skip) })
        expect(await store.read({ io: SMALL_REQUESTS })).toEqual(right)
        expect(store.log.map(({ status }) => status)).toContain(416)
      })
    }
    it('answers 416 to one range for good', async (serve) => {
      const range = new RegExp(`^bytes=${files.first.offsets[1]}-`)
      const store = await serve({ onRequest: (request) => (range.test(request.range) ? { status: 416 } : undefined) })
      expect(await store.read({ io: { ...SMALL_REQUESTS, retries: 1 } })).toMatchObject(failure('NETWORK', /416/))
    })

    reads('cuts bodies halfway', () => ({ onRequest: host.faultsGets(4, host.cutsHalfway) }))
    reads('cuts bodies after their last byte', () => ({ onRequest: host.faultsGets(4, host.cutsAfterLastByte) }))

    for (const withCors of [true, false]) {
      it(`redirects to an address that expires, ${withCors ? 'with' : 'without'} CORS headers`, async (serve) => {
        const hooks = host.expiringRedirect(() => target.origin, 3, withCors)
        const target = await serve({ onRequest: hooks.target })
        const store = await serve({ onRequest: hooks.origin })
        expect(await store.read({ io: SMALL_REQUESTS })).toEqual(right)
        expect(gets(store).length).toBeGreaterThan(1)
        expect(gets(store).length).toBeLessThanOrEqual(gets(target).length / 2)
      })
    }

    for (const unranged of [true, false]) {
      it(`redirects to an address for one Range, ${unranged ? 'or for all' : 'and never for all'}`, async (serve) => {
        const hooks = host.rangeBoundRedirect(() => target.origin, { unranged })
        const target = await serve({ onRequest: hooks.target })
        const store = await serve({ onRequest: hooks.origin })
        expect(await store.read({ io: { mergeGap: 0, maxRequestBytes: 4096, concurrency: 6 } })).toEqual(right)
        const served = gets(target).filter(({ status }) => status === 206).length
        expect(served).toBeGreaterThan(24)
        expect(store.log.length + target.log.length).toBeLessThanOrEqual(unranged ? served + 6 : 2 * served + 12)
      })
    }

    it('redirects to an address that has expired on arrival', async (serve) => {
      const target = await serve({ onRequest: host.faultsGets(2, () => ({ status: 403 })) })
      const store = await serve({ onRequest: host.expiringRedirect(() => target.origin, Infinity).origin })
      expect(await store.read({ io: SMALL_REQUESTS })).toEqual(right)
      target.configure({ onRequest: () => ({ status: 403 }) })
      expect(await store.read({ io: SMALL_REQUESTS })).toMatchObject(failure('ACCESS_DENIED', /403/))
    })

    it("keeps the user's headers from another origin that a redirect leads to", async (serve) => {
      const target = await serve()
      const store = await serve({ onRequest: host.expiringRedirect(() => target.origin, Infinity).origin })
      const headers = { Authorization: 'Bearer secret', 'X-Api-Key': 'secret' }
      expect(await store.read({ store: { headers } })).toEqual(right)
      expect(gets(store)[0].headers).toMatchObject({ authorization: 'Bearer secret', 'x-api-key': 'secret' })
      expect(JSON.stringify(target.log.map((request) => request.headers))).not.toContain('secret')
    })

    it('keeps them on a redirect within the origin', async (serve) => {
      const onRequest = (request) => {
        if (request.method === 'OPTIONS') return undefined
        if (request.path === 'old') return { status: 307, headers: { location: '/a.parquet' } }
        return request.headers['x-api-key'] === 'secret' ? undefined : { status: 403 }
      }
      const store = await serve({ onRequest })
      const source = store.url('old')
      expect(await store.read({ source, store: { headers: { 'x-api-key': 'secret' } } })).toEqual(right)
      expect(await store.read({ source })).toMatchObject(failure('ACCESS_DENIED', /403/))
    })

    for (const next of ['shorter', 'longer', 'same']) {
      it(`replaces the file in the middle of a scan: ${next}`, async (serve) => {
        const store = await serve({ onRequest: host.faultsGets(1, () => store.put('a.parquet', files[next].bytes), 4) })
        const outcome = await store.read({ io: SMALL_REQUESTS })
        expect(outcome).toMatchObject(failure('FILE_CHANGED', /changed/))
        expect([[], [1]]).toContainEqual(outcome.marks)
      })
    }

    it('replaces the file between the two halves of a body', async (serve) => {
      const cutAndReplace = (request, normal) => {
        const reply = host.cutsHalfway(request, normal)
        store.put('a.parquet', files.same.bytes)
        return reply
      }
      const store = await serve({ onRequest: host.faultsGets(1, cutAndReplace, 1) })
      expect(await store.read({ io: SMALL_REQUESTS })).toMatchObject({ rows: 0, code: 'FILE_CHANGED' })
    })

    reads('sends weak ETags', () => ({ headers: { etag: 'W/"weak"' } }))
    reads('sends no validator', () => ({ headers: { etag: undefined, 'last-modified': undefined } }))

    it('sends a new ETag every time', async (serve) => {
      const store = await serve({ onRequest: host.newEtagEveryTime() })
      const plain = await store.read()
      expect(plain).toMatchObject(cors === HIDDEN ? right : failure('FILE_CHANGED', /validator: 'last-modified'/))
      expect(await store.read({ store: { validator: 'last-modified' } })).toEqual(right)
    })

    it('answers with a login page', async (serve) => {
      const body = '<!DOCTYPE html><html><body><form>Sign in</form></body></html>'
      const store = await serve({ onRequest: () => ({ status: 200, headers: { 'content-type': 'text/html' }, body }) })
      expect(await store.read()).toMatchObject(failure('INVALID_FILE', /HTML|web page/))
    })

    it('answers with a Git LFS pointer', async (serve) => {
      const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 12345\n`
      const store = await serve({ files: { 'a.parquet': pointer } })
      expect(await store.read()).toMatchObject(failure('INVALID_FILE', /LFS/))
    })

    it('holds a file past 4 GiB', async (serve) => {
      const store = await serve({ files: { 'a.parquet': withHole(files.first, 5 * 2 ** 30) } })
      expect(await store.read()).toEqual(right)
      expect(store.bytesSent()).toBeLessThan(2_000_000)
    })

    if (browser) {
      reads('ignores Range, and once ends a body of no stated length early', () => {
        const half = {
          status: 200,
          headers: { 'content-length': undefined },
          body: files.first.bytes.subarray(0, 200_000),
        }
        return {
          onRequest: host.all(
            host.faultsGets(1, () => half),
            host.ignoresRange,
          ),
        }
      })

      it('replaces the file between two visits that share a footer cache', async (serve) => {
        const store = await serve({ headers: { 'last-modified': new Date(0).toUTCString() } })
        const count = () => store.read({ client: { cache: {} }, scan: { where: { id: { $gte: ROWS } } } })
        expect(await count()).toMatchObject({ rows: 0, metrics: {} })
        // Within the same second, so where the ETag is hidden only the size tells.
        store.put('a.parquet', files.longer.bytes)
        expect(await count()).toMatchObject({ rows: 20_000 - ROWS })
      })

      it('is a bucket that lets no response through', async (serve) => {
        const store = await serve({ cors: false })
        const client = { io: { retries: 0 }, stores: { 's3://data/': { endpoint: store.origin, region: 'eu-west-1' } } }
        for (const source of ['s3://data/a.parquet', 's3://data/']) {
          expect(await run({ source, client })).toMatchObject(failure('NETWORK', /CORS.*not in eu-west-1.*`region`/))
        }
      })

      it('does not allow the origin', async (serve) => {
        const store = await serve({ cors: false })
        expect(await store.read()).toMatchObject(failure('NETWORK', /CORS.*5 tries/))
      })
    }
  })
}
